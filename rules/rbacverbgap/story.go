package rbacverbgap

import (
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
)

// maxListed bounds the further calls and places that a finding names.
const maxListed = 3

// story puts joined gaps into words.
type story struct {
	lead *gap
	// needs and verbs are all that the lead's workload lacks on the resource.
	needs []*permissions.Need
	verbs []string
	// others have the same gap in another route or mode, and so do more that are not named.
	others []*gap
	more   int
}

func (s story) title() string {
	need := s.lead.need()
	verbs := strings.Replace(finding.Codes(s.verbs...), "` and `", "` or `", 1)
	return fmt.Sprintf("%s cannot %s %s", finding.Code(s.lead.pod.Name), verbs, rbac.Qualify(need.Group, need.Resource))
}

func (s story) message() string {
	sentences := []string{s.call(), s.otherVerbs(), s.granted(), s.mixUp(), s.elsewhere(), s.outcome(), s.lead.doubt, s.seen()}
	return strings.Join(slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" }), " ")
}

func at(position finding.Position) string { return finding.Code(position.String()) }

// call tells what the lead's line does: `app/sync.py:41` patches Secret `token` in `agents`.
func (s story) call() string {
	need := s.lead.need()
	call := need.Call
	action, plain := map[string]string{
		"get": "reads", "list": "lists", "watch": "watches", "create": "creates", "update": "updates", "patch": "patches", "delete": "deletes",
	}[need.Verb]
	object := finding.Code(need.Resource)
	if name := call.Name.Text; call.Name.Known && name != "" && !kube.IsPlaceholder(name) {
		if need.Kind != "" && !strings.Contains(need.Resource, "/") {
			object = need.Kind + " " + finding.Code(name)
		} else {
			object += " of " + finding.Code(name)
		}
	}
	switch {
	case need.ClusterScoped || need.AnyNamespace:
	case need.Namespace == "":
		object += " across all namespaces"
	case need.Namespace == s.lead.pod.Access.Account.Namespace:
		object += " in its own namespace"
	default:
		object += " in " + finding.Code(need.Namespace)
	}
	text := action + " " + object
	if !plain || call.Via != "" || len(s.verbsAt(call.Position)) > 1 || strings.Contains(need.Resource, "/") {
		text = "needs " + permissions.VerbList(s.verbsAt(call.Position)) + " on " + object
	}
	if call.Via != "" {
		text += " for " + call.Via
	}
	return strings.TrimSpace(at(call.Position)+" "+text+" "+call.When) + "."
}

func (s story) verbsAt(position finding.Position) []string {
	var verbs []string
	for _, need := range s.needs {
		if need.Call.Position == position {
			verbs = append(verbs, need.Verb)
		}
	}
	return rbac.SortVerbs(verbs)
}

// furtherCalls holds one call for each line but the lead's: first those that need another verb.
func (s story) furtherCalls() (forOtherVerbs, rest []*permissions.Need) {
	lines := []finding.Position{s.lead.need().Call.Position}
	told := s.verbsAt(lines[0])
	for _, need := range s.needs {
		if slices.Contains(lines, need.Call.Position) {
			continue
		}
		lines = append(lines, need.Call.Position)
		if slices.Contains(told, need.Verb) {
			rest = append(rest, need)
		} else {
			forOtherVerbs, told = append(forOtherVerbs, need), append(told, s.verbsAt(need.Call.Position)...)
		}
	}
	return forOtherVerbs, rest
}

func (s story) otherVerbs() string {
	var parts []string
	calls, _ := s.furtherCalls()
	for _, need := range calls {
		parts = append(parts, at(need.Call.Position)+" needs "+permissions.VerbList(s.verbsAt(need.Call.Position)))
	}
	if len(parts) == 0 {
		return ""
	}
	return finding.List(parts...) + "."
}

// granted tells what the account has instead, and where.
func (s story) granted() string {
	g, need := s.lead, s.lead.need()
	var names, namespaces []string
	for _, grant := range g.nearGrants() {
		names, namespaces = append(names, grant.Names...), append(namespaces, grant.Binding.Scope)
	}
	has := "has " + finding.Code(need.Verb) + " only "
	remark := ""
	switch verbs := g.grantedVerbs(); {
	case len(g.pod.Access.Bindings) == 0:
		has = "loses its last binding in this change"
	case g.cause == otherName:
		has += "for " + finding.Codes(distinct(names)...)
		if need.Name == "" && !need.AnyName {
			remark = ", and this request carries no name"
		}
	case g.cause == otherNamespace && need.ClusterScoped:
		has, remark = has+"through a RoleBinding", ", which grants nothing on a cluster-scoped resource"
	case g.cause == otherNamespace:
		has += "in " + finding.Codes(distinct(namespaces)...)
	case len(verbs) > 0:
		has = "has only " + permissions.VerbList(verbs) + " there"
	default:
		has = "has no grant there"
		if _, hint := g.nearMiss(); hint != "" {
			remark = ": the nearest rule " + hint
		}
	}
	return "Its ServiceAccount " + has + " (" + s.grantPlaces() + ")" + remark + "."
}

func (s story) grantPlaces() string {
	first := s.lead.grantLines()[0].Position
	places, listed := []string{at(first)}, []finding.Position{first}
	for _, other := range s.others {
		position := other.grantLines()[0].Position
		if slices.Contains(listed, position) {
			continue
		}
		listed = append(listed, position)
		place := at(position)
		if overrides := s.overridesOf(other); overrides != "" {
			place += " with " + overrides
		}
		places = append(places, place)
	}
	if last := len(places) - 1; last > 0 {
		places[last] = "and " + places[last]
	}
	return strings.Join(places, ", ")
}

// overridesOf names what selects another place, beyond what selects the lead.
func (s story) overridesOf(other *gap) string {
	known := other.route.first
	if other.route == s.lead.route {
		known = s.lead.pod.Rendering
	}
	return permissions.Overrides(other.pod.Rendering.Configuration, known.Configuration)
}

func (s story) mixUp() string {
	granted := s.lead.grantedVerbs()
	for used, instead := range map[string]string{"patch": "update", "update": "patch"} {
		if slices.Contains(s.verbs, used) && slices.Contains(granted, instead) {
			return finding.Code(instead) + " does not allow " + finding.Code(used) + "."
		}
	}
	return ""
}

func (s story) elsewhere() string {
	other := s.lead.elsewhere
	if other == nil || other.grant.Role.Builtin {
		return ""
	}
	line := at(other.grant.Field.Position())
	if other.twin {
		return "Its twin, the " + other.grant.Role.Kind + " of another configuration, has it at " + line + "."
	}
	need := s.lead.need()
	inner := permissions.InnerGuards(other.grant.Role, other.grant.Rule, need.Verb, need.Resource)
	if guards := slices.Concat(other.grant.Role.Root().Guards(), inner); len(guards) > 0 {
		return "The grant at " + line + " depends on " + finding.Code(guards[len(guards)-1]) + "."
	}
	return "Another configuration grants it at " + line + "."
}

func (s story) outcome() string {
	need := s.lead.need()
	switch {
	case need.Resource == "events" && (need.Verb == "create" || need.Verb == "patch"):
		return "The events will be lost, and the refusals logged."
	case strings.Contains(need.Call.When, "on clusters"):
		return "Such a cluster will answer 403."
	case strings.Contains(need.Call.When, "409") || strings.Contains(need.Call.When, "exists"):
		return "The first install will work; every refresh will get 403."
	case need.Call.Confidence == finding.Notice:
		return "It will get 403, which the program may survive."
	case need.Call.Confidence == finding.Warning:
		return "It will get 403 if that line runs."
	}
	return "The install will succeed, and the call will get 403."
}

func (s story) seen() string {
	var sentences []string
	if overrides := permissions.Overrides(s.lead.pod.Rendering.Configuration, s.lead.route.first.Configuration); overrides != "" {
		sentences = append(sentences, "Seen with "+overrides+".")
	}
	var places []string
	for _, other := range s.others {
		switch {
		case other.route != s.lead.route:
			places = append(places, finding.Code(other.pod.Rendering.Route.ID))
		case !other.pod.Same(s.lead.pod):
			places = append(places, finding.Code(other.pod.Name))
		}
	}
	if places = distinct(places); s.more > 0 {
		places = append(places, finding.Count(s.more, "other place"))
	}
	if len(places) > 0 {
		sentences = append(sentences, "The same gap is in "+finding.List(places...)+".")
	}
	return strings.Join(sentences, " ")
}

func (s story) related() []finding.Related {
	lines := s.lead.grantLines()
	for _, other := range s.others {
		lines = append(lines, other.grantLines()[0])
	}
	if other := s.lead.elsewhere; other != nil && !other.grant.Role.Builtin {
		lines = append(lines, finding.Related{Position: other.grant.Field.Position(), Message: "grants it in another configuration"})
	}
	calls, rest := s.furtherCalls()
	for _, need := range append(calls, rest[:min(len(rest), maxListed)]...) {
		lines = append(lines, finding.Related{Position: need.Call.Position, Message: "needs " + permissions.VerbList(s.verbsAt(need.Call.Position))})
	}
	pod, need := s.lead.pod, s.lead.need()
	account := pod.Pod.Get("serviceAccountName")
	if !account.Exists() {
		account = need.Container.Field
	}
	lines = append(lines, finding.Related{
		Position: account.Position(),
		Message:  "container " + finding.Code(need.Container.Name) + " runs as ServiceAccount " + finding.Code(pod.ServiceAccount),
	})
	if link := need.Program.Link; link.Path != "" {
		lines = append(lines, link)
	}
	return distinct(lines)
}
