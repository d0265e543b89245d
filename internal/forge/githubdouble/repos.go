package githubdouble

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/forge"
)

type repository struct {
	forge.Repo
	id            int64
	dir           string
	private       bool
	collaborators map[string]bool // true for those who may write
	teams         []*team
	secrets       secretScopes
	protected     map[string]bool   // by branch
	queued        map[string]bool   // the branches whose ruleset asks for a merge queue
	refs          map[string]string // branches and tags, as last announced

	issues   []*issue
	comments []*comment
	runs     []*checkRun
	statuses []*status
	queue    []*queueEntry
}

func (r *repository) render() object {
	return object{"id": r.id, "name": r.Name, "full_name": r.String(), "owner": account(r.Owner), "private": r.private, "default_branch": "main"}
}

// in acts on a repository, holding the lock.
func (s *Server) in(name forge.Repo, act func(*repository) error) error {
	defer s.lock()()
	repo := s.repos[strings.ToLower(name.String())]
	if repo == nil {
		return errNotFound
	}
	return act(repo)
}

// AddRepo makes an empty repository.
func (s *Server) AddRepo(name forge.Repo, private bool) error {
	defer s.lock()()
	_, err := s.addRepo(name, private)
	return err
}

func (s *Server) addRepo(name forge.Repo, private bool) (*repository, error) {
	repo := &repository{
		Repo: name, id: s.nextID(), dir: filepath.Join(s.dir, name.Owner, name.Name+".git"), private: private,
		collaborators: map[string]bool{}, secrets: secretScopes{}, protected: map[string]bool{}, queued: map[string]bool{},
	}
	s.repos[strings.ToLower(name.String())] = repo
	if err := os.MkdirAll(repo.dir, 0o755); err != nil {
		return nil, err
	}
	_, err := repo.git("init", "--bare", "--template=", "--initial-branch=main")
	return repo, err
}

// Ready is always true: the double notes a push before it answers it.
func (s *Server) Ready(forge.Repo) bool { return true }

// DeleteRepo removes a repository.
func (s *Server) DeleteRepo(name forge.Repo) error {
	return s.in(name, func(repo *repository) error {
		delete(s.repos, strings.ToLower(name.String()))
		return os.RemoveAll(repo.dir)
	})
}

// Fork copies a repository to fork, which belongs to a person.
func (s *Server) Fork(name, fork forge.Repo) error {
	return s.in(name, func(repo *repository) error {
		copied, err := s.addRepo(fork, repo.private)
		if err == nil {
			_, err = copied.git("fetch", repo.dir, "refs/heads/*:refs/heads/*")
		}
		return err
	})
}

// Protect makes the gate required on a branch, and lets a request for changes block.
func (s *Server) Protect(name forge.Repo, branch string) error {
	return s.in(name, func(repo *repository) error {
		repo.protected[branch] = true
		return nil
	})
}

func (s *Server) sortedRepos() []*repository {
	return slices.SortedFunc(maps.Values(s.repos), func(a, b *repository) int { return int(a.id - b.id) })
}

func (s *Server) getRepo(c *call) (any, error) { return c.repo.render(), nil }

func (s *Server) listInstalledRepos(c *call) (any, error) {
	if !c.credential.isApp() {
		return nil, errNotAccessible
	}
	repos := filter(s.sortedRepos(), func(repo *repository) bool { return repo.Owner == s.organization })
	return object{"total_count": len(repos), "repositories": page(c, repos, (*repository).render)}, nil
}

func (s *Server) listUserRepos(c *call) (any, error) {
	if c.credential.isApp() {
		return nil, errNotAccessible
	}
	return page(c, filter(s.sortedRepos(), func(repo *repository) bool { return s.sees(c.credential, repo) }), func(repo *repository) object {
		rendered := repo.render()
		rendered["permissions"] = object{"pull": true, "push": s.writes(repo, c.credential.login)}
		return rendered
	}), nil
}

func (s *Server) getBranch(c *call) (any, error) {
	branch := c.PathValue("branch")
	if c.repo.branch(branch) == "" {
		return nil, errNotFound
	}
	contexts := []string{}
	if c.repo.protected[branch] {
		contexts = append(contexts, forge.GateName)
	}
	return object{"name": branch, "protected": c.repo.protected[branch], "protection": object{"required_status_checks": object{"contexts": contexts}}}, nil
}

func (s *Server) listRules(c *call) (any, error) {
	if !c.repo.queued[c.PathValue("branch")] {
		return []object{}, nil
	}
	checks := object{"required_status_checks": []object{{"context": forge.GateName, "integration_id": AppID}}}
	return []object{{"type": "merge_queue"}, {"type": "required_status_checks", "parameters": checks}}, nil
}
