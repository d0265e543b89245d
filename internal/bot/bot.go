// Package bot keeps what a forge shows on its pull requests equal to what the engine finds.
//
// An event only says where to look. A task reads the present state, works out what should be
// shown and writes the difference, so it can be repeated or cut off at any point. Start with
// pipeline.go.
package bot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
	"crosscheck/internal/store"
)

// taskTime is what a task gets for fetching and writing, beyond the review's own limit.
const taskTime = 15 * time.Minute

// Options are a bot's parts.
type Options struct {
	Forge   forge.Forge
	Engine  review.Engine
	Queue   *store.Queue
	Mirrors *git.Mirrors
	Metrics *Metrics
	// Repositories, if not empty, are the only ones served, as patterns of owner/name in lower case.
	Repositories config.Globs
	// ReviewTimeout makes the rules that have not ended by then undetermined.
	ReviewTimeout time.Duration
	// LedgerKey seals what each summary records of its conversation. Replicas share it.
	LedgerKey []byte
	// Version is the program's. What another version concluded is worked out again.
	Version string
}

// Bot serves one forge. It is a store.Worker.
type Bot struct {
	Options
	site forge.Site
	// policy changes whenever the operator's side of a verdict does.
	policy string
	// account is who the bot is, once a task has asked.
	account atomic.Pointer[forge.User]
	// listed holds the repositories whose open pull requests this process has entered in the index.
	listed sync.Map
}

// New makes no request.
func New(options Options) *Bot {
	return &Bot{Options: options, site: options.Forge.Site(), policy: digest(options.Version, options.Engine.Fleet)}
}

// Work does one task, and tells the queue whether a failure is worth another attempt.
func (b *Bot) Work(ctx context.Context, run *store.Run) error {
	limit := b.ReviewTimeout + taskTime
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the task took longer than %s", limit))
	defer cancel()
	err := b.work(ctx, run)
	if wait, passing := forge.Passing(err); passing && wait > 0 {
		return store.Throttled(err, wait)
	}
	if lasting(err) {
		return store.Lasting(err)
	}
	return err
}

func (b *Bot) work(ctx context.Context, run *store.Run) error {
	repo := repoOf(run.Repo)
	if run.Kind == kindForge {
		return b.sweepForge(ctx)
	}
	if !b.serves(repo) {
		return nil
	}
	switch run.Kind {
	case kindPull:
		return b.newPass(run).reviewPull(ctx)
	case kindMergeGroup:
		return b.newPass(run).reviewMergeGroup(ctx)
	case kindHiddenEdit:
		return b.disown(ctx, repo, decode[hint](run.Hint))
	case kindCommit:
		return b.rerunCommit(ctx, run)
	case kindPush:
		return b.followPush(ctx, repo, run.Subject)
	case kindRepository:
		return b.sweepRepository(ctx, repo)
	}
	return fmt.Errorf("this version knows no task of the kind %q", run.Kind)
}

func lasting(err error) bool {
	for _, cause := range []error{git.ErrDenied, git.ErrDiskFull, git.ErrOverBudget, git.ErrUnrelated, git.ErrTooManyFiles} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return forge.Lasting(err) || errors.As(err, new(*config.Error))
}

func (b *Bot) serves(repo forge.Repo) bool {
	return len(b.Repositories) == 0 || b.Repositories.Match(strings.ToLower(repo.String()))
}

// key is a repository's name in the store, and its mirror's.
func (b *Bot) key(repo forge.Repo) string {
	return string(b.site.Kind) + ":" + strings.ToLower(repo.String())
}

// ForgeOf tells which forge a task is on.
func ForgeOf(task store.Key) forge.Kind {
	kind, _, _ := strings.Cut(task.Repo, ":")
	return forge.Kind(kind)
}

func repoOf(key string) forge.Repo {
	_, name, _ := strings.Cut(key, ":")
	owner, name, _ := strings.Cut(name, "/")
	return forge.Repo{Owner: owner, Name: name}
}

// digest is a short hash of values, for noticing that one has changed.
func digest(values ...any) string {
	sum := sha256.Sum256([]byte(encode(values)))
	return hex.EncodeToString(sum[:8])
}

// encode writes the bot's own plain types, which cannot fail.
func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// decode gives the zero value for what it cannot read: all that is stored can be worked out again.
func decode[T any](text string) (value T) {
	if json.Unmarshal([]byte(text), &value) != nil {
		return *new(T)
	}
	return value
}
