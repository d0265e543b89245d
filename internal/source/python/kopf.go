package python

import (
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
	"crosscheck/internal/source/python/pysyntax"
)

// kopfHandlers are the decorators that name a resource, and changingHandlers those for which kopf
// keeps its progress and a finalizer on the object.
const (
	changingHandlers = "create update delete resume field timer daemon"
	kopfHandlers     = changingHandlers + " event index"
)

// kopfState is what the framework has been told. What it needs is known once all handlers have run.
type kopfState struct {
	handlers []kopfHandler
	// running is true once kopf.run or kopf.operator has been called.
	running bool
	// settings holds what startup handlers assign, by names such as posting.enabled.
	settings map[string]value
}

type kopfHandler struct {
	finding.Position
	event      string
	resource   resources.Resource
	def        *pysyntax.Def
	confidence finding.Severity
}

func (k *kopfState) noteSetting(section, name string, v value) {
	if k.settings == nil {
		k.settings = map[string]value{}
	}
	k.settings[section+"."+name] = v
}

func (in *interpreter) kopfDecorator(event string, args *arguments) value {
	handler := kopfHandler{Position: in.position(args.line), event: event, confidence: in.confidence}
	resource, found := in.selectResource(args)
	if !found {
		in.unresolved(handler.Position, "the resource of this kopf handler is not known")
	}
	return &native{func(decorated *arguments) value {
		if f, isFunction := decorated.at(0).(*function); isFunction {
			handler.def = f.def
		}
		if handler.resource = resource; found {
			in.kopf.handlers = append(in.kopf.handlers, handler)
		}
		in.escape(args.get(-1, "when"), finding.Error)
		in.escapeAll(decorated)
		return decorated.at(0)
	}}
}

// selectResource reads a selector: (name), (group, name), (group/version, name), (group, version, name) or keywords.
func (in *interpreter) selectResource(args *arguments) (resources.Resource, bool) {
	group, name := args.get(-1, "group"), value(nil)
	for _, keyword := range []string{"plural", "kind", "singular", "shortcut"} {
		name = joinOr(name, args.get(-1, keyword))
	}
	if n := len(args.positional); n > 0 {
		if name = args.at(n - 1); n > 1 {
			group = args.at(0)
		}
	}
	if known(name) == "" || group != nil && !asText(group).Known {
		return resources.Resource{}, false
	}
	word := known(name)
	groupName, _, _ := strings.Cut(known(group), "/")
	if groupName != "" && groupName != "v1" {
		word += "." + groupName
	}
	if resource, found := in.byWord(word); found {
		return resource, true
	}
	plural, groupName, qualified := strings.Cut(word, ".")
	if plural != strings.ToLower(plural) || !strings.HasSuffix(plural, "s") {
		plural = resources.Pluralize(plural)
	}
	return resources.Resource{Group: groupName, Plural: plural, Namespaced: true, Source: resources.AddOn}, qualified
}

func (in *interpreter) callKopf(name symbol, args *arguments) value {
	switch name.last() {
	case "run", "operator":
		in.kopf.running = true
	case "adopt", "label", "append_owner_reference", "harmonize_naming", "adjust_namespace":
		// These fill in the body's name and namespace from its owner's, where it has none.
	default:
		return nil
	}
	in.escapeAll(args)
	return unknown{}
}

// kopfNamespaces reads the scope from the command line. With neither flag kopf serves the whole cluster.
func (in *interpreter) kopfNamespaces() value {
	if !in.Entry.Kopf {
		return unknown{}
	}
	var named []value
	argv := in.argv()
	for i, arg := range argv {
		flag, attached, hasValue := strings.Cut(asText(arg).Text, "=")
		if flag != "-n" && flag != "--namespace" {
			continue
		}
		if !hasValue && i+1 < len(argv) {
			attached = asText(argv[i+1]).Text
		}
		if strings.ContainsAny(attached, "*?,!") {
			attached = source.Hole
		}
		named = append(named, text(attached))
	}
	if in.consulted["KOPF_RUN_NAMESPACES"] = true; in.Env["KOPF_RUN_NAMESPACES"] != (source.Value{}) {
		return unknown{}
	}
	if len(named) == 0 {
		return everything
	}
	return join(named...)
}

// finishKopf records what the framework itself asks for.
func (in *interpreter) finishKopf() {
	handlers := in.kopf.handlers
	if len(handlers) == 0 || !in.Entry.Kopf && !in.kopf.running {
		return
	}
	in.noteRead(source.EnvRead{Position: handlers[0].Position, Name: "KOPF_", Prefix: true, Defaulted: true})
	scope := in.kopfNamespaces()
	within := scope
	if scope == everything {
		within = unknown{}
	}
	need := func(h kopfHandler, group, resource, verbs, via string, limit finding.Severity) {
		r := request{Call: source.Call{Position: h.Position, Group: group, Resource: resource, Via: via, Confidence: min(limit, h.confidence)}}
		for r.Verb = range strings.FieldsSeq(verbs) {
			if r.name, r.namespace = everything, scope; r.Verb != "list" && r.Verb != "watch" {
				r.name, r.namespace = unknown{}, within
			}
			in.send(r, 0)
		}
	}
	for _, h := range handlers {
		need(h, h.resource.Group, h.resource.Plural, "list watch", "a kopf handler", finding.Error)
		if !is(changingHandlers, h.event) {
			continue
		}
		// A timer or a daemon needs a finalizer, and the others an annotation.
		need(h, h.resource.Group, h.resource.Plural, "patch", "kopf, which keeps its state on the object", finding.Error)
		if limit, via := in.statusNeed(h); limit != finding.Off {
			need(h, h.resource.Group, h.resource.Plural+"/status", "patch", via, limit)
		}
	}
	if in.kopf.settings["posting.enabled"] != boolean(false) && slices.ContainsFunc(handlers, func(h kopfHandler) bool { return is(changingHandlers, h.event) }) {
		need(handlers[0], "", "events", "create", "kopf, which posts its log as events", finding.Notice)
	}
	if in.kopf.settings["scanning.disabled"] != boolean(true) {
		need(handlers[0], "apiextensions.k8s.io", "customresourcedefinitions", "list watch", "kopf, which looks for new kinds", finding.Notice)
		if scope != everything && scope != (unknown{}) {
			need(handlers[0], "", "namespaces", "list watch", "kopf, which looks for new namespaces", finding.Notice)
		}
	}
	if slices.ContainsFunc(in.Args, func(arg string) bool { return arg == "-P" || strings.HasPrefix(arg, "--peering") }) && !slices.Contains(in.Args, "--standalone") {
		peerings := map[bool]string{true: "clusterkopfpeerings", false: "kopfpeerings"}[scope == everything]
		need(handlers[0], "kopf.dev", peerings, "list watch patch", "kopf's peering", finding.Warning)
	}
}

// statusNeed says whether kopf writes to a status subresource for a handler.
func (in *interpreter) statusNeed(h kopfHandler) (limit finding.Severity, via string) {
	if !slices.Contains(h.resource.Subresources, "status") {
		return finding.Off, ""
	}
	if h.def != nil && h.def.ReturnsValue {
		return finding.Error, "kopf, which stores the handler's result in the status"
	}
	if h.def != nil && slices.ContainsFunc(h.def.Params, func(param pysyntax.Param) bool { return param.Name == "patch" }) {
		return finding.Warning, "kopf, which applies the handler's `patch` to the status"
	}
	if in.kopf.settings["persistence.progress_storage"] == nil {
		return finding.Notice, "kopf, whose older releases keep their progress in the status"
	}
	return finding.Off, ""
}
