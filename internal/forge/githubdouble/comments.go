package githubdouble

import (
	"net/http"
	"slices"
	"time"

	"crosscheck/internal/forge"
)

type comment struct {
	id               int64
	issue            *issue
	author, body     string
	created, updated time.Time
	reactions        []reaction
}

type reaction struct{ author, content string }

func (c *comment) render() object {
	return object{
		"id": c.id, "user": account(c.author), "body": c.body, "created_at": c.created, "updated_at": c.updated,
		"reactions": object{"total_count": len(c.reactions)},
	}
}

func (r reaction) render() object { return object{"user": account(r.author), "content": r.content} }

func (s *Server) emitComment(action string, about *comment, login string) {
	about.issue.updated = now()
	s.emit("issue_comment", action, about.issue.repo, login, object{"issue": about.issue.render(), "comment": about.render()})
}

func (s *Server) addComment(to *issue, login, body string) (*comment, error) {
	if err := checkBody(body); err != nil {
		return nil, err
	}
	added := &comment{id: s.nextID(), issue: to, author: login, body: body, created: now()}
	added.updated = added.created
	to.repo.comments = append(to.repo.comments, added)
	s.emitComment("created", added, login)
	return added, nil
}

func (r *repository) comment(id int64) (*comment, error) {
	return find(r.comments, func(c *comment) bool { return c.id == id })
}

func (s *Server) editComment(repo *repository, id int64, login, body string) (any, error) {
	found, err := repo.comment(id)
	if err == nil {
		err = checkBody(body)
	}
	if err != nil {
		return nil, err
	}
	found.body, found.updated = body, now()
	s.emitComment("edited", found, login)
	return found.render(), nil
}

func (s *Server) deleteComment(repo *repository, id int64, login string) error {
	found, err := repo.comment(id)
	if err == nil {
		repo.comments = filter(repo.comments, func(c *comment) bool { return c != found })
		s.emitComment("deleted", found, login)
	}
	return err
}

func (r *repository) react(id int64, given reaction) (added bool, err error) {
	found, err := r.comment(id)
	if err != nil || slices.Contains(found.reactions, given) {
		return false, err
	}
	found.reactions = append(found.reactions, given)
	return true, nil
}

// Comment adds to the conversation of an issue or a pull request.
func (s *Server) Comment(name forge.Repo, number int, login, body string) (id int64, err error) {
	err = s.about(name, number, func(found *issue) error {
		added, err := s.addComment(found, login, body)
		if err == nil {
			id = added.id
		}
		return err
	})
	return id, err
}

// EditComment changes a comment.
func (s *Server) EditComment(name forge.Repo, id int64, login, body string) error {
	return s.in(name, func(repo *repository) error {
		_, err := s.editComment(repo, id, login, body)
		return err
	})
}

// DeleteComment removes a comment.
func (s *Server) DeleteComment(name forge.Repo, id int64, login string) error {
	return s.in(name, func(repo *repository) error { return s.deleteComment(repo, id, login) })
}

// React adds a person's reaction to a comment.
func (s *Server) React(name forge.Repo, id int64, login string, content forge.Reaction) error {
	return s.in(name, func(repo *repository) error {
		_, err := repo.react(id, reaction{author: login, content: string(content)})
		return err
	})
}

type bodyOnly struct{ Body string }

func (s *Server) listComments(c *call) (any, error) {
	return onIssue(c, func(found *issue) (any, error) {
		return page(c, filter(c.repo.comments, func(c *comment) bool { return c.issue == found }), (*comment).render), nil
	})
}

func (s *Server) createComment(c *call) (any, error) {
	return onIssue(c, func(found *issue) (any, error) {
		added, err := s.addComment(found, c.credential.login, read[bodyOnly](c).Body)
		if err != nil {
			return nil, err
		}
		return c.created(added.render())
	})
}

func (s *Server) updateComment(c *call) (any, error) {
	return s.editComment(c.repo, c.number("comment_id"), c.credential.login, read[bodyOnly](c).Body)
}

func (s *Server) removeComment(c *call) (any, error) {
	c.status = http.StatusNoContent
	return nil, s.deleteComment(c.repo, c.number("comment_id"), c.credential.login)
}

func (s *Server) listReactions(c *call) (any, error) {
	found, err := c.repo.comment(c.number("comment_id"))
	if err != nil {
		return nil, err
	}
	return page(c, found.reactions, reaction.render), nil
}

func (s *Server) createReaction(c *call) (any, error) {
	given := reaction{author: c.credential.login, content: read[struct{ Content string }](c).Content}
	added, err := c.repo.react(c.number("comment_id"), given)
	if added {
		return c.created(given.render())
	}
	return given.render(), err
}
