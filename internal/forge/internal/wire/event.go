package wire

import (
	"errors"
	"strings"

	"crosscheck/internal/forge"
)

// Push fills in an event from a push, which both forges describe alike.
func Push(event *forge.Event, ref, before, after string) {
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		event.Kind, event.Branch, event.Before, event.Commit = forge.BranchPushed, branch, Commit(before), Commit(after)
	} else if strings.HasPrefix(ref, "refs/tags/") {
		event.Kind = forge.TagPushed
	}
}

// Comment fills in an event from an issue_comment delivery, whose actions both forges name alike.
func Comment(event *forge.Event, action string, number int, comment forge.Comment) {
	event.Kind = map[string]forge.EventKind{"created": forge.Commented, "edited": forge.CommentEdited, "deleted": forge.CommentDeleted}[action]
	comment.NoReactions = false // a delivery can be old
	event.Number, event.Comment = number, comment
}

// PullPayload is the part of a delivery's pull request that an event holds.
type PullPayload struct {
	Number     int
	Merged     bool
	Base, Head struct{ Ref, Sha string }
}

// Describe fills in an event.
func (p PullPayload) Describe(event *forge.Event) {
	event.Number, event.Commit, event.Branch, event.Merged = p.Number, Commit(p.Head.Sha), p.Base.Ref, p.Merged
}

// Checked refuses an event that lacks what its kind needs.
func Checked(event forge.Event) (forge.Event, error) {
	switch event.Kind {
	case forge.Ignored, forge.Installed:
		return forge.Event{Kind: event.Kind, Delivery: event.Delivery, Sender: event.Sender}, nil
	case forge.BranchPushed, forge.TagPushed:
	case forge.Rerun, forge.MergeGroup:
		if event.Commit == "" {
			return forge.Event{}, errors.New("the payload names no commit")
		}
	default:
		if event.Number <= 0 {
			return forge.Event{}, errors.New("the payload names no pull request")
		}
	}
	if !event.Repo.Valid() {
		return forge.Event{}, errors.New("the payload names no valid repository")
	}
	return event, nil
}
