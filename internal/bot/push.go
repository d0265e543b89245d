package bot

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/claims"
	"crosscheck/internal/config"
	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/store"
)

// followPush reviews again the pull requests whose answer a push can have changed: the forge
// sends them no event. An empty branch stands for the tags and every branch.
func (b *Bot) followPush(ctx context.Context, repo forge.Repo, branch string) (err error) {
	if branch != "" {
		if err := b.wakeWatchers(ctx, b.branchTopic(repo, branch)); err != nil {
			return err
		}
	}
	// The tasks are read first: one that starts later fetches the push itself, and one that ended
	// earlier has left its outcome.
	tasks, err := b.pullTasks(ctx, repo)
	if err != nil {
		return err
	}
	index, err := b.Queue.Pulls(ctx, b.key(repo))
	index = slices.DeleteFunc(index, func(row store.Pull) bool { return branch != "" && row.Base != branch })
	if err != nil || len(index) == 0 {
		return err
	}
	w, err := b.openWorkspace(ctx, repo)
	if err != nil {
		return err
	}
	defer func() { err = w.close(ctx, err) }()
	push := &push{Bot: b, workspace: w, tips: map[string]string{}, moves: map[move]*claims.Set{}}
	if push.tags, err = tagNames(ctx, w.Repo); err != nil {
		return err
	}
	var reviews []store.Task
	for _, r := range records(index) {
		last, err := b.outcomeOf(ctx, repo, r)
		if err != nil {
			return err
		}
		changed, err := push.changes(ctx, r, last, tasks[r.Number].State)
		if err != nil {
			return err
		}
		if changed {
			reviews = append(reviews, again(b.key(repo), r.Number))
		}
	}
	if err := b.Queue.Add(ctx, reviews...); err != nil {
		return err
	}
	for m := range push.moves {
		if err := b.Queue.AdvanceBase(ctx, b.key(repo), m.branch, m.from, m.to); err != nil {
			return err
		}
	}
	if branch == "" && b.site.Kind == forge.GitHub {
		return b.findMergeGroups(ctx, repo, w)
	}
	return nil
}

// push remembers how the branches have moved, which most pull requests have in common.
type push struct {
	*Bot
	workspace *workspace
	tags      []string
	tips      map[string]string
	// moves holds nil where anything may have changed.
	moves map[move]*claims.Set
}

type move struct{ branch, from, to string }

func (p *push) changes(ctx context.Context, r record, last outcome, task store.State) (bool, error) {
	tip, known := p.tips[r.Base]
	if !known {
		var err error
		if tip, err = p.workspace.branch(ctx, r.Base); err != nil && !errors.Is(err, git.ErrUnknownRevision) {
			return false, err
		}
		p.tips[r.Base] = tip
	}
	switch {
	case tip == "": // The forge closes or retargets the pull requests of a deleted branch.
		return false, nil
	case task == store.Waiting:
		return false, nil
	case task == "" && last.exists() && last.Tags != releaseDigest(p.tags, r):
		return true, nil
	case tip == r.BaseCommit:
		return false, nil
	case task == store.Running:
		return true, nil
	case r.BaseCommit == "": // Its review failed before it got to the base.
		return false, nil
	}
	moved, err := p.moved(ctx, move{r.Base, r.BaseCommit, tip})
	if err != nil || moved == nil {
		return true, err
	}
	return r.claims.Meets(*moved) || slices.ContainsFunc(moved.Paths, func(path string) bool {
		return slices.Contains(config.FileNames, path) ||
			slices.ContainsFunc(last.Inputs, func(input string) bool { return git.Within(path, input) })
	}), nil
}

// moved gives what a branch has claimed and touched between two of its commits.
func (p *push) moved(ctx context.Context, m move) (*claims.Set, error) {
	if set, known := p.moves[m]; known {
		return set, nil
	}
	p.moves[m] = nil
	if forward, _ := p.workspace.IsAncestor(ctx, m.from, m.to); !forward {
		return nil, ctx.Err() // A force push, after which the mirror may not even have the old commit.
	}
	settings, err := p.configAt(ctx, p.workspace.Repo, m.to)
	if err != nil {
		return nil, err
	}
	set, err := claims.Of(ctx, p.workspace.Repo, m.from, m.to, settings.Versions.Patterns)
	p.moves[m] = &set
	return &set, err
}

func tagNames(ctx context.Context, repo *git.Repo) ([]string, error) {
	tags, err := repo.Tags(ctx)
	return slices.Sorted(maps.Keys(tags)), err
}

// releaseDigest changes when a tag comes or goes that may release a version that the pull request claims.
func releaseDigest(tags []string, r record) string {
	var releases []string
	for _, claim := range r.claims.Claims {
		for _, tag := range tags {
			if claim.Kind == claims.Version && strings.HasSuffix(tag, strings.TrimPrefix(claim.Value, "v")) {
				releases = append(releases, tag)
			}
		}
	}
	return digest(releases)
}

// pullTasks gives the unfinished tasks of a repository's pull requests, by number.
func (b *Bot) pullTasks(ctx context.Context, repo forge.Repo) (map[int]store.Status, error) {
	all, err := b.Queue.Tasks(ctx, b.key(repo))
	tasks := map[int]store.Status{}
	for _, task := range all {
		if number, _ := strconv.Atoi(task.Subject); task.Kind == kindPull {
			tasks[number] = task
		}
	}
	return tasks, err
}

// rerunCommit finds the pull requests of a check, which GitHub does not name for a fork.
func (b *Bot) rerunCommit(ctx context.Context, run *store.Run) error {
	holders, err := b.Queue.Outcomes(ctx, run.Repo, run.Subject)
	if err != nil {
		return err
	}
	tasks := make([]store.Task, len(holders))
	for i, holder := range holders {
		tasks[i] = store.Task{Key: again(run.Repo, holder.Number).Key, Delivery: run.Delivery, Hint: run.Hint}
	}
	return b.Queue.Add(ctx, tasks...)
}
