// Package ignorecomment keeps lasting exceptions honest: each has a reason, an authority and a finding to excuse.
package ignorecomment

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is ignore-comment.
var Rule = review.Rule{ID: review.IgnoreRule, Severity: finding.Error, Doc: doc, After: check}

// Facts describes the comment.
type Facts struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Added is true for a comment that takes effect with this change, and so needs a waiver's authority.
	Added bool `json:"added"`
}

func check(ctx context.Context, side *review.Side, others *review.Report) (review.Result, error) {
	if side.Change == nil {
		return audit(ctx, side, others)
	}
	var result review.Result
	for _, file := range side.Change.Diff.Files {
		if file.Status == git.Deleted || side.Config.Ignore.Match(file.Path) {
			continue
		}
		inherited := side.Change.Base.IgnoreComments(file.OldPath)
		for _, comment := range side.IgnoreComments(file.Path) {
			// A comment that comes to stand above other code is a new exception.
			if i := slices.IndexFunc(inherited, comment.Same); i >= 0 {
				inherited = slices.Delete(slices.Clone(inherited), i, i+1)
				continue
			}
			result.Covered = append(result.Covered, comment.String())
			if flaw := flawOf(comment, side); flaw != "" {
				result.Findings = append(result.Findings, useless(comment, flaw))
			} else {
				result.Findings = append(result.Findings, added(comment))
			}
		}
	}
	return result, nil
}

func audit(ctx context.Context, side *review.Side, others *review.Report) (review.Result, error) {
	var result review.Result
	files, err := side.Tree.Holding(ctx, review.IgnoreWord)
	for _, file := range files {
		if !side.InScope(file) {
			continue
		}
		for _, comment := range side.IgnoreComments(file) {
			result.Covered = append(result.Covered, comment.String())
			used := slices.ContainsFunc(others.Waived, func(waived review.Excused) bool { return waived.Comment == comment.Position })
			outcome := others.Outcome(comment.Rule)
			flaw := flawOf(comment, side)
			if flaw == "" && !used && outcome.SawWholeTree {
				flaw = finding.Code(comment.Rule) + " reports nothing on that line"
			}
			if flaw != "" {
				result.Findings = append(result.Findings, useless(comment, flaw))
			}
		}
	}
	return result, err
}

// flawOf says why a comment can excuse nothing, whatever is found.
func flawOf(comment review.IgnoreComment, side *review.Side) string {
	switch unknown := side.CheckRuleID(comment.Rule); {
	case comment.Rule == "":
		return "it names no rule"
	case unknown != nil:
		return "it names an " + unknown.Error()
	case comment.Reason == "":
		return "it gives no reason"
	case slices.Contains(side.Config.Waivers.Forbid, comment.Rule):
		return "the configuration forbids waiving " + finding.Code(comment.Rule)
	}
	return ""
}

func useless(comment review.IgnoreComment, flaw string) finding.Finding {
	return finding.Finding{
		Severity: finding.Warning,
		Position: comment.Position,
		Title:    "An ignore comment excuses nothing",
		Message:  fmt.Sprintf("The comment at %s has no effect: %s.", finding.Code(comment.String()), flaw),
		Fix:      &finding.Fix{Advice: "Remove it, or write " + finding.Code(review.IgnoreWord+" RULE REASON") + " on or above a line that the finding shows."},
		Facts:    Facts{Rule: comment.Rule, Reason: comment.Reason},
		Identity: finding.Identity{Paths: []string{comment.Path}, Key: "useless\n" + comment.Rule + "\n" + comment.Code},
	}
}

func added(comment review.IgnoreComment) finding.Finding {
	return finding.Finding{
		Severity: finding.Error,
		Position: comment.Position,
		Title:    "A lasting exception to " + finding.Code(comment.Rule) + " is added",
		Message: fmt.Sprintf("The comment at %s excuses that line from now on, with the reason %s. That takes the authority of a waiver.",
			finding.Code(comment.String()), finding.Code(comment.Reason)),
		Fix:      &finding.Fix{Advice: "Have someone who may waive findings waive this one."},
		Facts:    Facts{Rule: comment.Rule, Reason: comment.Reason, Added: true},
		Identity: finding.Identity{Paths: []string{comment.Path}, Key: "added\n" + comment.Rule + "\n" + comment.Code},
	}
}
