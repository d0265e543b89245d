package golang

import "crosscheck/internal/source"

// cacheOptions says which reads go through the cache, and what the cache watches. A nil
// *cacheOptions is a cache that was not traced.
type cacheOptions struct {
	namespaces []source.Value
	// narrowed lists the resources that have namespaces or selectors of their own.
	narrowed []target
	uncached []target
	// unsure is true when the program may have chosen otherwise for any resource.
	unsure       bool
	unstructured value
}

// managerCache works out what a manager's cache watches.
func (m *machine) managerCache(s site, options value) *cacheOptions {
	cache, given := &cacheOptions{}, m.option(options, "Cache", exactly(null{}))
	m.readCacheOptions(cache, given)
	namespace := m.option(options, "Namespace", exactly(""))
	if !namespace.is("") {
		cache.namespaces = []source.Value{namespace.public()}
	}
	construct := m.option(options, "NewCache", exactly(null{}))
	if construct.is(null{}) {
		return cache
	}
	if given.is(null{}) {
		given = m.libraryObject(controllerRuntimeModule+"/pkg/cache", "Options", map[string]value{"Namespace": namespace})
	}
	if _, isOurs := only[*closure](construct); isOurs {
		if custom := cacheIn(m.call(construct, s.calling("", s.arg(0), given)).first()).cache; custom != nil {
			return custom
		}
	}
	return &cacheOptions{namespaces: []source.Value{{}}}
}

// customClient calls the NewClient function of a manager's options.
func (m *machine) customClient(s site, g manager, construct, given value) value {
	const clientPackage = controllerRuntimeModule + "/pkg/client"
	unset, cache := exactly(null{}), exactly(client{link: g.link, reads: readsOnlyCache, cache: g.cache})
	if m.isOlder(controllerRuntimeModule, "v0.15.0") {
		return m.call(construct, s.calling("", cache, s.arg(0), m.libraryObject(clientPackage, "Options", nil))).first()
	}
	caching := m.option(given, "Cache", unset)
	options := m.libraryObject(clientPackage, "Options", map[string]value{
		"Cache": m.libraryObject(clientPackage, "CacheOptions", map[string]value{
			"Reader": cache, "DisableFor": m.option(caching, "DisableFor", unset), "Unstructured": m.option(caching, "Unstructured", no),
		}),
	})
	return m.call(construct, s.calling("", s.arg(0), options)).first()
}

func (m *machine) readCacheOptions(cache *cacheOptions, options value) {
	unset := exactly(null{})
	for _, it := range m.items(m.option(options, "DefaultNamespaces", unset)) {
		it.key.open = it.key.open || it.maybe
		cache.namespaces = append(cache.namespaces, it.key.public())
	}
	for _, it := range m.items(m.option(options, "Namespaces", unset)) {
		it.value.open = it.value.open || it.maybe
		cache.namespaces = append(cache.namespaces, it.value.public())
	}
	if namespace := m.option(options, "Namespace", exactly("")); !namespace.is("") {
		cache.namespaces = append(cache.namespaces, namespace.public())
	}
	if len(cache.namespaces) == 0 {
		cache.namespaces = []source.Value{everywhere}
	}
	for _, it := range m.items(m.option(options, "ByObject", unset)) {
		if m.option(it.value, "Namespaces", unset).is(null{}) && m.option(it.value, "Field", unset).is(null{}) {
			continue
		}
		objects := each[*object](it.key)
		for _, o := range objects {
			cache.narrowed = append(cache.narrowed, m.targetsOf(o)...)
		}
		if len(objects) == 0 {
			cache.namespaces = []source.Value{{}}
		}
	}
}

func (m *machine) readClientOptions(cache *cacheOptions, options value) {
	caching := m.option(options, "Cache", exactly(null{}))
	cache.unstructured = m.option(caching, "Unstructured", no)
	m.readUncached(cache, m.option(caching, "DisableFor", exactly(null{})))
}

func (m *machine) readUncached(cache *cacheOptions, list value) {
	for _, it := range m.items(list) {
		var targets []target
		for _, o := range each[*object](it.value) {
			targets = append(targets, m.targetsOf(o)...)
		}
		for _, t := range targets {
			t.guessed = it.maybe
			cache.uncached = append(cache.uncached, t)
		}
		cache.unsure = cache.unsure || len(targets) == 0
	}
}
