package githubdouble

import (
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/forge"
)

// secretScopes holds names by environment, and under "" those of none.
type secretScopes map[string]forge.SecretScope

func (s secretScopes) add(environment string, more forge.SecretScope) {
	scope := s[environment]
	s[environment] = forge.SecretScope{Secrets: slices.Concat(scope.Secrets, more.Secrets), Variables: slices.Concat(scope.Variables, more.Variables)}
}

// SetSecrets adds names to a repository's scope, or to the organization's when name.Name is empty.
func (s *Server) SetSecrets(name forge.Repo, scope forge.SecretScope) error {
	if name.Name != "" {
		return s.SetEnvironment(name, "", scope)
	}
	defer s.lock()()
	s.secrets.add("", scope)
	return nil
}

// SetEnvironment adds names to one of a repository's environments.
func (s *Server) SetEnvironment(name forge.Repo, environment string, scope forge.SecretScope) error {
	return s.in(name, func(repo *repository) error {
		repo.secrets.add(environment, scope)
		return nil
	})
}

func named(name string) object { return object{"name": name} }

func (s *Server) listNames(c *call) (any, error) {
	scope := c.repo.secrets[c.PathValue("environment_name")]
	if strings.Contains(c.Pattern, "/organization-") {
		scope = s.secrets[""]
	}
	kind, names := "secrets", scope.Secrets
	if strings.HasSuffix(c.Pattern, "variables") {
		kind, names = "variables", scope.Variables
	}
	return object{"total_count": len(names), kind: page(c, names, named)}, nil
}

func (s *Server) listEnvironments(c *call) (any, error) {
	names := filter(slices.Sorted(maps.Keys(c.repo.secrets)), func(name string) bool { return name != "" })
	return object{"total_count": len(names), "environments": page(c, names, named)}, nil
}
