package bot

import (
	"errors"
	"net/http"
	"strconv"

	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/store"
)

// The kinds of task, with their subjects. They are stored.
const (
	kindPull       = "pull"        // a number
	kindMergeGroup = "merge-group" // the queue's commit
	kindHiddenEdit = "hidden-edit" // a comment's id
	kindCommit     = "commit"      // a head whose check is to be run again
	kindPush       = "push"        // a branch, or nothing for tags
	kindRepository = "sweep"
	kindForge      = "sweep-all"
)

// hint is what an event said, which the forge's API may be slow to show.
type hint struct {
	Head    string `json:"head,omitempty"`
	Closed  bool   `json:"closed,omitempty"`
	Comment int64  `json:"comment,omitempty"`
	Rerun   bool   `json:"rerun,omitempty"`
	// Number and Base are a merge group's last pull request and the commit that it was built on.
	Number int    `json:"number,omitempty"`
	Base   string `json:"base,omitempty"`
}

// Tasks reads a delivery whose signature has been verified. It makes no request.
func (b *Bot) Tasks(header http.Header, body []byte) ([]store.Task, error) {
	event, err := b.Forge.ParseEvent(header, body)
	switch {
	case err != nil || event.Kind == forge.Ignored:
		return nil, err
	case event.Kind == forge.Installed:
		return []store.Task{b.Sweep()}, nil
	case !event.Repo.Valid():
		return nil, errors.New("the payload names no valid repository")
	case !b.serves(event.Repo) || b.isOwn(event):
		return nil, nil
	}
	task := store.Task{Key: store.Key{Repo: b.key(event.Repo), Kind: kindPull, Subject: strconv.Itoa(event.Number)}, Delivery: event.Delivery}
	var said hint
	switch event.Kind {
	case forge.BranchPushed:
		task.Kind, task.Subject = kindPush, event.Branch
	case forge.TagPushed:
		task.Kind, task.Subject = kindPush, ""
	case forge.MergeGroup:
		if !git.IsObjectID(event.Commit) || !git.IsObjectID(event.Before) {
			return nil, errors.New("the merge group names no valid commits")
		}
		task.Kind, task.Subject = kindMergeGroup, event.Commit
		said = hint{Number: event.Number, Base: event.Before}
	case forge.Rerun:
		if said.Rerun = true; event.Number == 0 {
			task.Kind, task.Subject = kindCommit, event.Commit
		}
	case forge.PullRequestOpened, forge.PullRequestPushed:
		said.Head = event.Commit
	case forge.PullRequestClosed:
		said.Closed = true
	case forge.Commented:
		said.Comment = event.Comment.ID
	case forge.CommentEdited:
		if !event.Comment.Edited && !event.Comment.Author.Bot {
			task.Kind, task.Subject = kindHiddenEdit, strconv.FormatInt(event.Comment.ID, 10)
			said = hint{Number: event.Number, Comment: event.Comment.ID}
		}
	}
	task.Hint = encode(said)
	return []store.Task{task}, nil
}

// isOwn reports whether the event is the echo of something that the bot wrote. A pull request
// that its account opens or pushes to still needs a verdict.
func (b *Bot) isOwn(event forge.Event) bool {
	account := b.account.Load()
	switch event.Kind {
	case forge.Commented, forge.CommentEdited, forge.CommentDeleted, forge.Reviewed:
		return account != nil && account.Is(event.Sender)
	default:
		return false
	}
}

// Sweep is the task that looks for whatever the webhooks have missed.
func (b *Bot) Sweep() store.Task {
	return store.Task{Key: store.Key{Repo: string(b.site.Kind) + ":", Kind: kindForge}, Background: true}
}

// again asks for another review of a pull request, for a reason that lies outside it.
func again(repo string, number int) store.Task {
	return store.Task{Key: store.Key{Repo: repo, Kind: kindPull, Subject: strconv.Itoa(number)}, Background: true}
}
