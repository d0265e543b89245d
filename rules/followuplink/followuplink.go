// Package followuplink finds work that a pull request promises and nothing tracks.
package followuplink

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

const id = "follow-up-link"

// Rule is follow-up-link.
var Rule = review.Rule{ID: id, Severity: finding.Warning, Doc: doc, Change: check}

const (
	// maxLookUps bounds the requests that one pull request's texts can cause.
	maxLookUps = 30
	maxQuote   = 400
)

// Facts are the facts of each finding.
type Facts struct {
	// Quote is the promise as it was written. Backticks mark code.
	Quote string `json:"quote"`
	// Source is title, description, commit, comment or code.
	Source string `json:"source"`
	// Reference is the link that does not hold, if there is one.
	Reference string `json:"reference,omitempty"`
}

type judge struct {
	*review.Change
	// closes holds the keys of the issues that this pull request closes.
	closes  []string
	lookUps int
	result  review.Result
}

func check(ctx context.Context, change *review.Change) (review.Result, error) {
	if change.PullRequest.MergeGroup {
		return review.Result{}, nil
	}
	texts, err := authortext.Of(ctx, change)
	if err != nil {
		return review.Result{}, err
	}
	j := &judge{Change: change, result: review.Result{NotCovered: slices.Clone(texts.NotCovered)}}
	for _, text := range texts.All {
		j.result.Covered = append(j.result.Covered, text.Where)
		if text.Kind == authortext.Description || text.Kind == authortext.Commit {
			for _, reference := range text.Closes() {
				j.closes = append(j.closes, authortext.Key(change, reference))
			}
		}
	}
	for _, promise := range texts.Promises(change.Config.FollowUps) {
		quote := finding.Truncate(promise.Quote, maxQuote)
		f := finding.Finding{
			Severity: finding.Warning,
			Title:    "Promised work has no link",
			Message:  fmt.Sprintf("In %s: %s. Once this merges, nothing will remind anyone of it.", promise.In.Where, finding.Code(strings.TrimRight(quote, "."))),
			Identity: finding.Identity{Key: promise.Key()},
		}
		if err := j.report(ctx, f, Facts{Quote: quote, Source: string(promise.In.Kind)}, promise.Links); err != nil {
			return j.result, err
		}
	}
	err = j.todos(ctx)
	return j.result, err
}

// report adds the finding, unless one of the links, or a reference attached by command, holds.
func (j *judge) report(ctx context.Context, f finding.Finding, facts Facts, links []prose.Reference) error {
	f.Rule = id
	if attached, ok := prose.ParseReference(j.PullRequest.Tracked[f.Fingerprint()]); ok {
		links = append([]prose.Reference{attached}, links...)
	}
	command := "/crosscheck track " + f.Fingerprint().Short()
	f.Fix = &finding.Fix{Advice: fmt.Sprintf("Put a link to an issue beside it, or comment %s to file one, or %s to attach one.", finding.Code(command), finding.Code(command+" REFERENCE"))}
	for i, link := range links {
		fault, swapped, err := j.fault(ctx, link)
		if err != nil || fault == "" {
			return err
		}
		if i == 0 {
			facts.Reference, f.Title = link.Text, "The follow-up "+finding.Code(link.Text)+" "+fault
			if swapped != "" {
				f.Fix.Advice = "Did you mean " + finding.Code(swapped) + "? The owner comes first."
			}
		}
	}
	f.Facts = facts
	j.result.Findings = append(j.result.Findings, f)
	return nil
}

// fault says why a link tracks nothing, and is empty if it does or may.
func (j *judge) fault(ctx context.Context, link prose.Reference) (fault, swapped string, err error) {
	if link.Number != 0 && link.Word == "" && slices.Contains(j.closes, authortext.Key(j.Change, link)) {
		return "is closed by this pull request", "", nil
	}
	target := authortext.Target{Unverified: fmt.Sprintf("at most %d references are looked up", maxLookUps)}
	if j.lookUps++; j.lookUps <= maxLookUps {
		if target, err = authortext.Resolve(ctx, j.Change, link); err != nil {
			return "", "", err
		}
	}
	switch {
	case target.Unverified != "":
		j.result.NotVerified = append(j.result.NotVerified, finding.Gap{Subject: "the follow-up " + finding.Code(link.Text), Reason: target.Unverified})
	case target.Self:
		fault = "is this pull request itself"
	case target.State == review.Absent:
		fault = "does not exist"
	case target.State == review.Abandoned:
		fault = "was closed without being done"
	}
	return fault, target.Swapped, nil
}
