// Package policy checks the invariants that a team writes in CEL in its configuration.
package policy

import (
	"context"
	_ "embed"
	"reflect"
	"slices"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is policy.
var Rule = review.Rule{ID: "policy", Severity: finding.Error, Doc: doc, Tree: run, CheckConfig: checkConfig}

// Facts is the "facts" object of a finding.
type Facts struct {
	Policy string `json:"policy"`
	// Check is violation, no-match or error.
	Check config.Expectation `json:"check"`
	// Object is the kind and name of the object, and Field the path within it or within the file.
	Object string `json:"object,omitempty"`
	Field  string `json:"field,omitempty"`
}

func checkConfig(settings *config.Config) error {
	_, err := compileAll(settings)
	return err
}

func run(ctx context.Context, side *review.Side) (review.Result, error) {
	var result review.Result
	policies, err := review.Memo(side, compiledKey{side.Config}, func() ([]*policy, error) { return compileAll(side.Config) })
	if err != nil {
		return result, err
	}
	for _, p := range policies {
		judged, err := p.judge(ctx, side)
		if err != nil {
			return result, err
		}
		result.Add(judged.Result)
		if side.Change != nil && side == side.Change.Base {
			continue // a guard that checks nothing is never excused as an older fault
		}
		if len(judged.dead) > 0 && p.beingMended(ctx, side.Change) {
			for i := range judged.dead {
				judged.dead[i].Severity = min(judged.dead[i].Severity, finding.Warning)
			}
		}
		result.Findings = append(result.Findings, judged.dead...)
	}
	return result, nil
}

type compiledKey struct{ *config.Config }

// beingMended reports whether the policy was checking nothing on the base already, and the change
// edits it. The base's version still judges that change, and must let it merge.
func (p *policy) beingMended(ctx context.Context, change *review.Change) bool {
	if change == nil || !change.Diff.Touches(p.File) {
		return false
	}
	file, err := config.Read(change.Merge.Tree)
	if err != nil {
		return false
	}
	next, err := change.ParseConfig(file)
	if err != nil || slices.ContainsFunc(next.Policies, p.sameAs) {
		return false
	}
	before, err := p.judge(ctx, change.Base)
	return err == nil && len(before.dead) > 0
}

func (p *policy) sameAs(other config.Policy) bool {
	essence := func(p config.Policy) []any {
		return []any{p.ID.Text, p.Routes, p.Files, p.When.Text, p.Select.Text, p.Require.Text}
	}
	return reflect.DeepEqual(essence(p.Policy), essence(other))
}
