package e2e

import (
	"bytes"
	"compress/zlib"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/forge/github"
	"crosscheck/internal/server/servertest"
)

func TestWebhookRefusals(t *testing.T) {
	h := onDouble(t)
	service := servertest.Start(t, h)
	for _, c := range []struct {
		name, header, secret string
		body                 []byte
		want                 int
	}{
		{"ping", "X-GitHub-Event", forgetest.WebhookSecret, []byte("{}"), http.StatusAccepted},
		{"wrong secret", "X-GitHub-Event", "other", []byte("{}"), http.StatusUnauthorized},
		{"no signature", "X-GitHub-Event", "", []byte("{}"), http.StatusUnauthorized},
		{"no event", "X-Other", forgetest.WebhookSecret, []byte("{}"), http.StatusBadRequest},
		{"forge without credentials", "X-Gitea-Event", forgetest.WebhookSecret, []byte("{}"), http.StatusBadRequest},
		{"too large", "X-GitHub-Event", forgetest.WebhookSecret, make([]byte, 25<<20+1), http.StatusRequestEntityTooLarge},
	} {
		header := http.Header{"Expect": {"100-continue"}}
		header.Set(c.header, "ping")
		if c.secret != "" {
			header.Set("X-Hub-Signature-256", "sha256="+forge.Sign(c.secret, c.body))
		}
		if status, answer := service.Request(http.MethodPost, "/webhook", header, c.body); status != c.want {
			t.Errorf("%s: %d %s, want %d", c.name, status, answer, c.want)
		}
	}
	output, _ := service.Command("serve")
	wantText(t, output, "another crosscheck is using")
}

func TestBadSettingsAreNamed(t *testing.T) {
	h := onDouble(t)
	defaults := filepath.Join(t.TempDir(), "defaults.yml")
	must(t, os.WriteFile(defaults, []byte("\nrulez: {}\n"), 0o600))
	for setting, want := range map[string]string{
		"CROSSCHECK_WEBHOOK_SECRET=":                "set CROSSCHECK_WEBHOOK_SECRET",
		"CROSSCHECK_WEBHOOK_SECRET_FILE=secret.txt": "not both",
		"CROSSCHECK_GITEA_TOKEN_FILE=hunter2":       "CROSSCHECK_GITEA_TOKEN_FILE",
		"CROSSCHECK_GITHUB_APP_ID=":                 "set both CROSSCHECK_GITHUB_APP_ID",
		"CROSSCHECK_WORKERS=0":                      "CROSSCHECK_WORKERS must be above zero",
		"CROSSCHECK_MIRROR_BUDGET=lots":             "such as 500Mi",
		"CROSSCHECK_REQUIRED_RULES=depends-in":      "depends-on",
		"CROSSCHECK_DEFAULT_CONFIG=" + defaults:     "defaults.yml:2",
	} {
		output, status := servertest.New(t, h, setting).Command("serve")
		if status != 2 || !strings.Contains(output, want) || strings.Contains(output, "hunter2") {
			t.Errorf("%s: status %d, %q; want 2 and %q", setting, status, output, want)
		}
	}
}

func TestFleetPolicy(t *testing.T) {
	h := onDouble(t)
	defaults := filepath.Join(t.TempDir(), "defaults.yml")
	must(t, os.WriteFile(defaults, []byte("\uFEFFrules:\r\n  follow-up-link: error\r\n"), 0o600))
	shop := h.NewRepo("shop", merged(version("web", "1.4.0"), files{".crosscheck.yml": "rules:\n  version-collision: off\n"}))
	other := h.NewRepo("other", note("other"))
	service := servertest.Start(t, h,
		"CROSSCHECK_DEFAULT_CONFIG="+defaults, "CROSSCHECK_REQUIRED_RULES=version-collision", "CROSSCHECK_REPOSITORIES=nobody/*, */SHOP")
	unserved := other.Open(forgetest.Proposal{Files: note("plan")})
	locked := shop.Open(forgetest.Proposal{Files: version("web", "1.3.0")})
	inherited := shop.Open(forgetest.Proposal{Body: "The tests will be added in a follow-up PR.", Files: note("plan")})
	locked.AwaitGate(forge.GateFailed)
	inherited.AwaitGate(forge.GateFailed)

	service.Stop()
	service.Env = append(service.Env, "CROSSCHECK_ADVISORY=true")
	service.Start()
	locked.AwaitGate(forge.GateAdvisory)
	inherited.AwaitGate(forge.GateAdvisory)
	service.Settle()
	wantGate(t, unserved, forge.GateAbsent)
}

func TestSweepFindsWhatWasMissed(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		repo := h.NewRepo("shop", version("web", "1.4.0"))
		service := servertest.New(t, h, "CROSSCHECK_SWEEP_INTERVAL=1s") // It gets no webhook at all.
		service.Start()
		pull := repo.Open(forgetest.Proposal{Body: "The tests will be added in a follow-up PR.", Files: version("web", "1.5.0")})
		wantText(t, pull.AwaitGate(forge.GatePassed).Title, "1 warning")
		h.Await("the sweeps to leave the pull request alone", func() bool {
			before := reviewsOf(service, pull)
			time.Sleep(2500 * time.Millisecond)
			return service.Idle() && reviewsOf(service, pull) == before
		})
		pull.Comment(forgetest.Author, fmt.Sprintf("The tests are tracked in #%d.", repo.FileIssue("Add tests")))
		awaitSummary(h, pull, "1 fixed")
		repo.Push(forgetest.Main, "Release", version("web", "1.5.0"))
		pull.Push("Change the package", files{"web/a.js": "a\n"})
		pull.AwaitGate(forge.GateFailed)
	})
}

func TestLastingFaultsEndVisibly(t *testing.T) {
	h := onDouble(t)
	repo := h.NewRepo("shop", merged(version("web", "1.4.0"), files{".crosscheck.yml": "rulez: {}\n"}))
	service := servertest.Start(t, h)
	pull := repo.Open(forgetest.Proposal{Files: note("plan")})
	wantText(t, pull.AwaitGate(forge.GateUndetermined).Title, ".crosscheck.yml:1", "rulez")
	repo.Push(forgetest.Main, "Mend the configuration", files{".crosscheck.yml": "rules: {}\n"})
	pull.AwaitGate(forge.GatePassed)

	h.GitHub().Permit(github.Permissions{"checks": "read"})
	pull.Push("Go back", version("web", "1.3.0"))
	awaitSummary(h, pull, "403")
	service.Settle()
	job := fmt.Sprintf("github:%s/pull/%d", repo.Repo, pull.Number)
	listed, _ := service.Command("jobs", "--format", "json")
	wantText(t, listed, job, `"state":"failed"`, `"attempts":1`, "403")

	h.GitHub().Permit(github.Permissions{"checks": "write"})
	retried, _ := service.Command("jobs", "retry", job)
	wantText(t, retried, "Queued 1 job")
	pull.AwaitGate(forge.GateFailed)
	wantText(t, summaryOf(t, pull).Body, "1.3.0")

	service.Settle()
	h.Proxy.Inject(func(r forgetest.Request) forgetest.Fault {
		if strings.HasSuffix(r.Path, fmt.Sprint("/pulls/", pull.Number)) {
			_ = h.GitHub().DeleteRepo(repo.Repo)
		}
		return forgetest.Fault{}
	})
	pull.Comment(forgetest.Owner, "This repository is going away.")
	h.Await("the task to fail", func() bool { return service.Metric(`crosscheck_tasks{state="failed"}`) == 1 })
	listed, _ = service.Command("jobs")
	wantText(t, listed, job, "404")
}

func TestPassingFaults(t *testing.T) {
	h := onDouble(t)
	repo := h.NewRepo("shop", version("web", "1.4.0"))
	service := servertest.Start(t, h, "CROSSCHECK_ATTEMPTS=4")
	h.GitHub().ExpireTokens()
	pull := repo.Open(forgetest.Proposal{Files: note("plan")})
	pull.AwaitGate(forge.GatePassed)
	service.Settle()

	for _, status := range []int{http.StatusForbidden, http.StatusTooManyRequests} {
		var refused, resumed atomic.Int64
		h.Proxy.Inject(func(forgetest.Request) forgetest.Fault {
			if refused.CompareAndSwap(0, time.Now().UnixMilli()) {
				return forgetest.Fault{Status: status, Header: http.Header{"Retry-After": {"1"}}}
			}
			resumed.CompareAndSwap(0, time.Now().UnixMilli())
			return forgetest.Fault{}
		})
		service.Do(func() { pull.Comment(forgetest.Owner, "Once more.") })
		if waited := resumed.Load() - refused.Load(); waited < 990 {
			t.Errorf("after a %d that asked for a second, the bot waited %d ms", status, waited)
		}
	}

	var lagged atomic.Bool
	h.Proxy.Inject(func(r forgetest.Request) forgetest.Fault {
		if strings.HasSuffix(r.Path, "/pulls/2") && !lagged.Swap(true) {
			return forgetest.Fault{Status: http.StatusNotFound}
		}
		return forgetest.Fault{}
	})
	repo.Open(forgetest.Proposal{Files: note("late")}).AwaitGate(forge.GatePassed)

	// An outage that outlasts every attempt is shown, and the next sweep tries again.
	h.Proxy.Inject(func(r forgetest.Request) forgetest.Fault {
		if r.Git() {
			return forgetest.Fault{Status: http.StatusBadGateway}
		}
		return forgetest.Fault{}
	})
	pull.Push("Go back", version("web", "1.3.0"))
	wantText(t, pull.AwaitGate(forge.GateUndetermined).Title, "502")
	service.Stop()
	h.Proxy.Inject(nil)
	service.Start()
	pull.AwaitGate(forge.GateFailed)
}

func TestReviewTimeLimitIsUndetermined(t *testing.T) {
	h := onDouble(t)
	repo := h.NewRepo("shop", note("shop"))
	servertest.Start(t, h, "CROSSCHECK_REVIEW_TIMEOUT=1ns")
	wantText(t, repo.Open(forgetest.Proposal{Files: note("plan")}).AwaitGate(forge.GateUndetermined).Title, "longer than its limit")
}

func TestTermDrains(t *testing.T) {
	h := onDouble(t)
	repo := h.NewRepo("shop", version("web", "1.4.0"))
	service := servertest.Start(t, h)
	held, release := holdFirstWrite(h)
	pull := repo.Open(forgetest.Proposal{Files: version("web", "1.3.0")})
	<-held
	var stopping sync.WaitGroup
	stopping.Go(service.Stop)
	h.Await("the service to be unready", func() bool { status, _ := service.Get("/readyz"); return status == http.StatusServiceUnavailable })
	release()
	stopping.Wait()
	wantGate(t, pull, forge.GateFailed)
}

func eachFile(t *testing.T, dir string, visit func(path string, content []byte)) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		visit(path, content)
		return err
	}))
}

func TestDamagedMirrorIsFetchedAnew(t *testing.T) {
	h := onDouble(t)
	repo := h.NewRepo("shop", version("web", "1.4.0"))
	pull := repo.Open(forgetest.Proposal{Files: version("web", "1.3.0")})
	service := servertest.Start(t, h)
	for name, damage := range map[string]func(path string, content []byte){
		"files' contents lost": func(path string, content []byte) {
			if isLooseBlob(content) {
				must(t, os.Remove(path))
			}
		},
		"objects overwritten": func(path string, _ []byte) {
			if strings.Contains(path, "objects") {
				must(t, os.Remove(path))
				must(t, os.WriteFile(path, []byte("garbage"), 0o600))
			}
		},
		"locks left behind": func(path string, _ []byte) { must(t, os.WriteFile(path+".lock", nil, 0o600)) },
	} {
		eachFile(t, filepath.Join(service.DataDir, "mirrors"), damage)
		h.Proxy.Take()
		service.Do(func() { pull.Comment(forgetest.Owner, name) })
		wantNoWrites(t, h)
		service.Do(func() { pull.Push(name, note(name)) })
		wantGate(t, pull, forge.GateFailed)
	}
}

func isLooseBlob(content []byte) bool {
	object, err := zlib.NewReader(bytes.NewReader(content))
	if err != nil {
		return false
	}
	text, _ := io.ReadAll(object)
	return bytes.HasPrefix(text, []byte("blob "))
}

func TestMirrorsKeepToTheirBudget(t *testing.T) {
	h := onDouble(t)
	noise := func(size int) files {
		content := make([]byte, size)
		_, _ = rand.Read(content)
		return files{"noise.bin": string(content)}
	}
	service := servertest.Start(t, h, "CROSSCHECK_MIRROR_BUDGET=1Mi")
	for _, name := range []string{"first", "second"} {
		h.NewRepo(name, noise(600<<10)).Open(forgetest.Proposal{Files: note("plan")}).AwaitGate(forge.GatePassed)
		service.Settle()
	}
	huge := h.NewRepo("huge", noise(2<<20)).Open(forgetest.Proposal{Files: note("plan")})
	wantText(t, huge.AwaitGate(forge.GateUndetermined).Title, "disk budget")
	if left, _ := filepath.Glob(filepath.Join(service.DataDir, "mirrors", "*")); len(left) != 1 || !strings.Contains(left[0], "second") {
		t.Errorf("mirrors left: %v", left)
	}

	// One outsized pull request fails alone.
	shop := h.NewRepo("shop", note("shop"))
	heavy := shop.Open(forgetest.Proposal{Author: "stranger", Fork: true, Files: noise(2 << 20)})
	wantText(t, heavy.AwaitGate(forge.GateUndetermined).Title, "disk budget")
	shop.Open(forgetest.Proposal{Files: note("plan")}).AwaitGate(forge.GatePassed)
}

func TestTokenIsKeptNowhere(t *testing.T) {
	t.Parallel()
	h := forgetest.New(t, forge.Gitea)
	token := h.Variables()["CROSSCHECK_GITEA_TOKEN"]
	file := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(file, []byte(token+"\r\n"), 0o600))
	var failed atomic.Bool
	h.Proxy.Inject(func(r forgetest.Request) forgetest.Fault {
		if r.Git() && !failed.Swap(true) {
			return forgetest.Fault{Status: http.StatusUnauthorized}
		}
		return forgetest.Fault{}
	})
	pull := h.NewPrivateRepo("shop", note("shop")).Open(forgetest.Proposal{Files: note("plan")})
	service := servertest.Start(t, h, "CROSSCHECK_GITEA_TOKEN=", "CROSSCHECK_GITEA_TOKEN_FILE="+file, "CROSSCHECK_LOG_LEVEL=debug")
	wantGate(t, pull, forge.GatePassed)
	service.Stop()
	if strings.Contains(service.Log(), token) {
		t.Error("the token is in the log")
	}
	eachFile(t, service.DataDir, func(path string, content []byte) {
		if bytes.Contains(content, []byte(token)) {
			t.Errorf("the token is in %s", path)
		}
	})
}
