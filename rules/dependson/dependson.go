// Package dependson holds a change until the changes that it depends on have merged.
package dependson

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/authortext"
	"crosscheck/internal/finding"
	"crosscheck/internal/prose"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is depends-on.
var Rule = review.Rule{ID: "depends-on", Severity: finding.Error, Doc: doc, Change: check, Waits: true}

// These bound the requests that one description can cause.
const (
	maxDependencies = 20
	maxCycleSearch  = 30
)

// A state is why a dependency is not met. Its name is published, and is part of the fingerprint.
type state string

const (
	open      state = "open"
	cycle     state = "cycle"
	abandoned state = "abandoned"
	absent    state = "absent"
	malformed state = "malformed"
)

type facts struct {
	Reference string `json:"reference"`
	State     state  `json:"state"`
	Trailer   bool   `json:"trailer"`
}

type judge struct {
	*review.Change
	searched int
}

func check(ctx context.Context, change *review.Change) (review.Result, error) {
	dependencies, err := authortext.Dependencies(ctx, change)
	if err != nil {
		return review.Result{}, err
	}
	var result review.Result
	j := &judge{Change: change}
	for i, dependency := range dependencies {
		subject := "the dependency " + finding.Code(dependency.Text)
		if i == maxDependencies {
			gap := finding.Gap{Subject: subject + " and those after it", Reason: fmt.Sprintf("at most %d are looked up", maxDependencies)}
			if dependency.Trailer {
				result.Undetermined = append(result.Undetermined, gap)
			} else {
				result.NotVerified = append(result.NotVerified, gap)
			}
			break
		}
		target, err := authortext.Resolve(ctx, change, dependency.Reference)
		if err != nil {
			return result, err
		}
		if _, wellFormed := prose.ParseReference(dependency.Text); wellFormed && target.Unverified != "" {
			result.NotVerified = append(result.NotVerified, finding.Gap{Subject: subject, Reason: target.Unverified})
			continue
		}
		result.Covered = append(result.Covered, subject)
		if target.State != review.Done {
			f, err := j.unmet(ctx, dependency, target)
			if err != nil {
				return result, err
			}
			result.Findings = append(result.Findings, f)
		}
	}
	return result, nil
}

func (j *judge) unmet(ctx context.Context, dependency authortext.Dependency, target authortext.Target) (finding.Finding, error) {
	name := finding.Code(authortext.Name(j.Change, target.Reference))
	f := finding.Finding{Severity: finding.Warning}
	if dependency.Trailer && target.Number != 0 {
		f.Severity = finding.Error
	}
	chain, err := j.cycleFrom(ctx, target, nil)
	var why state
	var effect, advice string
	switch {
	case target.Number == 0:
		why, f.Title, effect = malformed, "`Depends-On` names no pull request", "That is not a reference, so nothing is held."
		advice = "Write `Depends-On: #12`, `Depends-On: owner/repo#12`, or the pull request's address."
	case target.State == review.Absent:
		why, f.Title, effect, advice = absent, "The dependency "+name+" does not exist", "It can never merge.", "Correct the reference."
		if target.Swapped != "" {
			advice = "Did you mean " + finding.Code(target.Swapped) + "? The owner comes first."
		}
	case target.State == review.Abandoned:
		why, f.Title, effect = abandoned, "The dependency "+name+" was closed without being merged", "What this change relies on is not coming."
		advice = "Name the pull request that replaced it, or remove the line."
	case chain != nil:
		why, f.Title, advice = cycle, "The dependency on "+name+" is a cycle", "Decide which merges first, and remove its dependency."
		effect = "None of these can merge first: this pull request → " + strings.Join(chain, " → ") + "."
	default:
		why, f.Title, effect = open, "This depends on "+name+", which is still open", "Merged first, this change would be one half without the other."
		advice = "Merge " + name + " first. This clears by itself."
		if !target.IsPullRequest {
			advice = "This clears by itself when the issue " + name + " is completed."
		}
		if !dependency.Trailer {
			advice += " To hold the check until then, write " + finding.Code("Depends-On: "+authortext.Name(j.Change, target.Reference)) + " on a line of its own."
		}
	}
	f.Message = fmt.Sprintf("In %s: %s. %s", dependency.Where, finding.Code(dependency.Quote), effect)
	f.Fix = &finding.Fix{Advice: advice}
	f.Facts = facts{Reference: dependency.Text, State: why, Trailer: dependency.Trailer}
	f.Identity = finding.Identity{Key: string(why) + " " + authortext.Key(j.Change, dependency.Reference)}
	return f, err
}

// cycleFrom follows the descriptions of open pull requests, and gives the names on a way back to this one.
func (j *judge) cycleFrom(ctx context.Context, target authortext.Target, way []string) ([]string, error) {
	if target.Self {
		return append(way, "this pull request"), nil
	}
	name := finding.Code(authortext.Name(j.Change, target.Reference))
	if target.State != review.Open || slices.Contains(way, name) {
		return nil, nil
	}
	for _, next := range prose.Parse(target.Body).Dependencies() {
		if j.searched++; j.searched > maxCycleSearch || next.Number == 0 {
			continue
		}
		onward, err := authortext.LookUp(ctx, j.Change, authortext.Locate(next.Reference, target.Owner+"/"+target.Name))
		if err != nil {
			return nil, err
		}
		if chain, err := j.cycleFrom(ctx, onward, append(slices.Clip(way), name)); chain != nil || err != nil {
			return chain, err
		}
	}
	return nil, nil
}
