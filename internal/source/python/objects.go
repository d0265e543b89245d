package python

import (
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
	"crosscheck/internal/source/python/pysyntax"
)

// kind is a class of pykube or kr8s, which both have one for each resource.
type kind struct {
	library       string
	group, plural value
}

// objectMethods gives the requests of each method, as "verb" or "verb subresource".
var objectMethods = map[string]map[string][]string{
	"pykube": {
		"exists": {"get"}, "reload": {"get"}, "create": {"create"}, "update": {"patch"}, "patch": {"patch"}, "delete": {"delete"},
		"watch": {"watch"}, "scale": {"get", "patch"}, "cordon": {"patch"}, "uncordon": {"patch"}, "logs": {"get log"},
		"proxy_http_get": {"get proxy"}, "proxy_http_post": {"create proxy"},
	},
	"kr8s": {
		"exists": {"get"}, "refresh": {"get"}, "ready": {"get"}, "create": {"create"}, "patch": {"patch"}, "delete": {"delete"},
		"watch": {"watch"}, "wait": {"get", "watch"}, "scale": {"get", "patch"}, "annotate": {"patch"}, "label": {"patch"},
		"remove_label": {"patch"}, "set_owner": {"patch"}, "cordon": {"patch"}, "uncordon": {"patch"}, "taint": {"get", "patch"},
		"tolerate": {"patch"}, "logs": {"get log"}, "exec": {"get exec"}, "portforward": {"get portforward"},
		"proxy_http_get": {"get proxy"}, "proxy_http_post": {"create proxy"},
	},
}

// kindOf recognises a library's resource class, or one of the repository's that extends it.
func (in *interpreter) kindOf(c value) (k kind, isKind bool) {
	base, found := descendsFrom(c, func(name symbol) bool {
		last := name.last()
		return objectMethods[name.library()] != nil && last != "" && last != strings.ToLower(last) &&
			(strings.HasSuffix(last, "APIObject") || len(builtinKind(last)) > 0)
	})
	if !found {
		return k, false
	}
	k = kind{base.library(), unknown{}, unknown{}}
	if named := builtinKind(base.last()); len(named) > 0 {
		k.group, k.plural = text(named[0].Group), text(named[0].Plural)
	}
	classes := lineage(c)
	if version := inherited(classes, "version"); version != nil {
		k.group = each(version, func(version value) value {
			if known(version) == "" {
				return unknown{}
			}
			return text(resources.GroupOf(known(version)))
		})
	}
	k.plural = joinOr(inherited(classes, "endpoint"), k.plural)
	return k, true
}

func builtinKind(name string) []resources.Resource {
	if name == "Endpoint" { // pykube's spelling.
		name = "Endpoints"
	}
	return slices.DeleteFunc(resources.Known().Named(name), func(r resources.Resource) bool { return r.Kind != name || !resources.IsBuiltinGroup(r.Group) })
}

// kindAttribute gives an attribute that a class or an instance has from its library.
func (in *interpreter) kindAttribute(owner, c value, name string) value {
	if name != "endpoint" && name != "plural" && name != "kind" {
		return member{of: owner, name: name}
	}
	k, isKind := in.kindOf(c)
	if library, isLibrary := c.(symbol); isKind && name == "kind" && isLibrary && known(k.plural) != "" {
		return text(library.last())
	} else if isKind && name != "kind" {
		return k.plural
	}
	return member{of: owner, name: name}
}

// newKind makes the class of a resource, as object_factory and new_class do.
func newKind(library string, apiVersion, plural value) *class {
	return &class{
		def: &pysyntax.Class{}, bases: []value{symbol(library + ".APIObject")},
		scope: &scope{vars: map[string]value{"version": apiVersion, "endpoint": plural}},
	}
}

func (in *interpreter) kindFor(library string, apiVersion, kindName value) *class {
	if resource, found := in.resourceOf(apiVersion, kindName); found {
		return newKind(library, apiVersion, text(resource.Plural))
	}
	return newKind(library, unknown{}, unknown{})
}

// kindNamed resolves a word as kubectl would.
func (in *interpreter) kindNamed(word value) value {
	return each(word, func(word value) value {
		if _, isKind := in.kindOf(word); isKind {
			return word
		}
		if resource, found := in.byWord(known(word)); found {
			return newKind("kr8s", text(strings.TrimPrefix(resource.Group+"/v1", "/")), text(resource.Plural))
		}
		return newKind("kr8s", unknown{}, unknown{})
	})
}

func (in *interpreter) byWord(word string) (resources.Resource, bool) {
	if resource, found := resources.Known().ByWord(word); word == "" || found && resource.Source == resources.Served {
		return resource, found
	}
	return in.Resources().ByWord(word)
}

// describeObject takes an object's name and namespace from its constructor's arguments.
func (in *interpreter) describeObject(self *instance, args *arguments) {
	k, _ := in.kindOf(self.class)
	body, namespace := join(args.get(1, "obj")), value(nil)
	if k.library == "kr8s" {
		body, namespace = join(args.get(0, "resource")), args.get(1, "namespace")
	}
	if _, isName := body.(str); isName {
		self.attrs["name"] = body
	} else {
		self.attrs["name"], self.attrs["obj"] = join(field(body, "metadata", "name")), body
		namespace = joinOr(namespace, field(body, "metadata", "namespace"))
	}
	self.attrs["namespace"] = joinOr(namespace, text(in.Namespace))
}

const kr8sAPI = symbol("kr8s.Api")

func (in *interpreter) callObjectLibrary(name symbol, args *arguments) value {
	if _, isKind := in.kindOf(name); isKind {
		self := &instance{class: name, attrs: map[string]value{}}
		in.describeObject(self, args)
		return self
	}
	switch name.last() {
	case "object_factory":
		return in.kindFor("pykube", args.get(1, "api_version"), args.get(2, "kind"))
	case "new_class":
		kindName, version := args.get(0, "kind"), args.get(1, "version")
		if bare, qualifier, qualified := strings.Cut(known(kindName), "."); qualified {
			kindName, version = text(bare), text(qualifier)
		}
		if plural := args.get(-1, "plural"); plural != nil {
			return newKind("kr8s", join(version), plural)
		}
		return in.kindFor("kr8s", version, kindName)
	case "object_from_spec":
		return in.call(in.kindFor("kr8s", field(args.at(0), "apiVersion"), field(args.at(0), "kind")), args.with(args.positional[:min(1, len(args.positional))]))
	case "api":
		return &instance{class: kr8sAPI, attrs: map[string]value{}}
	case "get", "watch":
		if name.library() == "kr8s" {
			return in.kr8sList(in.kindNamed(join(args.get(0, "kind"))), name.last(), args.get(1, ""), args)
		}
	}
	return nil
}

// kr8sList models a look-up. Even by name it is a list, with a field selector.
func (in *interpreter) kr8sList(classes value, verb string, name value, args *arguments) *list {
	if verb != "watch" {
		verb = "list"
	}
	found := samples()
	for _, c := range options(classes) {
		q := &query{class: c, name: joinOr(name, everything), namespace: in.namespaceOr(args.get(-1, "namespace")), verb: verb}
		found.add(in.runQuery(q, args.line))
	}
	return found
}

// namespaceOr applies the libraries' defaults: the pod's own for None, and every one for their marker.
func (in *interpreter) namespaceOr(namespace value) value {
	return each(joinOr(namespace, none{}), func(v value) value {
		if marker, _ := v.(symbol); is("all all_ ALL", marker.last()) || known(v) == "all" {
			return everything
		} else if isNone(v) {
			return text(in.Namespace)
		}
		return v
	})
}

// objectMethod models a method of a resource class or object, and gives nil for others.
func (in *interpreter) objectMethod(owner value, name string, args *arguments) value {
	name = strings.TrimPrefix(name, "async_")
	self, isInstance := owner.(*instance)
	c := owner
	if isInstance {
		if c = self.class; c == kr8sAPI {
			return in.callObjectLibrary(symbol("kr8s."+name), args)
		}
	}
	k, isKind := in.kindOf(c)
	switch {
	case !isKind:
		return nil
	case name == "objects":
		return &query{class: c, name: everything, namespace: in.namespaceOr(args.get(1, "namespace")), verb: "list"}
	case k.library == "kr8s" && name == "list":
		return in.kr8sList(c, name, nil, args)
	case k.library == "kr8s" && name == "get":
		if namespace := args.get(1, "namespace"); namespace != nil {
			args.named.set(text("namespace"), namespace, false)
		}
		return join(in.kr8sList(c, name, args.get(0, "name"), args).items...)
	case k.library == "kr8s" && (name == "pods" || name == "ready_pods") && isInstance:
		return samples(in.runQuery(&query{class: symbol("kr8s.Pod"), name: everything, namespace: join(self.attrs["namespace"]), verb: "list"}, args.line))
	case k.library == "kr8s" && name == "adopt":
		return each(args.at(0), func(child value) value { return join(in.objectMethod(child, "set_owner", args)) })
	case !isInstance || objectMethods[k.library][name] == nil:
		return nil
	}
	for _, needed := range objectMethods[k.library][name] {
		verb, subresource, _ := strings.Cut(needed, " ")
		if verb == "patch" {
			subresource = known(args.get(-1, "subresource"))
		}
		r := request{Call: source.Call{Verb: verb, Confidence: finding.Error}, name: join(self.attrs["name"]), namespace: join(self.attrs["namespace"])}
		if name == "patch" {
			r.body = args.at(0)
		} else if verb == "create" || name == "update" {
			r.body = join(self.attrs["obj"])
		}
		if verb != name && subresource == "" {
			r.Via = k.library + "'s " + finding.Code(name)
		}
		if subresource == "portforward" && known(k.plural) != "pods" { // A Service forwards to one of its pods.
			k.group, k.plural, r.name = text(""), text("pods"), unknown{}
		}
		in.sendEach(r, k.group, k.plural, subresource, args.line)
	}
	return unknown{}
}

// query is a request that is made when its result is used.
type query struct {
	class, name, namespace value
	verb                   string
}

// runQuery makes the request and gives one of the objects that it finds.
func (in *interpreter) runQuery(q *query, line int) value {
	k, _ := in.kindOf(q.class)
	if line > 0 {
		in.sendEach(request{Call: source.Call{Verb: q.verb, Confidence: finding.Error}, name: q.name, namespace: q.namespace}, k.group, k.plural, "", line)
	}
	found := &instance{class: q.class, attrs: map[string]value{}}
	for attr, v := range map[string]value{"name": q.name, "namespace": q.namespace} {
		if found.attrs[attr] = v; slices.Contains(options(v), value(everything)) {
			found.attrs[attr] = unknown{}
		}
	}
	if q.verb != "watch" {
		return found
	}
	if k.library == "kr8s" {
		return tuple(unknown{}, found)
	}
	return &instance{class: symbol("pykube.WatchEvent"), attrs: map[string]value{"object": found}}
}

func (in *interpreter) queryMethod(q *query, name string, args *arguments) value {
	next := *q
	switch name {
	case "filter", "all":
		if namespace := args.get(0, "namespace"); namespace != nil && !isNone(namespace) {
			next.namespace = in.namespaceOr(namespace)
		}
		if selected := field(args.get(2, "field_selector"), "metadata.name"); selected != nil {
			next.name = selected
		}
		return &next
	case "watch":
		next.verb = "watch"
		return &next
	case "get", "get_or_none", "get_by_name":
		if wanted := args.get(0, "name"); wanted != nil {
			next.name, next.verb = wanted, "get"
		}
		if name == "get_or_none" {
			return join(in.runQuery(&next, args.line), none{})
		}
		return in.runQuery(&next, args.line)
	}
	return samples(in.runQuery(q, args.line))
}
