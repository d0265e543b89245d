package conversation

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/report"
	"crosscheck/internal/suggest"
)

var usage = map[string]struct{ form, effect string }{
	"run":      {"/crosscheck run", "reviews again"},
	"help":     {"/crosscheck help", "shows this table"},
	"explain":  {"/crosscheck explain RULE|ID", "shows a rule's manual, or a finding with it"},
	"waive":    {"/crosscheck waive ID REASON", "accepts a finding, or an undetermined rule, on this pull request"},
	"unwaive":  {"/crosscheck unwaive ID", "takes a waiver back"},
	"signoff":  {"/crosscheck signoff NAME", "gives a sign-off for what the summary shows"},
	"track":    {"/crosscheck track ID [REFERENCE]", "files an issue for a promise, or attaches one"},
	"override": {"/crosscheck override REASON", "passes this commit in an emergency"},
}

func (t *talk) help() string {
	lines := []string{"| Start a line with | and it |", "|---|---|"}
	for _, command := range config.Commands {
		lines = append(lines, fmt.Sprintf("| `%s` | %s |", strings.ReplaceAll(usage[command].form, "|", `\|`), usage[command].effect))
	}
	lines = append(lines, "", "An ID is the eight characters after a finding's rule.")
	for _, phrase := range slices.Sorted(maps.Keys(t.Config.Aliases)) {
		lines = append(lines, report.Inert(finding.Code(phrase)+" stands for "+finding.Code("/crosscheck "+t.Config.Aliases[phrase])+"."))
	}
	return strings.Join(lines, "\n")
}

func (t *talk) explain(ctx context.Context, r request) (plan, error) {
	if err := t.mayAsk(ctx, r.comment.Author); err != nil {
		return plan{}, err
	}
	if len(r.Args) == 0 {
		return plan{}, misused("explain")
	}
	word := bareWord(r.Args[0])
	if !looksLikeID(word) {
		rule, err := t.Engine.Rule(word)
		if err != nil {
			return plan{}, refuse("There is no rule %s. Did you mean %s?", finding.Code(word), finding.Code(suggest.Nearest(word, t.Engine.RuleIDs())))
		}
		return plan{reply: rule.Doc}, nil
	}
	found, err := find(word, slices.Concat(t.targets(), targetsOf(t.report.Older)))
	if err != nil {
		return plan{}, err
	}
	rule, err := t.Engine.Rule(found.Rule)
	reply := report.Inline(found.Finding, report.Page{}, false) + "\n\n<details><summary>About this rule</summary>\n\n" + rule.Doc + "\n</details>"
	if found.undetermined {
		reply = report.Inert(finding.Code(found.Rule) + " could not finish: " + found.Message)
	}
	return plan{reply: reply}, err
}

// bareWord drops what comes along when an id or a name is copied from the summary.
func bareWord(word string) string { return strings.ToLower(strings.Trim(word, "`'\"*:,.")) }

var idPattern = regexp.MustCompile(`^[0-9a-f]{8,64}$`)

func looksLikeID(word string) bool { return idPattern.MatchString(word) }

// target is something that a command can name: a finding, or a rule that could not finish.
type target struct {
	finding.Finding
	id           finding.Fingerprint
	undetermined bool
}

func targetsOf(findings []finding.Finding) []target {
	targets := make([]target, len(findings))
	for i, f := range findings {
		targets[i] = target{Finding: f, id: f.Fingerprint()}
	}
	return targets
}

func (t *talk) targets() []target {
	targets := targetsOf(t.report.Findings)
	for _, outcome := range t.report.Rules {
		if outcome.Unfinished() {
			targets = append(targets, target{finding.Finding{Rule: outcome.ID, Message: outcome.Reason}, outcome.Fingerprint, true})
		}
	}
	return targets
}

// find takes a fingerprint or its start, or the id of an undetermined rule.
func find(word string, targets []target) (target, error) {
	var matches []target
	var known []string
	for _, candidate := range targets {
		known = append(known, candidate.id.Short())
		named := looksLikeID(word) && strings.HasPrefix(string(candidate.id), word) || candidate.undetermined && candidate.Rule == word
		if named && (len(matches) == 0 || matches[0].id != candidate.id) {
			matches = append(matches, candidate)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return target{}, refuse("%s is the start of both %s. Give the whole id.", finding.Code(word), finding.Codes(string(matches[0].id), string(matches[1].id)))
	}
	if near, ok := suggest.Typo(word, known); ok {
		return target{}, refuse("No finding here has the id %s. Did you mean %s?", finding.Code(word), finding.Code(near))
	}
	return target{}, refuse("No finding here has the id %s. An id is the eight characters after a finding's rule.", finding.Code(word))
}
