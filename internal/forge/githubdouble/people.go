package githubdouble

import (
	"strings"

	"crosscheck/internal/forge"
)

type team struct {
	write   bool
	members map[string]bool
}

// AddUser does nothing when the account exists.
func (s *Server) AddUser(login string) error {
	defer s.lock()()
	s.users[login] = true
	return nil
}

// AddTeam makes a team with read or write access to the repositories that it is later granted.
func (s *Server) AddTeam(_, name string, write bool) error {
	defer s.lock()()
	s.teams[strings.ToLower(name)] = &team{write: write, members: map[string]bool{}}
	return nil
}

// SetMember adds an account to a team, or removes it.
func (s *Server) SetMember(_, name, login string, member bool) error {
	defer s.lock()()
	found := s.teams[strings.ToLower(name)]
	if found == nil {
		return errNotFound
	}
	found.members[login] = member
	return nil
}

// Grant makes an account a collaborator.
func (s *Server) Grant(name forge.Repo, login string, write bool) error {
	return s.in(name, func(repo *repository) error {
		repo.collaborators[login] = write
		return nil
	})
}

// GrantTeam gives a team its access to a repository.
func (s *Server) GrantTeam(name forge.Repo, slug string) error {
	return s.in(name, func(repo *repository) error {
		found := s.teams[strings.ToLower(slug)]
		if found == nil {
			return errNotFound
		}
		repo.teams = append(repo.teams, found)
		return nil
	})
}

func (s *Server) role(repo *repository, login string) string {
	login = strings.ToLower(login)
	if login == repo.Owner || (login == s.owner && repo.Owner == s.organization) {
		return "admin"
	}
	write, read := repo.collaborators[login]
	for _, team := range repo.teams {
		if team.members[login] {
			write, read = write || team.write, true
		}
	}
	switch {
	case write:
		return "write"
	case read || !repo.private:
		return "read"
	}
	return "none"
}

func (s *Server) writes(repo *repository, login string) bool {
	role := s.role(repo, login)
	return role == "admin" || role == "write"
}

func (s *Server) getPermission(c *call) (any, error) {
	login := strings.ToLower(c.PathValue("username"))
	if !s.users[login] {
		return nil, errNotFound
	}
	return object{"permission": s.role(c.repo, login), "user": account(login)}, nil
}

func (s *Server) team(c *call) *team {
	if !strings.EqualFold(c.PathValue("org"), s.organization) {
		return nil
	}
	return s.teams[c.PathValue("team_slug")]
}

func (s *Server) getTeam(c *call) (any, error) {
	if s.team(c) == nil {
		return nil, errNotFound
	}
	return object{"slug": c.PathValue("team_slug")}, nil
}

func (s *Server) getMembership(c *call) (any, error) {
	if found := s.team(c); found == nil || !found.members[strings.ToLower(c.PathValue("username"))] {
		return nil, errNotFound
	}
	return object{"state": "active"}, nil
}
