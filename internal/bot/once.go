package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
	"crosscheck/internal/store"
)

// onceAttempts is how often a review without a service is tried while it meets passing faults.
const onceAttempts = 4

// Once reviews one pull request without a service, and with post publishes the result as the
// service would. It brings its own queue, mirrors and metrics, and keeps nothing.
func Once(ctx context.Context, options Options, repo forge.Repo, number int, post bool) (*review.Report, error) {
	dir, err := os.MkdirTemp("", "crosscheck-once-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	index, err := store.Open(ctx, store.Location{Dir: dir})
	if err != nil {
		return nil, err
	}
	defer index.Close()
	if options.Queue, err = store.NewQueue(index, store.Options{Workers: 1, Log: slog.New(slog.DiscardHandler)}); err != nil {
		return nil, err
	}
	if options.Mirrors, err = git.OpenMirrors(filepath.Join(dir, "mirrors"), math.MaxInt64); err != nil {
		return nil, err
	}
	options.Metrics = NewMetrics(nil)
	b := New(options)
	for attempt := 1; ; attempt++ {
		report, err := b.once(ctx, repo, number, post)
		wait, _ := forge.Passing(err)
		if err == nil || errors.Is(err, errClosed) || ctx.Err() != nil {
			return report, err
		}
		if lasting(err) || attempt == onceAttempts || wait > time.Minute {
			if post {
				_ = b.passWithout(repo, number, false).giveUp(ctx, err) // The caller hears of the cause either way.
			}
			return nil, err
		}
		select {
		case <-time.After(max(wait, time.Second<<(attempt-1))):
		case <-ctx.Done():
		}
	}
}

var errClosed = errors.New("only an open pull request can be reviewed by its address: use --base and --head in a clone")

func (b *Bot) passWithout(repo forge.Repo, number int, dry bool) *pass {
	return &pass{Bot: b, repo: repo, number: number, dry: dry, log: slog.New(slog.DiscardHandler), started: time.Now()}
}

func (b *Bot) once(ctx context.Context, repo forge.Repo, number int, post bool) (*review.Report, error) {
	if post {
		if err := b.reviewSharers(ctx, repo, number); err != nil {
			return nil, err
		}
	}
	p := b.passWithout(repo, number, !post)
	if err := p.reviewPull(ctx); err != nil {
		return nil, err
	}
	if p.report == nil {
		return nil, fmt.Errorf("%s#%d is closed: %w", repo, number, errClosed)
	}
	return p.report, nil
}

// reviewSharers works out the verdicts of the other pull requests that have the same head, since
// the commit's gate is the worst of them all.
func (b *Bot) reviewSharers(ctx context.Context, repo forge.Repo, number int) error {
	open, err := b.Forge.OpenPullRequests(ctx, repo)
	if err != nil {
		return err
	}
	index, err := b.admit(ctx, repo, open, number)
	if err != nil {
		return err
	}
	b.listed.Store(b.key(repo), true)
	head := recordIn(index, number).Head
	for _, other := range index {
		if other.Head == head && other.Number != number {
			if err := b.passWithout(repo, other.Number, true).reviewPull(ctx); err != nil {
				return fmt.Errorf("#%d has the same head: %w", other.Number, err)
			}
		}
	}
	return nil
}
