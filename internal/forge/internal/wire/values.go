package wire

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"crosscheck/internal/forge"
)

// Once keeps the first value that was fetched without an error.
type Once[T any] struct{ value atomic.Pointer[T] }

// Get holds no lock while it fetches, so that one caller's slow request cannot outlast another's deadline.
func (o *Once[T]) Get(fetch func() (T, error)) (T, error) {
	if value := o.value.Load(); value != nil {
		return *value, nil
	}
	value, err := fetch()
	if err == nil {
		o.value.Store(&value)
	}
	return value, err
}

// Map converts each item of a list.
func Map[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Token checks a configured token. A file usually ends it with a newline, which no header may hold.
func Token(token string) (string, error) {
	token = strings.TrimSpace(strings.TrimPrefix(token, "\ufeff"))
	if token == "" {
		return "", errors.New("the token is empty")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) {
		return "", errors.New("the token holds a space or a character that no token has")
	}
	return token, nil
}

// ByNumber sorts pull requests, and drops one that two pages both held because the list moved.
func ByNumber(pulls []forge.PullRequest) []forge.PullRequest {
	slices.SortStableFunc(pulls, func(a, b forge.PullRequest) int { return cmp.Compare(a.Number, b.Number) })
	return slices.CompactFunc(pulls, func(a, b forge.PullRequest) bool { return a.Number == b.Number })
}

// Scope puts names in the form that forge.SecretScope promises.
func Scope(secrets, variables []string) forge.SecretScope {
	tidy := func(names []string) []string { return slices.Sorted(slices.Values(Map(names, strings.ToUpper))) }
	return forge.SecretScope{Secrets: tidy(secrets), Variables: tidy(variables)}
}

// Team splits "organization/team" or "team", with or without a leading @.
func Team(repo forge.Repo, team string) (organization, name string, err error) {
	organization, name, qualified := strings.Cut(strings.TrimPrefix(team, "@"), "/")
	if !qualified {
		organization, name = repo.Owner, organization
	}
	if !forge.ValidName(organization) || !forge.ValidName(name) {
		return "", "", fmt.Errorf("%w: %q is not a team: expected TEAM or ORGANIZATION/TEAM", forge.ErrAccessUnknown, team)
	}
	return organization, name, nil
}

// Hidden reports whether the forge would not show something. It says "not found" for much that exists.
func Hidden(err error) bool {
	return errors.Is(err, forge.ErrForbidden) || errors.Is(err, forge.ErrNotFound)
}

var commitPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Commit is the id if it names a commit, and empty for the zeros that stand for none or for anything else.
func Commit(id string) string {
	if !commitPattern.MatchString(id) || strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

// UpdatedSince keeps the pull requests that changed at or after a time, which forges keep to the second.
func UpdatedSince(pulls []forge.PullRequest, since time.Time) []forge.PullRequest {
	return slices.DeleteFunc(pulls, func(pull forge.PullRequest) bool { return pull.Updated.Before(since.Truncate(time.Second)) })
}

// MergedSince keeps the pull requests that merged at or after a time.
func MergedSince(pulls []forge.PullRequest, since time.Time) []forge.PullRequest {
	return slices.DeleteFunc(pulls, func(pull forge.PullRequest) bool {
		return !pull.Merged || pull.MergedAt.Before(since.Truncate(time.Second))
	})
}

// CommentURL links to a comment in a pull request's conversation.
func CommentURL(site forge.Site, repo forge.Repo, number int, id int64) string {
	return fmt.Sprintf("%s#issuecomment-%d", site.PullRequestURL(repo, number), id)
}
