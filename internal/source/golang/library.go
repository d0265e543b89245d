package golang

import (
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"
)

// symbol is a name in a library, or what came of calling it, with the chain that led there.
type symbol struct {
	pkg, name     string
	parent        *symbol
	first         *symbol
	args          []value
	typeArguments []types.Type
	called        bool
	pos           token.Pos
	// made is the cluster of the client or configuration among args.
	made cluster
}

// handle is a library's value that is modelled: a client, a manager, a set of flags.
type handle interface {
	// has reports whether the method is one of those that matter.
	has(method string) bool
	// call returns nil for a method that is not modelled.
	call(m *machine, s site) tuple
}

func (f *symbol) member(name string) *symbol {
	return &symbol{pkg: f.pkg, name: name, parent: f, first: f.root()}
}

func (f *symbol) root() *symbol {
	if f.first != nil {
		return f.first
	}
	return f
}

func (f *symbol) value() value { return value{atoms: []atom{f}, open: true} }

func (f *symbol) arg(i int) value { return site{args: f.args}.arg(i) }

// link finds the call of a given name in the chain.
func (f *symbol) link(names ...string) *symbol {
	for depth := 0; f != nil && depth < maxAtoms; f, depth = f.parent, depth+1 {
		if slices.Contains(names, f.name) {
			return f
		}
	}
	return nil
}

// libraryConstants are the constants that name namespaces, locks and kinds of patch.
var libraryConstants = map[string]string{
	"NamespaceAll": "", "NamespaceNone": "", "AllNamespaces": "", "NamespaceDefault": "default",
	"NamespaceSystem": "kube-system", "NamespacePublic": "kube-public", "NamespaceNodeLease": "kube-node-lease",
	"LeasesResourceLock": "leases", "ConfigMapsResourceLock": "configmaps", "EndpointsResourceLock": "endpoints",
	"ConfigMapsLeasesResourceLock": "configmapsleases", "EndpointsLeasesResourceLock": "endpointsleases",
	"ApplyPatchType": applyPatch, "TLSCertKey": "tls.crt", "TLSPrivateKeyKey": "tls.key",
	"DockerConfigJsonKey": ".dockerconfigjson", "ServiceAccountTokenKey": "token", "ServiceAccountRootCAKey": "ca.crt",
	"ResourcePods": "pods", "ResourceServices": "services", "ResourceSecrets": "secrets", "ResourceConfigMaps": "configmaps",
	"RecommendedConfigPathEnvVar": "KUBECONFIG", "ObjectNameField": "metadata.name",
}

const applyPatch = "application/apply-patch+yaml"

// libraryValue evaluates pkg.Name.
func (m *machine) libraryValue(importPath, name string) value {
	if text, isConstant := libraryConstants[name]; isConstant && strings.Contains(importPath, "k8s.io/") {
		return exactly(text)
	}
	switch {
	case importPath == "os" && name == "Args":
		return m.programArguments()
	case isFlagPackage(importPath) && name == "CommandLine":
		return exactly(flagSet{})
	case name == "SchemeGroupVersion" || name == "GroupVersion" && importPath != schemaPackage || name == "GroupName":
		if group, known := m.catalog.groupOfPackage(importPath); known {
			if name == "GroupName" {
				return exactly(group)
			}
			return m.schemaValue("GroupVersion", exactly(group), exactly(path.Base(importPath)), "", value{})
		}
	}
	return (&symbol{pkg: importPath, name: name}).value()
}

// callLibrary evaluates a call of a library's function, or of a method on what one returned.
func (m *machine) callLibrary(f *symbol, s site) tuple {
	s.name = f.name
	if f.parent == nil && f.called {
		return m.callUnmodelled(f, s)
	}
	models := [...]func(*symbol, site) (tuple, bool){
		m.standardCall, m.environmentCall, m.commandLineCall, m.viperCall, m.configCall, m.apimachineryCall,
		m.controllerRuntimeCall, m.tableCall, m.electionCall, m.clientGoCall, m.lookalikeCall, m.schemeCall,
	}
	for _, model := range models {
		if results, handled := model(f, s); handled {
			return results
		}
	}
	return m.callUnmodelled(f, s)
}

var (
	// decodes matches functions that fill what their argument points to.
	decodes = regexp.MustCompile(`Unmarshal|Decode|Into$|^(Parse|Load|Read|Scan|Sscan|Convert|FromUnstructured|Merge|Copy|Bind|As$|Add(Int|Uint|Flags)|Store|Swap|CompareAndSwap|Default$|Set(Defaults)?$|ValueOf|MustSet)`)
	// probes matches functions whose answer depends on how the cluster or the program is set up.
	probes = regexp.MustCompile(`^(Server(Groups|Resources|Preferred|Version|Supports)|RESTMapping|(Kind|Resource)s?For$|IsResourceEnabled|Recognizes|Is(Group|Version)Registered)`)
	// configures matches packages that read configuration.
	configures = regexp.MustCompile(`yaml|toml|viper|koanf|mapstructure|/ini|hcl|kingpin|/kong|flags?$|feature|/config$|configor|/ff`)
)

// callUnmodelled evaluates a call of which nothing is known. The library may call back whatever it is given.
func (m *machine) callUnmodelled(f *symbol, s site) tuple {
	result := &symbol{pkg: f.pkg, name: f.name, parent: f.parent, first: f.first, args: s.args, typeArguments: f.typeArguments, called: true, pos: s.pos}
	v, err := result.value(), unknown
	kind := m.catalog.classify(f.pkg, f.name)
	takesFlags := slices.ContainsFunc(s.args, func(arg value) bool { return arg.is(flagSet{}) })
	for _, arg := range s.args {
		if len(each[*object](arg)) == 0 {
			v = v.from(arg)
		}
		if kind.wrapsErrors {
			v = v.tracing(arg)
		}
	}
	for _, arg := range s.args {
		if kind.decodes || takesFlags {
			m.decodeInto(arg, f, kind.configures || v.switched || m.task == nil || takesFlags || f.pkg == "reflect")
		}
		if !kind.quiet && result.made == someCluster && len(arg.atoms) == 1 && len(each[*symbol](arg)) == 0 {
			result.made = m.clusterOf(arg)
		}
		if !kind.quiet || len(each[*closure](arg)) > 0 {
			m.doubting(registersPlugIn(s) && len(each[*closure](arg)) > 0, func() { m.escape(arg, s) })
		}
	}
	if kind.probes {
		return tuple{v.from(undecided), undecided}
	}
	if kind.configures && !kind.decodes {
		v.switched = true
	}
	if kind.decodes {
		// With something to fill, the result is only an error. Without, it is what was decoded.
		fills := slices.ContainsFunc(s.args, func(arg value) bool { return len(each[*object](arg))+len(each[*cell](arg)) > 0 })
		v.switched = !fills && (v.switched || kind.configures || m.task == nil && s.name == "Decode")
	}
	return tuple{v, err}
}

// registersPlugIn recognises a function filed under a name, which runs only if a setting picks that name.
func registersPlugIn(s site) bool {
	name, known := s.arg(0).text()
	return known && strings.HasPrefix(s.name, "Register") && !strings.HasPrefix(name, "/")
}

// libraryKind is what the name of a function suggests.
type libraryKind struct {
	decodes, probes, configures, wrapsErrors bool
	// quiet libraries call no method of what they are given that could matter.
	quiet bool
	// remote ones deal with other clusters.
	remote bool
}

var quietPackage = regexp.MustCompile(`^[^.]*$|log|zap|errors|prometheus|opentelemetry|/cmp|apimachinery/pkg/(api|labels|runtime|types|util/(sets|json|yaml|intstr|validation))|yaml|^k8s.io/api/`)

func classify(importPath, name string) libraryKind {
	readsFile := (importPath == "os" || importPath == "io/ioutil") && (name == "ReadFile" || name == "Open")
	return libraryKind{
		decodes:     decodes.MatchString(name) && !readsFile,
		probes:      probes.MatchString(name) || importPath == "os" && strings.HasSuffix(name, "tat"),
		configures:  configures.MatchString(importPath) || readsFile,
		wrapsErrors: strings.Contains(importPath, "err") || importPath == "fmt" && name == "Errorf" || strings.HasPrefix(name, "Ignore"),
		quiet:       importPath != "" && importPath != "net/http" && importPath != "net/rpc" && quietPackage.MatchString(importPath),
		remote:      remoteName.MatchString(importPath) || remoteName.MatchString(name),
	}
}

func (m *machine) decodeInto(target value, f *symbol, configuration bool) {
	for _, o := range each[*object](target) {
		if isData(o.typ) {
			configuration = false
		}
	}
	if f.name != "ValueOf" || m.hasTags(target, "env", "usage", "flag") {
		m.forget(target, configuration)
	}
	m.readTaggedFields(target, dialectOf(f.pkg), "", true)
}

func (m *machine) invokeOnHandle(h handle, s site) tuple {
	if results := h.call(m, s); results != nil {
		return results
	}
	return m.callUnmodelled((&symbol{}).member(s.name), s)
}

// invokeOnLibraryObject calls a method of a library's struct, or of an unknown value of a library's type.
func (m *machine) invokeOnLibraryObject(o *object, s site) tuple {
	if c := o.find(s.name); c != nil && len(each[*closure](c.value))+len(each[boundMethod](c.value)) > 0 {
		return m.call(m.read(c), s)
	}
	importPath, name := libraryName(o.typ)
	if results := m.commandMethod(o, importPath, name, s); results != nil {
		return results
	}
	if slices.ContainsFunc(s.args, func(arg value) bool { return arg.is(flagSet{}) }) {
		m.forget(exactly(o), true)
	}
	if strings.HasPrefix(importPath, "sync") {
		return m.containerMethod(o, s)
	}
	if !m.catalog.classify(importPath, s.name).quiet {
		m.escape(exactly(o), s)
	}
	receiver := &symbol{pkg: importPath, name: name, args: []value{exactly(o)}}
	return m.callLibrary(receiver.member(s.name), s).from(value{switched: o.switched})
}

// containerMethod evaluates the methods of sync.Map, atomic.Value and the like, which give back what they were given.
func (m *machine) containerMethod(o *object, s site) tuple {
	held := m.fieldCell(o, "#held", nil)
	if strings.Contains(s.name, "Store") || s.name == "Put" {
		m.store(held, join(held.value, s.last()))
	} else if len(s.args) > 0 && len(each[*object](s.last())) == 0 {
		m.escape(s.last(), s)
	}
	if s.name == "Load" || s.name == "LoadOrStore" || s.name == "Get" {
		return tuple{m.orIfUnset(m.read(held), unknown).opened(), unknown}
	}
	return nil
}

func isLibraryInterface(name string) bool {
	return strings.HasSuffix(name, "Interface") || name == "Object" || name == "ObjectList"
}

// handleOfType is the handle for a value of which only the type is known, or nil.
func handleOfType(importPath, name string, where cluster) handle {
	switch {
	case isControllerRuntime(importPath):
		return controllerRuntimeHandle(name, where)
	case isFlagPackage(importPath) && name == "FlagSet":
		return flagSet{}
	case name == "EventRecorder" && importPath == recordPackage:
		return recorder{link: link{where}}
	case name == "EventRecorder" && importPath == eventsPackage:
		return recorder{link: link{where}, group: "events.k8s.io"}
	}
	return clientGoHandle(importPath, name, where)
}
