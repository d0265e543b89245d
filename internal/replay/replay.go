// Package replay turns a branch's history back into pull requests, and sums up their reviews.
package replay

import (
	"context"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
)

// Change is a merged change with its review.
type Change struct {
	Commit git.Commit
	Report *review.Report
}

// Recent lists a branch's last changes, newest first: its merges, squashes and direct pushes.
func Recent(ctx context.Context, repo *git.Repo, tip string, count int) ([]git.Commit, error) {
	commits, err := repo.Log(ctx, git.LogQuery{From: tip, FirstParent: true, Limit: count})
	return slices.DeleteFunc(commits, func(commit git.Commit) bool { return len(commit.Parents) == 0 }), err
}

// Request is the pull request that a commit landed. A merge commit still has its head, so that
// faults which only the merge made, such as an absorbed version bump, show again.
func Request(commit git.Commit) review.Request {
	request := review.Request{
		BaseCommit: commit.Parents[0], HeadCommit: commit.ID,
		PullRequest: review.PullRequest{Title: commit.Subject, Body: commit.Body},
	}
	if len(commit.Parents) == 2 {
		request.HeadCommit = commit.Parents[1]
	}
	return request
}

// Totals counts changes by what they would have met.
type Totals struct {
	Changes      int `json:"changes"`
	Blocked      int `json:"blocked"`
	Undetermined int `json:"undetermined"`
	// Warned counts those that passed with a warning.
	Warned       int          `json:"warned"`
	ChangedFiles int          `json:"changed_deployment_files"`
	CheckedFiles int          `json:"checked_deployment_files"`
	Rules        []RuleTotals `json:"rules"`
}

// RuleTotals counts, for one rule, the changes that it checked or could not, and its findings.
type RuleTotals struct {
	ID           string `json:"id"`
	Checked      int    `json:"checked"`
	Undetermined int    `json:"undetermined"`
	Errors       int    `json:"errors"`
	Warnings     int    `json:"warnings"`
	Notices      int    `json:"notices"`
}

func total(changes []Change) Totals {
	totals := Totals{Changes: len(changes), Rules: []RuleTotals{}}
	for _, change := range changes {
		report := change.Report
		switch {
		case report.Verdict == review.Fail:
			totals.Blocked++
		case report.Verdict == review.Undetermined:
			totals.Undetermined++
		case report.Count(finding.Warning) > 0:
			totals.Warned++
		}
		totals.ChangedFiles += report.Overview.ChangedFiles
		totals.CheckedFiles += report.Overview.CheckedFiles
		// Every report of one engine lists the same rules in the same order.
		for i, outcome := range report.Rules {
			if i == len(totals.Rules) {
				totals.Rules = append(totals.Rules, RuleTotals{ID: outcome.ID})
			}
			totals.Rules[i].add(outcome, report.Findings)
		}
	}
	return totals
}

func (t *RuleTotals) add(outcome review.Outcome, findings []finding.Finding) {
	switch outcome.Status {
	case review.StatusUndetermined:
		t.Undetermined++
	case review.StatusPassed, review.StatusFailed:
		t.Checked++
	}
	counts := map[finding.Severity]*int{finding.Error: &t.Errors, finding.Warning: &t.Warnings, finding.Notice: &t.Notices}
	for _, f := range findings {
		if f.Rule == t.ID {
			*counts[f.Severity]++
		}
	}
}
