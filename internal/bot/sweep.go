package bot

import (
	"context"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/store"
)

const (
	// settleTime covers a forge's clock, which has whole seconds: a change just after a review
	// can leave the time of the last change as it was.
	settleTime = 2 * time.Second
	// recheckElsewhere is how long a verdict stands that rests on an issue or a repository from
	// which no webhook may come.
	recheckElsewhere = 6 * time.Hour
	// keepFailed is how long a task that has ended stays in the list of jobs.
	keepFailed = 30 * 24 * time.Hour
)

func (b *Bot) sweepForge(ctx context.Context) error {
	repositories, err := b.Forge.Repositories(ctx)
	if err != nil {
		return err
	}
	for _, repository := range repositories {
		if !b.serves(repository.Repo) {
			continue
		}
		// One at a time, so that no webhook waits behind a large transaction.
		if err := b.Queue.Add(ctx, store.Task{Key: store.Key{Repo: b.key(repository.Repo), Kind: kindRepository}, Background: true}); err != nil {
			return err
		}
	}
	return b.Queue.Expire(ctx, keepFailed)
}

// sweepRepository finds the pull requests whose verdict is missing or outdated.
func (b *Bot) sweepRepository(ctx context.Context, repo forge.Repo) error {
	open, err := b.Forge.OpenPullRequests(ctx, repo)
	if err != nil {
		return err
	}
	if _, err := b.admit(ctx, repo, open, 0); err != nil {
		return err
	}
	b.listed.Store(b.key(repo), true)
	tasks, err := b.pullTasks(ctx, repo)
	if err != nil {
		return err
	}
	index, err := b.Queue.Pulls(ctx, b.key(repo))
	if err != nil {
		return err
	}
	pulls := map[int]forge.PullRequest{}
	for _, pull := range open {
		pulls[pull.Number] = pull
	}
	var reviews []store.Task
	for _, r := range records(index) {
		last, err := b.outcomeOf(ctx, repo, r)
		if err != nil {
			return err
		}
		if b.outdated(pulls[r.Number], r, last, tasks[r.Number]) {
			reviews = append(reviews, again(b.key(repo), r.Number))
		}
	}
	if err := b.Queue.Add(ctx, reviews...); err != nil {
		return err
	}
	return b.followPush(ctx, repo, "")
}

// outdated takes the zero pull request for one that is not open, and the zero task for none.
func (b *Bot) outdated(pull forge.PullRequest, r record, last outcome, task store.Status) bool {
	switch task.State {
	case store.Waiting, store.Running:
		return false
	case store.GaveUp:
		return true
	case store.Failed:
		return !pull.Open || time.Since(pull.Updated) < task.Age || last.exists() && last.Policy != b.policy
	}
	changed := !pull.Open || pull.HeadCommit != r.Head || pull.BaseBranch != r.Base ||
		pull.Updated.After(last.Updated) || last.At.Sub(last.Updated) < settleTime
	aged := last.Idle != r.idle() || last.Watches && (last.Gate.State == forge.GateWaiting || time.Since(last.At) > recheckElsewhere)
	return !last.Shown || last.Policy != b.policy || changed || aged
}
