package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"crosscheck/internal/demo"
	"crosscheck/internal/git"
	"crosscheck/internal/report"
	"crosscheck/rules"
)

func newDemoCommand() *cobra.Command {
	var output outputFlags
	var keep string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Build a small repository with faulty pull requests, and review them",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if keep != "" {
				if err := os.Mkdir(keep, 0o755); err != nil {
					return fmt.Errorf("--keep takes a folder that does not exist yet: %w", err)
				}
				return runDemo(cmd, keep, output)
			}
			dir, err := os.MkdirTemp("", "crosscheck-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			return runDemo(cmd, dir, output)
		},
	}
	output.bindText(cmd)
	cmd.Flags().StringVar(&keep, "keep", "", "build the bare repository in this new `DIR`, and leave it there")
	return cmd
}

func runDemo(cmd *cobra.Command, dir string, output outputFlags) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	requests, err := demo.Build(ctx, dir)
	if err != nil {
		return err
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	fmt.Fprintf(out, "A Python service, a Go agent and their Helm chart have %d open pull requests.\nEach builds, lints and merges without a conflict.\n", len(requests))
	for _, request := range requests {
		request.Repo = repo
		result, err := rules.Engine().Review(ctx, request)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "\n━━ #%d %s\n\n", request.PullRequest.Number, request.PullRequest.Title)
		if err := report.Text(out, result, output.terminal(out)); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintln(out, "\nNext, in a repository of your own: \"crosscheck audit\", or \"crosscheck replay\" to see what the bot\nwould have said of its recent changes.")
	return err
}
