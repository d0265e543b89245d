package rbacwidening

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
)

const (
	maxRows   = 60
	maxListed = 4
)

// Facts is the rule's part of the JSON report.
type Facts struct {
	Account string `json:"account"`
	// Gained and Unused each hold "verb resource".
	Gained        []string `json:"gained"`
	Unused        []string `json:"unused,omitempty"`
	Escalation    string   `json:"escalation,omitempty"`
	Route         string   `json:"route"`
	Configuration string   `json:"configuration"`
}

// findUses collects the needs of the holder's workloads in every configuration, since a grant
// that is always there may serve a call that is not.
func (d *delta) findUses(ctx context.Context) error {
	if len(d.gained) == 0 {
		return nil
	}
	runs, unknown := false, false
	for _, rendering := range d.route.after {
		pods, err := permissions.PodsOf(ctx, d.route.change.Merge, rendering)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			if pod.Access.Account == d.holder.account() {
				runs, unknown, d.needs = true, unknown || !pod.FullyKnown(), append(d.needs, pod.Needs...)
			}
		}
	}
	d.codeKnown = runs && !unknown
	return nil
}

// use returns a call that a gained permission serves, or nil.
func (d *delta) use(h held) *permissions.Need {
	if h.unknownRole != "" {
		return nil
	}
	if i := slices.IndexFunc(d.needs, func(need *permissions.Need) bool { return need.MetBy(h.Only(h.Request)) }); i >= 0 {
		return d.needs[i]
	}
	return nil
}

func (d *delta) unused(h held) bool {
	return d.codeKnown && h.unknownRole == "" && h.URL == "" && d.use(h) == nil
}

// line is the verbs of one resource in one place, or a whole role that is not the route's own.
type line struct {
	what, where string
	whole       bool
	held        []held
}

func (l line) verbs() string {
	var verbs []string
	for _, h := range l.held {
		verbs = append(verbs, h.Verb)
	}
	if l.whole {
		return "all of"
	}
	return permissions.VerbList(rbac.SortVerbs(verbs))
}

func (l line) String() string {
	if l.whole {
		return l.what + " " + l.where
	}
	return l.verbs() + " on " + l.what + " " + l.where
}

func (d *delta) lines(list []held) []line {
	var lines []line
	for _, h := range list {
		l := line{what: finding.Code(cmp.Or(h.URL, rbac.Qualify(h.Group, h.Resource))), where: where(h.Request, d.holder)}
		switch {
		case h.unknownRole != "" || h.Role.Builtin:
			l.what, l.whole = h.Binding.RoleKind+" "+finding.Code(h.Binding.RoleName), true
		case kube.IsPlaceholder(h.Name):
			l.what += " of a configured name"
		case h.Name != "":
			l.what += " named " + finding.Code(h.Name)
		}
		i := slices.IndexFunc(lines, func(other line) bool { return other.what == l.what && other.where == l.where })
		if i < 0 {
			i, lines = len(lines), append(lines, l)
		}
		lines[i].held = append(lines[i].held, h)
	}
	return lines
}

func where(request rbac.Request, h holder) string {
	switch {
	case request.Namespace == "":
		return "across the cluster"
	case request.Namespace == h.namespace:
		return "in its own namespace"
	case kube.IsPlaceholder(request.Namespace):
		return "in a configured namespace"
	}
	return "in " + finding.Code(request.Namespace)
}

func (d *delta) summarize(list []held) string {
	var parts []string
	lines := d.lines(list)
	for _, l := range lines[:min(len(lines), maxListed)] {
		parts = append(parts, l.String())
	}
	if more := len(lines) - len(parts); more > 0 {
		parts = append(parts, finding.Count(more, "more grant"))
	}
	return finding.List(parts...)
}

// overrides names the fewest values under which the holder has its first gain.
func (d *delta) overrides(ctx context.Context) string {
	first, rendering := d.route.after[0], d.rendering
	if rendering != first && len(d.gained) > 0 {
		rendering = rendering.Smallest(ctx, func(smaller *kube.Rendering) bool {
			before, rendered := d.route.counterpart(ctx, smaller)
			if !rendered {
				return false
			}
			gained := beyond(d.holder.accessIn(rbac.NewPolicy(smaller)), d.holder.accessIn(rbac.NewPolicy(before)))
			return !slices.ContainsFunc(d.gained, func(h held) bool {
				return !slices.ContainsFunc(gained, func(other held) bool { return other.permission == h.permission })
			})
		})
	}
	return permissions.Overrides(rendering.Configuration, first.Configuration)
}

func (d *delta) rows(overrides string) [][]string {
	configuration := finding.Code(d.rendering.Route.ID)
	if overrides != "" {
		configuration += " with " + overrides
	}
	var rows [][]string
	for _, l := range d.lines(d.gained) {
		rows = append(rows, []string{d.holder.String(), configuration, "gains " + l.verbs(), l.what, l.where, d.usedBy(l)})
	}
	for _, l := range d.lines(d.lost) {
		rows = append(rows, []string{d.holder.String(), configuration, "loses " + l.verbs(), l.what, l.where, ""})
	}
	return rows
}

func (d *delta) usedBy(l line) string {
	var call string
	idle := line{}
	for _, h := range l.held {
		if need := d.use(h); need != nil && call == "" {
			call = finding.Code(need.Call.String())
		} else if d.unused(h) {
			idle.held = append(idle.held, h)
		}
	}
	switch {
	case call == "" && len(idle.held) > 0:
		return "no code"
	case call == "":
		return "not known"
	case len(idle.held) > 0 && !l.whole:
		return call + "; no code uses " + idle.verbs()
	}
	return call
}

func capped(table finding.Table) finding.Table {
	if more := len(table.Rows) - maxRows; more > 0 {
		table.Title += fmt.Sprintf(" (the first %d of %d)", maxRows, len(table.Rows))
		table.Rows = table.Rows[:maxRows]
	}
	return table
}

// findings gives a warning for each way up, and one notice for the rest.
func (d *delta) findings(ctx context.Context, overrides string) []finding.Finding {
	var order []escalation
	groups := map[escalation][]held{}
	for _, h := range d.gained {
		way := d.escalationOf(h)
		if groups[way] == nil {
			order = append(order, way)
		}
		groups[way] = append(groups[way], h)
	}
	var findings []finding.Finding
	for _, way := range order {
		f := d.finding(ctx, way, groups[way])
		if overrides != "" {
			f.Message += " Seen with " + overrides + "."
		}
		findings = append(findings, f)
	}
	return findings
}

func (d *delta) finding(ctx context.Context, way escalation, gained []held) finding.Finding {
	unused := slices.DeleteFunc(slices.Clone(gained), func(h held) bool { return !d.unused(h) || h.Role.Builtin })
	facts := Facts{
		Account: d.holder.name, Gained: words(gained), Unused: words(unused), Escalation: way.kind,
		Route: d.rendering.Route.ID, Configuration: d.rendering.Configuration.String(),
	}
	f := finding.Finding{
		Severity: finding.Notice, Position: d.position(ctx, gained), Facts: facts, Subject: d.rendering.Route.Subject(),
		Title:    d.holder.String() + " gains permissions",
		Message:  "It gains " + d.summarize(gained) + ".",
		Identity: finding.Identity{Paths: gained[0].files()[:1], Key: d.holder.name + " " + way.kind + " " + strings.Join(facts.Gained, ",")},
	}
	if way.kind != "" {
		f.Severity, f.Title = finding.Warning, d.holder.String()+" can now "+way.ability
		f.Message += " " + way.danger
		f.Fix = &finding.Fix{Advice: "Narrow the grant to the verbs, resources and names that are needed: `crosscheck permissions` lists them."}
	}
	switch len(unused) {
	case 0:
	case len(gained):
		f.Message += " No code that it runs uses this."
	default:
		f.Message += " No code that it runs uses " + d.summarize(unused) + "."
	}
	return f
}

func words(list []held) []string {
	var words []string
	for _, h := range list {
		if h.unknownRole != "" || h.Role.Builtin {
			words = append(words, h.Binding.RoleKind+" "+h.Binding.RoleName)
		} else {
			words = append(words, h.Verb+" "+cmp.Or(h.URL, rbac.Qualify(h.Group, h.Resource)))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// position is a line behind the first gain, and one that the change wrote if there is one.
func (d *delta) position(ctx context.Context, gained []held) finding.Position {
	h := gained[0]
	var fields []kube.Field
	if h.Role != nil && !h.Role.Builtin {
		for _, item := range slices.Concat(h.Field.Get("resources").Items(), h.Field.Get("verbs").Items()) {
			if item.Text() == h.Verb || item.Text() == h.Resource {
				fields = append(fields, item)
			}
		}
	}
	fields = append(fields, h.Binding.Root().Get("roleRef", "name"), h.Binding.Root().Get("kind"))
	for _, subject := range h.Binding.Subjects {
		fields = append(fields, subject.Field.Get("name"))
	}
	for _, field := range fields {
		if position := field.Position(); d.route.change.Adds(ctx, position) {
			return position
		}
	}
	return fields[0].Position()
}
