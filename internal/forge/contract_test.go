package forge_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/forge/github"
	"crosscheck/internal/forge/localgitea"
)

// The tests in the contract files hold both adapters to the same behaviour.

func TestMain(m *testing.M) { os.Exit(forgetest.Run(m)) }

type files = forgetest.Files

func each(t *testing.T, test func(t *testing.T, h *forgetest.Harness)) {
	t.Parallel()
	forgetest.Each(t, test)
}

// ok ends the test when a call failed: ok(call())(t).
func ok[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, append(options, cmpopts.EquateEmpty())...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func failure[T any](_ T, err error) error { return err }

func wantLasting(t *testing.T, what string, err, class error) {
	t.Helper()
	if _, passing := forge.Passing(err); !errors.Is(err, class) || passing || !forge.Lasting(err) {
		t.Errorf("%s: got %v, want the lasting error %q", what, err, class)
	}
}

func lines(count int) string {
	var text strings.Builder
	for line := 1; line <= count; line++ {
		fmt.Fprintf(&text, "line %d\n", line)
	}
	return text.String()
}

func numbers(pulls []forge.PullRequest) (numbers []int) {
	for _, pull := range pulls {
		numbers = append(numbers, pull.Number)
	}
	return numbers
}

func TestRepositories(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		ctx, f := t.Context(), h.Forge()
		public, private := h.NewRepo("shop", files{"a": "a"}), h.NewPrivateRepo("vault", files{"a": "a"})
		want := []forge.Repository{{Repo: public.Repo, DefaultBranch: "main"}, {Repo: private.Repo, DefaultBranch: "main", Private: true}}
		byName := cmpopts.SortSlices(func(a, b forge.Repository) bool { return a.Name < b.Name })
		withoutID := cmpopts.IgnoreFields(forge.Repository{}, "ID")
		same(t, "repositories", ok(f.Repositories(ctx))(t), want, byName, withoutID)
		same(t, "repository", ok(f.Repository(ctx, private.Repo))(t), want[1], withoutID)

		listRefs := func(remote forge.Remote) ([]byte, error) {
			git := exec.CommandContext(ctx, "git", "ls-remote", remote.URL)
			git.Env = localgitea.GitEnv(remote)
			return git.Output()
		}
		remote := ok(f.Remote(ctx, private.Repo))(t)
		if refs := ok(listRefs(remote))(t); !strings.Contains(string(refs), private.Commit("main")) {
			t.Errorf("refs = %s", refs)
		}
		if _, err := listRefs(forge.Remote{URL: remote.URL}); err == nil {
			t.Error("git read a private repository with no credentials")
		}

		private.Delete()
		wantLasting(t, "a deleted repository", failure(f.Repository(ctx, private.Repo)), forge.ErrNotFound)
		wantLasting(t, "an unknown owner", failure(f.Issue(ctx, forge.Repo{Owner: "nobody", Name: "here"}, 1)), forge.ErrNotFound)
	})
}

func TestPullRequests(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		ctx, f, start := t.Context(), h.Forge(), time.Now().Truncate(time.Second)
		repo := h.NewRepo("shop", files{"a": "a"})
		first := repo.Open(forgetest.Proposal{Title: "Größe", Body: "Why.", Branch: "topic/size", Files: files{"b": "b"}})
		forked := repo.Open(forgetest.Proposal{Author: "stranger", Fork: true, Draft: true, Files: files{"c": "c"}})
		check(t, f.AddLabel(ctx, repo.Repo, first.Number, "signed off"))
		check(t, f.AddLabel(ctx, repo.Repo, first.Number, "Signed Off"))
		check(t, f.AddLabel(ctx, repo.Repo, first.Number, "area/some more"))
		check(t, f.RemoveLabel(ctx, repo.Repo, first.Number, "area/some more"))

		got := ok(f.PullRequest(ctx, repo.Repo, first.Number))(t)
		same(t, "pull request", got, forge.PullRequest{
			Repository: ok(f.Repository(ctx, repo.Repo))(t), Number: first.Number, Title: "Größe", Body: "Why.",
			Author: forge.User{Login: forgetest.Author}, Labels: []string{"signed off"}, URL: first.URL(), Open: true,
			BaseBranch: "main", BaseCommit: repo.Commit("main"), HeadBranch: "topic/size", HeadCommit: first.Head, Created: start, Updated: start,
		}, cmpopts.EquateApproxTime(5*time.Minute))
		open := ok(f.OpenPullRequests(ctx, repo.Repo))(t)
		same(t, "open", numbers(open), []int{first.Number, forked.Number})
		same(t, "as listed", open[0], got)
		if !open[1].Fork || !open[1].Draft || open[1].HeadCommit != forked.Head || repo.Commit(forge.HeadRef(forked.Number)) != forked.Head {
			t.Errorf("the fork's = %+v", open[1])
		}

		first.Merge()
		merged := ok(f.PullRequest(ctx, repo.Repo, first.Number))(t)
		if merged.Open || !merged.Merged || merged.MergeCommit != repo.Commit("main") || merged.MergedAt.Before(start) || merged.HeadCommit != first.Head {
			t.Errorf("merged = %+v", merged)
		}
		forked.Rebase()
		h.Await("the force push to be recorded", func() bool {
			return slices.Contains(ok(f.EarlierHeads(ctx, repo.Repo, forked.Number))(t), forked.Head)
		})
		same(t, "heads without a force push", ok(f.EarlierHeads(ctx, repo.Repo, first.Number))(t), nil)
		forked.Close()
		same(t, "open at the end", ok(f.OpenPullRequests(ctx, repo.Repo))(t), nil)
		same(t, "merged", numbers(ok(f.MergedPullRequests(ctx, repo.Repo, start))(t)), []int{first.Number})
		same(t, "merged later", ok(f.MergedPullRequests(ctx, repo.Repo, time.Now().Add(time.Hour)))(t), nil)
		wantLasting(t, "an unknown number", failure(f.PullRequest(ctx, repo.Repo, 99)), forge.ErrNotFound)

		for number, want := range map[int]forge.IssueState{first.Number: forge.IssueDone, forked.Number: forge.IssueDropped} {
			if issue := ok(f.Issue(ctx, repo.Repo, number))(t); issue.State != want || !issue.PullRequest {
				t.Errorf("#%d as an issue = %+v, want %s", number, issue, want)
			}
		}
	})
}

func TestIssues(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		ctx, f, start := t.Context(), h.Forge(), time.Now()
		repo := h.NewRepo("shop", files{"a": "a"})
		theirs := repo.FileIssue("Theirs")
		filed := ok(f.FileIssue(ctx, repo.Repo, "Ours", "<!-- marker -->"))(t)
		want := forge.Issue{Number: theirs + 1, Title: "Ours", Body: "<!-- marker -->", URL: f.Site().IssueURL(repo.Repo, theirs+1), Author: h.Bot, State: forge.IssueOpen}
		same(t, "filed", filed, want)
		same(t, "looked up", ok(f.Issue(ctx, repo.Repo, filed.Number))(t), want)

		repo.CloseIssue(filed.Number, forge.IssueDone)
		want.State = forge.IssueDone
		same(t, "own", ok(f.OwnIssues(ctx, repo.Repo, start.Add(-time.Second)))(t), []forge.Issue{want})
		same(t, "own, later", ok(f.OwnIssues(ctx, repo.Repo, start.Add(time.Hour)))(t), nil)

		ok(f.FileIssue(ctx, repo.Repo, strings.Repeat("long ", 100), ""))(t)
		wantLasting(t, "an unknown number", failure(f.Issue(ctx, repo.Repo, 99)), forge.ErrNotFound)
	})
}

func TestPeople(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		ctx, f := t.Context(), h.Forge()
		repo := h.NewRepo("shop", files{"a": "a"})
		h.NewTeam("platform", forgetest.Write, "bob")
		h.NewTeam("auditors", forgetest.Read, "carol")
		h.NewTeam("elsewhere", forgetest.Write, "stranger")
		repo.GrantTeam("platform")
		repo.GrantTeam("auditors")
		repo.Grant("dave", forgetest.Read)
		for login, want := range map[string]bool{
			forgetest.Owner: true, forgetest.Author: true, "bob": true, "BOB": true,
			"carol": false, "dave": false, "stranger": false, "no-such-account": false, "": false, "../alice": false,
		} {
			same(t, "CanWrite "+login, ok(f.CanWrite(ctx, repo.Repo, login))(t), want)
		}
		for team, want := range map[string]bool{"auditors": true, "@" + h.Organization + "/Auditors": true, "platform": false} {
			same(t, "carol in "+team, ok(f.InTeam(ctx, repo.Repo, team, "carol"))(t), want)
		}
		wantLasting(t, "a misspelt team", failure(f.InTeam(ctx, repo.Repo, "auditor", "carol")), forge.ErrAccessUnknown)

		h.BlindBot()
		wantLasting(t, "a hidden team", failure(f.InTeam(ctx, repo.Repo, "auditors", "carol")), forge.ErrAccessUnknown)
		if h.Kind == forge.Gitea {
			wantLasting(t, "hidden access", failure(f.CanWrite(ctx, repo.Repo, "bob")), forge.ErrAccessUnknown)
		}
		wantLasting(t, "hidden secrets", failure(f.SecretNames(ctx, repo.Repo)), forge.ErrForbidden)
	})
}

func TestSecretNames(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		repo := h.NewRepo("shop", files{"a": "a"})
		want := forge.SecretScopes{
			Organization: forge.SecretScope{Secrets: []string{"SHARED_KEY"}, Variables: []string{"REGION"}},
			Repository:   forge.SecretScope{Secrets: []string{"API_KEY", "DEPLOY_KEY"}},
		}
		for i := range 52 { // more than a page on both
			want.Repository.Variables = append(want.Repository.Variables, fmt.Sprintf("V%02d", i))
		}
		h.SetSecrets(want.Organization)
		repo.SetSecrets(want.Repository)
		if h.Kind == forge.GitHub {
			want.Environments = map[string]forge.SecretScope{"eu/production": {Secrets: []string{"API_KEY"}}}
			check(t, h.GitHub().SetEnvironment(repo.Repo, "eu/production", want.Environments["eu/production"]))
			h.GitHub().Permit(github.SecretPermissions())
		}
		same(t, "names", ok(h.Forge().SecretNames(t.Context(), repo.Repo))(t), want)
	})
}
