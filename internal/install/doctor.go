package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/gitea"
	"crosscheck/internal/forge/github"
	"crosscheck/internal/report"
)

// Doctor checks an installation. It changes nothing.
type Doctor struct {
	Forges        []forge.Forge
	WebhookSecret string
	WebhookURL    string       // when set, the service there is sent a signed ping
	Repos         []forge.Repo // none means all of the bot's
}

// examination is one run of a Doctor.
type examination struct {
	Doctor
	out                io.Writer
	problems, warnings int
	met                []forge.Repo
}

// maker is the checks that differ between forges.
type maker interface {
	checkAccount(ctx context.Context, repos []forge.Repository)
	checkRepo(ctx context.Context, repo forge.Repository)
	GateRequirement(ctx context.Context, repo forge.Repo, branch string) (forge.Requirement, error)
	howToRequire(repo forge.Repo) string
}

// Run prints a line for each check, and reports whether none failed.
func (d Doctor) Run(ctx context.Context, out io.Writer) (healthy bool, err error) {
	if d.WebhookURL != "" {
		if d.WebhookURL, err = webhookURL(d.WebhookURL); err != nil {
			return false, err
		}
	}
	e := &examination{Doctor: d, out: out}
	fmt.Fprintln(out, "This machine")
	e.checkGit(ctx)
	e.expect(d.WebhookSecret != "", "the webhook secret is set", webhookSecret+" is not set, and the service will not start without it")
	for _, f := range d.Forges {
		e.checkForge(ctx, f)
	}
	for _, repo := range d.Repos {
		if !slices.ContainsFunc(e.met, repo.Is) {
			fmt.Fprintf(out, "\n%s\n", repo)
			e.fail("the bot cannot write to it: check the name, and install the App on it or give the bot's account access")
		}
	}
	fmt.Fprintf(out, "\nProblems: %d. Warnings: %d.\n", e.problems, e.warnings)
	return e.problems == 0, ctx.Err()
}

func (e *examination) line(mark, format string, args ...any) {
	fmt.Fprintf(e.out, "  %-4s  %s\n", mark, report.Printable(fmt.Sprintf(format, args...)))
}

func (e *examination) pass(format string, args ...any) { e.line("ok", format, args...) }

func (e *examination) warn(format string, args ...any) {
	e.warnings++
	e.line("warn", format, args...)
}

func (e *examination) fail(format string, args ...any) {
	e.problems++
	e.line("FAIL", format, args...)
}

func (e *examination) expect(holds bool, good, bad string) {
	if holds {
		e.pass("%s", good)
	} else {
		e.fail("%s", bad)
	}
}

// failed reports an error, if there is one.
func (e *examination) failed(doing string, err error) bool {
	if err != nil {
		e.fail("cannot %s: %v", doing, err)
	}
	return err != nil
}

func (e *examination) checkForge(ctx context.Context, f forge.Forge) {
	fmt.Fprintf(e.out, "\n%s\n", f.Site().URL)
	self, err := f.Self(ctx)
	if e.failed("sign in", err) {
		return
	}
	e.pass("signed in as %s", self.Login)
	repos, err := f.Repositories(ctx)
	if e.failed("list the bot's repositories", err) {
		return
	}
	e.expect(len(repos) > 0, fmt.Sprintf("repositories: %d", len(repos)), "the bot has no repository: install the App, or give the bot's account write access")
	var checks maker
	switch client := f.(type) {
	case *github.Client:
		checks = githubChecks{e, client}
	case *gitea.Client:
		checks = giteaChecks{e, client}
	}
	checks.checkAccount(ctx, repos)
	if e.WebhookURL != "" && e.WebhookSecret != "" {
		e.ping(ctx, f.Site().Kind)
	}
	for _, repo := range repos {
		if len(e.Repos) > 0 && !slices.ContainsFunc(e.Repos, repo.Is) {
			continue
		}
		e.met = append(e.met, repo.Repo)
		fmt.Fprintf(e.out, "\n%s\n", repo)
		checks.checkRepo(ctx, repo)
		e.checkFetch(ctx, f, repo.Repo)
		e.checkRequired(ctx, checks, repo)
	}
}

// ping shows that the service runs, has this secret, and has credentials for this kind of forge.
func (e *examination) ping(ctx context.Context, kind forge.Kind) {
	const body = "{}"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.WebhookURL, strings.NewReader(body))
	if e.failed("reach the service", err) {
		return
	}
	request.Header.Set(map[forge.Kind]string{forge.GitHub: "X-GitHub-Event", forge.Gitea: "X-Gitea-Event"}[kind], "ping")
	request.Header.Set("X-Hub-Signature-256", "sha256="+forge.Sign(e.WebhookSecret, []byte(body)))
	// A redirect would turn a delivery into a GET.
	client := http.Client{Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if e.failed("reach the service", err) {
		return
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // it only explains the status
	e.expect(response.StatusCode == http.StatusAccepted, "the service accepts a signed ping",
		fmt.Sprintf("%s answers a signed ping with %d: %s", e.WebhookURL, response.StatusCode, strings.Join(strings.Fields(string(answer)), " ")))
}

func (e *examination) checkRequired(ctx context.Context, checks maker, repo forge.Repository) {
	requirement, err := checks.GateRequirement(ctx, repo.Repo, repo.DefaultBranch)
	switch {
	case errors.Is(err, forge.ErrNotFound):
		e.warn("there is no branch %s yet", repo.DefaultBranch)
	case e.failed("read the protection of "+repo.DefaultBranch, err):
	case requirement.OtherApp:
		e.fail("%s takes the check only from another App, so nothing can merge: choose this App as its source", repo.DefaultBranch)
	default:
		e.expect(requirement.Required, "the check is required on "+repo.DefaultBranch,
			"the check is not required on "+repo.DefaultBranch+", so a failing pull request can merge: "+checks.howToRequire(repo.Repo))
	}
}

// without lists what is wanted and not had.
func without(wanted, had []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(item string) bool { return slices.Contains(had, item) })
}
