// Package mergehotspot says which other open pull requests a change will conflict with.
package mergehotspot

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is merge-hotspot.
var Rule = review.Rule{ID: "merge-hotspot", Severity: finding.Notice, Doc: doc, Change: check}

const (
	// maxTrials keeps a file that everyone edits from costing a merge for every open pull request.
	maxTrials = 20
	// minCrowd is how many pull requests, with this one, make a tail a matter of design.
	minCrowd = 3
)

type facts struct {
	Others []int    `json:"others"`
	Paths  []string `json:"paths"`
	Tail   bool     `json:"tail"`
}

type conflict struct {
	sibling review.Sibling
	paths   []string
	// tail is true when the only conflict is that both append to one file.
	tail bool
}

func check(ctx context.Context, change *review.Change) (review.Result, error) {
	if len(change.Siblings) == 0 || change.PullRequest.MergeGroup {
		return review.Result{}, nil
	}
	own, err := change.Claims()
	if err != nil {
		return review.Result{}, err
	}
	neighbours, gaps, err := change.Neighbours(ctx)
	if err != nil {
		return review.Result{}, err
	}
	result := review.Result{Covered: []string{"the open pull requests"}, NotCovered: slices.Clone(gaps)}
	var conflicts []conflict
	trials := 0
	for _, sibling := range slices.SortedFunc(slices.Values(neighbours), likeliestFirst) {
		shared := slices.DeleteFunc(own.SharedPaths(*sibling.Claims), change.Config.Ignore.Match)
		if len(shared) == 0 {
			continue
		}
		if trials++; trials > maxTrials {
			continue
		}
		if found, err := tryMerge(ctx, change, sibling, shared); err != nil {
			result.NotCovered = append(result.NotCovered, sibling.Gap(err.Error()))
		} else if len(found.paths) > 0 {
			conflicts = append(conflicts, found)
		}
	}
	if trials > maxTrials {
		result.NotCovered = append(result.NotCovered, finding.Gap{
			Subject: "older pull requests that share a file", Reason: fmt.Sprintf("only the newest %d are merged on trial", maxTrials),
		})
	}
	result.Findings = describe(conflicts)
	return result, nil
}

// likeliestFirst puts active pull requests before idle ones, and then the newest first.
func likeliestFirst(a, b review.Sibling) int {
	switch {
	case a.Idle == b.Idle:
		return cmp.Compare(b.Number, a.Number)
	case a.Idle:
		return 1
	}
	return -1
}

func tryMerge(ctx context.Context, change *review.Change, sibling review.Sibling, shared []string) (conflict, error) {
	merge, err := change.Repo.Merge(ctx, change.HeadCommit, sibling.Commit)
	found := conflict{sibling: sibling, paths: slices.DeleteFunc(merge.Conflicts, func(path string) bool { return !slices.Contains(shared, path) })}
	if err != nil || len(found.paths) == 0 {
		return found, err
	}
	theirFork, err := change.Repo.MergeBase(ctx, change.BaseCommit, sibling.Commit)
	if err != nil {
		return found, err
	}
	bothAppend := func(path string) bool {
		return appends(change, change.ForkCommit, change.HeadCommit, path) && appends(change, theirFork, sibling.Commit, path)
	}
	// With different merge bases the trial holds commits of the base too. A conflict with those is
	// not between the two pull requests.
	if theirFork != change.ForkCommit {
		for _, pair := range [][2]string{{change.ForkCommit, sibling.Commit}, {theirFork, change.HeadCommit}} {
			drift, err := change.Repo.Merge(ctx, pair[0], pair[1])
			if err != nil {
				return found, err
			}
			found.paths = slices.DeleteFunc(found.paths, func(path string) bool { return slices.Contains(drift.Conflicts, path) && !bothAppend(path) })
		}
	}
	found.tail = len(found.paths) == 1 && bothAppend(found.paths[0])
	return found, nil
}

// appends reports whether a head only adds to the end of a file, or before its closing brackets.
func appends(change *review.Change, fork, head, path string) bool {
	before, errBefore := change.Repo.ReadText(fork, path)
	after, errAfter := change.Repo.ReadText(head, path)
	kept := strings.TrimRight(before, " \t\n]})")
	return errBefore == nil && errAfter == nil && len(after) > len(before) && strings.HasPrefix(after, kept)
}

func describe(conflicts []conflict) []finding.Finding {
	slices.SortFunc(conflicts, func(a, b conflict) int { return cmp.Compare(a.sibling.Number, b.sibling.Number) })
	byTail := map[string][]conflict{}
	for _, c := range conflicts {
		if c.tail {
			byTail[c.paths[0]] = append(byTail[c.paths[0]], c)
		}
	}
	maps.DeleteFunc(byTail, func(_ string, crowd []conflict) bool { return len(crowd)+1 < minCrowd })
	var findings []finding.Finding
	for path, crowd := range byTail {
		f, names := newFinding(crowd, true)
		f.Identity = finding.Identity{Paths: []string{path}, Key: "tail"}
		f.Title = fmt.Sprintf("%d open pull requests append to %s", len(crowd)+1, finding.Code(path))
		f.Message = "The end of this file is the only conflict between this pull request and " + names + ". Each one that merges will make all the others conflict."
		f.Fix = &finding.Fix{Advice: "Keep one file per entry in a folder, and join them when they are read or released."}
		findings = append(findings, f)
	}
	rest := slices.DeleteFunc(conflicts, func(c conflict) bool { return c.tail && byTail[c.paths[0]] != nil })
	if len(rest) > 0 {
		f, names := newFinding(rest, false)
		f.Identity = finding.Identity{Key: "conflict"}
		f.Title = "This will conflict with " + names
		var parts []string
		for _, c := range rest {
			parts = append(parts, c.sibling.Name()+" in "+somePaths(c.paths))
		}
		f.Message = "A trial merge conflicts with " + strings.Join(parts, "; with ") + ". Whichever merges second will have to resolve it."
		findings = append(findings, f)
	}
	return findings
}

func newFinding(conflicts []conflict, tail bool) (f finding.Finding, siblings string) {
	all := facts{Tail: tail}
	var names []string
	for _, c := range conflicts {
		names, all.Others, all.Paths = append(names, c.sibling.Name()), append(all.Others, c.sibling.Number), append(all.Paths, c.paths...)
	}
	all.Paths = slices.Compact(slices.Sorted(slices.Values(all.Paths)))
	return finding.Finding{Severity: finding.Notice, Position: finding.Position{Path: all.Paths[0]}, Facts: all}, finding.List(names...)
}

func somePaths(paths []string) string {
	const shown = 4
	if len(paths) <= shown {
		return finding.Codes(paths...)
	}
	return finding.Code(paths[0]) + " and " + finding.Count(len(paths)-1, "other file")
}
