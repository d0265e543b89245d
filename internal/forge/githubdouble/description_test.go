package githubdouble_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/forge/githubdouble"
)

// complaints collects what would fail a test.
type complaints struct {
	testing.TB
	heard chan string
}

func (c complaints) Errorf(format string, args ...any) { c.heard <- fmt.Sprintf(format, args...) }

func TestARequestThatDepartsFromTheDescriptionFailsTheTest(t *testing.T) {
	tb := complaints{TB: t, heard: make(chan string, 1)}
	server := githubdouble.Start(tb, forgetest.Description(t), "acme", "olive")
	if err := server.AddRepo(forge.Repo{Owner: "acme", Name: "shop"}, false); err != nil {
		t.Fatal(err)
	}
	annotations := strings.Repeat(`,{"path": "a", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "m"}`, 51)[1:]
	for _, test := range []struct{ method, path, body, want string }{
		{"POST", "/issues", `{"title": "Fine"}`, ""},
		{"POST", "/issues", `{"title": "A", "boddy": "B"}`, `no field "boddy"`},
		{"POST", "/issues", `{"body": "B"}`, "missing property 'title'"},
		{"POST", "/issues/comments/1/reactions", `{"content": "thumbsup"}`, "must be one of"},
		{"POST", "/check-runs", `{"name": "a", "head_sha": "b", "output": {"title": "t", "summary": "s", "annotations": [` + annotations + `]}}`, "maxItems"},
		{"GET", "/pulls?limit=50", "", `no parameter "limit"`},
		{"GET", "/pulls?state=merged", "", "must be one of"},
		{"GET", "/stargazers", "", "no route"},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), test.method, server.URL+"/api/v3/repos/acme/shop"+test.path, strings.NewReader(test.body))
		request.Header.Set("Authorization", "Bearer "+server.PersonalToken("olive"))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		got := ""
		if len(tb.heard) > 0 {
			got = <-tb.heard
		}
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s %s: the complaint is %q, want %q", test.method, test.path, got, test.want)
		}
	}
}
