package bot

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/store"
)

// queueBranch is where GitHub keeps an entry of a merge queue, with its base and its pull request.
var queueBranch = regexp.MustCompile(`^gh-readonly-queue/(.+)/pr-(\d+)-[0-9a-f]+$`)

// findMergeGroups asks for a review of each entry of a merge queue that has no verdict, since
// the queue waits on one whose event was missed.
func (b *Bot) findMergeGroups(ctx context.Context, repo forge.Repo, w *workspace) error {
	branches, err := w.Branches(ctx)
	if err != nil {
		return err
	}
	entries := maps.Clone(branches)
	maps.DeleteFunc(entries, func(name, _ string) bool { return !queueBranch.MatchString(name) })
	for name, commit := range entries {
		match := queueBranch.FindStringSubmatch(name)
		gate, err := b.Forge.Gate(ctx, repo, commit)
		if err != nil {
			return err
		}
		tip := branches[match[1]]
		if tip == "" || gate.State != forge.GateAbsent && gate.State != forge.GateRunning {
			continue
		}
		var said hint
		said.Number, _ = strconv.Atoi(match[2])
		if said.Base, err = builtOn(ctx, w.Repo, commit, tip, slices.Collect(maps.Values(entries))); err != nil {
			return err
		}
		if said.Base == "" {
			continue
		}
		key := store.Key{Repo: b.key(repo), Kind: kindMergeGroup, Subject: commit}
		if err := b.Queue.Add(ctx, store.Task{Key: key, Hint: encode(said), Background: true}); err != nil {
			return err
		}
	}
	return nil
}

// builtOn finds the entry ahead of a queue's commit, or else where it leaves the branch. It is
// empty for a commit that has merged.
func builtOn(ctx context.Context, repo *git.Repo, commit, tip string, entries []string) (base string, err error) {
	line, err := repo.Log(ctx, git.LogQuery{From: commit, Exclude: []string{tip}, FirstParent: true})
	for _, step := range line {
		if len(step.Parents) == 0 {
			return "", nil
		}
		if base = step.Parents[0]; slices.Contains(entries, base) {
			break
		}
	}
	return base, err
}
