package githubdouble

import (
	"cmp"
	"slices"
	"time"

	"crosscheck/internal/forge"
)

type status struct {
	State, Context, Description string
	TargetURL                   string `json:"target_url"`

	commit, author string
	created        time.Time
}

func (s *status) render() object {
	return object{
		"state": s.State, "context": s.Context, "description": nullable(s.Description), "target_url": nullable(s.TargetURL),
		"creator": account(s.author), "created_at": s.created, "updated_at": s.created,
	}
}

// addStatus keeps the newest first.
func (r *repository) addStatus(added *status, commit, login string) error {
	if err := cmp.Or(checkLength("description", added.Description, 140), r.checkCommit(commit)); err != nil {
		return err
	}
	added.commit, added.author, added.created = commit, login, now()
	r.statuses = slices.Insert(r.statuses, 0, added)
	return nil
}

// SetStatus posts a commit status as a person.
func (s *Server) SetStatus(name forge.Repo, commit, login, context, state string) error {
	return s.in(name, func(repo *repository) error {
		return repo.addStatus(&status{State: state, Context: context}, commit, login)
	})
}

func (s *Server) createStatus(c *call) (any, error) {
	added := read[*status](c)
	if err := c.repo.addStatus(added, c.PathValue("sha"), c.credential.login); err != nil {
		return nil, err
	}
	return c.created(added.render())
}

func (s *Server) listStatuses(c *call) (any, error) {
	return page(c, filter(c.repo.statuses, func(s *status) bool { return s.commit == c.PathValue("ref") }), (*status).render), nil
}
