package python

import (
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
	"crosscheck/internal/source/python/pysyntax"
)

// operation is a method of the official client, whose name says what it asks for.
type operation struct {
	verb string
	// kind is in snake case, and custom_object where the arguments name the resource.
	kind, subresource string
	namespaced        bool
	// qualified is true when no other library is likely to have a method of this name.
	qualified bool
}

var (
	operationName = regexp.MustCompile(`^(create|read|get|list|patch|replace|delete_collection|delete|connect_[a-z]+)_(namespaced_|cluster_)?(\w+?)` +
		`(?:_(status|scale|log|exec|attach|portforward|proxy|eviction|token|approval|finalize|ephemeralcontainers|resize|rollback))?` +
		`(?:_with_path)?(_for_all_namespaces)?(?:_with_http_info)?$`)
	operationVerbs = map[string]string{
		"create": "create", "read": "get", "get": "get", "list": "list", "patch": "patch", "replace": "update", "delete": "delete",
		"delete_collection": "deletecollection", "connect_get": "get", "connect_head": "get", "connect_options": "get",
		"connect_post": "create", "connect_put": "update", "connect_patch": "patch", "connect_delete": "delete",
	}
)

const customObject = "custom_object"

// parseOperation gives nil for a name that is no method of the client.
func parseOperation(name string) *operation {
	match := operationName.FindStringSubmatch(name)
	if match == nil || operationVerbs[match[1]] == "" {
		return nil
	}
	op := &operation{verb: operationVerbs[match[1]], kind: match[3], subresource: match[4], namespaced: match[2] == "namespaced_"}
	op.qualified = op.namespaced || match[5] != "" || op.kind == customObject
	switch {
	case op.kind == customObject:
		return op
	case match[2] == "cluster_":
		op.kind = "cluster_" + op.kind
	case op.kind == "pod_binding":
		op.kind, op.subresource = "pod", "binding"
	case op.kind == "component" && op.subresource == "status":
		op.kind, op.subresource = "component_status", ""
	}
	// The client has no create_secret or delete_role: such a method is some other library's.
	if candidates := op.candidates(); match[1] == "get" || len(candidates) == 0 || candidates[0].Namespaced != op.qualified {
		return nil
	}
	return op
}

func (op *operation) candidates() []resources.Resource {
	kind := strings.ReplaceAll(op.kind, "_", "")
	return slices.DeleteFunc(resources.Known().Named(kind), func(r resources.Resource) bool {
		return !strings.EqualFold(r.Kind, kind) || !resources.IsBuiltinGroup(r.Group)
	})
}

var apiClass = regexp.MustCompile(`^([A-Z][a-z]+)\w*Api$`)

func isAPI(self *instance) bool {
	maker, _ := self.class.(symbol)
	return maker.library() == "kubernetes" && apiClass.MatchString(maker.last())
}

// clusterOf is how sure it is that a client speaks to the pod's own cluster, and Off if it does not.
func clusterOf(api value) finding.Severity {
	for _, client := range options(field(api, "api_client")) {
		if made, isInstance := client.(*instance); isInstance {
			if maker, _ := made.class.(symbol); strings.HasPrefix(maker.last(), "new_client_from_config") {
				return finding.Off
			}
		}
		if host := field(client, "configuration", "host"); host != nil && host != (unknown{}) && !strings.Contains(asText(host).Text, "kubernetes.default") {
			return finding.Warning
		}
	}
	return finding.Error
}

// namedAt notes where a method of the client is named.
func (in *interpreter) namedAt(v value, x *pysyntax.Attribute) value {
	if verb, _, _ := strings.Cut(x.Name, "_"); operationVerbs[verb] == "" && verb != "connect" || parseOperation(x.Name) == nil {
		return v
	}
	return each(v, func(v value) value {
		if m, isMember := v.(member); isMember {
			m.at = in.position(x.Line)
			return m
		}
		return v
	})
}

// callOperation models a method of the official client. The verb, if given, replaces its own.
func (in *interpreter) callOperation(m member, op *operation, verb string, args *arguments) value {
	receiver := m.of
	r := request{Call: source.Call{Position: m.at, Verb: op.verb, Confidence: clusterOf(receiver)}, name: everything, namespace: everything}
	api, _ := receiver.(*instance)
	isClient := api != nil && isAPI(api)
	if !isClient && !op.qualified {
		if isFollowed(receiver) || api != nil || !in.usesClient() {
			return nil
		}
		r.Confidence = min(r.Confidence, finding.Warning)
	}
	if verb != "" {
		r.Verb = verb
	} else if op.verb == "list" && args.get(-1, "watch") == boolean(true) {
		r.Verb = "watch"
	}
	next := 0
	param := func(name string) value {
		next++
		return join(args.get(next-1, name))
	}
	isNamed := op.subresource != "" || !is("create list deletecollection", op.verb)
	var groups, plurals value
	if op.kind == customObject {
		groups, _ = param("group"), param("version")
		if op.namespaced {
			r.namespace = param("namespace")
		}
		if plurals = joinOr(args.get(-1, "resource_plural"), param("plural")); isNamed {
			r.name = param("name")
		}
	} else {
		resource := op.resourceFor(api)
		groups, plurals = text(resource.Group), text(resource.Plural)
		if isNamed {
			r.name = param("name")
		}
		if op.namespaced {
			r.namespace = param("namespace")
		}
	}
	if is("create update patch", op.verb) {
		if r.body = param("body"); !isNamed {
			r.name = join(field(r.body, "metadata", "name"))
		}
	}
	if name, selects := strings.CutPrefix(asText(join(args.get(-1, "field_selector"))).Text, "metadata.name="); selects {
		name, _, _ = strings.Cut(strings.TrimPrefix(name, "="), ",")
		r.name = text(name)
	}
	in.sendEach(r, groups, plurals, op.subresource, args.line)
	if op.verb == "get" && is("secret config_map", op.kind) {
		// What is read is often changed and written back.
		return &instance{class: symbol("kubernetes.Object"), attrs: map[string]value{"data": &dict{open: true}}}
	}
	return unknown{}
}

// resourceFor picks by the client's class where two groups have the kind, as with events.
func (op *operation) resourceFor(api *instance) resources.Resource {
	candidates := op.candidates()
	if api != nil && isAPI(api) {
		prefix := strings.ToLower(apiClass.FindStringSubmatch(api.class.(symbol).last())[1])
		for _, candidate := range candidates {
			if strings.HasPrefix(candidate.Group, prefix) {
				return candidate
			}
		}
	}
	return candidates[0]
}

func (in *interpreter) sendEach(r request, groups, plurals value, subresource string, line int) {
	if len(options(groups)) > 1 && len(options(plurals)) > 1 {
		r.Confidence = min(r.Confidence, finding.Notice) // Which goes with which is lost.
	}
	for _, group := range options(groups) {
		for _, plural := range options(plurals) {
			if !asText(group).Known || known(plural) == "" {
				in.unresolved(in.position(line), "the resource of this "+finding.Code(r.Verb)+" is known only when it runs")
				continue
			}
			r.Group, r.Resource = known(group), strings.TrimSuffix(known(plural)+"/"+subresource, "/")
			in.send(r, line)
		}
	}
}

func (in *interpreter) usesClient() bool {
	for name := range in.modules {
		if symbol(name).library() == "kubernetes" {
			return true
		}
	}
	return false
}

// callKubernetesMethod models a method of a client or of one of its objects, and gives nil for others.
func (in *interpreter) callKubernetesMethod(m member, args *arguments) value {
	if result := in.objectMethod(m.of, m.name, args); result != nil {
		return result
	}
	if op := parseOperation(m.name); op != nil && (op.qualified || len(in.methods[m.name]) == 0 || !isUnknown(m.of)) {
		return in.callOperation(m, op, "", args)
	}
	if api, isInstance := m.of.(*instance); isInstance && isAPI(api) && operationName.MatchString(m.name) && !strings.HasPrefix(m.name, "get_") {
		in.unresolved(in.position(args.line), finding.Code(m.name)+" is for a kind that is not known")
	}
	if m.name == "stream" {
		return in.watch(args)
	}
	return in.dynamicMethod(m, args)
}

func isUnknown(v value) bool {
	_, isInstance := v.(*instance)
	return !isInstance
}

// watch models Watch.stream, which calls a list method with watch=True and nothing else.
func (in *interpreter) watch(args *arguments) (result value) {
	for _, option := range options(join(args.get(0, "func"))) {
		if m, isMethod := option.(member); isMethod && parseOperation(m.name) != nil {
			op, verb := parseOperation(m.name), ""
			if op.verb == "list" {
				verb = "watch"
			}
			result = joinOr(in.callOperation(m, op, verb, args.from(1)), result)
		} else if _, isPartial := option.(*native); isPartial {
			watching := positional(args.line, args.from(1).positional...)
			watching.named.update(args.named, false)
			watching.named.set(text("watch"), boolean(true), false)
			result = in.call(option, watching)
		}
	}
	return result
}

// callKubernetes models a function of a Kubernetes library, and gives nil for others.
func (in *interpreter) callKubernetes(name symbol, args *arguments) value {
	switch name.library() {
	case "pykube", "kr8s":
		return in.callObjectLibrary(name, args)
	case "kopf":
		return in.callKopf(name, args)
	case "kubernetes":
	default:
		return nil
	}
	switch name.last() {
	case "stream", "portforward":
		// Both open a WebSocket, which is a GET whichever method they are given.
		for _, option := range options(join(args.get(0, "api_method"))) {
			if m, isMethod := option.(member); isMethod && parseOperation(m.name) != nil {
				start := len(in.calls)
				in.callOperation(m, parseOperation(m.name), "get", args.from(1))
				for _, call := range slices.Clone(in.calls[start:]) {
					call.Verb, call.Via, call.Confidence = "create", "a WebSocket, from Kubernetes 1.35 on", min(call.Confidence, finding.Notice)
					in.record(call)
				}
			}
		}
	case "create_from_dict":
		in.sendManifest(join(args.get(1, "data")), joinOr(args.get(-1, "namespace"), text("default")), args.line)
	case "create_from_yaml", "create_from_directory":
		in.unresolved(in.position(args.line), finding.Code(name.last())+" reads manifests that are known only when it runs")
	case "ConfigMapLock":
		r := request{Call: source.Call{Resource: "configmaps", Via: "leader election", Confidence: finding.Error}, name: args.at(0), namespace: args.at(1)}
		for _, r.Verb = range []string{"get", "create", "update"} {
			in.send(r, args.line)
		}
	default:
		return nil
	}
	return unknown{}
}
