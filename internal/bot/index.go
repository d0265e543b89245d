package bot

import (
	"context"
	"errors"
	"slices"
	"time"

	"crosscheck/internal/claims"
	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
	"crosscheck/internal/store"
)

// findRecord loads what the index has on the pull request. One that is new is entered before its
// base is fetched, so that a push to the base from now on finds it.
func (p *pass) findRecord(ctx context.Context) error {
	pulls := []forge.PullRequest{p.pull}
	_, listed := p.listed.Load(p.key(p.repo))
	if p.mergeGroup {
		pulls, listed = nil, true
	}
	if !listed {
		open, err := p.Forge.OpenPullRequests(ctx, p.repo)
		if err != nil {
			return err
		}
		pulls = append(pulls, open...)
	}
	index, err := p.admit(ctx, p.repo, pulls, p.number)
	if err != nil {
		return err
	}
	if !listed {
		p.listed.Store(p.key(p.repo), true)
	}
	p.record = recordIn(index, p.number)
	p.previous, err = p.outcomeOf(ctx, p.repo, p.record)
	return err
}

// admit enters the pull requests that the index lacks, asks for a review of each but the one at
// hand, and returns the index.
func (b *Bot) admit(ctx context.Context, repo forge.Repo, pulls []forge.PullRequest, atHand int) ([]store.Pull, error) {
	index, err := b.Queue.Pulls(ctx, b.key(repo))
	if err != nil {
		return nil, err
	}
	var rows []store.Pull
	var tasks []store.Task
	for _, pull := range pulls {
		if slices.ContainsFunc(index, func(row store.Pull) bool { return row.Number == pull.Number }) {
			continue
		}
		if rows = append(rows, seed(pull).row()); pull.Number != atHand {
			tasks = append(tasks, again(b.key(repo), pull.Number))
		}
	}
	if len(rows) > 0 {
		err = b.Queue.AddPulls(ctx, b.key(repo), rows, func(now []store.Pull) []store.Task {
			index = now
			return tasks
		})
	}
	return index, err
}

// enterIndex records the pull request as it is now, finds its siblings, and has those reviewed
// again whose answer that can change.
func (p *pass) enterIndex(ctx context.Context) error {
	before := p.record
	now, err := p.describe(ctx)
	if err != nil {
		return err
	}
	if err := p.indexSiblings(ctx); err != nil {
		return err
	}
	if before.Head != now.Head {
		if err := p.abandonGate(ctx, before.Head, "A newer commit came before this one was reviewed"); err != nil {
			return err
		}
	}
	if before.Watchers != now.Watchers {
		if err := p.wakeWatchers(ctx, p.pullTopic(p.repo, p.number)); err != nil {
			return err
		}
	}
	var commits []string
	err = p.Queue.SavePull(ctx, p.key(p.repo), now.row(), func(index []store.Pull) (tasks []store.Task) {
		for _, other := range records(index) {
			if other.Number == p.number {
				continue
			}
			if other.Base == now.Base && (now.meets(other) || !p.knowsClaims(other)) {
				commits = append(commits, other.Head)
				p.siblings = append(p.siblings, p.sibling(other))
			}
			if before.Siblings != now.Siblings && (now.meets(other) || before.meets(other) || other.Head == before.Head) {
				tasks = append(tasks, again(p.key(p.repo), other.Number))
			}
		}
		return tasks
	})
	if err != nil {
		return err
	}
	p.record = now
	p.foreign = before.Base != now.Base || before.Head != now.Head || p.hint.Head != "" && !p.previous.exists()
	// A sibling that is gone stays in the list, for the rules to report as not covered.
	_, err = p.workspace.mirror.Pin(ctx, p.workspace.remote, commits...)
	return err
}

func (p *pass) sibling(r record) review.Sibling {
	sibling := review.Sibling{Number: r.Number, Commit: r.Head, Created: r.Created, Draft: r.Draft, Idle: r.idle(), Outsider: r.Outsider}
	if p.knowsClaims(r) {
		sibling.Claims = &r.claims.Set
	}
	return sibling
}

func (p *pass) knowsClaims(r record) bool { return !r.claims.Unknown && r.claims.Key == p.claimsKey(r) }

// leaveIndex forgets a pull request that is closed or gone, and tells those that it mattered to.
func (p *pass) leaveIndex(ctx context.Context) error {
	index, err := p.Queue.Pulls(ctx, p.key(p.repo))
	if err != nil {
		return err
	}
	if err := p.wakeWatchers(ctx, p.pullTopic(p.repo, p.number)); err != nil {
		return err
	}
	before := recordIn(index, p.number)
	if before.Number == 0 {
		return nil
	}
	if p.previous, err = p.outcomeOf(ctx, p.repo, before); err != nil {
		return err
	}
	if err := p.abandonGate(ctx, before.Head, "The pull request was closed before it was reviewed"); err != nil {
		return err
	}
	mirror := p.Mirrors.Use(p.key(p.repo))
	defer mirror.Release()
	_ = mirror.Unpin(ctx, append(before.EarlierHeads, before.Head)...) // A pin that stays costs only disk.
	return p.Queue.DropPull(ctx, p.key(p.repo), p.number, func(index []store.Pull) (tasks []store.Task) {
		for _, other := range records(index) {
			if before.meets(other) || other.Head == before.Head {
				tasks = append(tasks, again(p.key(p.repo), other.Number))
			}
		}
		return tasks
	})
}

func (r record) meets(other record) bool {
	return r.Base == other.Base && r.claims.Meets(other.claims.Set)
}

// describe works out the pull request's record.
func (p *pass) describe(ctx context.Context) (now record, err error) {
	now = seed(p.pull)
	now.BaseCommit, now.EarlierHeads = p.base, p.record.EarlierHeads
	if now.Active, err = p.lastActive(ctx); err != nil {
		return now, err
	}
	if now.Outsider, err = p.isOutsider(ctx); err != nil {
		return now, err
	}
	now.claims = p.claimsOf(ctx, now)
	now.Siblings = digest(now.Head, now.Base, now.Draft, now.Outsider, now.idle(), now.claims.Set)
	now.Watchers = digest(now.Head, p.pull.Body)
	return now, nil
}

func (p *pass) lastActive(ctx context.Context) (time.Time, error) {
	times := []time.Time{p.pull.Created}
	for _, comment := range p.comments {
		if !comment.Author.Bot && !comment.Author.Is(p.self) {
			times = append(times, comment.Created)
		}
	}
	for _, review := range p.reviews {
		if !review.Author.Bot && !review.Author.Is(p.self) {
			times = append(times, review.Submitted)
		}
	}
	commits, err := p.workspace.Log(ctx, git.LogQuery{From: p.head, Limit: 1})
	for _, commit := range commits {
		if commit.Time.Before(p.started.Add(time.Hour)) {
			times = append(times, commit.Time)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare), err
}

// isOutsider asks the forge only about a fork's author, and once for each head.
func (p *pass) isOutsider(ctx context.Context) (bool, error) {
	if !p.pull.Fork {
		return false, nil
	}
	if p.record.Siblings != "" && p.record.Head == p.head {
		return p.record.Outsider, nil
	}
	canWrite, err := p.Forge.CanWrite(ctx, p.repo, p.pull.Author.Login)
	if forge.Lasting(err) {
		return true, nil
	}
	return !canWrite, err
}

func (p *pass) claimsKey(r record) string {
	return digest(p.Version, r.Head, r.Base, p.config.Versions.Patterns)
}

// claimsOf does not fail, since no head may stop the review of another. Its own review meets the fault again.
func (p *pass) claimsOf(ctx context.Context, r record) indexedClaims {
	set, err := claims.Of(ctx, p.workspace.Repo, p.base, r.Head, p.config.Versions.Patterns)
	return indexedClaims{Set: set, Key: p.claimsKey(r), Unknown: err != nil}
}

// indexSiblings works out the claims that the index lacks. It has work only after a cold start,
// an upgrade or a change of patterns: otherwise each pull request has entered its own.
func (p *pass) indexSiblings(ctx context.Context) error {
	index, err := p.Queue.Pulls(ctx, p.key(p.repo))
	if err != nil {
		return err
	}
	var stale []record
	var heads []string
	for _, other := range records(index) {
		if other.Number != p.number && other.Base == p.pull.BaseBranch && other.claims.Key != p.claimsKey(other) {
			stale, heads = append(stale, other), append(heads, other.Head)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	if _, err := p.workspace.mirror.Pin(ctx, p.workspace.remote, heads...); err != nil {
		return err
	}
	rows := make([]store.Pull, len(stale))
	for i, other := range stale {
		other.claims = p.claimsOf(ctx, other)
		rows[i] = other.row()
	}
	if err := errors.Join(p.workspace.Intact(), ctx.Err()); err != nil {
		return err
	}
	return p.Queue.SaveClaims(ctx, p.key(p.repo), rows)
}
