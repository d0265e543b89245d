// Package forgetest lets a test act as people do on either forge: a real Gitea, or a double of GitHub.
//
//	func TestMain(m *testing.M) { os.Exit(forgetest.Run(m)) }
//
//	forgetest.Each(t, func(t *testing.T, h *forgetest.Harness) {
//		repo := h.NewRepo("shop", forgetest.Files{"README.md": "shop\n"})
//		pull := repo.Open(forgetest.Proposal{Files: forgetest.Files{"VERSION": "1.1.0\n"}})
//		// ... run the bot with h.Forge() or h.Env() ...
//		pull.AwaitGate(forge.GatePassed)
//	})
//
// Each harness has its own organization and its own bot, so tests may run in parallel.
// A method that fails ends the test.
package forgetest

import (
	"maps"
	"testing"
	"time"

	"crosscheck/internal/forge"
)

// The people that every harness has. Any other login gets an account, with no access, when first used.
const (
	Owner  = "olive" // owns the organization
	Author = "alice" // may write to every repository, and opens pull requests unless another is named
)

// WebhookSecret signs the deliveries.
const WebhookSecret = "test-secret"

// stage is what people can do on a forge.
type stage interface {
	AddUser(login string) error
	Remote(repo forge.Repo, login string) forge.Remote
	AddTeam(organization, team string, write bool) error
	SetMember(organization, team, login string, member bool) error
	AddRepo(repo forge.Repo, private bool) error
	Ready(repo forge.Repo) bool
	DeleteRepo(repo forge.Repo) error
	Fork(repo, fork forge.Repo) error
	Grant(repo forge.Repo, login string, write bool) error
	GrantTeam(repo forge.Repo, team string) error
	Protect(repo forge.Repo, branch string) error
	AddWebhook(organization, url, secret string) error
	SetSecrets(repo forge.Repo, scope forge.SecretScope) error
	SetStatus(repo forge.Repo, commit, login, context, state string) error

	OpenPull(pull forge.PullRequest, head forge.Repo) (int, error)
	EditPull(pull forge.PullRequest, login string) error
	MergePull(repo forge.Repo, number int, login string, squash bool) error
	UpdatePull(repo forge.Repo, number int, login string) error
	Review(repo forge.Repo, number int, login string, approve bool) error
	Comment(repo forge.Repo, number int, login, body string) (int64, error)
	EditComment(repo forge.Repo, id int64, login, body string) error
	DeleteComment(repo forge.Repo, id int64, login string) error
	React(repo forge.Repo, id int64, login string, reaction forge.Reaction) error
	FileIssue(repo forge.Repo, login, title string) (int, error)
	CloseIssue(repo forge.Repo, number int, login string, state forge.IssueState) error
}

// installation is the bot's place on a forge.
type installation interface {
	connect(url string) (forge.Forge, error)
	variables(url string) map[string]string
	// blind leaves the bot unable to look up teams, but able to write to repos.
	blind(repos []forge.Repo) error
}

// Harness is an organization on one forge, with the bot installed on all its repositories.
type Harness struct {
	Kind         forge.Kind
	Organization string
	Bot          forge.User
	// Proxy stands between the bot and the forge. What people do, and what a test reads back, goes around it.
	Proxy *Proxy

	tb           testing.TB
	stage        stage
	installation installation
	observer     forge.Forge
	repos        []forge.Repo
}

// Each runs a test once on each forge.
func Each(t *testing.T, test func(t *testing.T, h *Harness)) {
	t.Helper()
	for _, kind := range []forge.Kind{forge.Gitea, forge.GitHub} {
		t.Run(string(kind), func(t *testing.T) { test(t, New(t, kind)) })
	}
}

// New makes a harness on one forge.
func New(tb testing.TB, kind forge.Kind) *Harness {
	tb.Helper()
	h := &Harness{Kind: kind, tb: tb}
	start := h.onGitea
	if kind == forge.GitHub {
		start = h.onGitHub
	}
	url := start()
	h.Proxy = NewProxy(tb, url)
	h.observer = must(h.installation.connect(url))(tb)
	h.Bot = must(h.observer.Self(tb.Context()))(tb)
	return h
}

// Forge is a new adapter with the bot's credentials, behind the proxy.
func (h *Harness) Forge() forge.Forge {
	h.tb.Helper()
	return must(h.installation.connect(h.Proxy.URL))(h.tb)
}

// Variables holds the CROSSCHECK_ settings that give a process what Forge has, and the webhook secret.
func (h *Harness) Variables() map[string]string {
	variables := map[string]string{"CROSSCHECK_WEBHOOK_SECRET": WebhookSecret}
	maps.Copy(variables, h.installation.variables(h.Proxy.URL))
	return variables
}

// Env is Variables in the form that exec.Cmd takes.
func (h *Harness) Env() []string {
	var env []string
	for name, value := range h.Variables() {
		env = append(env, name+"="+value)
	}
	return env
}

// Site is the forge as the bot knows it, so at the proxy's address.
func (h *Harness) Site() forge.Site {
	site := h.observer.Site()
	site.URL = h.Proxy.URL
	return site
}

// AddWebhook sends the events of every repository to url from now on, signed with WebhookSecret.
func (h *Harness) AddWebhook(url string) {
	h.tb.Helper()
	h.check(h.stage.AddWebhook(h.Organization, url, WebhookSecret))
}

// Access is what a person or a team may do in a repository.
type Access bool

// The kinds of access.
const (
	Read  Access = false
	Write Access = true
)

// NewTeam makes a team. It has its access only where [Repo.GrantTeam] gives it.
func (h *Harness) NewTeam(name string, access Access, members ...string) {
	h.tb.Helper()
	h.check(h.stage.AddTeam(h.Organization, name, bool(access)))
	for _, login := range members {
		h.check(h.stage.SetMember(h.Organization, name, h.person(login), true))
	}
}

// BlindBot takes away the bot's right to look up teams, and on Gitea anyone's access. It can still
// write to the repositories that exist now.
func (h *Harness) BlindBot() {
	h.tb.Helper()
	h.check(h.installation.blind(h.repos))
}

// SetSecrets adds secrets and variables to the organization.
func (h *Harness) SetSecrets(scope forge.SecretScope) {
	h.tb.Helper()
	h.check(h.stage.SetSecrets(forge.Repo{Owner: h.Organization}, scope))
}

// Await polls until done, and ends the test when that takes too long.
func (h *Harness) Await(what string, done func() bool) {
	h.tb.Helper()
	if !h.poll(done) {
		h.tb.Fatalf("gave up waiting for %s", what)
	}
}

// poll gives up at once when the test has failed, as it does when a webhook was not accepted.
func (h *Harness) poll(done func() bool) bool {
	deadline := time.Now().Add(2 * time.Minute)
	for pause := 10 * time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) || h.tb.Failed() {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func (h *Harness) person(login string) string {
	h.tb.Helper()
	if login != Owner && login != Author {
		h.check(h.stage.AddUser(login))
	}
	return login
}

func (h *Harness) check(err error) {
	h.tb.Helper()
	if err != nil {
		h.tb.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}
