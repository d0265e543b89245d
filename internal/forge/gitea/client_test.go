package gitea_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/gitea"
)

func connect(t *testing.T, options gitea.Options) *gitea.Client {
	t.Helper()
	options.Token = "token\n"
	client, err := gitea.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// The payloads were recorded from Gitea 1.25.5. They are those that the contract suite does not cause.
func TestRecordedEvents(t *testing.T) {
	client := connect(t, gitea.Options{URL: "https://git.example.test"})
	for _, test := range []struct {
		file, event string
		kind        forge.EventKind
		number      int
		branch      string
	}{
		{"pull_request.opened.fork", "pull_request", forge.PullRequestOpened, 5, "main"},
		{"pull_request.edited.ref", "pull_request", forge.PullRequestEdited, 1, "rel"},
		{"pull_request_label.label_updated.added", "pull_request", forge.PullRequestEdited, 1, "main"},
		{"pull_request_review_rejected.reviewed", "pull_request_rejected", forge.Reviewed, 1, "main"},
		{"pull_request_review_comment.reviewed", "pull_request_comment", forge.Ignored, 0, ""},
		{"issue_comment.created", "issue_comment", forge.Ignored, 0, ""},
		{"push.tag.deleted", "push", forge.TagPushed, 0, ""},
	} {
		body, err := os.ReadFile("testdata/" + test.file + ".json")
		if err != nil {
			t.Fatal(err)
		}
		got, err := client.ParseEvent(http.Header{"X-Gitea-Event": {test.event}}, body)
		if err != nil || got.Kind != test.kind || got.Number != test.number || got.Branch != test.branch ||
			(got.Kind != forge.Ignored && got.Repo.String() != "acme/app") {
			t.Errorf("%s = %+v, %v", test.file, got, err)
		}
	}
}

func TestBadPayloads(t *testing.T) {
	client := connect(t, gitea.Options{URL: "https://git.example.test"})
	for body, want := range map[string]string{
		"payload=%7B%7D": "content type",
		`{"action": "opened", "repository": {"full_name": "acme/app"}}`:                              "no pull request",
		`{"action": "opened", "pull_request": {"number": 1}}`:                                        "no valid repository",
		`{"action": "opened", "pull_request": {"number": 1}, "repository": {"full_name": "../app"}}`: "no valid repository",
	} {
		if _, err := client.ParseEvent(http.Header{"X-Gitea-Event": {"pull_request"}}, []byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", body, err, want)
		}
	}
}

func TestLinksUseThePublicAddressAndRequestsDoNot(t *testing.T) {
	public := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went to the public address") }))
	defer public.Close()
	private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"id": 9}`) }))
	defer private.Close()
	client, repo := connect(t, gitea.Options{URL: private.URL + "/api/v1/", PublicURL: public.URL + "/"}), forge.Repo{Owner: "acme", Name: "app"}
	if comment, err := client.AddComment(t.Context(), repo, 3, "Hello"); comment.URL != public.URL+"/acme/app/pulls/3#issuecomment-9" {
		t.Errorf("comment = %+v, %v", comment, err)
	}
	if remote, _ := client.Remote(t.Context(), repo); remote.URL != private.URL+"/acme/app.git" {
		t.Errorf("remote = %s", remote)
	}
}

// An operator can set MAX_RESPONSE_ITEMS below the size that is asked for.
func TestShortPagesAreNotTheEnd(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Total-Count", "6")
		fmt.Fprintf(w, `[null, {"number": %s, "state": "open", "base": {}, "head": {}}]`, r.URL.Query().Get("page"))
	}))
	defer server.Close()
	pulls, err := connect(t, gitea.Options{URL: server.URL}).OpenPullRequests(t.Context(), forge.Repo{Owner: "acme", Name: "app"})
	if len(pulls) != 3 || pulls[2].Number != 3 {
		t.Errorf("pull requests = %+v, %v", pulls, err)
	}
}
