package conversation

import (
	"context"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/prose"
	"crosscheck/internal/review"
)

// inherit applies the decisions of the merged pull requests that a promotion carries. Those may
// have been taken under another branch's configuration, so this one's authority is asked of them.
func (t *talk) inherit(ctx context.Context) error {
	open := slices.DeleteFunc(t.targets(), func(found target) bool {
		_, decided := t.decided[found.id]
		return decided || found.undetermined || found.Severity < finding.Warning
	})
	if len(open) == 0 || t.Pull.Fork {
		return nil
	}
	carried, err := t.carried(ctx)
	if err != nil {
		return err
	}
	for _, earlier := range carried {
		standing, err := earlier.waivers(ctx, open)
		if err != nil {
			return err
		}
		for _, found := range open {
			if waiver := standing[found.id]; waiver != nil {
				waiver.From = earlier.Pull.Number
				t.report.Waive(*waiver)
			}
		}
	}
	for _, n := range needed(t.report) {
		if err := t.inheritSignoff(ctx, n, carried); err != nil {
			return err
		}
	}
	return nil
}

// carried opens the threads of the pull requests whose merges this one brings to its base, oldest first.
func (t *talk) carried(ctx context.Context) ([]*talk, error) {
	merged, err := t.Carried(ctx)
	if err != nil {
		return nil, err
	}
	var threads []*talk
	for _, pull := range merged {
		earlier, err := t.openCarried(ctx, pull)
		if err != nil {
			return nil, err
		}
		threads = append(threads, earlier)
	}
	return threads, nil
}

func (t *talk) openCarried(ctx context.Context, pull forge.PullRequest) (*talk, error) {
	thread := Thread{Pull: pull}
	var err error
	if thread.Comments, err = t.Forge.Comments(ctx, t.repo, pull.Number); err != nil {
		return nil, err
	}
	if len(needed(t.report)) > 0 {
		if thread.Reviews, err = t.Forge.Reviews(ctx, t.repo, pull.Number); err != nil {
			return nil, err
		}
	}
	earlier := t.open(thread, t.people)
	for _, u := range earlier.utterances {
		if !slices.ContainsFunc(u.commands, func(command prose.Command) bool { return slices.Contains(inherited, command.Name) }) {
			continue
		}
		receipts, err := t.Forge.Receipts(ctx, t.repo, u.Comment)
		if err != nil {
			return nil, err
		}
		if _, known := earlier.ledger.Accepted[u.ID]; !known {
			// Where its ledger is lost, its waivers are still in its comments.
			for _, command := range u.commands {
				var recalled binding
				if command.Name == "waive" || command.Name == "unwaive" {
					recalled.Target = earlier.recallWaiver(request{command, u.Comment})
				}
				earlier.ledger.Accepted[u.ID] = append(earlier.ledger.Accepted[u.ID], recalled)
			}
		}
		if earlier.heed(u, receipts); slices.Contains(receipts, refused) {
			delete(earlier.ledger.Accepted, u.ID)
		}
	}
	return earlier, nil
}

// inherited names the commands that matter to a promotion.
var inherited = []string{"waive", "unwaive", "signoff"}

// inheritSignoff gives a sign-off when signed pull requests account for all that it covers: each
// trigger was shown in one, and their merges alone lead each file from the base's content to the head's.
func (t *talk) inheritSignoff(ctx context.Context, n need, carried []*talk) error {
	content := map[string]string{}
	fork, err := t.Repo.MergeBase(ctx, t.Base, t.Head)
	if err != nil {
		return err
	}
	for _, path := range n.Paths {
		content[path] = t.Repo.Hash(fork, path)
	}
	triggers := slices.Clone(n.Triggers)
	var last *review.Decision
	for _, earlier := range carried {
		var seen shown
		if earlier.ledger.Head.ID == earlier.Pull.HeadCommit {
			seen = earlier.ledger.Signoffs[n.Name]
		}
		given, err := earlier.signer(ctx, n.Name, finding.Fingerprint(seen.ID))
		if err != nil {
			return err
		} else if given == nil {
			continue
		}
		last, given.From = given, earlier.Pull.Number
		triggers = slices.DeleteFunc(triggers, func(trigger finding.Fingerprint) bool { return slices.Contains(seen.Triggers, trigger) })
		t.advance(ctx, content, earlier.Pull)
	}
	unsigned := slices.ContainsFunc(n.Paths, func(path string) bool { return content[path] != t.Repo.Hash(t.Head, path) })
	if last != nil && len(triggers) == 0 && !unsigned {
		last.Fingerprint = n.fingerprint
		t.report.SignOff(*last)
	}
	return nil
}

// advance moves each file on by a merged pull request that started from its present content.
func (t *talk) advance(ctx context.Context, content map[string]string, pull forge.PullRequest) {
	steps := [][2]string{{pull.MergeCommit + "^", pull.MergeCommit}}
	// After a rebase the merge commit is only the last of several, so the head is tried too, if it is still there.
	if fork, err := t.Repo.MergeBase(ctx, pull.MergeCommit+"^", pull.HeadCommit); err == nil {
		steps = append(steps, [2]string{fork, pull.HeadCommit})
	}
	for path := range content {
		for _, step := range steps {
			if content[path] == t.Repo.Hash(step[0], path) {
				content[path] = t.Repo.Hash(step[1], path)
			}
		}
	}
}
