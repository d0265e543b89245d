package tailnetgrant

import (
	"context"
	"fmt"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
	"crosscheck/internal/tailnet"
)

// maxRows keeps a new or rewritten policy from filling the summary.
const maxRows = 50

func (b Built) checkChange(ctx context.Context, change *review.Change) (review.Result, error) {
	var result review.Result
	before, after := b.inScope(change.Base), b.inScope(change.Merge)
	if !slices.ContainsFunc(after, func(f file) bool { return f.built || f.err == nil && !f.isFragment() }) {
		result.NotCovered = generatorSources(change)
	}
	if i := slices.IndexFunc(slices.Concat(before, after), func(f file) bool { return f.err != nil }); i >= 0 {
		if i < len(before) {
			result.NotCovered = append(result.NotCovered, finding.Gap{Subject: "the change in access", Reason: "the base's policy cannot be read: " + before[i].err.Error()})
		}
		return result, nil
	}
	// Fragments are compared as one, so that a rule which moves between them is no change.
	// Whole policies are compared apart: they may be for different tailnets.
	for _, group := range comparisons(change, before, after) {
		var had, has []tailnet.Access
		for _, f := range group.before {
			had = append(had, f.Access...)
		}
		table := finding.Table{Title: "Tailnet access", Columns: []string{"Change", "Source", "Destination", "Ports"}}
		for _, f := range group.after {
			has = append(has, f.Access...)
			gained := tailnet.Beyond(f.Access, had)
			table.Rows = append(table.Rows, rows("gained", gained)...)
			result.Findings = append(result.Findings, wildcards(f, gained)...)
			if len(group.after) == 1 {
				table.Title = "Tailnet access in " + f.subject()
			}
		}
		table.Rows = append(table.Rows, rows("lost", tailnet.Beyond(had, has))...)
		if more := len(table.Rows) - maxRows; more > 0 {
			table.Rows = append(table.Rows[:maxRows], []string{fmt.Sprintf("and %d more", more), "", "", ""})
		}
		if len(table.Rows) > 0 {
			result.Tables = append(result.Tables, table)
		}
	}
	inert, err := inertTags(ctx, change, before, after)
	result.Add(inert)
	return result, err
}

type comparison struct{ before, after []file }

func comparisons(change *review.Change, before, after []file) []comparison {
	var fragments comparison
	var groups []comparison
	unpaired := slices.Clone(before)
	for _, f := range after {
		changed, _ := change.Diff.File(f.path)
		i := slices.IndexFunc(unpaired, func(old file) bool { return f.built || old.path == changed.OldPath })
		switch {
		case f.isFragment():
			fragments.after = append(fragments.after, f)
		case i < 0:
			groups = append(groups, comparison{after: []file{f}})
		default:
			groups = append(groups, comparison{[]file{unpaired[i]}, []file{f}})
			unpaired = slices.Delete(unpaired, i, i+1)
		}
	}
	fragments.before = unpaired
	return append(groups, fragments)
}

func endpoint(e tailnet.Endpoint) string {
	if e.Through != "" {
		return finding.Code(e.Text) + " (through " + finding.Code(e.Through) + ")"
	}
	return finding.Code(e.Text)
}

func service(a tailnet.Access) string {
	const maxCondition = 80
	if a.Condition != "" {
		return finding.Code(a.Service) + " with " + finding.Code(finding.Truncate(a.Condition, maxCondition))
	}
	return finding.Code(a.Service)
}

// rows gives one row for each source and destination.
func rows(change string, access []tailnet.Access) [][]string {
	var found [][]string
	rowOf, seen := map[[2]string]int{}, map[[3]string]bool{}
	for _, a := range access {
		from, to, ports := endpoint(a.Source), endpoint(a.Destination), service(a)
		if i, exists := rowOf[[2]string{from, to}]; !exists {
			rowOf[[2]string{from, to}] = len(found)
			found = append(found, []string{change, from, to, ports})
		} else if !seen[[3]string{from, to, ports}] {
			found[i][3] += ", " + ports
		}
		seen[[3]string{from, to, ports}] = true
	}
	return found
}

// wildcards gives one warning for each wildcard that is written, however many pairs it opens.
func wildcards(f file, gained []tailnet.Access) []finding.Finding {
	var findings []finding.Finding
	reported := map[int]bool{}
	for _, a := range gained {
		var kind string
		var line int
		switch {
		// A new member of a group gets what the group had, which is no new wildcard.
		case a.Source.Through != "" && !a.Source.IsWildcard(), a.Destination.Through != "" && !a.Destination.IsWildcard():
			continue
		case a.Source.IsWildcard():
			kind, line = "source", a.Source.Line
		case a.Destination.IsWildcard():
			kind, line = "destination", a.Destination.Line
		case a.HasEveryPort():
			kind, line = "port", a.Line
		}
		if kind == "" || reported[line] {
			continue
		}
		reported[line] = true
		findings = append(findings, finding.Finding{
			Severity: finding.Warning,
			Position: finding.Position{Path: f.path, Line: line},
			Title:    "New access with a wildcard " + kind,
			Message:  fmt.Sprintf("%s can now reach %s on %s. A wildcard also takes in whatever is added to the tailnet later.", endpoint(a.Source), endpoint(a.Destination), service(a)),
			Fix:      &finding.Fix{Advice: "Name the " + kind + "s that are needed."},
			Facts:    facts{Problem: "wildcard", Source: a.Source.Text, Destination: a.Destination.Text},
			Identity: f.identity(fmt.Sprintf("wildcard %s %s %s", a.Source.Text, a.Destination.Text, a.Service)),
		})
	}
	return findings
}
