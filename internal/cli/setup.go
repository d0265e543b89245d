package cli

import (
	"os"

	"github.com/spf13/cobra"

	"crosscheck/internal/install"
	"crosscheck/internal/server"
)

func newSetupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Connect the bot to GitHub or Gitea",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newSetupGitHubCommand(), newSetupGiteaCommand())
	return cmd
}

// bindSetup adds the flags that both forges take, and the service's settings less the hidden ones.
func bindSetup(cmd *cobra.Command, settings *server.ForgeSettings, webhookURL, output *string, hidden ...string) {
	settings.Bind(cmd.Flags())
	for _, name := range hidden {
		cobra.CheckErr(cmd.Flags().MarkHidden(name))
	}
	cmd.Flags().StringVar(webhookURL, "webhook-url", "", "the `URL` at which the forge reaches the service")
	cmd.Flags().StringVar(output, "output", "crosscheck.env", "add the service's settings to this `FILE`")
	cobra.CheckErr(cmd.MarkFlagRequired("webhook-url"))
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return server.Load(cmd.Flags(), os.Getenv) }
}

func newSetupGitHubCommand() *cobra.Command {
	var settings server.ForgeSettings
	var setup install.GitHubSetup
	cmd := &cobra.Command{
		Use:   "github",
		Short: "Register a GitHub App, and write its settings",
		Long: `Serve a page on this machine from which you confirm the App on GitHub, and write the App's id,
key and webhook secret to a file.`,
		Example: "  crosscheck setup github --organization example --webhook-url https://crosscheck.example.com/webhook",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			setup.SiteURL, setup.WebhookSecret = settings.GitHubURL, settings.WebhookSecret.Value()
			return setup.Run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	bindSetup(cmd, &settings, &setup.WebhookURL, &setup.Output, "gitea-url", "gitea-public-url", "gitea-token-file", "github-app-id", "github-private-key-file")
	flags := cmd.Flags()
	flags.StringVar(&setup.Organization, "organization", "", "the `NAME` of the organization that will own the App (default: your own account)")
	flags.StringVar(&setup.Name, "name", "", "the App's `NAME` (default: crosscheck-ORGANIZATION)")
	flags.BoolVar(&setup.Public, "public", false, "let other accounts install the App")
	flags.BoolVar(&setup.SecretNames, "secret-names", false, "also ask to read the names of Actions secrets and variables")
	flags.IntVar(&setup.Port, "port", 0, "serve the page on this `PORT` of 127.0.0.1 (default: any free one)")
	return cmd
}

func newSetupGiteaCommand() *cobra.Command {
	var settings server.ForgeSettings
	var setup install.GiteaSetup
	var adminToken server.Secret
	cmd := &cobra.Command{
		Use:   "gitea OWNER[/NAME]...",
		Short: "Add the webhook to repositories or organizations, and write the settings",
		Long: `Add the bot's webhook to each repository or organization, and write the service's settings to a file.
It needs CROSSCHECK_GITEA_URL, and the bot's token in CROSSCHECK_GITEA_TOKEN. It can be run again.`,
		Example: "  crosscheck setup gitea --webhook-url https://crosscheck.example.com/webhook --require example/shop",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, targets []string) error {
			setup.SiteURL, setup.Token, setup.WebhookSecret = settings.GiteaURL, settings.GiteaToken.Value(), settings.WebhookSecret.Value()
			setup.AdminToken, setup.Targets = adminToken.Value(), targets
			return setup.Run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	bindSetup(cmd, &settings, &setup.WebhookURL, &setup.Output, "gitea-public-url", "github-url", "github-app-id", "github-private-key-file")
	cmd.Flags().BoolVar(&setup.Require, "require", false, "also make the status required on each default branch")
	cmd.Flags().Var(&adminToken, "admin-token-file", "file that holds an administrator's token, to make the changes with; it is not saved")
	return cmd
}
