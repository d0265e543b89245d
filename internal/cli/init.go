package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"crosscheck/internal/config/guide"
	"crosscheck/internal/git"
	"crosscheck/rules"
)

func newInitCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a commented .crosscheck.yml at the top of the repository",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			repo, err := git.Open(cmd.Context(), dir)
			if err != nil {
				return err
			}
			defer repo.Close()
			top, _, err := repo.Location(cmd.Context())
			if err != nil {
				return err
			}
			if _, err := os.Stat(filepath.Join(top, ".git")); err != nil {
				return fmt.Errorf("%s has no working tree to write to", dir)
			}
			path, err := guide.WriteStarter(top)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. It changes nothing until you uncomment a key.\n", path)
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "repo", ".", "the repository's `DIR`")
	return cmd
}

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of .crosscheck.yml",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := guide.Schema(rules.Engine().RuleIDs())
			if err == nil {
				_, err = cmd.OutOrStdout().Write(schema)
			}
			return err
		},
	}
}
