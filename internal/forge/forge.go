// Package forge is what the bot knows of GitHub and Gitea: neutral types, and one small interface for each
// role. The adapters below it only translate; what to write, and when, is the bot's to decide.
//
// Lists come back whole, in as many requests as the forge's paging takes. Nothing is retried here:
// see [Passing].
package forge

import (
	"context"
	"time"
)

// Forge is one configured GitHub or Gitea. It is safe for concurrent use.
type Forge interface {
	Identity
	Repositories
	PullRequests
	Comments
	Reviews
	Gates
	People
	Issues
	Secrets
	Webhooks
}

// Identity says where the bot is, and who.
type Identity interface {
	Site() Site
	// Self is the account that the bot writes as. Only the first call costs a request.
	Self(ctx context.Context) (User, error)
	// RateLimitLeft is the fewest requests that any of the bot's credentials had left at its last answer.
	RateLimitLeft() (left int, known bool)
}

// Repositories finds repositories, and lets git read them.
type Repositories interface {
	// Repositories lists those that the bot can write to, without the archived ones.
	Repositories(ctx context.Context) ([]Repository, error)
	// Repository gives ErrNotFound both for one that is absent and for one that the bot may not see.
	Repository(ctx context.Context, repo Repo) (Repository, error)
	// Remote holds credentials that expire: ask again for each job.
	Remote(ctx context.Context, repo Repo) (Remote, error)
}

// PullRequests reads pull requests.
type PullRequests interface {
	PullRequest(ctx context.Context, repo Repo, number int) (PullRequest, error)
	// OpenPullRequests lists those of every base branch, lowest number first.
	OpenPullRequests(ctx context.Context, repo Repo) ([]PullRequest, error)
	// MergedPullRequests lists those merged at or after since, lowest number first.
	MergedPullRequests(ctx context.Context, repo Repo, since time.Time) ([]PullRequest, error)
	// EarlierHeads lists the commits that the forge recorded at force pushes, oldest first. Gitea records
	// the head before and after each; GitHub only the one after.
	EarlierHeads(ctx context.Context, repo Repo, number int) ([]string, error)
}

// Comments is a pull request's conversation.
type Comments interface {
	// Comments lists everyone's, oldest first.
	Comments(ctx context.Context, repo Repo, number int) ([]Comment, error)
	AddComment(ctx context.Context, repo Repo, number int, body string) (Comment, error)
	EditComment(ctx context.Context, repo Repo, id int64, body string) error
	DeleteComment(ctx context.Context, repo Repo, id int64) error
	// Receipts lists the bot's own reactions to a comment, which nobody else can add or remove.
	Receipts(ctx context.Context, repo Repo, comment Comment) ([]Reaction, error)
	// React does nothing when the bot has given that reaction already.
	React(ctx context.Context, repo Repo, commentID int64, reaction Reaction) error
}

// Reviews is approvals, inline comments and the bot's blocking review.
type Reviews interface {
	// Reviews lists everyone's submitted reviews, oldest first. Only the bot's own hold their inline comments.
	Reviews(ctx context.Context, repo Repo, number int) ([]Review, error)
	// AddInlineComments posts one review that neither approves nor blocks. Check the anchors first: for
	// one outside the diff GitHub refuses them all (ErrRefused), and Gitea stores a comment with no code.
	AddInlineComments(ctx context.Context, repo Repo, number int, commit string, comments []InlineComment) error
	EditInlineComment(ctx context.Context, repo Repo, id int64, body string) error
	// RequestChanges gives ErrRefused on the bot's own pull request.
	RequestChanges(ctx context.Context, repo Repo, number int, commit, body string) error
	// WithdrawReview lifts a review made by RequestChanges: GitHub dismisses it, and Gitea deletes it.
	WithdrawReview(ctx context.Context, repo Repo, number int, id int64, reason string) error
}

// Gates is the check run or commit status named [GateName].
type Gates interface {
	// Gate is the commit's latest, without annotations. Its state is GateAbsent when the bot has set
	// none, or when someone else has set one over it.
	Gate(ctx context.Context, repo Repo, commit string) (Gate, error)
	// SetGate returns the gate as stored. Give the ID of a running gate to finish it in place.
	SetGate(ctx context.Context, repo Repo, commit string, gate Gate) (Gate, error)
}

// People says who may do what. When the bot's own rights are too few to tell, the error is
// ErrAccessUnknown, and its text says how to mend the set-up.
type People interface {
	CanWrite(ctx context.Context, repo Repo, login string) (bool, error)
	// InTeam takes "team", of the repository's owner, or "organization/team".
	InTeam(ctx context.Context, repo Repo, team, login string) (bool, error)
}

// Issues looks up and files issues, and sets labels.
type Issues interface {
	// Issue finds a pull request too, since the two share their numbers.
	Issue(ctx context.Context, repo Repo, number int) (Issue, error)
	// OwnIssues lists the issues that the bot filed, open or closed, that changed at or after since.
	OwnIssues(ctx context.Context, repo Repo, since time.Time) ([]Issue, error)
	FileIssue(ctx context.Context, repo Repo, title, body string) (Issue, error)
	// AddLabel creates the label when the repository has none of that name.
	AddLabel(ctx context.Context, repo Repo, number int, label string) error
	// RemoveLabel takes a label that the pull request has.
	RemoveLabel(ctx context.Context, repo Repo, number int, label string) error
}

// Secrets reads the names of a repository's CI secrets and variables, and never a value.
type Secrets interface {
	// SecretNames gives ErrForbidden with the bot's default permissions.
	SecretNames(ctx context.Context, repo Repo) (SecretScopes, error)
}
