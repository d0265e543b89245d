// Package gitea translates package forge to Gitea's API.
package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// Options says which Gitea to use, and as whom.
type Options struct {
	URL   string
	Token string
	// PublicURL is where people reach Gitea, if not at URL. It is for links alone, and gets no request.
	PublicURL string
}

// Client is a forge.Forge.
type Client struct {
	site  forge.Site
	url   string
	token string
	http  *http.Client
	self  wire.Once[forge.User]
}

var _ forge.Forge = (*Client)(nil)

// New checks the options. It makes no request.
func New(options Options) (*Client, error) {
	siteURL, err := forge.ParseSiteURL(options.URL)
	if err != nil {
		return nil, fmt.Errorf("the Gitea URL: %w", err)
	}
	siteURL = strings.TrimSuffix(siteURL, "/api/v1")
	token, err := wire.Token(options.Token)
	if err != nil {
		return nil, fmt.Errorf("the Gitea token: %w", err)
	}
	transport, err := wire.NewTransport(siteURL)
	if err != nil {
		return nil, err
	}
	publicURL, err := forge.ParseSiteURL(cmp.Or(options.PublicURL, siteURL))
	if err != nil {
		return nil, fmt.Errorf("the public URL of Gitea: %w", err)
	}
	// Gitea sets no limits of its own. These fit MySQL's TEXT column, and a status on one line.
	limits := forge.Limits{Comment: 65535, GateTitle: 240}
	return &Client{site: forge.Site{Kind: forge.Gitea, URL: publicURL, Limits: limits}, url: siteURL, token: token, http: wire.Client(transport)}, nil
}

// api makes a client for one call, because the SDK keeps the context in the client.
func (c *Client) api(ctx context.Context) *sdk.Client {
	// With no version to look up, none of these options can fail.
	client, _ := sdk.NewClient(c.url, sdk.SetGiteaVersion(""), sdk.SetContext(ctx),
		sdk.SetHTTPClient(c.http), sdk.SetToken(c.token), sdk.SetUserAgent("crosscheck"))
	return client
}

// Site implements forge.Identity.
func (c *Client) Site() forge.Site { return c.site }

// RateLimitLeft implements forge.Identity. Gitea has no rate limit.
func (c *Client) RateLimitLeft() (int, bool) { return 0, false }

// Self implements forge.Identity.
func (c *Client) Self(ctx context.Context) (forge.User, error) {
	return c.self.Get(func() (forge.User, error) {
		self, err := wire.Fetch(c.api(ctx).GetMyUserInfo())
		return user(self), err
	})
}

func user(account *sdk.User) forge.User {
	if account == nil {
		return forge.User{}
	}
	name := strings.ToLower(account.UserName)
	builtIn := account.ID < 0
	return forge.User{Login: account.UserName, Bot: builtIn || strings.HasSuffix(name, "-bot") || strings.HasSuffix(name, "_bot") || name == "renovate"}
}

const pageSize = 50

// all reads every page. Gitea sends no Link header for some lists, and an operator can lower the page size,
// so the total is the surest sign of the end.
func all[T any](page func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	var items []T
	for number := 1; ; number++ {
		got, response, err := page(sdk.ListOptions{Page: number, PageSize: pageSize})
		if err != nil {
			return nil, wire.Cause(err)
		}
		items = append(items, got...)
		if len(got) == 0 {
			return items, nil
		}
		total, err := strconv.Atoi(response.Header.Get("X-Total-Count"))
		if counted := err == nil; (counted && len(items) >= total) || (!counted && len(got) < pageSize) {
			return items, nil
		}
	}
}

// unpaged asks for a whole list in one answer, which the lists of one pull request allow.
func unpaged() sdk.ListOptions { return sdk.ListOptions{Page: -1} }

// Scopes is what the bot's token needs.
func Scopes() []string {
	return []string{"write:repository", "write:issue", "read:user", "read:organization"}
}
