package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Failures of a fetch that another attempt will not cure.
var (
	ErrDiskFull = errors.New("the disk that holds the data folder is full")
	ErrDenied   = errors.New("the forge does not let the bot read the repository with git")
)

// Remote is where a mirror fetches from.
type Remote struct {
	URL string
	// Authorization is the value of that HTTP header. It reaches git through the environment,
	// never its arguments or a file.
	Authorization string
}

// Mirror is a bare copy of a forge's repository, taken from Mirrors. Open reads its Dir.
type Mirror struct {
	Dir  string
	pool *Mirrors
	// turn is held by whoever changes the mirror, and guards the next three.
	turn   chan struct{}
	pinned map[string]bool
	// oversize holds the commits whose fetch broke the budget.
	oversize map[string]bool
	measured time.Time

	// The pool's mutex guards these.
	users int
	used  time.Time
	size  int64
}

// pins holds a ref for each commit that was fetched by id. The ref proves that its history is whole.
const pins = "refs/pins/"

// pinsAtOnce keeps a fetch within the system's limit on arguments.
const pinsAtOnce = 200

var (
	objectID   = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)
	commitGone = regexp.MustCompile(`not our ref|unadvertised object|couldn't find remote ref|no such remote ref`)
	denied     = regexp.MustCompile(`returned error: 40[34]|repository '.*' not found`)
	unreached  = regexp.MustCompile(`unable to access|could not read Username|Authentication failed|RPC failed|hung up|early EOF`)
	// preamble is all that comes before the cause, which would crowd it out of a check's title.
	preamble = regexp.MustCompile(`(?s)^.*(?:unable to access '[^']*': |fatal: )`)
)

// IsObjectID reports whether text is a whole id, of either hash.
func IsObjectID(text string) bool { return objectID.MatchString(text) }

// networkVariables are the operator's settings that a fetch must keep.
var networkVariables = []string{
	"http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY",
	"GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// Update fetches every branch and tag, and pins the commits. It returns those that the forge does not have.
func (m *Mirror) Update(ctx context.Context, remote Remote, commits ...string) (gone []string, err error) {
	err = m.exclusively(ctx, func() error {
		if err := m.prepare(ctx, commits); err != nil {
			return err
		}
		refspecs := []string{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}
		if m.measured.IsZero() {
			// The repository is measured alone first, so that its size is not blamed on a commit.
			if _, err := m.fetchCommits(ctx, remote, refspecs, nil); err != nil {
				return err
			}
			refspecs = nil
		}
		gone, err = m.fetchCommits(ctx, remote, refspecs, commits)
		return err
	})
	return gone, err
}

// Pin fetches, after an Update, commits that the work can do without. It returns those that the
// forge does not have or that are too large.
func (m *Mirror) Pin(ctx context.Context, remote Remote, commits ...string) (gone []string, err error) {
	err = m.exclusively(ctx, func() error {
		if m.pinned == nil {
			return errDiscarded
		}
		var wanted []string
		for _, commit := range commits {
			if m.oversize[commit] && !m.pinned[commit] {
				gone = append(gone, commit)
			} else {
				wanted = append(wanted, commit)
			}
		}
		missing, err := m.fetchCommits(ctx, remote, nil, wanted)
		if gone = append(gone, missing...); errors.Is(err, ErrOverBudget) {
			return errDiscarded
		}
		return err
	})
	return gone, err
}

var errDiscarded = errors.New("the mirror was discarded during the review")

// Unpin lets git collect commits that are needed no longer.
func (m *Mirror) Unpin(ctx context.Context, commits ...string) error {
	return m.exclusively(ctx, func() error {
		for _, commit := range commits {
			if !m.pinned[commit] {
				continue
			}
			delete(m.pinned, commit)
			if _, err := isolated(m.Dir).run(ctx, "update-ref", "-d", pins+commit); err != nil {
				return err
			}
		}
		return nil
	})
}

// DiscardIfDamaged checks every object, and removes a damaged mirror so that it is fetched anew.
func (m *Mirror) DiscardIfDamaged(ctx context.Context) error {
	return m.exclusively(ctx, func() error { return m.discardIfDamaged(ctx) })
}

func (m *Mirror) discardIfDamaged(ctx context.Context) error {
	if _, err := isolated(m.Dir).run(ctx, "fsck", "--no-dangling", "--no-progress"); !errors.As(err, new(*Error)) {
		return err
	}
	return m.discard()
}

func (m *Mirror) discard() error {
	m.pinned = nil
	// Without its HEAD, a mirror that a crash leaves half removed is not taken for a whole one.
	_ = os.Remove(filepath.Join(m.Dir, "HEAD"))
	return os.RemoveAll(m.Dir)
}

func (m *Mirror) exclusively(ctx context.Context, do func() error) error {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
		return do()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (m *Mirror) fetchCommits(ctx context.Context, remote Remote, refspecs, commits []string) (gone []string, err error) {
	var wanted []string
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(commits))) {
		if !IsObjectID(commit) {
			gone = append(gone, commit)
		} else if !m.pinned[commit] {
			wanted = append(wanted, commit)
		}
	}
	missing, err := m.fetchSome(ctx, remote, refspecs, wanted)
	if err != nil {
		return nil, m.diagnose(ctx, err)
	}
	return append(gone, missing...), m.pool.account(m, wanted)
}

// prepare makes the mirror if need be. The commits tell which hash it uses.
func (m *Mirror) prepare(ctx context.Context, commits []string) error {
	if err := m.pool.admit(m); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(m.Dir, "HEAD")); err != nil {
		if err := errors.Join(m.discard(), os.MkdirAll(m.Dir, 0o700)); err != nil {
			return m.diagnose(ctx, fmt.Errorf("make the mirror: %w", err))
		}
		format := "sha1"
		if len(commits) > 0 && len(commits[0]) == 64 {
			format = "sha256"
		}
		if _, err := isolated(m.Dir).run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format); err != nil {
			return m.diagnose(ctx, err)
		}
		m.pinned, m.measured = map[string]bool{}, time.Time{}
	}
	if m.pinned != nil {
		return nil
	}
	out, err := isolated(m.Dir).run(ctx, "for-each-ref", "--format=%(objectname)", pins)
	if err != nil {
		return m.diagnose(ctx, err)
	}
	m.pinned = map[string]bool{}
	for _, commit := range records(out, "\n") {
		m.pinned[commit] = true
	}
	return nil
}

// fetchSome halves the list when need be, since one commit that is gone fails a whole fetch.
func (m *Mirror) fetchSome(ctx context.Context, remote Remote, refspecs, commits []string) (gone []string, err error) {
	if len(refspecs)+len(commits) == 0 {
		return nil, nil
	}
	if len(commits) <= pinsAtOnce {
		all := slices.Clone(refspecs)
		for _, commit := range commits {
			all = append(all, commit+":"+pins+commit)
		}
		err := m.fetch(ctx, remote, all)
		switch {
		case err == nil:
			for _, commit := range commits {
				m.pinned[commit] = true
			}
			return nil, nil
		case len(commits) == 0 || !commitGone.MatchString(err.Error()):
			return nil, err
		case len(all) == 1:
			return commits, nil
		}
	}
	half := len(commits) / 2
	if gone, err = m.fetchSome(ctx, remote, refspecs, commits[:half]); err != nil {
		return nil, err
	}
	more, err := m.fetchSome(ctx, remote, nil, commits[half:])
	return slices.Concat(gone, more), err
}

func (m *Mirror) fetch(ctx context.Context, remote Remote, refspecs []string) error {
	settings := [][2]string{
		{"http.followRedirects", "false"}, {"gc.autoDetach", "false"},
		{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "60"},
	}
	if remote.Authorization != "" {
		settings = append(settings, [2]string{"http." + remote.URL + ".extraHeader", "Authorization: " + remote.Authorization})
	}
	env := []string{"GIT_ALLOW_PROTOCOL=http:https", "GIT_CONFIG_COUNT=" + strconv.Itoa(len(settings))}
	for i, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	for _, name := range networkVariables {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	args := []string{"fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--end-of-options", remote.URL}
	_, err := isolated(m.Dir, env...).run(ctx, append(args, refspecs...)...)
	return err
}

// diagnose names the cause of a failed fetch, and clears the way for the next one.
func (m *Mirror) diagnose(ctx context.Context, err error) error {
	text := strings.ToLower(err.Error())
	switch {
	case strings.Contains(text, syscall.ENOSPC.Error()) || strings.Contains(text, "quota exceeded"):
		return errors.Join(ErrDiskFull, m.discard())
	case ctx.Err() != nil || !errors.As(err, new(*Error)):
		return err
	case denied.MatchString(err.Error()):
		return fmt.Errorf("%w: %s", ErrDenied, preamble.ReplaceAllString(err.Error(), ""))
	case unreached.MatchString(err.Error()):
		return fmt.Errorf("git fetch: %s", preamble.ReplaceAllString(err.Error(), ""))
	case strings.Contains(text, ".lock") || strings.Contains(text, "mismatched algorithms"):
		// A lock that a killed git left behind, or a repository that was replaced under its name.
		return errors.Join(err, m.discard())
	}
	return errors.Join(err, m.discardIfDamaged(ctx))
}
