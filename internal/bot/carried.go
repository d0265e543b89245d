package bot

import (
	"context"
	"slices"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/git"
)

const (
	// maxCarried bounds the requests that one promotion costs; the latest pull requests are read.
	maxCarried = 100
	// commitClockSlack allows for a commit's date, which its author's clock wrote.
	commitClockSlack = time.Hour
)

// carried lists the pull requests whose merges this one brings to its base, oldest first.
// The forge is asked once in a pass.
func (p *pass) carried(ctx context.Context) ([]forge.PullRequest, error) {
	if p.carries != nil {
		return *p.carries, nil
	}
	commits, err := p.ownCommits(ctx)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	since, age := commits[0].Time, map[string]int{}
	for i, commit := range commits {
		if age[commit.ID] = i + 1; commit.Time.Before(since) {
			since = commit.Time
		}
	}
	merged, err := p.Forge.MergedPullRequests(ctx, p.repo, since.Add(-commitClockSlack))
	if err != nil {
		return nil, err
	}
	merged = slices.DeleteFunc(merged, func(pull forge.PullRequest) bool { return age[pull.MergeCommit] == 0 || pull.Number == p.number })
	slices.SortFunc(merged, func(a, b forge.PullRequest) int { return age[b.MergeCommit] - age[a.MergeCommit] })
	p.carries = new(merged[max(0, len(merged)-maxCarried):])
	return *p.carries, nil
}

func (p *pass) ownCommits(ctx context.Context) ([]git.Commit, error) {
	return p.workspace.Log(ctx, git.LogQuery{From: p.head, Exclude: []string{p.base}})
}

// mergedCommits finds the commits that already merged through another pull request. A rebase
// gives them new ids, so they are known by their author and message.
func (p *pass) mergedCommits(ctx context.Context) (ids []string, err error) {
	commits, err := p.ownCommits(ctx)
	if err != nil || p.pull.Fork || !slices.ContainsFunc(commits, func(commit git.Commit) bool { return commit.Body != "" }) {
		return nil, err // Rules read only the bodies of messages.
	}
	carried, err := p.carried(ctx)
	if err != nil {
		return nil, err
	}
	heads := make([]string, len(carried))
	for i, pull := range carried {
		heads[i] = pull.HeadCommit
	}
	gone, err := p.workspace.mirror.Pin(ctx, p.workspace.remote, heads...)
	if err != nil {
		return nil, err
	}
	wording := func(commit git.Commit) [3]string { return [3]string{commit.Author, commit.Subject, commit.Body} }
	merged := map[[3]string]bool{}
	for _, pull := range carried {
		if ids = append(ids, pull.MergeCommit); slices.Contains(gone, pull.HeadCommit) {
			continue
		}
		theirs, err := p.workspace.Log(ctx, git.LogQuery{From: pull.HeadCommit, Exclude: []string{pull.MergeCommit + "^"}})
		if err != nil {
			return nil, err
		}
		for _, commit := range theirs {
			merged[wording(commit)] = true
		}
	}
	for _, commit := range commits {
		if merged[wording(commit)] {
			ids = append(ids, commit.ID)
		}
	}
	return ids, nil
}
