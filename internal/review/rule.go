// Package review is the engine: it runs rules on a change or a tree and settles a report.
// It knows no forge and no rule; it is handed both.
package review

import (
	"context"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
)

// Rule is one check. It sets any of Tree, Change and After. An error or a panic makes it undetermined.
type Rule struct {
	ID string
	// Severity is the rule's default. Configuring a lower one caps all its findings; a higher one
	// lifts those that have at least the default.
	Severity finding.Severity
	// Doc is the rule's README: a heading, a paragraph that sums it up, and the rest.
	Doc string

	// Tree judges one tree. A review runs it on the merge and on the base, and keeps the
	// findings that only the merge has. An audit keeps them all.
	Tree func(context.Context, *Side) (Result, error)
	// Change judges the change itself. Nothing is subtracted from it, and an audit skips it.
	Change func(context.Context, *Change) (Result, error)
	// After judges the merge, or an audit's tree, once the other rules have ended, and is handed their report.
	After func(context.Context, *Side, *Report) (Result, error)
	// Waits marks a rule whose errors are no faults: the gate waits for a person or another merge.
	Waits bool
	// Group, if set, joins findings that read as one, such as the missing verbs of one call.
	// It runs after subtraction, so a rule can give each part an identity of its own.
	Group func([]finding.Finding) []finding.Finding
	// CheckConfig, if set, validates the rule's settings as they are loaded: see Config.ErrorAt.
	CheckConfig func(*config.Config) error
}

// Summary is the first paragraph of the rule's Doc, on one line.
func (r Rule) Summary() string {
	for paragraph := range strings.SplitSeq(r.Doc, "\n\n") {
		if !strings.HasPrefix(paragraph, "#") {
			return strings.Join(strings.Fields(paragraph), " ")
		}
	}
	return ""
}

// Result is what a rule found. With nothing covered and nothing found, the rule is not applicable.
type Result struct {
	// Findings with equal identities are one finding; the worst, then the first, is kept.
	Findings []finding.Finding
	// Covered names the subjects that were checked.
	Covered []string
	// NotCovered is out of reach by nature, and leaves the verdict alone, unless the base had
	// that subject covered: hiding a fault is no fix, so the rule is then undetermined.
	NotCovered []finding.Gap
	// Undetermined should have been checked and could not be: a limit, a crash, a forge error.
	Undetermined []finding.Gap
	// NotVerified was taken on trust, such as a reference read offline.
	NotVerified []finding.Gap
	Tables      []finding.Table
}

// Add appends another result to this one.
func (r *Result) Add(other Result) {
	r.Findings = append(r.Findings, other.Findings...)
	r.Covered = append(r.Covered, other.Covered...)
	r.NotCovered = append(r.NotCovered, other.NotCovered...)
	r.Undetermined = append(r.Undetermined, other.Undetermined...)
	r.NotVerified = append(r.NotVerified, other.NotVerified...)
	r.Tables = append(r.Tables, other.Tables...)
}
