package cli

import (
	"os"

	"github.com/spf13/cobra"

	"crosscheck/internal/server"
	"crosscheck/rules"
)

func newServeCommand() *cobra.Command {
	var settings server.Settings
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the bot",
		Long: `Take webhooks from GitHub and Gitea at POST /webhook, review pull requests, and set their check.
GET /healthz, /readyz and /metrics are on the same address.

Each flag has a variable: --data-dir is CROSSCHECK_DATA_DIR. A secret is read from a file, or
from its variable without _FILE, such as CROSSCHECK_WEBHOOK_SECRET.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := server.Load(cmd.Flags(), os.Getenv); err != nil {
				return err
			}
			return server.Run(cmd.Context(), &settings, rules.Engine(), version(), cmd.ErrOrStderr())
		},
	}
	settings.Bind(cmd.Flags())
	return cmd
}
