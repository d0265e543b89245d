package review

import (
	"context"
	"slices"
	"time"

	"crosscheck/internal/claims"
	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
)

// Request asks for a review. Its commits are ids.
type Request struct {
	Repo *git.Repo
	// BaseCommit is the tip of the target branch.
	BaseCommit  string
	HeadCommit  string
	PullRequest PullRequest
	// Siblings are other open pull requests on the same base. The caller may leave out those
	// that share no file and no claim with this one.
	Siblings []Sibling
	// World is Offline when nil.
	World World
}

// PullRequest is what the forge knows about a change. Offline, most of it is empty.
type PullRequest struct {
	// OnGitea is true on Gitea and Forgejo, which also run the workflows in .github.
	OnGitea bool
	// Repository is owner/name.
	Repository string
	Number     int
	Title      string
	Body       string
	Author     string
	Created    time.Time
	// AuthorComments are the author's own comments, oldest first.
	AuthorComments []string
	// EarlierHeads are commits that were this pull request's head before a rebase, oldest first.
	EarlierHeads []string
	// MergeGroup is true for a merge queue's commit, whose base holds the entries ahead of it.
	MergeGroup bool
	// MergedCommits are commits of this pull request that already merged through another one.
	MergedCommits []string
	// Tracked holds the references that were attached to promises by command.
	Tracked map[finding.Fingerprint]string
}

// Sibling is another open pull request.
type Sibling struct {
	Number int
	// Commit is its head.
	Commit  string
	Created time.Time
	Draft   bool
	// Idle is true when nobody has touched it for a long time.
	Idle bool
	// Outsider is true when its author cannot write to the repository.
	Outsider bool
	// Claims, if set, is what claims.Of gives for the base and Commit, from the caller's index.
	Claims *claims.Set
}

// Change is a pull request as rules see it. Findings point into Merge's tree unless their
// Position names BaseCommit or HeadCommit; the engine carries them over to the head's lines.
type Change struct {
	Request
	// ForkCommit is the merge base.
	ForkCommit string
	// Base is the target branch and Merge the result of merging the head into it.
	// With Conflicts, they are the merge base and the head instead.
	Base, Merge *Side
	Conflicts   []string
	// Diff leads from Base to Merge. An edit that the target branch has made too is not in it.
	Diff *git.Diff
	// OwnDiff leads from the merge base to the head: it is the diff that the forge shows.
	OwnDiff *git.Diff
	Config  *config.Config
	// ParseConfig validates a configuration as the engine would.
	ParseConfig func(config.File) (*config.Config, error)
}

// Adds reports whether the change wrote the line at a position in the merge.
func (c *Change) Adds(ctx context.Context, position finding.Position) bool {
	if position.Repo != "" || position.Commit != "" {
		return false
	}
	if _, changed := c.Diff.File(position.Path); !changed || position.Line == 0 {
		return changed
	}
	patch, err := c.Diff.Patch(ctx, position.Path)
	return err == nil && patch.OldLine(position.Line) == 0
}

// touches reports whether the change wrote any line that the finding shows.
func (c *Change) touches(ctx context.Context, f finding.Finding) bool {
	return slices.ContainsFunc(f.Positions(), func(position finding.Position) bool { return c.Adds(ctx, position) })
}
