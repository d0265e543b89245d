package forgetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/localgitea"
)

// Files maps paths to their content. Other files stay as they are.
type Files map[string]string

// Deleted, as a file's content, removes it.
const Deleted = "\x00deleted"

// Main is every repository's default branch.
const Main = "main"

// Repo is a repository on the forge, with a working copy of it. Use one from one goroutine at a time.
type Repo struct {
	forge.Repo
	h     *Harness
	dir   string
	pulls int
	forks map[string]forge.Repo
}

// NewRepo makes a public repository with one commit on main.
func (h *Harness) NewRepo(name string, files Files) *Repo {
	h.tb.Helper()
	return h.newRepo(name, false, files)
}

// NewPrivateRepo makes a private repository with one commit on main.
func (h *Harness) NewPrivateRepo(name string, files Files) *Repo {
	h.tb.Helper()
	return h.newRepo(name, true, files)
}

func (h *Harness) newRepo(name string, private bool, files Files) *Repo {
	h.tb.Helper()
	r := &Repo{Repo: forge.Repo{Owner: h.Organization, Name: name}, h: h, dir: h.tb.TempDir(), forks: map[string]forge.Repo{}}
	h.repos = append(h.repos, r.Repo)
	h.check(h.stage.AddRepo(r.Repo, private))
	r.Grant(Author, Write)
	r.git(Owner, "init", "--quiet", "--initial-branch", Main)
	r.commit(Owner, "Start", files)
	r.push(r.Repo, Owner, "refs/heads/"+Main)
	// Gitea notes a repository's first push a moment later, and takes no pull request until then.
	h.Await("the first push", func() bool { return h.stage.Ready(r.Repo) })
	return r
}

// Grant makes a person a collaborator.
func (r *Repo) Grant(login string, access Access) {
	r.h.tb.Helper()
	r.h.check(r.h.stage.Grant(r.Repo, r.h.person(login), bool(access)))
}

// GrantTeam gives a team the access that it was made with.
func (r *Repo) GrantTeam(team string) {
	r.h.tb.Helper()
	r.h.check(r.h.stage.GrantTeam(r.Repo, team))
}

// Protect makes the gate required on a branch, and lets a request for changes block. Pushes stay allowed.
func (r *Repo) Protect(branch string) {
	r.h.tb.Helper()
	r.h.check(r.h.stage.Protect(r.Repo, branch))
}

// Delete removes the repository from the forge.
func (r *Repo) Delete() {
	r.h.tb.Helper()
	r.h.check(r.h.stage.DeleteRepo(r.Repo))
}

// SetSecrets adds secrets and variables to the repository.
func (r *Repo) SetSecrets(scope forge.SecretScope) {
	r.h.tb.Helper()
	r.h.check(r.h.stage.SetSecrets(r.Repo, scope))
}

// SetStatus posts a commit status as a person.
func (r *Repo) SetStatus(commit, login, context, state string) {
	r.h.tb.Helper()
	r.h.check(r.h.stage.SetStatus(r.Repo, commit, r.h.person(login), context, state))
}

// Push commits to a branch as Owner, and returns the commit. A new branch starts from main.
func (r *Repo) Push(branch, message string, files Files) string {
	r.h.tb.Helper()
	start := branch
	if r.Commit(branch) == "" {
		start = Main
	}
	r.checkout(r.Repo, start)
	r.commit(Owner, message, files)
	return r.push(r.Repo, Owner, "refs/heads/"+branch)
}

// Tag tags the head of a branch.
func (r *Repo) Tag(name, branch string) {
	r.h.tb.Helper()
	r.checkout(r.Repo, branch)
	r.push(r.Repo, Owner, "refs/tags/"+name)
}

// Commit is the head of a branch, or of a full ref, on the forge; empty when there is none.
func (r *Repo) Commit(ref string) string {
	r.h.tb.Helper()
	if !strings.HasPrefix(ref, "refs/") {
		ref = "refs/heads/" + ref
	}
	commit, _, _ := strings.Cut(r.git(Owner, "ls-remote", r.h.stage.Remote(r.Repo, Owner).URL, ref), "\t")
	return commit
}

// Gate is the bot's gate on a commit.
func (r *Repo) Gate(commit string) forge.Gate {
	r.h.tb.Helper()
	return must(r.h.observer.Gate(r.h.tb.Context(), r.Repo, commit))(r.h.tb)
}

// FileIssue opens an issue as Author, and returns its number.
func (r *Repo) FileIssue(title string) int {
	r.h.tb.Helper()
	return must(r.h.stage.FileIssue(r.Repo, Author, title))(r.h.tb)
}

// CloseIssue closes an issue as done or as dropped. On Gitea it is done either way.
func (r *Repo) CloseIssue(number int, state forge.IssueState) {
	r.h.tb.Helper()
	r.h.check(r.h.stage.CloseIssue(r.Repo, number, Owner, state))
}

// BotIssues lists the issues that the bot filed.
func (r *Repo) BotIssues() []forge.Issue {
	r.h.tb.Helper()
	return must(r.h.observer.OwnIssues(r.h.tb.Context(), r.Repo, time.Time{}))(r.h.tb)
}

func (r *Repo) fetch(from forge.Repo, branch string) {
	r.h.tb.Helper()
	login := Owner
	if from != r.Repo {
		login = from.Owner
	}
	r.git(login, "fetch", "--quiet", r.h.stage.Remote(from, login).URL, "refs/heads/"+branch)
}

func (r *Repo) checkout(from forge.Repo, branch string) {
	r.h.tb.Helper()
	r.fetch(from, branch)
	r.git(Owner, "checkout", "--quiet", "--force", "--detach", "FETCH_HEAD")
}

func (r *Repo) commit(login, message string, files Files) {
	r.h.tb.Helper()
	for name, content := range files {
		path := filepath.Join(r.dir, filepath.FromSlash(name))
		if content == Deleted {
			r.h.check(os.Remove(path))
			continue
		}
		r.h.check(os.MkdirAll(filepath.Dir(path), 0o755))
		r.h.check(os.WriteFile(path, []byte(content), 0o644))
	}
	r.git(login, "add", "--all", "--force")
	r.git(login, "commit", "--quiet", "--allow-empty", "--message", message)
}

func (r *Repo) push(to forge.Repo, login, ref string) (commit string) {
	r.h.tb.Helper()
	r.git(login, "push", "--quiet", "--force", r.h.stage.Remote(to, login).URL, "HEAD:"+ref)
	return r.git(login, "rev-parse", "HEAD")
}

func (r *Repo) git(login string, args ...string) string {
	r.h.tb.Helper()
	command := exec.CommandContext(r.h.tb.Context(), "git", args...)
	command.Dir = r.dir
	command.Env = append(localgitea.GitEnv(r.h.stage.Remote(r.Repo, login)),
		"GIT_AUTHOR_NAME="+login, "GIT_AUTHOR_EMAIL="+login+"@example.test",
		"GIT_COMMITTER_NAME="+login, "GIT_COMMITTER_EMAIL="+login+"@example.test")
	var problems strings.Builder
	command.Stderr = &problems
	output, err := command.Output()
	if err != nil {
		r.h.tb.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &problems)
	}
	return strings.TrimSpace(string(output))
}
