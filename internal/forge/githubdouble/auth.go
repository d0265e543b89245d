package githubdouble

import (
	"crypto/rand"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"crosscheck/internal/forge/github"
)

// credential is what a token stands for.
type credential struct {
	login       string             // "slug[bot]" for an App's
	permissions github.Permissions // nil for a person's, which may do what the person may
	expires     time.Time
}

func (c *credential) isApp() bool { return c.permissions != nil }

func (s *Server) issueToken(prefix string, credential *credential) string {
	token := prefix + rand.Text()
	credential.expires = now().Add(time.Hour)
	s.tokens[token] = credential
	return token
}

// PersonalToken makes a token that acts as a person.
func (s *Server) PersonalToken(login string) string {
	defer s.lock()()
	return s.issueToken("ghp_", &credential{login: login})
}

// WorkflowToken makes a GITHUB_TOKEN with the permissions that a workflow asks for.
func (s *Server) WorkflowToken(permissions github.Permissions) string {
	defer s.lock()()
	granted := github.Permissions{"metadata": "read"}
	maps.Copy(granted, permissions)
	return s.issueToken("ghs_", &credential{login: "github-actions[bot]", permissions: granted})
}

// ExpireTokens ends the App's tokens before their time.
func (s *Server) ExpireTokens() {
	defer s.lock()()
	s.expireTokens()
}

func (s *Server) expireTokens() {
	maps.DeleteFunc(s.tokens, func(_ string, credential *credential) bool { return credential.login == AppSlug+"[bot]" })
}

// Permit changes the App's permissions, and those of its tokens. An empty level takes one away.
func (s *Server) Permit(changes github.Permissions) {
	defer s.lock()()
	maps.Copy(s.manifest.Permissions, changes)
	maps.DeleteFunc(s.manifest.Permissions, func(_, level string) bool { return level == "" })
}

// SetRequestsLeft sets what is left of the hourly rate limit.
func (s *Server) SetRequestsLeft(left int) {
	defer s.lock()()
	s.requestsLeft = left
}

func (s *Server) credential(token string) *credential {
	if found := s.tokens[token]; found != nil && time.Now().Before(found.expires) {
		return found
	}
	return nil
}

func (s *Server) authorize(c *call, needs string) error {
	scheme, token, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	if owner := c.PathValue("owner"); owner != "" {
		c.repo = s.repos[strings.ToLower(owner+"/"+c.PathValue("repo"))]
	}
	switch needs {
	case asAnyone:
		return nil
	case asApp:
		return checkJWT(scheme, token)
	}
	if c.credential = s.credential(token); c.credential == nil {
		return refusal{http.StatusUnauthorized, "Bad credentials"}
	}
	if err := s.countRequest(c); err != nil {
		return err
	}
	if c.PathValue("owner") != "" && !s.sees(c.credential, c.repo) {
		return errNotFound
	}
	names, level, _ := strings.Cut(needs, "=")
	for name := range strings.SplitSeq(names, "|") {
		if s.allows(c.credential, c.repo, name, level) {
			return nil
		}
	}
	c.header.Set("X-Accepted-GitHub-Permissions", strings.ReplaceAll(names, "|", "="+level+"; ")+"="+level)
	return errNotAccessible
}

var errNotAccessible = refusal{http.StatusForbidden, "Resource not accessible by integration"}

// sees reports whether a repository exists for a credential, which is nil for a stranger.
func (s *Server) sees(credential *credential, repo *repository) bool {
	switch {
	case repo == nil:
		return false
	case !repo.private:
		return true
	case credential == nil:
		return false
	case credential.isApp():
		return repo.Owner == s.organization
	}
	return s.role(repo, credential.login) != "none"
}

func (s *Server) allows(credential *credential, repo *repository, name, level string) bool {
	if !credential.isApp() {
		// People may comment and review wherever they can read, and never make a check run.
		return level == "read" || name == "issues" || name == "pull_requests" || (name != "checks" && s.writes(repo, credential.login))
	}
	if repo != nil && repo.Owner != s.organization {
		return level == "read"
	}
	return credential.permissions.Allow(name, level)
}

func (s *Server) countRequest(c *call) error {
	c.header.Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
	c.header.Set("X-RateLimit-Remaining", strconv.Itoa(max(s.requestsLeft-1, 0)))
	if s.requestsLeft == 0 {
		return refusal{http.StatusForbidden, "API rate limit exceeded for installation"}
	}
	s.requestsLeft--
	return nil
}

func checkJWT(scheme, token string) error {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil }, jwt.WithValidMethods([]string{"RS256"}))
	if err != nil || scheme != "Bearer" || claims.Issuer != strconv.Itoa(AppID) ||
		claims.IssuedAt == nil || claims.ExpiresAt == nil || time.Until(claims.ExpiresAt.Time) > 10*time.Minute {
		return refusal{http.StatusUnauthorized, "A JSON web token could not be decoded"}
	}
	return nil
}
