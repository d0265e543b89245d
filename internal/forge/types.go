package forge

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Repo names a repository. Both forges ignore letter case in names.
type Repo struct {
	Owner string
	Name  string
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,100}$`)

// ParseRepo reads "owner/name".
func ParseRepo(text string) (Repo, error) {
	owner, name, _ := strings.Cut(text, "/")
	repo := Repo{Owner: owner, Name: name}
	if !repo.Valid() {
		return Repo{}, fmt.Errorf("%q is not a repository: expected OWNER/NAME", text)
	}
	return repo, nil
}

// Valid reports whether both names are safe as one segment of a URL or of a file's path.
func (r Repo) Valid() bool { return ValidName(r.Owner) && ValidName(r.Name) }

// ValidName reports whether a forge could have an account, a team or a repository of that name.
func ValidName(name string) bool { return namePattern.MatchString(name) && name != "." && name != ".." }

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// Is compares as the forges do.
func (r Repo) Is(other Repo) bool { return strings.EqualFold(r.String(), other.String()) }

// Repository is what the forge says of a Repo.
type Repository struct {
	Repo
	ID            int64 // survives a rename
	DefaultBranch string
	Private       bool // not everyone can read it: an internal repository counts
	Archived      bool
}

// Remote is how git reaches a repository.
type Remote struct {
	URL string // on the configured forge, and without credentials
	// Authorization is the value of the HTTP header of that name. Pass it in git's environment.
	Authorization string
}

// String leaves out the credentials.
func (r Remote) String() string { return r.URL }

// User is a person or a bot.
type User struct {
	Login string
	Bot   bool // Gitea's API does not mark bots: there it is true of built-in accounts and names like "x-bot"
}

// Is compares as the forges do.
func (u User) Is(other User) bool { return u.Login != "" && strings.EqualFold(u.Login, other.Login) }

// PullRequest is a pull request as it is now.
type PullRequest struct {
	Repository Repository // the base's
	Number     int
	Title      string
	Body       string
	Author     User
	Labels     []string
	URL        string

	Open   bool
	Merged bool
	Draft  bool
	Fork   bool // the head is in another repository, or in one that is gone

	BaseBranch string
	// BaseCommit can trail the branch on GitHub. While the pull request is open, fetch the branch.
	BaseCommit  string
	HeadBranch  string
	HeadCommit  string
	MergeCommit string // only once merged

	Created  time.Time
	Updated  time.Time
	MergedAt time.Time
}

// HeadRef is the ref, in the base's repository, of a pull request's head. Forks have one too.
func HeadRef(number int) string { return "refs/pull/" + strconv.Itoa(number) + "/head" }

// Comment is one comment of a conversation.
type Comment struct {
	ID      int64
	Author  User
	Body    string
	URL     string
	Created time.Time
	// Edited is read from times kept to the second, so it misses an edit in the comment's first second.
	// Only the webhook tells of that: see [CommentEdited].
	Edited bool
	// NoReactions is true where the forge says so, which saves Receipts its request.
	NoReactions bool
}

// Reaction is an emoji that both forges accept.
type Reaction string

// The reactions.
const (
	ThumbsUp   Reaction = "+1"
	ThumbsDown Reaction = "-1"
	Confused   Reaction = "confused"
)

// ReviewState is what a review says.
type ReviewState string

// The states of a review.
const (
	ReviewApproved         ReviewState = "approved"
	ReviewChangesRequested ReviewState = "changes-requested"
	ReviewCommented        ReviewState = "commented"
	ReviewDismissed        ReviewState = "dismissed"
)

// Review is one submitted review.
type Review struct {
	ID        int64
	Author    User
	State     ReviewState
	Commit    string
	Body      string
	URL       string
	Submitted time.Time
	Comments  []InlineComment
}

// MarkerStart begins the hidden marker in each of the bot's comments.
const MarkerStart = "<!-- crosscheck"

// InlineComment is a comment on a line of the diff.
type InlineComment struct {
	ID   int64 // set when read
	Path string
	Line int // in the head's file; when read, the line that it was written on
	// StartLine, when not 0, makes it a range in one hunk that ends at Line. Gitea shows it at Line.
	StartLine int
	Removed   bool // Line counts in the base's file
	Body      string
	URL       string // set when read
}

// IssueState is how far an issue or a pull request has come.
type IssueState string

// The states of an issue.
const (
	IssueOpen    IssueState = "open"
	IssueDone    IssueState = "done"    // merged, or closed as completed; Gitea keeps no reason, so any closed issue
	IssueDropped IssueState = "dropped" // closed unmerged, as not planned, or as a duplicate
)

// Issue is an issue or a pull request.
type Issue struct {
	Number      int
	Title       string
	Body        string
	URL         string
	Author      User
	State       IssueState
	PullRequest bool
}

// SecretScopes holds the names that workflows can read, by where they are set.
type SecretScopes struct {
	Organization SecretScope // those shared with this repository
	Repository   SecretScope
	Environments map[string]SecretScope // Gitea has none
}

// SecretScope is the names in one scope, in upper case and sorted.
type SecretScope struct {
	Secrets   []string
	Variables []string
}
