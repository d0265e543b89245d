package cli

import (
	"os"

	"github.com/spf13/cobra"

	"crosscheck/internal/forge"
	"crosscheck/internal/install"
	"crosscheck/internal/server"
)

func newDoctorCommand() *cobra.Command {
	var settings server.ForgeSettings
	var doctor install.Doctor
	cmd := &cobra.Command{
		Use:   "doctor [OWNER/NAME]...",
		Short: "Check the bot's set-up",
		Long: `Check git's version, the credentials, the permissions, the webhook, and that the check is required on
the default branch of each repository: those named, or else all of the bot's. It takes the settings of
"crosscheck serve", and changes nothing.

Exit status: 0 no problem, 1 a problem, 2 wrong usage or missing settings.`,
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			if err := server.Load(cmd.Flags(), os.Getenv); err != nil {
				return err
			}
			if doctor.Forges, err = settings.Forges(); err != nil {
				return err
			}
			for _, name := range names {
				repo, err := forge.ParseRepo(name)
				if err != nil {
					return err
				}
				doctor.Repos = append(doctor.Repos, repo)
			}
			doctor.WebhookSecret = settings.WebhookSecret.Value()
			healthy, err := doctor.Run(cmd.Context(), cmd.OutOrStdout())
			if err == nil && !healthy {
				return exitFail
			}
			return err
		},
	}
	settings.Bind(cmd.Flags())
	cmd.Flags().StringVar(&doctor.WebhookURL, "webhook-url", "", "expect the webhook at this `URL`, and send the service there a signed ping")
	return cmd
}
