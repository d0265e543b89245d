package forge

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Kind is a make of forge.
type Kind string

// The kinds of forge. Forgejo counts as Gitea.
const (
	GitHub Kind = "github"
	Gitea  Kind = "gitea"
)

// Site is a forge's address and traits. Its methods cost no request.
type Site struct {
	Kind Kind
	URL  string // of the web pages, with no slash at the end
	Limits
}

// Limits is what a forge keeps and can do. Sizes are in bytes.
type Limits struct {
	Comment     int
	GateTitle   int
	GateSummary int
	Annotations int  // for one gate
	Suggestions bool // a "suggestion" block in an inline comment gets a button that applies it
}

// FileURL is a permanent link to a line, or to the whole file when line is 0.
func (s Site) FileURL(repo Repo, commit, path string, line int) string {
	view := "/blob/"
	if s.Kind == Gitea {
		view = "/src/commit/"
	}
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	link := s.RepoURL(repo) + view + commit + "/" + strings.Join(segments, "/")
	if line > 0 {
		link += "#L" + strconv.Itoa(line)
	}
	return link
}

// RepoURL is a repository's page.
func (s Site) RepoURL(repo Repo) string { return s.URL + "/" + repo.String() }

// CommitURL is a commit's page.
func (s Site) CommitURL(repo Repo, commit string) string {
	return s.RepoURL(repo) + "/commit/" + commit
}

// IssueURL is an issue's page.
func (s Site) IssueURL(repo Repo, number int) string {
	return s.RepoURL(repo) + "/issues/" + strconv.Itoa(number)
}

// PullRequestURL is a pull request's page.
func (s Site) PullRequestURL(repo Repo, number int) string {
	if s.Kind == Gitea {
		return s.RepoURL(repo) + "/pulls/" + strconv.Itoa(number)
	}
	return s.RepoURL(repo) + "/pull/" + strconv.Itoa(number)
}

// Address is what the URL of a pull request's page says.
type Address struct {
	Kind    Kind
	SiteURL string
	Repo    Repo
	Number  int
}

var pullRequestPath = regexp.MustCompile(`^(.*?)/([^/]+/[^/]+)/(pulls?)/([1-9][0-9]{0,8})(?:/.*)?$`)

// ParsePullRequestURL reads the address of a pull request's page, or of one of its tabs.
// Compare SiteURL with the configured forge before sending it a token.
func ParsePullRequestURL(text string) (Address, error) {
	parsed, err := parseWebURL(text)
	if err != nil {
		return Address{}, err
	}
	match := pullRequestPath.FindStringSubmatch(parsed.Path)
	if match == nil {
		return Address{}, fmt.Errorf("%s is not a pull request: expected .../OWNER/NAME/pull/NUMBER, or .../pulls/NUMBER on Gitea", parsed)
	}
	address := Address{Kind: GitHub, SiteURL: parsed.Scheme + "://" + parsed.Host + match[1]}
	if match[3] == "pulls" {
		address.Kind = Gitea
	}
	address.Number, _ = strconv.Atoi(match[4])
	address.Repo, err = ParseRepo(match[2])
	return address, err
}

// ParseSiteURL checks a forge's configured address, and returns it with no slash at the end.
func ParseSiteURL(text string) (string, error) {
	parsed, err := parseWebURL(text)
	if err != nil {
		return "", err
	}
	return parsed.Scheme + "://" + parsed.Host + strings.TrimRight(parsed.EscapedPath(), "/"), nil
}

// parseWebURL never quotes its input, which may hold a password.
func parseWebURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, errors.New("the address must start with https:// or http:// and a host")
	}
	if parsed.User != nil {
		return nil, errors.New("the address must not hold a user name or a password")
	}
	parsed.Host, parsed.RawQuery, parsed.Fragment = strings.ToLower(parsed.Host), "", ""
	return parsed, nil
}
