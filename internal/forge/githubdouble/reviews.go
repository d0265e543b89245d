package githubdouble

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/go-diff/diff"

	"crosscheck/internal/forge"
)

type review struct {
	id                          int64
	author, state, commit, body string
	submitted                   time.Time
}

func (r *review) render() object {
	return object{"id": r.id, "user": account(r.author), "state": r.state, "commit_id": r.commit, "body": r.body, "submitted_at": r.submitted}
}

type inlineComment struct {
	Path, Body, Side string
	Line             int32
	StartLine        int32 `json:"start_line"`

	id     int64
	review *review
}

func (c *inlineComment) render() object {
	rendered := object{
		"id": c.id, "pull_request_review_id": c.review.id, "user": account(c.review.author), "original_commit_id": c.review.commit,
		"path": c.Path, "body": c.Body, "side": cmp.Or(c.Side, "RIGHT"), "original_line": c.Line,
	}
	if c.StartLine != 0 {
		rendered["original_start_line"] = c.StartLine
	}
	return rendered
}

type submission struct {
	Event, Body string
	Commit      string `json:"commit_id"`
	Comments    []*inlineComment
}

var reviewStates = map[string]string{"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED", "": "PENDING"}

func (s *Server) submit(pull *issue, login string, sent submission) (*review, error) {
	added := &review{id: s.nextID(), author: login, state: reviewStates[sent.Event], commit: cmp.Or(sent.Commit, pull.headCommit), body: sent.Body, submitted: now()}
	if login == pull.author && (sent.Event == "APPROVE" || sent.Event == "REQUEST_CHANGES") {
		return nil, invalid("Can not approve or request changes on your own pull request")
	}
	if sent.Event == "COMMENT" || sent.Event == "REQUEST_CHANGES" {
		if err := checkBody(sent.Body); err != nil {
			return nil, err
		}
	}
	if err := pull.checkAnchors(added.commit, sent.Comments); err != nil {
		return nil, err
	}
	for _, comment := range sent.Comments {
		comment.id, comment.review = s.nextID(), added
	}
	pull.reviews, pull.inline, pull.updated = append(pull.reviews, added), append(pull.inline, sent.Comments...), now()
	s.emitReview("submitted", pull, added, login)
	return added, nil
}

func (s *Server) emitReview(action string, pull *issue, about *review, login string) {
	rendered := about.render()
	rendered["state"] = strings.ToLower(about.state)
	s.emit("pull_request_review", action, pull.repo, login, object{"review": rendered, "pull_request": pull.renderPull()})
}

// checkAnchors refuses the whole review unless each comment lies within one hunk of the diff.
func (i *issue) checkAnchors(commit string, comments []*inlineComment) error {
	if err := i.repo.checkCommit(commit); err != nil || len(comments) == 0 {
		return err
	}
	patch, err := i.repo.git("diff", "--find-renames", i.baseCommit+"..."+commit)
	if err != nil {
		return err
	}
	files, err := diff.ParseMultiFileDiff([]byte(patch + "\n"))
	if err != nil {
		return err
	}
	for _, comment := range comments {
		if err := checkBody(comment.Body); err != nil {
			return err
		}
		if comment.StartLine >= comment.Line || !slices.ContainsFunc(files, comment.within) {
			return invalid("Unprocessable Entity: Line could not be resolved")
		}
	}
	return nil
}

func (c *inlineComment) within(file *diff.FileDiff) bool {
	if file.NewName != "b/"+c.Path && (file.NewName != "/dev/null" || file.OrigName != "a/"+c.Path) {
		return false
	}
	return slices.ContainsFunc(file.Hunks, func(hunk *diff.Hunk) bool {
		first, count := hunk.NewStartLine, hunk.NewLines
		if c.Side == "LEFT" {
			first, count = hunk.OrigStartLine, hunk.OrigLines
		}
		return cmp.Or(c.StartLine, c.Line) >= first && c.Line < first+count
	})
}

func (i *issue) changesRequested() bool {
	latest := map[string]string{}
	for _, review := range i.reviews {
		if review.state != "COMMENTED" {
			latest[review.author] = review.state
		}
	}
	return slices.ContainsFunc(i.reviews, func(r *review) bool { return latest[r.author] == "CHANGES_REQUESTED" })
}

// Review approves the present head, or asks for changes to it.
func (s *Server) Review(name forge.Repo, number int, login string, approve bool) error {
	sent := submission{Event: "REQUEST_CHANGES", Body: "Not yet."}
	if approve {
		sent = submission{Event: "APPROVE"}
	}
	return s.about(name, number, func(pull *issue) error {
		_, err := s.submit(pull, login, sent)
		return err
	})
}

func (s *Server) listReviews(c *call) (any, error) {
	return onIssue(c, func(pull *issue) (any, error) { return page(c, pull.reviews, (*review).render), nil })
}

func (s *Server) createReview(c *call) (any, error) {
	return onIssue(c, func(pull *issue) (any, error) {
		added, err := s.submit(pull, c.credential.login, read[submission](c))
		if err != nil {
			return nil, err
		}
		return added.render(), nil
	})
}

func (s *Server) dismissReview(c *call) (any, error) {
	return onIssue(c, func(pull *issue) (any, error) {
		found, err := find(pull.reviews, func(r *review) bool { return r.id == c.number("review_id") })
		if err != nil {
			return nil, err
		}
		if found.state != "APPROVED" && found.state != "CHANGES_REQUESTED" {
			return nil, invalid("Can not dismiss a " + strings.ToLower(found.state) + " pull request review")
		}
		found.state = "DISMISSED"
		s.emitReview("dismissed", pull, found, c.credential.login)
		return found.render(), nil
	})
}

func (s *Server) listInline(c *call) (any, error) {
	return onIssue(c, func(pull *issue) (any, error) { return page(c, pull.inline, (*inlineComment).render), nil })
}

func (s *Server) editInline(c *call) (any, error) {
	body := read[bodyOnly](c).Body
	if err := checkBody(body); err != nil {
		return nil, err
	}
	for _, pull := range c.repo.issues {
		if found, err := find(pull.inline, func(comment *inlineComment) bool { return comment.id == c.number("comment_id") }); err == nil {
			found.Body = body
			return found.render(), nil
		}
	}
	return nil, errNotFound
}
