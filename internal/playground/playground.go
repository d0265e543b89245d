// Package playground runs a local Gitea with the bot and the demo's pull requests.
package playground

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"crosscheck/internal/demo"
	"crosscheck/internal/forge"
	"crosscheck/internal/forge/gitea"
	"crosscheck/internal/forge/localgitea"
)

const (
	visitor = "demo"
	author  = "alice"
	bot     = "crosscheck"
)

// Options names the two programs, and Gitea's port.
type Options struct {
	Gitea      string
	Crosscheck string
	Port       int
	Log        io.Writer // gets the bot's log
}

// Playground is what is running.
type Playground struct {
	Forge           forge.Forge // as the bot
	Repo            forge.Repo
	Login, Password string

	Options
	server *localgitea.Server
	dir    string
	env    []string
}

// Run sets everything up as the install guide does, calls visit once each pull request has its verdict,
// and then removes it all.
func Run(ctx context.Context, options Options, visit func(*Playground)) (err error) {
	p := &Playground{Options: options, Repo: forge.Repo{Owner: "example", Name: "gateway"}, Login: visitor, Password: localgitea.Password}
	if _, err := claim(ctx, options.Port); err != nil {
		return err
	}
	if p.dir, err = os.MkdirTemp("", "crosscheck-playground-"); err != nil {
		return err
	}
	defer os.RemoveAll(p.dir)
	if p.server, err = localgitea.Start(ctx, options.Gitea, options.Port); err != nil {
		return err
	}
	defer p.server.Stop()
	if err := p.addRepository(ctx); err != nil {
		return err
	}
	address, err := claim(ctx, 0)
	if err != nil {
		return err
	}
	if err := p.connectBot(ctx, address); err != nil {
		return err
	}

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	serve := p.crosscheck(running, "serve", "--listen", address, "--data-dir", filepath.Join(p.dir, "data"), "--log-format", "text")
	serve.Stderr, serve.WaitDelay = options.Log, 10*time.Second
	serve.Cancel = func() error { return serve.Process.Signal(os.Interrupt) }
	if err := serve.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		stop(errors.Join(errors.New("the bot has stopped"), serve.Wait()))
		close(ended)
	}()
	if err = p.openPullRequests(running, address); err == nil {
		visit(p)
	}
	stop(nil)
	<-ended
	return err
}

// claim returns the address of a loopback port that is free: any, for 0.
func claim(ctx context.Context, port int) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (p *Playground) addRepository(ctx context.Context) error {
	s := p.server
	err := errors.Join(s.AddUser(visitor), s.AddUser(author), s.AddUser(bot),
		s.AddOrganization(p.Repo.Owner, visitor), s.SetMember(p.Repo.Owner, localgitea.OwnersTeam, bot, true),
		s.AddRepo(p.Repo, false), s.Grant(p.Repo, author, true))
	if err != nil {
		return err
	}
	built := filepath.Join(p.dir, "repository")
	if err := os.Mkdir(built, 0o700); err != nil {
		return err
	}
	if _, err := demo.Build(ctx, built); err != nil {
		return err
	}
	remote := s.Remote(p.Repo, author)
	push := exec.CommandContext(ctx, "git", "-C", built, "push", "--quiet", "--all", remote.URL)
	push.Env = localgitea.GitEnv(remote)
	if err := run(push); err != nil {
		return err
	}
	return await(ctx, func() bool { return s.Ready(p.Repo) })
}

func (p *Playground) connectBot(ctx context.Context, address string) error {
	token, err := p.server.Token(bot, gitea.Scopes()...)
	if err != nil {
		return err
	}
	if p.Forge, err = gitea.New(gitea.Options{URL: p.server.URL, Token: token}); err != nil {
		return err
	}
	p.env = []string{"PATH=" + os.Getenv("PATH"), "CROSSCHECK_GITEA_URL=" + p.server.URL, "CROSSCHECK_GITEA_TOKEN=" + token, "CROSSCHECK_WEBHOOK_SECRET=" + rand.Text()}
	return run(p.crosscheck(ctx, "setup", "gitea", "--require", "--webhook-url", "http://"+address, "--output", filepath.Join(p.dir, "crosscheck.env"), p.Repo.String()))
}

func (p *Playground) openPullRequests(ctx context.Context, address string) error {
	if err := await(ctx, func() bool { return ready(ctx, address) }); err != nil {
		return err
	}
	if err := run(p.crosscheck(ctx, "doctor", "--webhook-url", "http://"+address)); err != nil {
		return err
	}
	for _, pull := range demo.PullRequests() {
		if _, err := p.server.OpenPull(forge.PullRequest{
			Repository: forge.Repository{Repo: p.Repo}, Author: forge.User{Login: author},
			Title: pull.Title, Body: pull.Body, BaseBranch: "main", HeadBranch: pull.Branch,
		}, p.Repo); err != nil {
			return err
		}
	}
	return await(ctx, func() bool {
		pulls, err := p.Forge.OpenPullRequests(ctx, p.Repo)
		for _, pull := range pulls {
			if gate, _ := p.Forge.Gate(ctx, p.Repo, pull.HeadCommit); gate.State == forge.GateAbsent || gate.State == forge.GateRunning {
				return false
			}
		}
		return err == nil
	})
}

func (p *Playground) crosscheck(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, p.Crosscheck, args...)
	command.Env = p.env
	return command
}

func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(command.Args, " "), err, output)
	}
	return nil
}

func ready(ctx context.Context, address string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/readyz", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func await(ctx context.Context, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(200 * time.Millisecond):
		}
	}
	return nil
}
