package golang

import (
	"strings"

	"crosscheck/internal/source"
)

// restRequest is a REST client, or a request that is being built with one.
type restRequest struct {
	link
	// pkg and hint find the group if it is not known.
	pkg, hint                    string
	group, resource, subresource source.Value
	name, namespace              source.Value
	method                       string
	named, hasSubresource        bool
}

func (restRequest) has(method string) bool {
	return method == "Get" || method == "Post" || method == "Put" || method == "Patch" || method == "Delete" || method == "Verb"
}

func (r restRequest) call(m *machine, s site) tuple {
	switch s.name {
	case "Get", "Post", "Put", "Patch", "Delete":
		r.method, r.namespace = strings.ToUpper(s.name), everywhere
	case "Verb":
		r.method, _ = s.arg(0).text()
	case "Resource":
		r.resource = s.arg(0).public()
	case "SubResource":
		r.subresource, r.hasSubresource = s.arg(0).public(), true
	case "Name":
		r.name, r.named = s.arg(0).public(), true
	case "Namespace", "NamespaceIfScoped":
		r.namespace = s.arg(0).public()
	case "AbsPath", "RequestURI":
		r = r.at(knownPrefix(s.arg(0)), len(s.args) == 1 && !s.arg(0).open)
	case "Do", "DoRaw", "Stream", "URL", "Watch":
		return r.send(m, s)
	}
	return tuple{exactly(r)}
}

// at reads a whole path such as /apis/GROUP/VERSION/namespaces/NAMESPACE/RESOURCE/NAME.
func (r restRequest) at(urlPath string, whole bool) restRequest {
	urlPath, _, _ = strings.Cut(urlPath, "?")
	parts := strings.Split(strings.Trim(urlPath, "/"), "/")
	switch {
	case !whole:
		return r
	case parts[0] == "api" && len(parts) > 2:
		r.group, parts = source.Literal(""), parts[2:]
	case parts[0] == "apis" && len(parts) > 3:
		r.group, parts = source.Literal(parts[1]), parts[3:]
	default:
		r.method = "" // Discovery and health need no grant.
		return r
	}
	if len(parts) > 2 && parts[0] == "namespaces" {
		r.namespace, parts = source.Literal(parts[1]), parts[2:]
	}
	if r.resource = source.Literal(parts[0]); len(parts) > 1 {
		r.name, r.named = source.Literal(parts[1]), true
	}
	if len(parts) > 2 {
		r.subresource, r.hasSubresource = source.Literal(parts[2]), true
	}
	return r
}

func (r restRequest) target(m *machine) (t target, found bool) {
	switch {
	case !r.resource.Known || r.hasSubresource && !r.subresource.Known:
		return target{}, false
	case r.group.Known:
		// A core client is sometimes borrowed for a resource of another group, with a path of its own.
		targets := m.catalog.resolve([]string{r.group.Text}, false, r.resource.Text, false)
		if len(targets) == 0 {
			return target{}, false
		}
		t, found = targets[0], true
	case r.hint != "":
		t, found = m.findResource(r.pkg, r.hint, r.resource.Text)
	default:
		if targets := m.catalog.resolve(nil, true, r.resource.Text, false); len(targets) == 1 {
			t, found = targets[0], true
		}
	}
	return t.sub(r.subresource.Text), found
}

func (r restRequest) send(m *machine, s site) tuple {
	call := source.Call{Name: r.name, Namespace: r.namespace}
	call.Verb = map[string]string{"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}[r.method]
	t, found := r.target(m)
	if !found || call.Verb == "" {
		if call.Verb != "" {
			m.leaveUnresolved(s, r.cluster, "its path is not known without running the program")
		}
		return tuple{unknown, unknown}
	}
	switch {
	case s.name == "Watch":
		call.Verb = "watch"
	case s.name == "URL":
		// The dialer chooses the method: SPDY posts, and WebSocket gets.
		call.Verb, call.AnyOf = "create", []string{"get"}
	case !r.named && call.Verb == "get":
		call.Verb = "list"
	case !r.named && call.Verb == "delete":
		call.Verb = "deletecollection"
	}
	return tuple{unknown, errorOf(m.request(s.pos, r.cluster, t, call))}
}
