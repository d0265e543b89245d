package python

import (
	"crosscheck/internal/finding"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
)

func (in *interpreter) sendManifest(body, namespace value, line int) {
	for _, option := range options(body) {
		resource, found := in.resourceOf(field(option, "apiVersion"), field(option, "kind"))
		if !found {
			in.unresolved(in.position(line), "the kind of this manifest is known only when it runs")
			continue
		}
		in.send(request{
			Call: source.Call{Group: resource.Group, Resource: resource.Plural, Verb: "create", Confidence: finding.Error},
			name: join(field(option, "metadata", "name")), namespace: joinOr(field(option, "metadata", "namespace"), namespace), body: option,
		}, line)
	}
}

func (in *interpreter) resourceOf(apiVersion, kind value) (resources.Resource, bool) {
	if known(apiVersion) == "" || known(kind) == "" {
		return resources.Resource{}, false
	}
	group := resources.GroupOf(known(apiVersion))
	resource, found := resources.Known().ByKind(group, known(kind))
	if !found {
		resource, _ = in.Resources().ByKind(group, known(kind))
	}
	return resource, true
}

// dynamicResource is what DynamicClient.resources.get gives.
const dynamicResource = symbol("kubernetes.dynamic.Resource")

func (in *interpreter) dynamicMethod(m member, args *arguments) value {
	if owner, isMember := m.of.(member); isMember && owner.name == "resources" && m.name == "get" {
		if resource, found := in.resourceOf(args.get(-1, "api_version"), args.get(-1, "kind")); found {
			return &instance{class: dynamicResource, attrs: map[string]value{"group": text(resource.Group), "name": text(resource.Plural)}}
		}
	}
	self, _ := m.of.(*instance)
	verb := map[string]string{"get": "get", "create": "create", "patch": "patch", "replace": "update", "delete": "delete", "watch": "watch", "server_side_apply": "patch"}[m.name]
	if self == nil || self.class != dynamicResource || verb == "" {
		return nil
	}
	r := request{Call: source.Call{Verb: verb, Apply: m.name == "server_side_apply", Confidence: finding.Error}, name: args.get(-1, "name"), namespace: args.get(-1, "namespace")}
	if is("create patch update", verb) {
		r.body = join(args.get(0, "body"))
		r.name, r.namespace = join(joinOr(r.name, field(r.body, "metadata", "name"))), join(joinOr(r.namespace, field(r.body, "metadata", "namespace")))
	} else if r.name, r.namespace = joinOr(args.get(0, "name"), everything), joinOr(r.namespace, everything); r.name == everything && verb != "watch" {
		r.Verb = map[string]string{"get": "list", "delete": "deletecollection"}[verb]
	}
	in.sendEach(r, self.attrs["group"], self.attrs["name"], "", args.line)
	return unknown{}
}
