package localgitea

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"

	"crosscheck/internal/forge"
)

// AddUser does nothing when the account exists.
func (s *Server) AddUser(login string) error {
	err := s.post(admin, "/admin/users", object{"username": login, "email": login + "@example.test", "password": Password, "must_change_password": false})
	if err != nil && s.Call(admin, http.MethodGet, "/users/"+login, nil, nil) == nil {
		return nil
	}
	return err
}

// Token makes an access token for an account.
func (s *Server) Token(login string, scopes ...string) (string, error) {
	var token struct{ Sha1 string }
	err := s.Call(login, http.MethodPost, "/users/"+login+"/tokens", object{"name": rand.Text(), "scopes": scopes}, &token)
	return token.Sha1, err
}

// Remote is how git pushes to a repository as an account.
func (s *Server) Remote(repo forge.Repo, login string) forge.Remote {
	return forge.Remote{URL: s.URL + "/" + repo.String() + ".git", Authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte(login+":"+Password))}
}

// AddOrganization makes one that owner owns.
func (s *Server) AddOrganization(name, owner string) error {
	return s.post(owner, "/orgs", object{"username": name, "visibility": "public"})
}

// OwnersTeam is the team that owns an organization.
const OwnersTeam = "Owners"

// AddTeam makes a team with read or write access to the repositories that it is later granted.
func (s *Server) AddTeam(organization, team string, write bool) error {
	units := object{}
	for _, unit := range []string{"repo.code", "repo.issues", "repo.pulls"} {
		units[unit] = access(write)
	}
	return s.post(admin, "/orgs/"+organization+"/teams", object{"name": team, "permission": "read", "units_map": units})
}

// SetMember adds an account to a team, or removes it.
func (s *Server) SetMember(organization, team, login string, member bool) error {
	var teams []identity
	if err := s.Call(admin, http.MethodGet, "/orgs/"+organization+"/teams?limit=50", nil, &teams); err != nil {
		return err
	}
	method := http.MethodDelete
	if member {
		method = http.MethodPut
	}
	for _, found := range teams {
		if strings.EqualFold(found.Name, team) {
			return s.Call(admin, method, fmt.Sprintf("/teams/%d/members/%s", found.ID, login), nil, nil)
		}
	}
	return fmt.Errorf("%s has no team %s", organization, team)
}

// AddRepo makes an empty repository in an organization.
func (s *Server) AddRepo(repo forge.Repo, private bool) error {
	return s.post(admin, "/orgs/"+repo.Owner+"/repos", object{"name": repo.Name, "private": private, "default_branch": "main"})
}

// DeleteRepo removes a repository.
func (s *Server) DeleteRepo(repo forge.Repo) error {
	return s.Call(admin, http.MethodDelete, "/repos/"+repo.String(), nil, nil)
}

// Fork copies a repository to fork, which belongs to a person.
func (s *Server) Fork(repo, fork forge.Repo) error {
	return s.post(fork.Owner, "/repos/"+repo.String()+"/forks", object{"name": fork.Name})
}

// Grant makes an account a collaborator.
func (s *Server) Grant(repo forge.Repo, login string, write bool) error {
	return s.Call(admin, http.MethodPut, "/repos/"+repo.String()+"/collaborators/"+login, object{"permission": access(write)}, nil)
}

// GrantTeam gives a team its access to a repository.
func (s *Server) GrantTeam(repo forge.Repo, team string) error {
	return s.Call(admin, http.MethodPut, "/repos/"+repo.String()+"/teams/"+team, nil, nil)
}

// Protect makes the gate required on a branch, and lets a request for changes block.
func (s *Server) Protect(repo forge.Repo, branch string) error {
	return s.post(admin, "/repos/"+repo.String()+"/branch_protections", object{
		"rule_name": branch, "enable_push": true, "block_on_rejected_reviews": true,
		"enable_status_check": true, "status_check_contexts": []string{forge.GateName},
	})
}

// AddWebhook sends the events of an organization's repositories to url.
func (s *Server) AddWebhook(organization, url, secret string) error {
	return s.post(admin, "/orgs/"+organization+"/hooks", object{
		"type": "gitea", "active": true, "events": []string{"pull_request", "push"},
		"config": object{"url": url, "content_type": "json", "secret": secret},
	})
}

// SetSecrets adds names to a repository's scope, or to an organization's when repo.Name is empty.
func (s *Server) SetSecrets(repo forge.Repo, scope forge.SecretScope) error {
	path := "/repos/" + repo.String()
	if repo.Name == "" {
		path = "/orgs/" + repo.Owner
	}
	for _, name := range scope.Secrets {
		if err := s.Call(admin, http.MethodPut, path+"/actions/secrets/"+name, object{"data": "value"}, nil); err != nil {
			return err
		}
	}
	for _, name := range scope.Variables {
		if err := s.post(admin, path+"/actions/variables/"+name, object{"value": "value"}); err != nil {
			return err
		}
	}
	return nil
}

func access(write bool) string {
	if write {
		return "write"
	}
	return "read"
}

// Ready reports whether Gitea has noted a repository's first push.
func (s *Server) Ready(repo forge.Repo) bool {
	var found struct{ Empty bool }
	return s.Call(admin, http.MethodGet, "/repos/"+repo.String(), nil, &found) == nil && !found.Empty
}

// GitEnv is an environment in which git has a remote's credentials, and none of the machine's settings.
func GitEnv(remote forge.Remote) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: " + remote.Authorization,
		"GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false",
	}
}
