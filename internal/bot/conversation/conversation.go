// Package conversation obeys the commands in a pull request's comments, and applies what people
// have decided to its report: waivers, sign-offs, tracked promises and overrides.
//
// Every decision is read from the person's own comment or review, and their authority is looked
// up again on each pass. The bot's reaction is the receipt that a comment has been answered.
package conversation

import (
	"context"
	"log/slog"
	"maps"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
)

// Tracked holds the references attached to promises, by their findings' fingerprints.
type Tracked = map[finding.Fingerprint]string

// Thread is a pull request with its conversation.
type Thread struct {
	Pull     forge.PullRequest
	Comments []forge.Comment
	Reviews  []forge.Review
}

// Setting is what a pass over a conversation works with.
type Setting struct {
	Forge  forge.Forge
	Self   forge.User
	Engine review.Engine
	Config *config.Config
	Repo   *git.Repo
	Log    *slog.Logger
	// Key seals the ledger. Without it, only what needs no ledger counts: waivers and approvals.
	Key []byte
	// Passive applies what was decided, and writes nothing.
	Passive bool
	// Queued is true when Head is a merge queue's commit, not the pull request's own.
	Queued     bool
	Base, Head string
	// Review runs the rules on a head against Base.
	Review func(ctx context.Context, head string, tracked Tracked) (*review.Report, error)
	// Carried lists the pull requests whose merges this one brings to its base, oldest first.
	Carried func(context.Context) ([]forge.PullRequest, error)
	// Summary finds a conversation's summary: its ledger and its visible text.
	Summary func([]forge.Comment) (Sealed, string)
}

// Outcome is a report with all decisions applied.
type Outcome struct {
	Report *review.Report
	// Asked is true once someone has given a command, and so expects comments.
	Asked bool
	// Seal gives the ledger to store with a summary's text. Its length does not depend on the text.
	Seal func(text string) Sealed
}

// talk is one pass over one thread.
type talk struct {
	Setting
	Thread
	repo       forge.Repo
	people     *people
	ledger     ledger
	utterances []utterance
	report     *review.Report
	// decided holds the findings that someone has waived, or unwaived, in this thread.
	decided map[finding.Fingerprint]*review.Decision
}

func (s Setting) open(thread Thread, known *people) *talk {
	t := &talk{Setting: s, Thread: thread, repo: thread.Pull.Repository.Repo, people: known}
	t.ledger = t.unseal(s.Summary(thread.Comments))
	t.utterances = t.listen()
	return t
}

// Settle reviews the head, answers each new command, and applies every decision that stands.
func Settle(ctx context.Context, setting Setting, thread Thread) (Outcome, error) {
	t := setting.open(thread, &people{forge: setting.Forge, repo: thread.Pull.Repository.Repo})
	tracked := t.tracked()
	var err error
	if t.report, err = t.Review(ctx, t.Head, tracked); err != nil {
		return Outcome{}, err
	}
	if err := t.answerAll(ctx); err != nil {
		return Outcome{}, err
	}
	if now := t.tracked(); !maps.Equal(now, tracked) {
		if t.report, err = t.Review(ctx, t.Head, now); err != nil {
			return Outcome{}, err
		}
	}
	if !t.Queued {
		t.ledger.show(t.Head, t.report)
	}
	for _, apply := range []func(context.Context) error{t.applyWaivers, t.applySignoffs, t.inherit, t.applyOverride, t.setLabels} {
		if err := apply(ctx); err != nil {
			return Outcome{}, err
		}
	}
	return Outcome{Report: t.report, Asked: len(t.ledger.Accepted)+len(t.ledger.Refused) > 0, Seal: t.seal}, nil
}

// HasCommands reports whether anyone has addressed the bot in a thread.
func HasCommands(setting Setting, thread Thread) bool {
	return len((&talk{Setting: setting, Thread: thread}).listen()) > 0
}
