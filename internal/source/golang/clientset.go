package golang

import (
	"path"
	"regexp"
	"strings"

	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
)

const (
	clientsetPackage = "k8s.io/client-go/kubernetes"
	dynamicPackage   = "k8s.io/client-go/dynamic"
	metadataPackage  = "k8s.io/client-go/metadata"
)

// clientset is client-go's, or one generated like it.
type clientset struct {
	link
	pkg string
}

// groupClient is what clientset.AppsV1() returns.
type groupClient struct {
	link
	pkg, group string
}

// resourceClient is what clientset.AppsV1().Deployments(namespace) returns, or its dynamic twin.
type resourceClient struct {
	link
	// target is empty if it is not known.
	target
	namespace source.Value
	dynamic   bool
}

type dynamicClient struct{ link }

// groupMethod matches AppsV1 and FlowcontrolV1beta3.
var groupMethod = regexp.MustCompile(`^([A-Z]\w*?)V\d+(?:(?:alpha|beta)\d+)?$`)

func isClientsetPackage(importPath string) bool {
	return importPath == clientsetPackage || path.Base(importPath) == "versioned" || strings.HasSuffix(path.Base(importPath), "clientset")
}

func isGroupPackage(importPath string) bool { return strings.Contains(importPath, "/typed/") }

func clientGoHandle(importPath, name string, where cluster) handle {
	switch {
	case name == "Interface" || name == "Clientset" || name == "DynamicClient":
		if importPath == dynamicPackage || importPath == metadataPackage {
			return dynamicClient{link{where}}
		}
		if isClientsetPackage(importPath) {
			return clientset{link{where}, importPath}
		}
	case isGroupPackage(importPath):
		bare := strings.TrimSuffix(strings.TrimSuffix(name, "Interface"), "Client")
		if strings.HasSuffix(name, "Getter") || groupMethod.MatchString(bare) {
			return groupClient{link{where}, importPath, path.Base(path.Dir(importPath))}
		}
		if parts := kubernetesPackage.FindStringSubmatch(importPath); parts != nil {
			if r, found := resources.Known().ByKind(builtinGroup(parts[1]), bare); found {
				return resourceClient{link: link{where}, target: target{group: r.Group, resource: r.Plural}}
			}
		}
	case name == "ScalesGetter":
		return scaleClient{link: link{where}}
	case name == "SharedInformerFactory":
		return informerFactory{link: link{where}, pkg: importPath}
	}
	return nil
}

func (m *machine) clientGoCall(f *symbol, s site) (results tuple, handled bool) {
	var made handle
	constructs := f.parent == nil && (strings.HasPrefix(s.name, "NewForConfig") || s.name == "New")
	switch {
	case f.parent == nil && strings.HasSuffix(f.pkg, "/fake") && strings.HasPrefix(s.name, "New"):
		return tuple{exactly(clientset{link{otherCluster}, path.Dir(f.pkg)})}, true
	case constructs && (f.pkg == dynamicPackage || f.pkg == metadataPackage):
		made = dynamicClient{link{m.clusterOf(s.arg(0))}}
	case constructs && f.pkg == clientGoModule+"/scale":
		made = scaleClient{link: link{m.clusterOf(s.arg(0))}}
	case constructs && isGroupPackage(f.pkg):
		made = groupClient{link{m.clusterOf(s.arg(0))}, f.pkg, path.Base(path.Dir(f.pkg))}
	case constructs && (s.name != "New" || isClientsetPackage(f.pkg)):
		made = clientset{link{m.clusterOf(s.arg(0))}, f.pkg}
	case f.pkg == restPackage && strings.Contains(s.name, "RESTClientFor"):
		group, known := m.option(m.option(s.arg(0), "GroupVersion", m.option(m.option(s.arg(0), "ContentConfig", unknown), "GroupVersion", unknown)), "Group", exactly("")).text()
		made = restRequest{link: link{m.clusterOf(s.arg(0))}, group: source.Value{Text: group, Known: known}}
	case f.parent != nil && len(s.args) == 0 && strings.Contains(s.name, "V") && groupMethod.MatchString(s.name):
		// A clientset that came out of some other library.
		return clientset{link: link{m.clusterOfSymbol(f.parent)}}.call(m, s), true
	default:
		return m.informerCall(f, s)
	}
	return tuple{exactly(made), unknown}, true
}

func (c clientset) has(method string) bool {
	return groupMethod.MatchString(method) || method == "Discovery" || method == "RESTClient"
}

func (c clientset) call(_ *machine, s site) tuple {
	if parts := groupMethod.FindStringSubmatch(s.name); parts != nil {
		return tuple{exactly(groupClient{c.link, c.pkg, strings.ToLower(parts[1])})}
	}
	if s.name == "RESTClient" {
		return tuple{exactly(restRequest{link: c.link})}
	}
	return nil
}

// findResource resolves the kind or plural that a generated client, or informer, of a group names.
func (m *machine) findResource(importPath, group, name string) (t target, found bool) {
	if group == "internal" {
		group = "apiserverinternal"
	}
	builtin := m.catalog.inGroup(builtinGroup(group), name)
	// Another project's SchedulingV1 is not Kubernetes' own.
	isGenerated := isClientsetPackage(importPath) || isGroupPackage(importPath) || strings.Contains(importPath, "/informers/")
	if !builtin.guessed && (!isGenerated || strings.HasPrefix(importPath, "k8s.io/")) {
		return builtin, true
	}
	if t, found = m.catalog.locate(importPath, group, name); t.guessed && strings.HasSuffix(name, "s") && t.resource == resources.Pluralize(name) && !strings.Contains(importPath, wranglerFolder) {
		t.resource = strings.ToLower(name) // The method's name is the plural already.
	}
	return t, found
}

func (g groupClient) has(method string) bool { return strings.HasSuffix(method, "s") }

func (g groupClient) call(m *machine, s site) tuple {
	if s.name == "RESTClient" {
		request := restRequest{link: g.link, pkg: g.pkg, hint: g.group}
		if strings.HasPrefix(g.pkg, "k8s.io/") {
			request.group = source.Literal(builtinGroup(g.group))
		}
		return tuple{exactly(request)}
	}
	client := resourceClient{link: g.link, namespace: everywhere}
	if len(s.args) > 0 {
		client.namespace = s.arg(0).public()
	}
	switch s.name {
	case "Evictions":
		client.target = target{resource: "pods"}
	case "PodMetricses", "NodeMetricses":
		client.target = target{group: "metrics.k8s.io", resource: strings.ToLower(strings.TrimSuffix(s.name, "Metricses")) + "s"}
	default:
		client.target, _ = m.findResource(g.pkg, g.group, s.name)
	}
	return tuple{exactly(client)}
}

func (dynamicClient) has(method string) bool { return method == "Resource" }

func (d dynamicClient) call(m *machine, s site) tuple {
	if s.name != "Resource" {
		return nil
	}
	var clients value
	for _, t := range m.targetsNamed(s.arg(0), "Resource") {
		clients = join(clients, exactly(resourceClient{d.link, t, everywhere, true}))
	}
	if clients.isNothing() {
		clients = exactly(resourceClient{link: d.link, dynamic: true})
	}
	return tuple{clients}
}

// operation is the request that a method of a generated client makes.
type operation struct{ verb, subresource string }

var operations = map[string]operation{
	"Get": {"get", ""}, "List": {"list", ""}, "Watch": {"watch", ""}, "Create": {"create", ""}, "Update": {"update", ""},
	"Patch": {"patch", ""}, "Delete": {"delete", ""}, "DeleteCollection": {"deletecollection", ""}, "Apply": {"apply", ""},
	"UpdateStatus": {"update", "status"}, "ApplyStatus": {"apply", "status"}, "PatchStatus": {"patch", "status"},
	"GetScale": {"get", "scale"}, "UpdateScale": {"update", "scale"}, "ApplyScale": {"apply", "scale"},
	"GetLogs": {"get", "log"}, "ProxyGet": {"get", "proxy"}, "Bind": {"create", "binding"}, "CreateToken": {"create", "token"},
	"Evict": {"create", "eviction"}, "EvictV1": {"create", "eviction"}, "EvictV1beta1": {"create", "eviction"},
	"UpdateEphemeralContainers": {"update", "ephemeralcontainers"}, "UpdateResize": {"update", "resize"},
	"UpdateApproval": {"update", "approval"}, "Finalize": {"update", "finalize"},
	"Search": {"list", ""}, "SearchWithContext": {"list", ""},
	"CreateWithEventNamespace": {"create", ""}, "UpdateWithEventNamespace": {"update", ""}, "PatchWithEventNamespace": {"patch", ""},
}

func (resourceClient) has(method string) bool {
	return operations[method].verb != "" || method == "Namespace"
}

func (r resourceClient) call(m *machine, s site) tuple {
	if s.name == "Namespace" {
		r.namespace = s.arg(0).public()
		return tuple{exactly(r)}
	}
	op, isRequest := operations[s.name]
	if !isRequest {
		return nil
	}
	if r.resource == "" {
		m.leaveUnresolved(s, r.cluster, unknownResource)
		return tuple{unknown, unknown}
	}
	if len(s.args) > 1 && m.isContext(s.arg(0)) {
		s.args = s.from(1)
	}
	call, subresource := m.describe(op, s), m.subresourceOf(op, r.dynamic, s)
	if call.Namespace = r.namespace; subresource.open {
		m.leaveUnresolved(s, r.cluster, "its subresource is not known without running the program")
		return tuple{unknown, unknown}
	}
	name, _ := subresource.text()
	var a *answer
	if op.verb == "apply" || op.verb == "patch" && s.arg(1).is(applyPatch) {
		a = m.apply(s.pos, r.cluster, r.sub(name), call)
	} else {
		a = m.request(s.pos, r.cluster, r.sub(name), call)
	}
	err := errorOf(a)
	if strings.HasSuffix(r.resource, "accessreviews") || r.resource == "customresourcedefinitions" && op.verb == "get" {
		return tuple{undecided, err.from(undecided)} // The program is probing the cluster.
	}
	if op.verb == "delete" || op.verb == "deletecollection" || op.subresource == "eviction" || op.subresource == "binding" {
		return tuple{err}
	}
	result := value{atoms: []atom{&object{born: m.tick(), open: true, vague: true}}, open: true}
	if op.verb == "get" && name == "" {
		m.fetched(result, s.arg(0), unknown, a)
	}
	return tuple{result, err}
}

// isContext tells the context of a call from a name or an object. Before client-go 0.18 there was none.
func (m *machine) isContext(v value) bool {
	for _, a := range v.atoms {
		switch a := a.(type) {
		case string:
			return false
		case *object:
			if a.typ != nil && !a.vague {
				return false
			}
		}
	}
	return !m.isOlder(clientGoModule, "v0.18.0") || len(each[*symbol](v)) > 0
}

// describe reads a request's name and keys from its arguments, which start after the context.
func (m *machine) describe(op operation, s site) source.Call {
	var call source.Call
	switch op.verb {
	case "list", "watch", "deletecollection":
		call.Name = m.selectedName(m.option(s.last(), "FieldSelector", exactly("")))
	case "get", "delete", "patch":
		call.Name = s.arg(0).public()
	default:
		if call = m.identityOf(s.arg(0)); len(each[*object](s.arg(0))) == 0 {
			call = m.identityOf(s.arg(1))
			call.Name = s.arg(0).public()
		}
	}
	call.Verb = op.verb
	return call
}

// selectedName is the name that a field selector confines a list or watch to.
func (m *machine) selectedName(selector value) source.Value {
	for _, f := range each[*symbol](selector) {
		switch term := f.root(); term.name {
		case "Everything":
			return everywhere
		case "OneTermEqualSelector":
			if term.arg(0).is("metadata.name") {
				return term.arg(1).public()
			}
		}
	}
	text, known := selector.text()
	if name, pinned := strings.CutPrefix(text, "metadata.name="); pinned {
		return source.Literal(strings.TrimPrefix(name, "="))
	}
	return source.Value{Known: known}
}

// subresourceOf reads the trailing arguments of Patch, and of any method of the dynamic client.
func (m *machine) subresourceOf(op operation, dynamic bool, s site) value {
	fixed := 2
	switch {
	case op.subresource != "", op.verb != "patch" && !dynamic:
		return exactly(op.subresource)
	case op.verb == "patch":
		if fixed = 4; len(each[string](s.arg(3))) > 0 {
			fixed = 3
		}
	case op.verb == "apply":
		fixed = 3
	}
	names, known := m.texts(m.variadic(s, fixed))
	if !known {
		return unknown
	}
	return exactly(strings.Join(names, "/"))
}
