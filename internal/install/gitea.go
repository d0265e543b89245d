package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/gitea"
)

// GiteaSetup adds the bot's webhook to repositories or organizations. Running it again changes nothing.
type GiteaSetup struct {
	SiteURL       string
	Token         string // the bot's
	AdminToken    string // used in place of it for the changes, and not saved
	WebhookURL    string
	WebhookSecret string // when the service has one already
	Targets       []string
	Require       bool
	Output        string
}

// Run writes the settings first, so that no webhook ever has a secret that was lost.
func (s GiteaSetup) Run(ctx context.Context, out io.Writer) error {
	if s.SiteURL == "" || s.Token == "" {
		return errors.New("set CROSSCHECK_GITEA_URL, and CROSSCHECK_GITEA_TOKEN to a token of the bot's account")
	}
	address, err := webhookURL(s.WebhookURL)
	if err != nil {
		return err
	}
	bot, err := gitea.New(gitea.Options{URL: s.SiteURL, Token: s.Token})
	if err != nil {
		return err
	}
	admin, err := gitea.New(gitea.Options{URL: s.SiteURL, Token: cmp.Or(s.AdminToken, s.Token)})
	if err != nil {
		return err
	}
	targets, repos, err := resolve(ctx, bot, s.Targets)
	if err != nil {
		return err
	}
	secret, err := s.save(bot.Site().URL)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s holds the settings: keep it secret.\n", s.Output)
	for _, target := range targets {
		name := strings.TrimSuffix(target.String(), "/")
		if err := replaceWebhook(ctx, admin, target, address, secret); err != nil {
			return withAdminHint(name, err)
		}
		fmt.Fprintf(out, "%s: events go to %s\n", name, address)
	}
	if s.Require {
		for _, repo := range repos {
			rule, err := admin.RequireGate(ctx, repo.Repo, repo.DefaultBranch)
			if err != nil {
				return withAdminHint(repo.String(), err)
			}
			fmt.Fprintf(out, "%s: the protection rule %q requires the status %s\n", repo, rule, forge.GateName)
		}
	}
	fmt.Fprint(out, nextSteps(s.Output))
	return nil
}

func (s GiteaSetup) save(siteURL string) (secret string, err error) {
	settings, err := openSettings(s.Output)
	if err != nil {
		return "", err
	}
	if secret, err = settings.secret(s.WebhookSecret); err != nil {
		return "", err
	}
	if secret == "" {
		secret = rand.Text()
		settings.set(webhookSecret, secret)
	}
	settings.set("CROSSCHECK_GITEA_URL", siteURL)
	settings.set("CROSSCHECK_GITEA_TOKEN", s.Token)
	return secret, settings.save()
}

// resolve reads the targets, of which an organization has no Name, and finds the bot's repositories among them.
func resolve(ctx context.Context, bot *gitea.Client, names []string) (targets []forge.Repo, repos []forge.Repository, err error) {
	self, err := bot.Self(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("the bot's token: %w", err)
	}
	writable, err := bot.Repositories(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("the bot's repositories: %w", err)
	}
	for _, name := range names {
		target := forge.Repo{Owner: name}
		if !forge.ValidName(name) {
			if target, err = forge.ParseRepo(name); err != nil {
				return nil, nil, err
			}
		}
		within := slices.DeleteFunc(slices.Clone(writable), func(repo forge.Repository) bool {
			return !repo.Is(forge.Repo{Owner: target.Owner, Name: cmp.Or(target.Name, repo.Name)})
		})
		if len(within) == 0 {
			return nil, nil, fmt.Errorf("%s: %s can write to no such repository: check the name, and give that account access", name, self.Login)
		}
		targets, repos = append(targets, target), append(repos, within...)
	}
	return targets, repos, nil
}

// replaceWebhook adds before it deletes, so that no event is lost. Gitea's API cannot read or change a secret.
func replaceWebhook(ctx context.Context, admin *gitea.Client, target forge.Repo, address, secret string) error {
	earlier, err := admin.Webhooks(ctx, target)
	if err == nil {
		err = admin.AddWebhook(ctx, target, address, secret)
	}
	for _, hook := range earlier {
		if hook.URL == address && err == nil {
			err = admin.DeleteWebhook(ctx, target, hook.ID)
		}
	}
	return err
}

func withAdminHint(name string, err error) error {
	if errors.Is(err, forge.ErrForbidden) || errors.Is(err, forge.ErrNotFound) {
		return fmt.Errorf("%s: %w; give --admin-token-file an administrator's token with write:repository, and write:organization for an organization", name, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}
