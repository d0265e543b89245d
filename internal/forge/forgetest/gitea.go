package forgetest

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/gitea"
	"crosscheck/internal/forge/localgitea"
	"crosscheck/internal/testenv"
)

// shared is the one Gitea of a test binary, which the first test that needs it starts.
var shared struct {
	sync.Mutex
	running   bool // inside Run
	server    *localgitea.Server
	err       error
	harnesses int
}

// Run runs a package's tests, and then stops Gitea if they started it. Call it from TestMain.
func Run(m *testing.M) int {
	shared.running = true
	defer func() {
		if shared.server != nil {
			shared.server.Stop()
		}
	}()
	return m.Run()
}

func sharedGitea(tb testing.TB) (server *localgitea.Server, harness int) {
	tb.Helper()
	program := testenv.Tool(tb, "gitea")
	shared.Lock()
	defer shared.Unlock()
	if !shared.running {
		tb.Fatal("this package's TestMain must call forgetest.Run")
	}
	if shared.server == nil && shared.err == nil {
		port := netip.MustParseAddrPort(testenv.FreeAddress(tb)).Port()
		if shared.server, shared.err = localgitea.Start(context.Background(), program, int(port)); shared.err == nil {
			shared.err = errors.Join(shared.server.AddUser(Owner), shared.server.AddUser(Author))
		}
	}
	shared.harnesses++
	return must(shared.server, shared.err)(tb), shared.harnesses
}

// giteaBot is an account that owns the organization, as the install guide advises.
type giteaBot struct {
	server       *localgitea.Server
	organization string
	login        string
	token        string
}

func (h *Harness) onGitea() (url string) {
	h.tb.Helper()
	server, number := sharedGitea(h.tb)
	bot := &giteaBot{server: server, organization: fmt.Sprintf("acme%d", number), login: fmt.Sprintf("crosscheck%d", number)}
	h.check(server.AddUser(bot.login))
	h.check(server.AddOrganization(bot.organization, Owner))
	h.check(server.SetMember(bot.organization, localgitea.OwnersTeam, bot.login, true))
	bot.token = must(server.Token(bot.login, gitea.Scopes()...))(h.tb)
	h.Organization, h.stage, h.installation = bot.organization, server, bot
	return server.URL
}

// Gitea is the real server, for what only it can do.
func (h *Harness) Gitea() *localgitea.Server { return h.stage.(*localgitea.Server) }

func (b *giteaBot) connect(url string) (forge.Forge, error) {
	return gitea.New(gitea.Options{URL: url, Token: b.token})
}

func (b *giteaBot) variables(url string) map[string]string {
	return map[string]string{"CROSSCHECK_GITEA_URL": url, "CROSSCHECK_GITEA_TOKEN": b.token}
}

func (b *giteaBot) blind(repos []forge.Repo) error {
	err := b.server.SetMember(b.organization, localgitea.OwnersTeam, b.login, false)
	for _, repo := range repos {
		err = errors.Join(err, b.server.Grant(repo, b.login, true))
	}
	return err
}
