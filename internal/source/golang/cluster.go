package golang

import (
	"go/ast"
	"regexp"
	"strings"
)

// cluster says whose credentials a client uses.
type cluster int

const (
	// someCluster is a client that was not traced to its configuration.
	someCluster cluster = iota
	// thisCluster is the pod's own service account.
	thisCluster
	// otherCluster is any other identity: a kubeconfig, a token, an impersonated user, a fake.
	otherCluster
)

const (
	restPackage      = "k8s.io/client-go/rest"
	clientcmdPackage = "k8s.io/client-go/tools/clientcmd"
	// clusterField holds the cluster of a rest.Config. No Go field can have its name.
	clusterField = "#cluster"
)

// link is the part of a handle that says where its requests go.
type link struct{ cluster cluster }

func (l link) where() cluster { return l.cluster }

// remoteName matches the libraries and functions that make clients for other clusters, or for none.
var remoteName = regexp.MustCompile(`(?i)remote|clustercache|multicluster|impersonat|/fake$|envtest`)

// isCalledRemote reports whether a receiver is reached through a name such as remoteClient.
func isCalledRemote(receiver ast.Expr) bool {
	isRemote := func(name string) bool { return strings.HasPrefix(name, "remote") || strings.HasPrefix(name, "Remote") }
	for {
		switch e := receiver.(type) {
		case *ast.Ident:
			return isRemote(e.Name)
		case *ast.CallExpr:
			receiver = e.Fun
		case *ast.SelectorExpr:
			if isRemote(e.Sel.Name) {
				return true
			}
			receiver = e.X
		default:
			return false
		}
	}
}

func (m *machine) restConfig(where cluster) tuple {
	m.usesOtherCluster = m.usesOtherCluster || where == otherCluster
	config := m.libraryObject(restPackage, "Config", map[string]value{clusterField: exactly(int64(where))})
	return tuple{config, unknown}
}

// configCall evaluates the functions that return a *rest.Config.
func (m *machine) configCall(f *symbol, s site) (results tuple, handled bool) {
	switch {
	case f.pkg == restPackage && s.name == "InClusterConfig":
		return m.restConfig(thisCluster), true
	case f.pkg == restPackage && (s.name == "CopyConfig" || s.name == "AddUserAgent"):
		return tuple{m.copied(s.arg(0))}, true
	case f.pkg == restPackage && s.name == "AnonymousClientConfig":
		return m.restConfig(otherCluster), true
	case isControllerRuntime(f.pkg) && f.parent == nil && strings.HasPrefix(s.name, "GetConfig"):
		path, given := m.flagText("kubeconfig", "", false)
		if !given {
			path, _ = m.peekEnv("KUBECONFIG")
		}
		return m.restConfig(clusterOfKubeconfig(path)), true
	case f.pkg != clientcmdPackage:
		return nil, false
	case s.name == "BuildConfigFromFlags":
		return m.restConfig(clusterOfKubeconfig(s.arg(1))), true
	case s.name == "RESTConfigFromKubeConfig", s.name == "BuildConfigFromKubeconfigGetter":
		return m.restConfig(otherCluster), true
	case s.name == "ClientConfig" && f.parent != nil:
		// Deferred loading falls back to the pod's credentials; the other loaders are given a kubeconfig.
		if !strings.Contains(f.root().name, "DeferredLoading") {
			return m.restConfig(otherCluster), true
		}
		return m.restConfig(clusterOfKubeconfig(m.option(f.root().arg(0), "ExplicitPath", exactly("")))), true
	}
	return nil, false
}

func clusterOfKubeconfig(path value) cluster {
	switch text, known := path.text(); {
	case !known, strings.Contains(text, ".kube"): // A developer's file, tried before the pod's credentials.
		return someCluster
	case text == "":
		return thisCluster
	}
	return otherCluster
}

// clusterOf is where a configuration, a client or a manager leads.
func (m *machine) clusterOf(v value) cluster {
	var seen [otherCluster + 1]bool
	for _, a := range v.atoms {
		switch a := a.(type) {
		case interface{ where() cluster }:
			seen[a.where()] = true
		case *object:
			seen[m.clusterOfConfig(a)] = true
		case *symbol:
			seen[m.clusterOfSymbol(a)] = true
		}
	}
	switch {
	// The client that main sets up is the program's own, unless something says otherwise.
	case !seen[otherCluster] && (seen[thisCluster] || m.task == nil):
		return thisCluster
	case seen[otherCluster] && !seen[thisCluster] && !seen[someCluster]:
		return otherCluster
	}
	return someCluster
}

func (m *machine) clusterOfConfig(o *object) cluster {
	if importPath, name := libraryName(o.typ); importPath != restPackage || name != "Config" {
		return someCluster
	}
	isSet := func(name string) bool {
		v := m.option(exactly(o), name, exactly(""))
		return o.find(name) != nil && !v.is("")
	}
	made, _ := only[int64](m.option(exactly(o), clusterField, unknown))
	switch {
	case isSet("Impersonate"), isSet("BearerToken") && !isSet("BearerTokenFile"):
		return otherCluster
	case o.find(clusterField) == nil && !o.open && !isSet("BearerTokenFile"):
		return otherCluster
	case cluster(made) == thisCluster && isSet("Host"):
		return someCluster
	}
	return cluster(made)
}

// clusterOfSymbol judges what a library that is not modelled has returned.
func (m *machine) clusterOfSymbol(f *symbol) cluster {
	if m.catalog.classify(f.pkg, f.name).remote {
		return otherCluster
	}
	if root := f.root(); root.made != someCluster {
		return root.made
	}
	return f.made
}
