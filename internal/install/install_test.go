package install_test

import (
	"bufio"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/forge/gitea"
	"crosscheck/internal/forge/github"
	"crosscheck/internal/install"
)

func TestMain(m *testing.M) { os.Exit(forgetest.Run(m)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// setting reads a settings file as the instructions do, with a shell.
func setting(t *testing.T, file, name string) string {
	value, err := exec.CommandContext(t.Context(), "sh", "-c", `set -a; . "$1"; printenv "$2"`, "-", file, name).Output()
	if err != nil {
		t.Errorf("%s: %v", name, err)
	}
	return strings.TrimSpace(string(value))
}

// service accepts deliveries that are signed with its secret, and counts them.
type service struct {
	*httptest.Server
	secret   atomic.Value
	accepted atomic.Int32
}

func startService(t *testing.T, secret string) *service {
	s := &service{}
	s.secret.Store(secret)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := forge.Verify(s.secret.Load().(string), r.Header, body); err != nil || r.URL.Path != "/webhook" {
			http.Error(w, "refused", http.StatusUnauthorized)
			return
		}
		s.accepted.Add(1)
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(s.Close)
	return s
}

// diagnose wants exactly the complaints that are given, each by a part of its line.
func diagnose(t *testing.T, doctor install.Doctor, complaints ...string) {
	t.Helper()
	var out strings.Builder
	healthy, err := doctor.Run(t.Context(), &out)
	check(t, err)
	got := regexp.MustCompile(`(?m)^  (FAIL|warn) .*`).FindAllString(out.String(), -1)
	right := len(got) == len(complaints) && healthy == !strings.Contains(out.String(), "FAIL")
	for i := 0; right && i < len(got); i++ {
		right = regexp.MustCompile(complaints[i]).MatchString(got[i])
	}
	if !right {
		t.Errorf("healthy = %t; want the complaints %q in:\n%s", healthy, complaints, &out)
	}
}

func fetch(response *http.Response, err error) (int, string) {
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

// register plays the person at the browser.
func register(t *testing.T, setup install.GitHubSetup) {
	t.Helper()
	reader, writer := io.Pipe()
	done := make(chan error, 1)
	go func() { done <- setup.Run(t.Context(), writer); writer.Close() }()
	lines := bufio.NewScanner(reader)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "  http") {
	}
	address := strings.TrimSpace(lines.Text())
	go func() { _, _ = io.Copy(io.Discard, reader) }()

	_, page := fetch(http.Get(address))
	form := regexp.MustCompile(`(?s)action="(.*?)".*name="manifest" value="(.*?)"`).FindStringSubmatch(page)
	if form == nil {
		t.Fatalf("no form in %s", page)
	}
	stale := address[:strings.LastIndex(address, "/")] + "/registered?code=x&state=earlier"
	if status, _ := fetch(http.Get(stale)); status != http.StatusBadRequest {
		t.Errorf("another registration's answer got %d", status)
	}
	_, page = fetch(http.PostForm(html.UnescapeString(form[1]), url.Values{"manifest": {html.UnescapeString(form[2])}}))
	if !strings.Contains(page, "/github-apps/crosscheck/installations/new") {
		t.Fatalf("the last page is %s", page)
	}
	check(t, <-done)
}

func TestGitHubFromNothingToHealthy(t *testing.T) {
	for name, earlier := range map[string]string{"first forge": "", "second forge": "\ufeff# Ours\r\nCROSSCHECK_WEBHOOK_SECRET=kept\r\n"} {
		t.Run(name, func(t *testing.T) {
			h := forgetest.New(t, forge.GitHub)
			repo, bot := h.NewRepo("shop", forgetest.Files{"a": "a"}), startService(t, "")
			file := filepath.Join(t.TempDir(), "crosscheck.env")
			check(t, os.WriteFile(file, []byte(earlier), 0o644))
			setup := install.GitHubSetup{SiteURL: h.Proxy.URL, Organization: h.Organization, WebhookURL: bot.URL, Output: file}
			register(t, setup)

			secret := setting(t, file, "CROSSCHECK_WEBHOOK_SECRET")
			if info, _ := os.Stat(file); info.Mode().Perm() != 0o600 || (earlier != "" && secret != "kept") {
				t.Errorf("the file's mode is %s, and its secret %q", info.Mode(), secret)
			}
			if err := setup.Run(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "already") {
				t.Errorf("a second registration into the file: %v", err)
			}
			id, _ := strconv.ParseInt(setting(t, file, "CROSSCHECK_GITHUB_APP_ID"), 10, 64)
			client, err := github.New(github.Options{
				URL: setting(t, file, "CROSSCHECK_GITHUB_URL"), AppID: id, PrivateKey: []byte(setting(t, file, "CROSSCHECK_GITHUB_PRIVATE_KEY")),
			})
			check(t, err)
			doctor := install.Doctor{Forges: []forge.Forge{client}, WebhookSecret: secret, WebhookURL: bot.URL}
			diagnose(t, doctor, "warn.*no delivery yet", "FAIL.*signed ping with 401", "FAIL.*not required on main")

			deliver := func(status int) {
				repo.Push("main", "More", nil)
				h.Await("the delivery", func() bool { hook, _ := client.Webhook(t.Context()); return hook.Status == status })
			}
			deliver(http.StatusUnauthorized)
			bot.secret.Store(secret)
			check(t, h.GitHub().RequireQueue(repo.Repo, "main"))
			diagnose(t, doctor, "FAIL.*secret is not the service's")
			deliver(http.StatusAccepted)
			diagnose(t, doctor)
		})
	}
}

func TestDoctorOnAGitHubAppThatWasChanged(t *testing.T) {
	h := forgetest.New(t, forge.GitHub)
	repo := h.NewPrivateRepo("shop", forgetest.Files{"a": "a"})
	repo.Protect("main")
	doctor := install.Doctor{Forges: []forge.Forge{h.Forge()}, Repos: []forge.Repo{repo.Repo, {Owner: "acme", Name: "shoop"}}}
	diagnose(t, doctor, "SECRET is not set", "has no webhook", "cannot write to it")

	doctor.WebhookSecret, doctor.Repos = "s", nil
	h.GitHub().Permit(github.Permissions{"checks": "read", "contents": ""})
	diagnose(t, doctor, "App lacks checks=write, contents=read", "has no webhook", "installation lacks", "git cannot read it", "cannot read the protection")
}

func TestDoctorNamesAnOldGit(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	diagnose(t, install.Doctor{WebhookSecret: "s"}, "cannot run git")
	check(t, os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\necho 'git version 2.9.5 (Vendor Git-140)'\n"), 0o755))
	diagnose(t, install.Doctor{WebhookSecret: "s"}, "git 2.9.5 is too old")
}

func TestGiteaFromNothingToHealthy(t *testing.T) {
	h := forgetest.New(t, forge.Gitea)
	server, bot := h.Gitea(), startService(t, "")
	fresh, guarded := h.NewRepo("fresh", forgetest.Files{"a": "a"}), h.NewPrivateRepo("guarded", forgetest.Files{"a": "a"})
	rules := "/repos/" + guarded.String() + "/branch_protections"
	check(t, server.Call(forgetest.Owner, http.MethodPost, rules, map[string]any{
		"rule_name": "ma*", "required_approvals": 2, "enable_status_check": true, "status_check_contexts": []string{"build"},
		"enable_merge_whitelist": true, "merge_whitelist_usernames": []string{forgetest.Author},
	}, nil))
	doctor := install.Doctor{Forges: []forge.Forge{h.Forge()}, WebhookSecret: "s"}
	diagnose(t, doctor, "FAIL.*a webhook for the bot", "FAIL.*not required", "FAIL.*a webhook for the bot", "FAIL.*not required")

	file := filepath.Join(t.TempDir(), "crosscheck.env")
	setup := install.GiteaSetup{SiteURL: h.Proxy.URL, Token: h.Variables()["CROSSCHECK_GITEA_TOKEN"], WebhookURL: bot.URL + "/", Require: true, Output: file}
	run := func(targets ...string) error {
		setup.Targets = targets
		return setup.Run(t.Context(), io.Discard)
	}
	for target, want := range map[string]string{h.Organization: "--admin-token-file", fresh.String() + "x": "no such repository", "a/b/c": "OWNER/NAME"} {
		if err := run(target); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("setting up %s: %v, want %q", target, err, want)
		}
	}
	check(t, run(fresh.String()))
	check(t, run(fresh.String(), guarded.String()))

	client := h.Forge().(*gitea.Client)
	if hooks, err := client.Webhooks(t.Context(), fresh.Repo); len(hooks) != 1 {
		t.Errorf("after two runs the webhooks are %+v, %v", hooks, err)
	}
	var kept []struct {
		Approvals int      `json:"required_approvals"`
		Contexts  []string `json:"status_check_contexts"`
		Mergers   []string `json:"merge_whitelist_usernames"`
		Push      bool     `json:"enable_push"`
	}
	check(t, server.Call(forgetest.Owner, http.MethodGet, rules, nil, &kept))
	if len(kept) != 1 || kept[0].Approvals != 2 || kept[0].Push || len(kept[0].Mergers) != 1 || strings.Join(kept[0].Contexts, " ") != "build crosscheck" {
		t.Errorf("the rules are now %+v", kept)
	}
	doctor.WebhookSecret, doctor.WebhookURL = setting(t, file, "CROSSCHECK_WEBHOOK_SECRET"), bot.URL
	bot.secret.Store(doctor.WebhookSecret)
	pull := fresh.Open(forgetest.Proposal{Files: forgetest.Files{"b": "b"}})
	pull.Comment(forgetest.Author, "Hello")
	pull.Approve(forgetest.Owner)
	h.Await("the push, the opening, the comment and the review", func() bool { return bot.accepted.Load() >= 4 })
	if pull.TryMerge() == nil {
		t.Error("merged with no status")
	}
	diagnose(t, doctor)

	// One webhook on the organization serves a repository that is added later.
	admin, err := server.Token(forgetest.Owner, "write:repository", "write:organization")
	check(t, err)
	setup.AdminToken, setup.Require = admin, false
	check(t, run(h.Organization))
	doctor.Repos = []forge.Repo{h.NewRepo("later", forgetest.Files{"a": "a"}).Repo}
	diagnose(t, doctor, "FAIL.*not required")
	if text, _ := os.ReadFile(file); strings.Contains(string(text), admin) || setting(t, file, "CROSSCHECK_GITEA_TOKEN") != setup.Token {
		t.Error("the settings do not hold the bot's token alone")
	}

	doctor.Repos = []forge.Repo{fresh.Repo}
	h.BlindBot()
	weak, err := server.Token(h.Bot.Login, "read:repository", "read:issue", "read:user")
	check(t, err)
	doctor.Forges[0], err = gitea.New(gitea.Options{URL: h.Proxy.URL, Token: weak})
	check(t, err)
	diagnose(t, doctor, "lacks write:repository, write:issue, read:organization", "warn.*waivers", "warn.*webhook was not checked")
	doctor.Forges[0], _ = gitea.New(gitea.Options{URL: h.Proxy.URL, Token: "revoked"})
	diagnose(t, doctor, "cannot sign in.*401", "cannot write to it")
}
