package forge

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"
)

// Webhooks reads deliveries.
type Webhooks interface {
	// ParseEvent reads a delivery that has passed [Verify]. It costs no request.
	ParseEvent(header http.Header, body []byte) (Event, error)
}

// EventKind is what happened.
type EventKind string

// The kinds of event, with the fields that each sets besides Delivery, Repo and Sender.
const (
	Ignored EventKind = "" // a ping, a plain issue, and whatever else changes no verdict; Repo may be empty

	PullRequestOpened EventKind = "opened"  // or reopened: Number, Commit, Branch
	PullRequestPushed EventKind = "pushed"  // Number, Commit, Branch, and Before on GitHub
	PullRequestEdited EventKind = "edited"  // title, description, base, draft or labels: Number, Commit, Branch
	PullRequestClosed EventKind = "closed"  // Number, Commit, Branch, Merged
	Reviewed          EventKind = "review"  // submitted or dismissed: Number, Commit, Branch
	Commented         EventKind = "comment" // Number, Comment
	CommentEdited     EventKind = "comment-edited"
	CommentDeleted    EventKind = "comment-deleted"

	BranchPushed EventKind = "branch" // Branch, Before, and Commit unless it was deleted
	TagPushed    EventKind = "tag"    // or deleted

	Rerun      EventKind = "rerun"       // asked for on GitHub's page: Commit, and Number unless from a fork
	MergeGroup EventKind = "merge-group" // Commit, Ref, Branch, Before (what it was built on), Number (the last one in it)
	Installed  EventKind = "installed"   // the App was given repositories: no Repo
)

// Event says where to look. Only the forge's API says what is there now.
type Event struct {
	Kind     EventKind
	Delivery string
	Repo     Repo
	Sender   User
	Number   int
	Commit   string // the head
	Before   string
	Branch   string // a pull request's base, or the branch pushed to
	Ref      string // a merge group's, in full
	Merged   bool
	Comment  Comment
}

// ErrSignature is a delivery that was not signed with the webhook secret.
var ErrSignature = errors.New("the signature does not match the webhook secret")

// Origin tells which kind of forge sent a delivery, or "" for neither.
func Origin(header http.Header) Kind {
	switch {
	case header.Get("X-Gitea-Event") != "": // first, since Gitea sends GitHub's headers too
		return Gitea
	case header.Get("X-GitHub-Event") != "":
		return GitHub
	}
	return ""
}

// Verify checks a delivery's signature, from either forge. An empty secret verifies nothing.
func Verify(secret string, header http.Header, body []byte) error {
	given := header.Get("X-Gitea-Signature")
	if given == "" {
		given = strings.TrimPrefix(header.Get("X-Hub-Signature-256"), "sha256=")
	}
	if secret == "" || !hmac.Equal([]byte(given), []byte(Sign(secret, body))) {
		return ErrSignature
	}
	return nil
}

// Sign is the HMAC-SHA256, in hexadecimal, that both forges send.
func Sign(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}
