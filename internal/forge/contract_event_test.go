package forge_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
)

// receive adds a webhook, and returns a function that waits for an event. It compares all but
// the delivery's id, Before, and a comment's link and time.
func receive(t *testing.T, h *forgetest.Harness) (await func(want forge.Event)) {
	var mutex sync.Mutex
	var events []forge.Event
	f := h.Forge()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		event, err := f.ParseEvent(r.Header, body)
		if err != nil || event.Delivery == "" || forge.Origin(r.Header) != h.Kind || forge.Verify(forgetest.WebhookSecret, r.Header, body) != nil {
			t.Errorf("a delivery was not accepted (%v): %v", err, r.Header)
		}
		event.Delivery, event.Before = "", ""
		event.Comment = forge.Comment{ID: event.Comment.ID, Author: event.Comment.Author, Body: event.Comment.Body, Edited: event.Comment.Edited}
		mutex.Lock()
		defer mutex.Unlock()
		events = append(events, event)
	}))
	t.Cleanup(server.Close)
	h.AddWebhook(server.URL)
	t.Cleanup(func() {
		mutex.Lock()
		defer mutex.Unlock()
		if t.Failed() {
			t.Logf("unclaimed events: %+v", events)
		}
	})
	return func(want forge.Event) {
		t.Helper()
		h.Await("the event "+string(want.Kind), func() bool {
			mutex.Lock()
			defer mutex.Unlock()
			index := slices.Index(events, want)
			if index >= 0 {
				events = slices.Delete(events, index, index+1)
			}
			return index >= 0
		})
	}
}

func TestEvents(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		repo := h.NewRepo("shop", files{"a": "a"})
		await := receive(t, h)
		author, owner := forge.User{Login: forgetest.Author}, forge.User{Login: forgetest.Owner}

		pull := repo.Open(forgetest.Proposal{Files: files{"b": "b"}})
		about := func(kind forge.EventKind, sender forge.User) forge.Event {
			return forge.Event{Kind: kind, Repo: repo.Repo, Sender: sender, Number: pull.Number, Commit: pull.Head, Branch: "main"}
		}
		await(about(forge.PullRequestOpened, author))
		pull.Push("More", files{"c": "c"})
		await(about(forge.PullRequestPushed, author))
		pull.Edit(func(pull *forge.PullRequest) { pull.Body = "New words." })
		await(about(forge.PullRequestEdited, author))
		pull.Approve(forgetest.Owner)
		await(about(forge.Reviewed, owner))

		comment := forge.Comment{ID: pull.Comment(forgetest.Author, "Hello"), Author: author, Body: "Hello"}
		await(forge.Event{Kind: forge.Commented, Repo: repo.Repo, Sender: author, Number: pull.Number, Comment: comment})
		pull.EditComment(forgetest.Owner, comment.ID, "Changed")
		comment.Body, comment.Edited = "Changed", true
		await(forge.Event{Kind: forge.CommentEdited, Repo: repo.Repo, Sender: owner, Number: pull.Number, Comment: comment})
		pull.DeleteComment(forgetest.Owner, comment.ID)
		await(forge.Event{Kind: forge.CommentDeleted, Repo: repo.Repo, Sender: owner, Number: pull.Number, Comment: comment})
		own := ok(h.Forge().AddComment(t.Context(), repo.Repo, pull.Number, "Summary"))(t)
		await(forge.Event{Kind: forge.Commented, Repo: repo.Repo, Sender: h.Bot, Number: pull.Number, Comment: forge.Comment{ID: own.ID, Author: h.Bot, Body: "Summary"}})

		pushed := repo.Push("main", "Move on", files{"d": "d"})
		await(forge.Event{Kind: forge.BranchPushed, Repo: repo.Repo, Sender: owner, Branch: "main", Commit: pushed})
		repo.Tag("v1.0.0", "main")
		await(forge.Event{Kind: forge.TagPushed, Repo: repo.Repo, Sender: owner})
		pull.UpdateBranch()
		await(about(forge.PullRequestPushed, author))

		pull.Squash()
		merged := about(forge.PullRequestClosed, author)
		merged.Merged = true
		await(merged)
		await(forge.Event{Kind: forge.BranchPushed, Repo: repo.Repo, Sender: author, Branch: "main", Commit: repo.Commit("main")})
	})
}
