package golang

import (
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

const controllerRuntimeModule = "sigs.k8s.io/controller-runtime"

// manager is controller-runtime's Manager, or its Cluster.
type manager struct {
	link
	cache *cacheOptions
	// client is nil unless the program makes the manager's client itself.
	client *value
}

// builder is what ControllerManagedBy returns.
type builder struct{ manager }

func isControllerRuntime(importPath string) bool {
	return strings.HasPrefix(importPath, controllerRuntimeModule)
}

func controllerRuntimeHandle(name string, where cluster) handle {
	switch name {
	case "Manager", "Cluster":
		return manager{link: link{where}}
	case "Client", "Reader", "Writer", "WithWatch", "StatusClient":
		return client{link: link{where}, reads: readsEitherWay}
	case "StatusWriter":
		return client{link: link{where}, subresource: source.Literal("status")}
	case "Cache", "FieldIndexer", "Informers":
		return client{link: link{where}, reads: readsOnlyCache}
	case "Builder":
		return builder{manager{link: link{where}}}
	}
	return nil
}

func (m *machine) controllerRuntimeCall(f *symbol, s site) (results tuple, handled bool) {
	if !isControllerRuntime(f.pkg) {
		return nil, false
	}
	var v value
	switch name := f.pkg[strings.LastIndexByte(f.pkg, '/')+1:] + "." + s.name; {
	case f.parent != nil && s.name == "Watch":
		m.watchSource(s.arg(0), s)
	case f.parent != nil:
	case s.name == "NewManager", name == "manager.New":
		v = m.newManager(s)
	case name == "cluster.New":
		v = exactly(manager{link: link{m.clusterOf(s.arg(0))}})
	case strings.HasSuffix(s.name, "ControllerManagedBy"):
		v = exactly(builder{managerIn(s.arg(0))})
	case name == "client.New", name == "client.NewWithWatch":
		v = exactly(m.newClient(s))
	case name == "cache.New":
		options := &cacheOptions{}
		m.readCacheOptions(options, s.arg(1))
		v = exactly(client{link: link{m.clusterOf(s.arg(0))}, reads: readsOnlyCache, cache: options})
	case name == "client.NewNamespacedClient", name == "client.NewDryRunClient", strings.HasPrefix(name, "client.WithField"), name == "client.ApplyConfigurationFromUnstructured":
		v = m.wrappedClient(s)
	case name == "client.ObjectKeyFromObject":
		v = m.libraryObject(f.pkg, "ObjectKey", map[string]value{
			"Name": m.option(s.arg(0), "Name", unknown), "Namespace": m.option(s.arg(0), "Namespace", unknown),
		})
	case name == "client.IgnoreAlreadyExists", name == "client.IgnoreNotFound":
		v = s.arg(0).opened()
	case name == "source.Kind", name == "source.TypedKind", name == "source.NewKindWithCache":
		cache, watched := s.arg(0), s.arg(1)
		if s.name == "NewKindWithCache" {
			cache, watched = watched, cache
		}
		m.watch(s, cacheIn(cache), watched)
	case s.name == "CreateOrUpdate", s.name == "CreateOrPatch":
		return m.createOrChange(s), true
	case s.name == "SetControllerReference":
		m.blockOwner(s, nil, s.arg(0))
		v = unknown
	case name == "reconcile.AsReconciler":
		v = s.arg(1)
	}
	return tuple{v, unknown}, !v.isNothing()
}

func managerIn(v value) manager {
	if managers := each[manager](v); len(managers) == 1 {
		return managers[0]
	}
	return manager{}
}

func cacheIn(v value) client {
	if caches := each[client](v); len(caches) == 1 {
		return caches[0]
	}
	return client{reads: readsOnlyCache}
}

func (m *machine) newManager(s site) value {
	options, unset := s.arg(1), exactly(null{})
	made := manager{link: link{m.clusterOf(s.arg(0))}, cache: m.managerCache(s, options)}
	m.readClientOptions(made.cache, m.option(options, "Client", unset))
	m.readUncached(made.cache, m.option(options, "ClientDisableCacheFor", unset))
	made.cache.unsure = made.cache.unsure || !m.option(options, "ClientBuilder", unset).is(null{})
	if construct := m.option(options, "NewClient", unset); !construct.is(null{}) {
		custom := m.customClient(s, made, construct, m.option(options, "Client", unset))
		if made.cache.unsure = true; slices.ContainsFunc(custom.atoms, isTraced) {
			made.client = &custom
		}
	}
	m.managerElection(s, made.cluster, options)
	// The filter is not used when metrics are off.
	metrics := m.option(options, "Metrics", unset)
	if address := m.option(metrics, "BindAddress", exactly("")); !address.is("0") {
		m.doubting(address.open, func() { m.escape(m.option(metrics, "FilterProvider", unset), s) })
	}
	return exactly(made)
}

func (m *machine) newClient(s site) client {
	made := client{link: link{m.clusterOf(s.arg(0))}}
	caching := m.option(s.arg(1), "Cache", exactly(null{}))
	if reader := m.option(caching, "Reader", exactly(null{})); !reader.is(null{}) {
		made.reads = readsEitherWay
		if traced := cacheIn(reader).cache; traced != nil {
			made.reads, made.cache = readsCache, &cacheOptions{namespaces: traced.namespaces, narrowed: traced.narrowed}
			m.readClientOptions(made.cache, s.arg(1))
		}
	}
	return made
}

func (m *machine) wrappedClient(s site) value {
	wrapped := s.arg(0)
	wrapped.atoms = slices.Clone(wrapped.atoms)
	for i, a := range wrapped.atoms {
		if c, ok := a.(client); ok && s.name == "NewNamespacedClient" {
			c.confined = true
			wrapped.atoms[i] = c
		}
	}
	return wrapped
}

func (manager) has(method string) bool {
	return strings.HasPrefix(method, "Get") && method != "Get" || method == "Add" || method == "Start"
}

func (g manager) call(m *machine, s site) tuple {
	var made handle
	switch s.name {
	case "GetClient":
		if g.client != nil {
			return tuple{*g.client}
		}
		made = client{link: g.link, reads: readsCache, cache: g.cache}
	case "GetAPIReader":
		made = client{link: g.link}
	case "GetCache", "GetFieldIndexer":
		made = client{link: g.link, reads: readsOnlyCache, cache: g.cache}
	case "GetEventRecorderFor", "GetRecorder":
		made = recorder{link: g.link}
	case "GetEventRecorder":
		made = recorder{link: g.link, group: "events.k8s.io"}
	case "GetConfig":
		return m.restConfig(g.cluster)
	default:
		return nil
	}
	return tuple{exactly(made)}
}

func (builder) has(method string) bool {
	return method == "For" || method == "Owns" || method == "Complete" || strings.HasPrefix(method, "Watches")
}

func (b builder) call(m *machine, s site) tuple {
	rest := s.args
	switch s.name {
	case "For", "ForType", "Owns", "Watches", "WatchesMetadata":
		m.watch(s, client{link: b.link, cache: b.cache}, s.arg(0))
		rest = s.from(1)
	}
	for _, arg := range rest {
		m.escape(arg, s)
	}
	switch s.name {
	case "Complete":
		return tuple{unknown}
	case "Build":
		return tuple{(&symbol{pkg: controllerRuntimeModule, name: s.name, called: true}).value(), unknown}
	}
	return tuple{exactly(b)}
}

// watchSource evaluates the &source.Kind{Type: …} of releases before 0.15.
func (m *machine) watchSource(v value, s site) {
	if _, name := libraryName(dynamicType(v)); name == "Kind" {
		m.watch(s, client{}, v)
	}
}

// watch records the informer that a controller starts for a kind.
func (m *machine) watch(s site, cache client, watched value) {
	if importPath, name := libraryName(dynamicType(watched)); isControllerRuntime(importPath) {
		if name != "Kind" {
			m.escape(watched, s)
			return
		}
		watched = m.option(watched, "Type", unknown)
	} else if slices.ContainsFunc(each[*symbol](watched), func(f *symbol) bool { return isControllerRuntime(f.pkg) }) {
		return
	}
	m.eachTarget(s, cache.cluster, watched, "watch", func(t target, _ *object) {
		cache.inform(m, s, t, source.Call{Via: "a controller's watch"})
	})
}

// blockOwner records what the OwnerReferencesPermissionEnforcement admission plugin asks of
// whoever sets a reference that blocks its owner's deletion.
func (m *machine) blockOwner(s site, targets []target, owner value) {
	if len(targets) == 0 {
		for _, o := range each[*object](owner) {
			targets = append(targets, m.targetsOf(o)...)
		}
	}
	for _, t := range targets {
		m.request(s.pos, someCluster, t.sub("finalizers"), source.Call{
			Verb: "update", Via: "an owner reference that blocks deletion", Confidence: finding.Notice,
			When: "on clusters that enforce owner-reference permissions, such as OpenShift",
		})
	}
}
