package localgitea

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"crosscheck/internal/forge"
)

// draftPrefix in a title is how Gitea marks a draft.
const draftPrefix = "WIP: "

func pullPath(repo forge.Repo, number int) string {
	return fmt.Sprintf("/repos/%s/pulls/%d", repo, number)
}

// OpenPull opens a pull request from the branch HeadBranch of the repository head. Of pull it reads
// Repository, Author, Title, Body, Draft and the two branches.
func (s *Server) OpenPull(pull forge.PullRequest, head forge.Repo) (number int, err error) {
	branch := pull.HeadBranch
	if head != pull.Repository.Repo {
		branch = head.Owner + ":" + branch
	}
	created, err := s.create(pull.Author.Login, "/repos/"+pull.Repository.String()+"/pulls",
		object{"head": branch, "base": pull.BaseBranch, "title": title(pull), "body": pull.Body})
	return created.Number, err
}

// EditPull gives a pull request the Title, Body, Draft, BaseBranch and Open of pull.
func (s *Server) EditPull(pull forge.PullRequest, login string) error {
	state := "closed"
	if pull.Open {
		state = "open"
	}
	return s.Call(login, http.MethodPatch, pullPath(pull.Repository.Repo, pull.Number),
		object{"title": title(pull), "body": pull.Body, "base": pull.BaseBranch, "state": state}, nil)
}

func title(pull forge.PullRequest) string {
	title := strings.TrimPrefix(pull.Title, draftPrefix)
	if pull.Draft {
		return draftPrefix + title
	}
	return title
}

// MergePull presses the merge button.
func (s *Server) MergePull(repo forge.Repo, number int, login string, squash bool) error {
	style := "merge"
	if squash {
		style = "squash"
	}
	// Gitea gives this answer while it is still testing for conflicts, and also when it found some.
	deadline := time.Now().Add(30 * time.Second)
	for {
		err := s.post(login, pullPath(repo, number)+"/merge", object{"Do": style})
		if !hasStatus(err, http.StatusMethodNotAllowed) || !strings.Contains(err.Error(), "try again later") || time.Now().After(deadline) {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// UpdatePull presses "Update branch", which merges the base into the head.
func (s *Server) UpdatePull(repo forge.Repo, number int, login string) error {
	return s.post(login, pullPath(repo, number)+"/update", nil)
}

// Review approves the present head, or asks for changes to it.
func (s *Server) Review(repo forge.Repo, number int, login string, approve bool) error {
	review := object{"event": "REQUEST_CHANGES", "body": "Not yet."}
	if approve {
		review = object{"event": "APPROVED"}
	}
	return s.post(login, pullPath(repo, number)+"/reviews", review)
}

// Comment adds to the conversation of an issue or a pull request.
func (s *Server) Comment(repo forge.Repo, number int, login, body string) (id int64, err error) {
	created, err := s.create(login, fmt.Sprintf("/repos/%s/issues/%d/comments", repo, number), object{"body": body})
	return created.ID, err
}

// EditComment changes a comment, which any writer may do to anyone's.
func (s *Server) EditComment(repo forge.Repo, id int64, login, body string) error {
	return s.Call(login, http.MethodPatch, fmt.Sprintf("/repos/%s/issues/comments/%d", repo, id), object{"body": body}, nil)
}

// DeleteComment removes a comment.
func (s *Server) DeleteComment(repo forge.Repo, id int64, login string) error {
	return s.Call(login, http.MethodDelete, fmt.Sprintf("/repos/%s/issues/comments/%d", repo, id), nil, nil)
}

// React adds a person's reaction to a comment.
func (s *Server) React(repo forge.Repo, id int64, login string, reaction forge.Reaction) error {
	return s.post(login, fmt.Sprintf("/repos/%s/issues/comments/%d/reactions", repo, id), object{"content": reaction})
}

// FileIssue opens an issue.
func (s *Server) FileIssue(repo forge.Repo, login, title string) (number int, err error) {
	created, err := s.create(login, "/repos/"+repo.String()+"/issues", object{"title": title})
	return created.Number, err
}

// CloseIssue closes an issue. Gitea keeps no reason.
func (s *Server) CloseIssue(repo forge.Repo, number int, login string, _ forge.IssueState) error {
	return s.Call(login, http.MethodPatch, fmt.Sprintf("/repos/%s/issues/%d", repo, number), object{"state": "closed"}, nil)
}

// SetStatus posts a commit status as a person.
func (s *Server) SetStatus(repo forge.Repo, commit, login, context, state string) error {
	return s.post(login, "/repos/"+repo.String()+"/statuses/"+commit, object{"context": context, "state": state})
}
