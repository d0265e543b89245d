package forge_test

import (
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"crosscheck/internal/forge"
)

func TestVerify(t *testing.T) {
	// The example in GitHub's guide to validating deliveries.
	const secret, body, signature = "It's a Secret to Everybody", "Hello, World!", "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	for _, test := range []struct {
		secret, header, value string
		valid                 bool
	}{
		{secret, "X-Hub-Signature-256", "sha256=" + signature, true},
		{secret, "X-Gitea-Signature", signature, true},
		{"another", "X-Gitea-Signature", signature, false},
		{secret, "X-Gitea-Signature", "", false},
		{secret, "X-Hub-Signature", "sha1=" + signature, false},
		{"", "X-Gitea-Signature", "", false},
		{"", "X-Gitea-Signature", forge.Sign("", []byte(body)), false},
	} {
		header := http.Header{}
		header.Set(test.header, test.value)
		if err := forge.Verify(test.secret, header, []byte(body)); (err == nil) != test.valid {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestParsePullRequestURL(t *testing.T) {
	shop := forge.Repo{Owner: "acme", Name: "shop"}
	for text, want := range map[string]forge.Address{
		"https://GitHub.com/acme/shop/pull/12":                  {Kind: forge.GitHub, SiteURL: "https://github.com", Repo: shop, Number: 12},
		" https://github.com/acme/shop/pull/12/files?w=1#r3\n":  {Kind: forge.GitHub, SiteURL: "https://github.com", Repo: shop, Number: 12},
		"http://example.test:3000/git/acme/shop/pulls/7/":       {Kind: forge.Gitea, SiteURL: "http://example.test:3000/git", Repo: shop, Number: 7},
		"https://github.com/acme/shop/issues/12":                {},
		"https://github.com/acme/shop/pull/0":                   {},
		"https://github.com/acme/../pull/1":                     {},
		"github.com/acme/shop/pull/12":                          {},
		"https://me:hunter2@example.test/acme/shop/pulls/7":     {},
		"https://example.test/acme/shop/issues/1?token=hunter2": {},
	} {
		got, err := forge.ParsePullRequestURL(text)
		if want.Number != 0 {
			same(t, text, got, want)
		} else if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestFileURL(t *testing.T) {
	repo := forge.Repo{Owner: "acme", Name: "shop"}
	same(t, "GitHub", forge.Site{Kind: forge.GitHub, URL: "https://a.test"}.FileURL(repo, "abc", "a b/(c)#?.go", 3),
		"https://a.test/acme/shop/blob/abc/a%20b/%28c%29%23%3F.go#L3")
	same(t, "Gitea", forge.Site{Kind: forge.Gitea, URL: "https://a.test/git"}.FileURL(repo, "abc", "d.go", 0),
		"https://a.test/git/acme/shop/src/commit/abc/d.go")
}

func TestClipNeverSplitsACharacter(t *testing.T) {
	const text = "aé€😀aé€😀"
	for limit := range len(text) + 1 {
		if got := forge.Clip(text, limit); len(got) > limit || !utf8.ValidString(got) || (got == text) != (limit == len(text)) {
			t.Errorf("Clip to %d = %q", limit, got)
		}
	}
}
