package forgetest

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/github"
	"crosscheck/internal/forge/githubdouble"
	"crosscheck/internal/testenv"
)

// description is loaded once for a test binary.
var description struct {
	sync.Once
	loaded *githubdouble.Description
	err    error
}

// Description is GitHub's OpenAPI description, which "make tools" installs.
func Description(tb testing.TB) *githubdouble.Description {
	tb.Helper()
	path := filepath.Join(testenv.ToolsDir(tb), "openapi", "api.github.com.json")
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(tb, "GitHub's OpenAPI description")
	}
	description.Do(func() { description.loaded, description.err = githubdouble.LoadDescription(path) })
	return must(description.loaded, description.err)(tb)
}

// githubApp is the App of app.yml.
type githubApp struct{ server *githubdouble.Server }

func (h *Harness) onGitHub() (url string) {
	h.tb.Helper()
	h.Organization = "acme"
	server := githubdouble.Start(h.tb, Description(h.tb), h.Organization, Owner)
	h.check(server.AddUser(Author))
	h.stage, h.installation = server, githubApp{server}
	return server.URL
}

// GitHub is the double, for what only GitHub has: merge queues, re-runs, annotations, expiring tokens.
func (h *Harness) GitHub() *githubdouble.Server { return h.stage.(*githubdouble.Server) }

func (githubApp) connect(url string) (forge.Forge, error) {
	return github.New(github.Options{URL: url, AppID: githubdouble.AppID, PrivateKey: githubdouble.PrivateKey()})
}

func (githubApp) variables(url string) map[string]string {
	return map[string]string{
		"CROSSCHECK_GITHUB_URL":         url,
		"CROSSCHECK_GITHUB_APP_ID":      strconv.Itoa(githubdouble.AppID),
		"CROSSCHECK_GITHUB_PRIVATE_KEY": string(githubdouble.PrivateKey()),
	}
}

func (a githubApp) blind([]forge.Repo) error {
	a.server.Permit(github.Permissions{"members": ""})
	return nil
}
