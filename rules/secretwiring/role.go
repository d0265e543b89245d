package secretwiring

import (
	"cmp"
	"fmt"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
)

// pin is a rule that lets named Secrets be changed.
type pin struct {
	*rbac.Rule
	role *rbac.Role
	// bound is true when a binding gives the role to the writer's account.
	bound bool
}

func (p *pin) names() term { return term{field: p.Field.Get("resourceNames")} }

var refreshVerbs = []string{"update", "patch"}

func (s *scene) access(w *writer) *rbac.Access {
	return s.policy().Access(s.policy().AccountOf(w.container.Workload))
}

// home is the Secret's namespace, which is taken to be the pod's when nothing says.
func (w *writer) home() string { return cmp.Or(w.namespace.text, w.container.Workload.Namespace) }

func (w *writer) request(policy *rbac.Policy, verb string) rbac.Request {
	request := rbac.Request{Verb: verb, Resource: "secrets", Namespace: policy.Namespace(w.home()), AnyNamespace: w.namespace.text == ""}
	if rbac.CarriesName(verb, request.Resource) {
		request.Name = w.name.text
	}
	return request
}

func (s *scene) pins(w *writer) []*pin {
	var pins []*pin
	grants := s.access(w).Grants
	for _, role := range s.policy().Roles {
		for _, rule := range role.Rules {
			if len(rule.Names) > 0 && rule.HasResource("", "secrets") && slices.ContainsFunc(refreshVerbs, rule.HasVerb) {
				bound := slices.ContainsFunc(grants, func(grant rbac.Grant) bool { return grant.Rule == rule })
				pins = append(pins, &pin{Rule: rule, role: role, bound: bound})
			}
		}
	}
	return pins
}

// pinned reports whether the writer's account is given the right to change the Secret of that name.
func (s *scene) pinned(w *writer, name string) bool {
	return slices.ContainsFunc(s.pins(w), func(p *pin) bool { return p.bound && p.HasName(name) })
}

// pinFor returns the rule that was written for this credential, or nil.
func (s *scene) pinFor(w *writer, readers []*reader) *pin {
	namesIt := func(p *pin) bool {
		return p.HasName(w.name.text) || slices.ContainsFunc(readers, func(r *reader) bool { return p.HasName(r.Name.Text()) })
	}
	spare := func(p *pin) bool {
		return p.bound && (len(readers) > 0 || len(w.calls) > 0) && !slices.ContainsFunc(p.Names, s.inUse) &&
			(p.role.Kind == rbac.KindClusterRole || p.role.Namespace == w.home())
	}
	pins := s.pins(w)
	for _, fits := range []func(*pin) bool{func(p *pin) bool { return p.bound && namesIt(p) }, namesIt, spare} {
		if i := slices.IndexFunc(pins, fits); i >= 0 {
			return pins[i]
		}
	}
	return nil
}

// inUse reports whether anything in the rendering writes, reads or produces a Secret of that name.
func (s *scene) inUse(name string) bool {
	for _, store := range s.produced {
		if store.Name == name {
			return true
		}
	}
	return kube.IsPlaceholder(name) || slices.ContainsFunc(s.writers, func(w *writer) bool { return w.name.text == name }) ||
		slices.ContainsFunc(s.readers, func(r *reader) bool { return r.Name.Text() == name })
}

// roleBreaches compares the Role and its binding with what the writer does.
func (s *scene) roleBreaches(c chain) []breach {
	w, p, access := c.writer, c.pin, s.access(c.writer)
	refused := func(verb string) bool {
		return !access.Allows(w.request(s.policy(), verb)) && access.Doubt(w.request(s.policy(), verb)) == nil
	}
	b := breach{link: toWriter, severity: w.certainty(), variable: w.name.variable}
	if len(w.container.Workload.Rendering.Missing) > 0 {
		b.severity = finding.Warning
	}
	name, account := finding.Code(w.name.text), finding.Code(w.container.Workload.ServiceAccount)
	if p == nil {
		// With source, rbac-verb-gap knows the verbs. Without, all that is known is what the base allowed.
		former := s.formerRights()[w.id()]
		lost := slices.DeleteFunc(slices.Clone(former), func(verb string) bool { return !refused(verb) })
		stillRefreshes := !slices.Contains(lost, "create") && !every(refreshVerbs, refused)
		if len(w.calls) > 0 || len(lost) == 0 || stillRefreshes {
			return nil
		}
		b.check, b.at = "grant", w.name
		b.title = fmt.Sprintf("ServiceAccount %s can no longer %s Secret %s", account, finding.Codes(lost...), name)
		b.advice = "Restore the rule, unless the writer no longer needs it."
		return []breach{b}
	}
	needsRefused := every(refreshVerbs, refused)
	if len(w.calls) > 0 {
		needsRefused = false
		for _, call := range w.calls {
			needsRefused = needsRefused || call.Confidence > finding.Notice && call.Verb != "create" && p.HasVerb(call.Verb) && refused(call.Verb)
		}
	}
	role := p.role.Kind + " " + finding.Code(p.role.Name)
	switch b.at = p.names(); {
	case !needsRefused || !p.bound && s.servesAnother(p, w):
		return nil
	case !p.HasName(w.name.text):
		b.check, b.title = "resource-names", fmt.Sprintf("%s names %s, but Secret %s is written", role, finding.Codes(p.Names...), name)
		b.advice = "List " + name + " in `resourceNames`, from the same value as the writer's."
	case p.bound:
		b.check, b.title = "role-namespace", fmt.Sprintf("%s does not reach Secret %s in %s", role, name, finding.Code(w.home()))
		b.advice = "Put the Role and its binding in the Secret's namespace."
	default:
		b.check, b.title = "binding", fmt.Sprintf("%s is not bound to %s, which writes Secret %s", role, account, name)
		b.advice = fmt.Sprintf("Bind it to ServiceAccount %s of namespace %s.", account, finding.Code(w.container.Workload.Namespace))
		if subject := s.subjectOf(p); subject.Exists() {
			b.at = term{field: subject}
		}
	}
	return []breach{b}
}

func every(verbs []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(verbs, func(verb string) bool { return !holds(verb) })
}

// servesAnother reports whether the rule belongs to a second writer of the same Secret.
func (s *scene) servesAnother(p *pin, w *writer) bool {
	return slices.ContainsFunc(s.writers, func(other *writer) bool {
		return other != w && p.HasName(other.name.text) && s.pinned(other, other.name.text)
	})
}

// subjectOf returns the first subject that the rule's role is bound to.
func (s *scene) subjectOf(p *pin) kube.Field {
	for _, binding := range s.policy().Bindings {
		if binding.Role == p.role && len(binding.Subjects) > 0 {
			return binding.Subjects[0].Field
		}
	}
	return kube.Field{}
}

// writerID is the same for a writer in every configuration, on both sides of a change.
type writerID struct{ route, workload, container, variable string }

func (w *writer) id() writerID {
	return writerID{w.container.Workload.Rendering.Route.ID, w.container.Workload.Name, w.container.Name, w.name.variable}
}

// writeRights lists, for each container that is told the name of a Secret, the verbs with which it
// may write that Secret in every configuration.
func writeRights(renderings []*kube.Rendering) map[writerID][]string {
	rights := map[writerID][]string{}
	for _, rendering := range renderings {
		for _, workload := range rendering.Workloads() {
			for _, container := range workload.Containers {
				for _, w := range writersInEnv(container) {
					verbs, seen := rights[w.id()]
					if !seen {
						verbs = slices.Clone(writeVerbs)
					}
					policy := rbac.NewPolicy(rendering)
					access := policy.Access(policy.AccountOf(workload))
					rights[w.id()] = slices.DeleteFunc(verbs, func(verb string) bool { return !access.Allows(w.request(policy, verb)) })
				}
			}
		}
	}
	return rights
}
