package golang

import (
	"path"
	"strings"

	"crosscheck/internal/source"
)

// wranglerFolder is where Rancher's wrangler generates its controllers.
const wranglerFolder = "/generated/controllers/"

// informerFactory is a shared informer factory, or a step on the way from it to an informer, as in
// factory.Apps().V1().Deployments().
type informerFactory struct {
	link
	pkg, group      string
	hasVersion      bool
	name, namespace source.Value
}

// informer needs list and watch once it is used. wrangler's is also a client.
type informer struct {
	link
	target
	name, namespace source.Value
}

func (m *machine) informerCall(f *symbol, s site) (results tuple, handled bool) {
	if f.parent != nil || !strings.HasPrefix(s.name, "New") {
		return nil, false
	}
	where := link{m.clusterOf(s.arg(0))}
	factory := informerFactory{link: where, pkg: f.pkg, name: everywhere, namespace: everywhere}
	switch isFiltered := strings.HasPrefix(s.name, "NewFiltered"); {
	case strings.HasSuffix(s.name, "InformerFactory") && isFiltered:
		factory.namespace, factory.name = s.arg(2).public(), source.Value{Known: s.arg(3).is(null{})}
	case strings.HasSuffix(s.name, "InformerFactory"):
	case strings.HasSuffix(s.name, "InformerFactoryWithOptions"):
		factory = factory.withOptions(m.variadic(s, 2))
	case strings.HasPrefix(s.name, "NewFactoryFromConfig") && strings.Contains(f.pkg, wranglerFolder):
		if strings.Contains(s.name, "WithNamespace") {
			factory.namespace = s.arg(1).public()
		} else if len(s.args) > 1 {
			factory.namespace = source.Value{} // Its options may name one, or share another factory's caches.
		}
	case strings.HasSuffix(s.name, "ListWatchFromClient"):
		m.listWatch(s)
		return tuple{unknown}, true
	case isFiltered && (s.name == "NewFilteredDynamicInformer" || s.name == "NewFilteredMetadataInformer"):
		factory.namespace, factory.name = s.arg(2).public(), source.Value{}
		return factory.forResource(m, s.calling(s.name, s.arg(1))), true
	case strings.HasSuffix(s.name, "Informer") && strings.Contains(f.pkg, "/informers/"):
		m.singleInformer(f, s)
		return nil, false
	default:
		return nil, false
	}
	return tuple{exactly(factory), unknown}, true
}

func (f informerFactory) withOptions(options []item) informerFactory {
	for _, option := range options {
		calls := each[*symbol](option.value)
		switch {
		case len(calls) != 1:
			f.name, f.namespace = source.Value{}, source.Value{}
		case calls[0].name == "WithNamespace":
			if f.namespace = calls[0].arg(0).public(); option.maybe {
				f.namespace = source.Value{}
			}
		case calls[0].name == "WithTweakListOptions":
			f.name = source.Value{}
		}
	}
	return f
}

// singleInformer evaluates NewPodInformer(client, namespace, …) and NewFilteredNodeInformer(client, …).
func (m *machine) singleInformer(f *symbol, s site) {
	name := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(s.name, "New"), "Filtered"), "Informer")
	if t, found := m.findResource(f.pkg, path.Base(path.Dir(f.pkg)), name); found {
		informer{link: link{m.clusterOf(s.arg(0))}, target: t, namespace: s.arg(1).public()}.start(m, s)
	}
}

// listWatch evaluates cache.NewListWatchFromClient(client, resource, namespace, selector).
func (m *machine) listWatch(s site) {
	clients := each[restRequest](s.arg(0))
	if len(clients) == 0 {
		clients = []restRequest{{}}
	}
	resolved := false
	for _, client := range clients {
		for _, resource := range each[string](s.arg(1)) {
			client.resource = source.Literal(resource)
			if t, found := client.target(m); found {
				t.guessed, resolved = t.guessed || len(s.arg(1).atoms) > 1 && s.arg(1).switched, true
				informer{client.link, t, m.selectedName(s.arg(3)), s.arg(2).public()}.start(m, s)
			}
		}
	}
	if !resolved {
		m.leaveUnresolved(s, clients[0].cluster, unknownResource)
	}
}

func (f informerFactory) has(method string) bool { return !isFactoryMethod(method) }

func isFactoryMethod(method string) bool {
	for _, prefix := range []string{"Start", "Shutdown", "WaitFor", "InformerFor", "Sync", "Controller", "With", "Set"} {
		if strings.HasPrefix(method, prefix) && method != "ControllerRevisions" {
			return true
		}
	}
	return false
}

func (f informerFactory) call(m *machine, s site) tuple {
	switch {
	case s.name == "ForResource":
		return f.forResource(m, s)
	case isFactoryMethod(s.name) || len(s.args) > 0:
		return nil
	case f.group == "":
		f.group = strings.ToLower(s.name)
	case !f.hasVersion:
		f.hasVersion = true
	default:
		pkg := f.pkg
		if strings.Contains(pkg, wranglerFolder) {
			pkg += "/v1" // The folder is named after the group.
		}
		t, _ := m.findResource(pkg, f.group, s.name)
		return tuple{exactly(informer{f.link, t, f.name, f.namespace})}
	}
	return tuple{exactly(f)}
}

func (f informerFactory) forResource(m *machine, s site) tuple {
	targets := m.targetsNamed(s.arg(0), "Resource")
	if len(targets) == 0 {
		targets = []target{{}}
	}
	for _, t := range targets {
		informer{f.link, t, f.name, f.namespace}.start(m, s)
	}
	return tuple{(&symbol{pkg: f.pkg, name: s.name, called: true}).value(), unknown}
}

func (i informer) start(m *machine, s site) {
	if i.resource == "" {
		m.leaveUnresolved(s, i.cluster, "the resource of its informer is not known without running the program")
		return
	}
	m.inform(s.pos, i.cluster, i.target, source.Call{Name: i.name, Namespace: i.namespace, Via: "an informer"})
}

func (informer) has(method string) bool {
	return operations[method].verb != "" || method == "Informer" || method == "Lister" || method == "Cache" || strings.HasPrefix(method, "On")
}

func (i informer) call(m *machine, s site) tuple {
	if op, isRequest := operations[s.name]; isRequest && i.resource != "" {
		a := m.request(s.pos, i.cluster, i.sub(op.subresource), source.Call{Verb: op.verb})
		if op.verb == "delete" {
			return tuple{errorOf(a)}
		}
		return tuple{unknown, errorOf(a)}
	}
	if i.has(s.name) || strings.HasPrefix(s.name, "AddGeneric") {
		i.start(m, s)
	}
	if s.name == "OnRemove" && i.resource != "" {
		m.request(s.pos, i.cluster, i.target, source.Call{Verb: "update", Via: "the finalizer of a removal handler"})
	}
	return nil
}
