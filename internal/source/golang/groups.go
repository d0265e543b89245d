package golang

import (
	"go/types"
	"path"
	"regexp"
	"strings"

	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source/golang/gocode"
)

// kind is the resource behind a Go type.
type kind struct {
	Group, Kind, plural string
	guessed             bool
}

func (k kind) target() target { return target{k.Group, k.plural, k.guessed} }

// builtinGroups maps the folders of Kubernetes' own modules to groups, where the group is not
// the folder's name followed by .k8s.io.
var builtinGroups = map[string]string{
	"core": "", "apps": "apps", "autoscaling": "autoscaling", "batch": "batch", "extensions": "extensions", "policy": "policy",
	"rbac": "rbac.authorization.k8s.io", "flowcontrol": "flowcontrol.apiserver.k8s.io", "apiserverinternal": "internal.apiserver.k8s.io",
}

// kubernetesPackage matches the packages of types and clients in Kubernetes' own modules.
var kubernetesPackage = regexp.MustCompile(`^k8s\.io/(?:api|client-go/(?:kubernetes/typed|applyconfigurations|informers)|(?:apiextensions-apiserver|kube-aggregator|metrics)/pkg/(?:apis|client/.*/typed))/([a-z]+)/v\w+$`)

func builtinGroup(folder string) string {
	if group, irregular := builtinGroups[folder]; irregular {
		return group
	}
	return folder + ".k8s.io"
}

// groupOfPackage is the API group of a library's package, where that is certain.
func (c *catalog) groupOfPackage(importPath string) (group string, known bool) {
	if parts := kubernetesPackage.FindStringSubmatch(importPath); parts != nil {
		return builtinGroup(parts[1]), true
	}
	// Many projects name the folder after the group.
	parent := path.Base(path.Dir(importPath))
	if strings.Count(importPath, "/") > 3 && strings.Contains(parent, ".") && apiVersion.MatchString(path.Base(importPath)) {
		return parent, true
	}
	return "", false
}

// groupConventions gives the groups of well-known projects. $1 is the folder above the version.
var groupConventions = []struct{ module, group string }{
	{"github.com/openshift/", "$1.openshift.io"},
	{"istio.io/", "$1.istio.io"},
	{"knative.dev/", "$1.knative.dev"},
	{"github.com/prometheus-operator/prometheus-operator/", "monitoring.coreos.com"},
	{"github.com/operator-framework/api/", "operators.coreos.com"},
	{"github.com/argoproj/", "argoproj.io"},
	{"github.com/fluxcd/source-controller/", "source.toolkit.fluxcd.io"},
	{"github.com/tektoncd/pipeline/", "tekton.dev"},
	{"github.com/vmware-tanzu/velero/", "velero.io"},
	{"sigs.k8s.io/gateway-api/", "gateway.networking.k8s.io"},
	{"sigs.k8s.io/secrets-store-csi-driver/", "secrets-store.csi.x-k8s.io"},
	{"sigs.k8s.io/karpenter/", "karpenter.sh"},
	{"sigs.k8s.io/kueue/", "kueue.x-k8s.io"},
	{"volcano.sh/apis/", "$1.volcano.sh"},
	{"kubevirt.io/api/core", "kubevirt.io"},
}

func groupByConvention(importPath, hint string) (group string, known bool) {
	folder := strings.ToLower(hint)
	if folder == "" {
		folder = path.Base(path.Dir(importPath))
	}
	for _, row := range groupConventions {
		if strings.HasPrefix(importPath, row.module) {
			return strings.Replace(row.group, "$1", folder, 1), true
		}
	}
	return "", false
}

// kindOfType finds the resource of an API type, or of the list of one.
func (m *machine) kindOfType(t types.Type) (found kind, ok bool) {
	named := namedOf(t)
	if named == nil {
		return kind{}, false
	}
	result := cached(m.catalog.kinds, named.Obj(), func(declared *types.TypeName) *kind {
		name := strings.TrimSuffix(strings.TrimSuffix(declared.Name(), "ApplyConfiguration"), "List")
		importPath, _ := libraryName(named)
		if !isKind(named) && (importPath == "" || strings.HasPrefix(importPath, "k8s.io/apimachinery/") || isControllerRuntime(importPath)) {
			return nil
		}
		if importPath == "" {
			if group, known := m.groupOfOwnPackage(m.code.Package(declared.Pkg().Path())); known {
				return &kind{Group: group, Kind: name, plural: m.catalog.inGroup(group, name).resource}
			}
			importPath = declared.Pkg().Path()
		}
		if t, found := m.catalog.locate(importPath, "", name); found {
			return &kind{t.group, name, t.resource, t.guessed}
		}
		return nil
	})
	if result == nil {
		return kind{}, false
	}
	return *result, true
}

// defineOwnKinds adds the repository's API types to the catalog, once.
func (m *machine) defineOwnKinds() {
	if m.catalog.ready {
		return
	}
	for _, pkg := range m.code.Packages {
		for _, name := range pkg.Types.Scope().Names() {
			declared, isType := pkg.Types.Scope().Lookup(name).(*types.TypeName)
			if !isType || !isKind(declared.Type()) || strings.HasSuffix(name, "List") {
				continue
			}
			if group, known := m.groupOfOwnPackage(pkg); known {
				m.catalog.own = append(m.catalog.own, resources.Resource{
					Group: group, Kind: name, Plural: markedPlural(pkg, declared), Source: resources.Defined,
				})
			}
		}
	}
	m.catalog.ready = true
}

// groupOfOwnPackage reads the group that a package of API types registers them in.
func (m *machine) groupOfOwnPackage(pkg *gocode.Package) (group string, known bool) {
	for _, name := range []string{"GroupVersion", "SchemeGroupVersion"} {
		if global := pkg.Globals[name]; global != nil {
			if group, known := m.option(m.global(global).value, "Group", unknown).text(); known {
				return group, true
			}
		}
	}
	if group, known := markedGroup(pkg); known {
		return group, true
	}
	for _, name := range []string{"GroupName", "Group"} {
		if global := pkg.Globals[name]; global != nil {
			return m.global(global).value.text()
		}
	}
	return "", false
}
