package server

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"crosscheck/internal/config"
	"crosscheck/internal/forge"
	"crosscheck/internal/forge/gitea"
	"crosscheck/internal/forge/github"
	"crosscheck/internal/review"
	"crosscheck/internal/store"
)

// ForgeSettings are the bot's credentials.
type ForgeSettings struct {
	WebhookSecret    Secret
	GiteaURL         string
	GiteaPublicURL   string
	GiteaToken       Secret
	GitHubURL        string
	GitHubAppID      int64
	GitHubPrivateKey Secret
}

// Bind adds the settings' flags. Load then reads their variables.
func (s *ForgeSettings) Bind(flags *pflag.FlagSet) {
	bind(flags, func(f *pflag.FlagSet) {
		f.Var(&s.WebhookSecret, "webhook-secret-file", "file that holds the secret with which webhooks are signed")
		f.StringVar(&s.GiteaURL, "gitea-url", "", "address of Gitea")
		f.StringVar(&s.GiteaPublicURL, "gitea-public-url", "", "address of Gitea for links, if people reach it at another")
		f.Var(&s.GiteaToken, "gitea-token-file", "file that holds the token of the bot's Gitea account")
		f.StringVar(&s.GitHubURL, "github-url", "", "address of GitHub Enterprise Server")
		f.Int64Var(&s.GitHubAppID, "github-app-id", 0, "id of the GitHub App")
		f.Var(&s.GitHubPrivateKey, "github-private-key-file", "file that holds the GitHub App's private key")
	})
}

// Forges connects to each forge that has settings, which must be at least one. It makes no request.
func (s *ForgeSettings) Forges() ([]forge.Forge, error) {
	var forges []forge.Forge
	if s.GiteaURL != "" || s.GiteaToken.Value() != "" {
		client, err := s.gitea()
		if err != nil {
			return nil, err
		}
		forges = append(forges, client)
	}
	if s.GitHubAppID != 0 || s.GitHubPrivateKey.Value() != "" {
		client, err := s.githubApp()
		if err != nil {
			return nil, err
		}
		forges = append(forges, client)
	}
	if len(forges) == 0 {
		return nil, errors.New("no forge is configured: set CROSSCHECK_GITEA_URL and CROSSCHECK_GITEA_TOKEN, or CROSSCHECK_GITHUB_APP_ID and CROSSCHECK_GITHUB_PRIVATE_KEY")
	}
	return forges, nil
}

func (s *ForgeSettings) gitea() (*gitea.Client, error) {
	if s.GiteaURL == "" || s.GiteaToken.Value() == "" {
		return nil, errors.New("set both CROSSCHECK_GITEA_URL and CROSSCHECK_GITEA_TOKEN")
	}
	return gitea.New(gitea.Options{URL: s.GiteaURL, PublicURL: s.GiteaPublicURL, Token: s.GiteaToken.Value()})
}

func (s *ForgeSettings) githubApp() (*github.Client, error) {
	if s.GitHubAppID == 0 || s.GitHubPrivateKey.Value() == "" {
		return nil, errors.New("set both CROSSCHECK_GITHUB_APP_ID and CROSSCHECK_GITHUB_PRIVATE_KEY")
	}
	return github.New(github.Options{URL: s.GitHubURL, AppID: s.GitHubAppID, PrivateKey: []byte(s.GitHubPrivateKey.Value())})
}

// StoreSettings say where the service keeps its state.
type StoreSettings struct {
	DataDir     string
	DatabaseURL Secret
}

// Bind adds the settings' flags. Load then reads their variables.
func (s *StoreSettings) Bind(flags *pflag.FlagSet) {
	bind(flags, func(f *pflag.FlagSet) {
		f.StringVar(&s.DataDir, "data-dir", "crosscheck-data", "folder for the mirrors and the SQLite file")
		f.Var(&s.DatabaseURL, "database-url-file", "file that holds the URL of PostgreSQL, to use in place of SQLite")
	})
}

// Location is the database.
func (s *StoreSettings) Location() store.Location {
	return store.Location{Dir: s.DataDir, URL: s.DatabaseURL.Value()}
}

// Settings are all that the service takes.
type Settings struct {
	ForgeSettings
	StoreSettings
	listen                                                     string
	workers, repoWorkers, attempts                             int
	reviewTimeout, sweepInterval, drainTimeout, lease, backoff time.Duration
	mirrorBudget                                               size

	defaultConfig               string
	requiredRules, repositories []string
	advisory                    bool

	logLevel  slog.Level
	logFormat string
}

// Bind adds the settings' flags. Load then reads their variables.
func (s *Settings) Bind(flags *pflag.FlagSet) {
	s.ForgeSettings.Bind(flags)
	s.StoreSettings.Bind(flags)
	s.mirrorBudget = 10 << 30
	bind(flags, func(f *pflag.FlagSet) {
		f.StringVar(&s.listen, "listen", ":8080", "address to serve on, as host:port")
		f.IntVar(&s.workers, "workers", 4, "tasks that this process works at once")
		f.IntVar(&s.repoWorkers, "repository-workers", 2, "tasks of one repository at once, over all replicas")
		f.IntVar(&s.attempts, "attempts", 10, "tries of a task that meets passing faults")
		f.DurationVar(&s.backoff, "backoff", time.Second, "wait after a task's first failure; it doubles up to 5m")
		f.DurationVar(&s.lease, "lease", 15*time.Second, "silence after which another replica takes a task over")
		f.DurationVar(&s.reviewTimeout, "review-timeout", 5*time.Minute, "time after which unfinished rules are undetermined")
		f.DurationVar(&s.sweepInterval, "sweep-interval", 10*time.Minute, "time between two searches for what webhooks have missed")
		f.DurationVar(&s.drainTimeout, "drain-timeout", 25*time.Second, "time that running tasks get to finish after SIGTERM")
		f.Var(&s.mirrorBudget, "mirror-budget", "disk space for all mirrors together")
		f.StringVar(&s.defaultConfig, "default-config", "", "configuration file that every repository inherits")
		f.StringSliceVar(&s.requiredRules, "required-rules", nil, "rules that no repository may lower")
		f.StringSliceVar(&s.repositories, "repositories", nil, "serve only these, as patterns of owner/name")
		f.BoolVar(&s.advisory, "advisory", false, "report everything and block nothing, in every repository")
		f.TextVar(&s.logLevel, "log-level", slog.LevelInfo, "debug, info, warn or error")
		f.StringVar(&s.logFormat, "log-format", "json", "json or text")
	})
}

func (s *Settings) validate() error {
	var problems []error
	if s.WebhookSecret.Value() == "" {
		problems = append(problems, errors.New("set CROSSCHECK_WEBHOOK_SECRET: without it anyone could send events"))
	}
	positive := func(flag string, value int64) {
		if value <= 0 {
			problems = append(problems, fmt.Errorf("%s must be above zero", variable(flag)))
		}
	}
	positive("workers", int64(s.workers))
	positive("repository-workers", int64(s.repoWorkers))
	positive("attempts", int64(s.attempts))
	positive("backoff", int64(s.backoff))
	positive("lease", s.lease.Milliseconds())
	positive("review-timeout", int64(s.reviewTimeout))
	positive("sweep-interval", int64(s.sweepInterval))
	positive("mirror-budget", int64(s.mirrorBudget))
	if err := config.OneOf(s.logFormat, "json", "text"); err != nil {
		problems = append(problems, fmt.Errorf("%s: %w", variable("log-format"), err))
	}
	for _, pattern := range s.allowList() {
		if err := pattern.Validate(); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", variable("repositories"), err))
		}
	}
	return errors.Join(problems...)
}

func (s *Settings) allowList() (patterns config.Globs) {
	for _, pattern := range words(s.repositories) {
		patterns = append(patterns, config.Glob(strings.ToLower(pattern)))
	}
	return patterns
}

// words lets a list be written with spaces as well as commas.
func words(list []string) []string { return strings.Fields(strings.Join(list, " ")) }

// withFleet gives the engine the operator's policy, and refuses one that no repository could use.
func (s *Settings) withFleet(engine review.Engine) (review.Engine, error) {
	engine.Fleet = review.Fleet{Locked: words(s.requiredRules), Advisory: s.advisory}
	for _, id := range engine.Fleet.Locked {
		if _, err := engine.Rule(id); err != nil {
			return engine, fmt.Errorf("%s: %w", variable("required-rules"), err)
		}
	}
	if s.defaultConfig == "" {
		return engine, nil
	}
	text, err := os.ReadFile(s.defaultConfig)
	if err == nil {
		engine.Fleet.Defaults = config.File{Name: s.defaultConfig, Text: string(text)}
		_, err = engine.ParseConfig(config.File{})
	}
	if err != nil {
		return engine, fmt.Errorf("%s: %w", variable("default-config"), err)
	}
	return engine, nil
}

func (s *Settings) logger(out io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: s.logLevel}
	if s.logFormat == "text" {
		return slog.New(slog.NewTextHandler(out, options))
	}
	return slog.New(slog.NewJSONHandler(out, options))
}
