package githubdouble

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"

	"crosscheck/internal/forge"
)

func gitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=GitHub", "GIT_AUTHOR_EMAIL=noreply@example.test", "GIT_COMMITTER_NAME=GitHub", "GIT_COMMITTER_EMAIL=noreply@example.test",
		"GIT_CONFIG_PARAMETERS='uploadpack.allowFilter=true' 'uploadpack.allowAnySHA1InWant=true' 'receive.hideRefs=refs/pull' 'receive.autogc=false' 'maintenance.auto=false'",
	}
}

func (r *repository) git(args ...string) (string, error) {
	command := exec.CommandContext(context.Background(), "git", args...)
	command.Dir, command.Env = r.dir, gitEnv()
	var problems strings.Builder
	command.Stderr = &problems
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, &problems)
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

func (r *repository) branch(name string) string { return r.refs["refs/heads/"+name] }

func (r *repository) contains(commit, ancestor string) bool {
	_, err := r.git("merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}

func (r *repository) checkCommit(commit string) error {
	if _, err := r.git("cat-file", "-e", "--end-of-options", commit+"^{commit}"); err != nil {
		return invalid("No commit found for SHA: " + commit)
	}
	return nil
}

// merge commits the merge of head into base, with both as parents unless it is squashed.
func (r *repository) merge(base, head, message string, squash bool) (string, error) {
	tree, err := r.git("merge-tree", "--write-tree", base, head)
	if err != nil {
		return "", refusal{http.StatusMethodNotAllowed, "Pull Request is not mergeable"}
	}
	args := []string{"commit-tree", tree, "-m", message, "-p", base}
	if !squash {
		args = append(args, "-p", head)
	}
	return r.git(args...)
}

// Remote is how git pushes to a repository as a person.
func (s *Server) Remote(repo forge.Repo, login string) forge.Remote {
	credentials := base64.StdEncoding.EncodeToString([]byte(login + ":" + s.PersonalToken(login)))
	return forge.Remote{URL: s.URL + "/" + repo.String() + ".git", Authorization: "Basic " + credentials}
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), ".git/")
	pushing := strings.HasSuffix(r.URL.RequestURI(), "git-receive-pack")
	repo, credential, status := s.authorizeGit(r, name, pushing)
	if status != http.StatusOK {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, http.StatusText(status), status)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client is gone
	}
	// CGI takes no chunks.
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	git, _ := exec.LookPath("git") // a repository was made with it
	backend := cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
		Env: append(gitEnv(), "GIT_PROJECT_ROOT="+s.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=checked", "PATH_INFO=/"+repo.String()+strings.TrimPrefix(r.URL.Path, "/"+name)),
	}
	answer := httptest.NewRecorder()
	backend.ServeHTTP(answer, r)
	if pushing && r.Method == http.MethodPost {
		if err := s.in(repo.Repo, func(repo *repository) error { return s.notePush(repo, credential.login) }); err != nil {
			s.tb.Errorf("GitHub double: after a push: %v", err)
		}
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // the client may be gone
}

func (s *Server) authorizeGit(r *http.Request, name string, pushing bool) (*repository, *credential, int) {
	defer s.lock()()
	_, token, given := r.BasicAuth()
	repo, credential := s.repos[strings.ToLower(name)], s.credential(token)
	level := "read"
	if pushing {
		level = "write"
	}
	switch {
	case credential == nil && (given || pushing || !s.sees(nil, repo)):
		return nil, nil, http.StatusUnauthorized
	case !s.sees(credential, repo):
		return nil, nil, http.StatusNotFound
	case credential != nil && !s.allows(credential, repo, "contents", level):
		return nil, nil, http.StatusForbidden
	}
	return repo, credential, http.StatusOK
}

func (s *Server) moveBranch(repo *repository, branch, commit, login string) error {
	args := []string{"update-ref", "refs/heads/" + branch, commit}
	if commit == "" {
		args = []string{"update-ref", "-d", "refs/heads/" + branch}
	}
	if _, err := repo.git(args...); err != nil {
		return err
	}
	return s.notePush(repo, login)
}

// notePush announces the refs that moved, and moves the pull requests that come from them.
func (s *Server) notePush(repo *repository, login string) error {
	listed, err := repo.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags")
	if err != nil {
		return err
	}
	before, after, moved := repo.refs, map[string]string{}, map[string]string{}
	for line := range strings.Lines(listed) {
		ref, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		after[ref] = commit
	}
	repo.refs = after
	maps.Copy(moved, before)
	maps.Copy(moved, after)
	none := strings.Repeat("0", 40)
	for _, ref := range slices.Sorted(maps.Keys(moved)) {
		if before[ref] != after[ref] {
			s.emit("push", "", repo, login, object{"ref": ref, "before": cmp.Or(before[ref], none), "after": cmp.Or(after[ref], none), "deleted": after[ref] == ""})
		}
	}
	for _, base := range s.sortedRepos() {
		for _, pull := range filter(base.issues, func(pull *issue) bool { return pull.from == repo && pull.open }) {
			if err := s.followHead(pull, login); err != nil {
				return err
			}
		}
	}
	return nil
}
