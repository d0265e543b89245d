package review

import (
	"context"
	"errors"

	"crosscheck/internal/git"
)

// ErrOutOfReach is wrapped by a World for what it cannot or may not show: there is no forge, a
// permission is lacking, or a private repository has not named this one. A rule reports that as
// not verified or not covered. Any other error makes the rule undetermined.
var ErrOutOfReach = errors.New("out of reach")

// World is everything outside the repository under review. It is safe for concurrent use.
type World interface {
	// Issue looks up an issue or a pull request. One that provably does not exist is Absent, not an error.
	Issue(ctx context.Context, reference Reference) (Issue, error)
	// Linked returns another repository's tree. An empty ref means its default branch; one that
	// is not there wraps git.ErrUnknownRevision.
	Linked(ctx context.Context, repository, ref string) (Linked, error)
	// ActionsScopes lists the names, never the values, of the secrets and variables that workflows can see.
	ActionsScopes(ctx context.Context) ([]ActionsScope, error)
}

// Reference names an issue or a pull request.
type Reference struct {
	// Host is set when the reference was a URL; one of another forge is out of reach.
	Host string
	// Owner and Name default to those of the repository under review.
	Owner, Name string
	Number      int
}

// IssueState is how far an issue or a pull request has come.
type IssueState string

// The states of an Issue.
const (
	Absent IssueState = "absent"
	Open   IssueState = "open"
	// Done is merged, or closed as completed.
	Done IssueState = "done"
	// Abandoned is closed unmerged, or closed as not planned.
	Abandoned IssueState = "abandoned"
)

// Issue is what a Reference points at.
type Issue struct {
	// Reference has its owner and name filled in.
	Reference
	State         IssueState
	IsPullRequest bool
	Body          string
}

// Linked is a tree of another repository.
type Linked struct {
	Tree   *git.Tree
	Commit string
}

// ActionsScope is one place where secrets and variables are set.
type ActionsScope struct {
	// Environment is empty for the repository's and the organization's own.
	Environment string
	Secrets     []string
	Variables   []string
}

// Offline is the World with no forge.
type Offline struct{}

// Issue is out of reach.
func (Offline) Issue(context.Context, Reference) (Issue, error) { return Issue{}, ErrOutOfReach }

// Linked is out of reach.
func (Offline) Linked(context.Context, string, string) (Linked, error) {
	return Linked{}, ErrOutOfReach
}

// ActionsScopes is out of reach.
func (Offline) ActionsScopes(context.Context) ([]ActionsScope, error) { return nil, ErrOutOfReach }
