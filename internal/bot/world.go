package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"crosscheck/internal/config"
	"crosscheck/internal/forge"
	"crosscheck/internal/review"
	"crosscheck/internal/store"
)

// maxLookups bounds the requests and fetches that one description can cause.
const maxLookups = 50

var (
	// errHidden is the one answer for a repository that is absent, unseen or not shared, so that they cannot be told apart.
	errHidden   = fmt.Errorf("%w: the repository does not exist, the bot cannot see it, or it is private and its `consumers` do not name this one", review.ErrOutOfReach)
	errTooMany  = fmt.Errorf("more than %d look-ups on the forge are needed", maxLookups)
	errNoAnswer = errors.New("the forge did not answer")
)

// world is the forge as one review's rules see it. Rules ask at the same time, and take turns.
type world struct {
	*pass

	mu      sync.Mutex
	closed  bool
	lookups int
	repos   map[string]*otherRepo
	issues  map[string]review.Issue
	topics  []string
	// passing is the first failure that is worth another attempt at the whole review.
	passing error
}

// otherRepo is a repository that may be shown in this review.
type otherRepo struct {
	forge.Repository
	hidden    bool
	workspace *workspace
	// commit is where it was last read.
	commit string
}

// ask runs one of the rules' questions, and keeps a passing failure's text out of the report.
func ask[T any](ctx context.Context, w *world, question func() (T, error)) (answer T, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || w.passing != nil {
		return answer, errNoAnswer
	}
	if w.repos == nil {
		w.repos, w.issues = map[string]*otherRepo{}, map[string]review.Issue{}
	}
	answer, err = question()
	if err == nil || ctx.Err() != nil || lasting(err) || errors.Is(err, review.ErrOutOfReach) || errors.Is(err, errTooMany) || errors.As(err, new(missingRef)) {
		return answer, err
	}
	w.passing = err
	return answer, errNoAnswer
}

// close returns the failure, if any, for which the review should be repeated.
func (w *world) close(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	for _, other := range w.repos {
		if other.workspace != nil {
			w.passing = other.workspace.close(ctx, cmp.Or(w.passing, other.workspace.Intact()))
		}
	}
	if w.passing != nil {
		w.log.Warn("a rule's look-up failed", "error", w.passing)
		return elsewhereError{w.passing}
	}
	if w.mergeGroup {
		return nil
	}
	return w.Queue.KeepWatches(ctx, w.watcher(), w.topics)
}

// fault is the passing fault, if any, that a rule has met so far.
func (w *world) fault() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.passing != nil {
		w.log.Warn("a rule's look-up failed", "error", w.passing)
		return elsewhereError{w.passing}
	}
	return nil
}

// elsewhereError may be shown on the pull request, so its text names no other repository.
type elsewhereError struct{ cause error }

func (elsewhereError) Error() string {
	return "the forge did not answer about a reference, a linked repository or the names of secrets"
}

func (e elsewhereError) Unwrap() error { return e.cause }

func (w *world) count() error {
	if w.lookups++; w.lookups > maxLookups {
		return errTooMany
	}
	return nil
}

// Issue looks up a reference, and has this pull request reviewed again when another one changes.
func (w *world) Issue(ctx context.Context, reference review.Reference) (review.Issue, error) {
	return ask(ctx, w, func() (review.Issue, error) { return w.issue(ctx, reference) })
}

func (w *world) issue(ctx context.Context, reference review.Reference) (review.Issue, error) {
	repo, err := w.locate(reference)
	if err != nil {
		return review.Issue{}, err
	}
	topic := w.pullTopic(repo, reference.Number)
	if issue, known := w.issues[topic]; known {
		return issue, nil
	}
	if _, err := w.reach(ctx, repo); err != nil {
		return review.Issue{}, err
	}
	if err := errors.Join(w.count(), w.watch(ctx, topic)); err != nil {
		return review.Issue{}, err
	}
	issue := review.Issue{Reference: review.Reference{Host: reference.Host, Owner: repo.Owner, Name: repo.Name, Number: reference.Number}}
	switch found, err := w.Forge.Issue(ctx, repo, reference.Number); {
	case errors.Is(err, forge.ErrNotFound):
		issue.State = review.Absent
	case forge.Lasting(err):
		return review.Issue{}, fmt.Errorf("%w: the bot may not read its issues", review.ErrOutOfReach)
	case err != nil:
		return review.Issue{}, err
	default:
		states := map[forge.IssueState]review.IssueState{forge.IssueOpen: review.Open, forge.IssueDone: review.Done, forge.IssueDropped: review.Abandoned}
		issue.State, issue.IsPullRequest, issue.Body = states[found.State], found.PullRequest, found.Body
	}
	w.issues[topic] = issue
	return issue, nil
}

// locate names the repository of a reference. Its host is only compared, never contacted.
func (w *world) locate(reference review.Reference) (forge.Repo, error) {
	own := w.pull.Repository
	onForge := func(address string) bool {
		parsed, err := url.Parse(address)
		return err == nil && strings.EqualFold(parsed.Host, reference.Host)
	}
	if reference.Host != "" && !onForge(w.site.URL) && !onForge(w.pull.URL) {
		return forge.Repo{}, fmt.Errorf("%w: it is on another forge", review.ErrOutOfReach)
	}
	repo := forge.Repo{Owner: cmp.Or(reference.Owner, own.Owner), Name: cmp.Or(reference.Name, own.Name)}
	if !repo.Valid() {
		return repo, errHidden
	}
	return repo, nil
}

// reach finds a repository that is this one, is public, or names this one as a consumer.
func (w *world) reach(ctx context.Context, repo forge.Repo) (*otherRepo, error) {
	other, known := w.repos[w.key(repo)]
	if !known {
		other = &otherRepo{Repository: w.pull.Repository}
		w.repos[w.key(repo)] = other
		if !repo.Is(w.repo) {
			shared, err := w.isShared(ctx, repo, other)
			if other.hidden = !shared; err != nil && !lasting(err) {
				return nil, err
			}
		}
	}
	if other.hidden {
		return nil, errHidden
	}
	return other, nil
}

func (w *world) isShared(ctx context.Context, repo forge.Repo, other *otherRepo) (shared bool, err error) {
	if err := w.count(); err != nil {
		return false, err
	}
	if other.Repository, err = w.Forge.Repository(ctx, repo); err != nil || !other.Private {
		return err == nil, err
	}
	linked, err := w.read(ctx, other, other.DefaultBranch)
	if errors.As(err, new(missingRef)) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	file, err := config.Read(linked.Tree)
	if err != nil {
		return false, err
	}
	settings, err := config.Parse(file)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(settings.Consumers, func(consumer config.Glob) bool {
		return config.Glob(strings.ToLower(string(consumer))).Match(strings.ToLower(w.repo.String()))
	}), nil
}

// ActionsScopes needs a permission that the bot lacks by default.
func (w *world) ActionsScopes(ctx context.Context) ([]review.ActionsScope, error) {
	return ask(ctx, w, func() ([]review.ActionsScope, error) {
		names, err := w.Forge.SecretNames(ctx, w.repo)
		if forge.Lasting(err) {
			return nil, fmt.Errorf("%w: the bot may not list the names of secrets", review.ErrOutOfReach)
		}
		scopes := []review.ActionsScope{
			{Secrets: names.Organization.Secrets, Variables: names.Organization.Variables},
			{Secrets: names.Repository.Secrets, Variables: names.Repository.Variables},
		}
		for _, name := range slices.Sorted(maps.Keys(names.Environments)) {
			scope := names.Environments[name]
			scopes = append(scopes, review.ActionsScope{Environment: name, Secrets: scope.Secrets, Variables: scope.Variables})
		}
		return scopes, err
	})
}

func (b *Bot) pullTopic(repo forge.Repo, number int) string {
	return b.key(repo) + "#" + strconv.Itoa(number)
}

func (b *Bot) branchTopic(repo forge.Repo, branch string) string { return b.key(repo) + "@" + branch }

func (w *world) watcher() store.Watcher { return store.Watcher{Repo: w.key(w.repo), Number: w.number} }

func (w *world) watch(ctx context.Context, topic string) error {
	if w.mergeGroup || topic == w.pullTopic(w.repo, w.number) || slices.Contains(w.topics, topic) {
		return nil
	}
	w.topics = append(w.topics, topic)
	return w.Queue.Watch(ctx, w.watcher(), topic)
}

func (b *Bot) wakeWatchers(ctx context.Context, topic string) error {
	watchers, err := b.Queue.Watchers(ctx, topic)
	if err != nil {
		return err
	}
	tasks := make([]store.Task, len(watchers))
	for i, watcher := range watchers {
		tasks[i] = again(watcher.Repo, watcher.Number)
	}
	return b.Queue.Add(ctx, tasks...)
}
