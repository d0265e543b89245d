package server

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"crosscheck/internal/bot"
	"crosscheck/internal/forge"
	"crosscheck/internal/forge/github"
)

// BotAt connects to the forge of a pull request's address, with the credentials in the variables.
// They go only to the site that they were set for, whatever the address says. Given the service's
// webhook secret too, the bot keeps what the service has recorded in the summary.
func BotAt(address forge.Address, getenv func(string) string) (options bot.Options, err error) {
	var settings ForgeSettings
	var token Secret
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.Bind(flags)
	bind(flags, func(f *pflag.FlagSet) { f.Var(&token, "github-token-file", "") })
	if err := Load(flags, getenv); err != nil {
		return options, err
	}
	// Both forges' Actions set these two.
	workflowSite, workflowToken := getenv("GITHUB_SERVER_URL"), getenv("GITHUB_TOKEN")

	var client forge.Forge
	switch {
	case address.Kind == forge.Gitea && settings.GiteaToken.Value() == "":
		return options, fmt.Errorf("set CROSSCHECK_GITEA_TOKEN to a token, and CROSSCHECK_GITEA_URL to %s", address.SiteURL)
	case address.Kind == forge.Gitea:
		settings.GiteaURL = cmp.Or(settings.GiteaURL, workflowSite)
		client, err = settings.gitea()
	case settings.GitHubAppID != 0 && token.Value() == "":
		client, err = settings.githubApp()
	case token.Value() == "" && workflowToken == "":
		return options, fmt.Errorf("set CROSSCHECK_GITHUB_TOKEN or GITHUB_TOKEN to a token for %s", address.SiteURL)
	default:
		client, err = github.New(github.Options{URL: cmp.Or(settings.GitHubURL, workflowSite), Token: cmp.Or(token.Value(), workflowToken)})
	}
	if err != nil {
		return options, err
	}
	if site := client.Site().URL; !strings.EqualFold(site, address.SiteURL) {
		return options, fmt.Errorf("the credentials are for %s, and the pull request is on %s: set %s to use them there",
			site, address.SiteURL, variable(string(address.Kind)+"-url"))
	}
	return bot.Options{Forge: client, LedgerKey: []byte(settings.WebhookSecret.Value())}, nil
}
