package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/report"
	"crosscheck/internal/suggest"
	"crosscheck/rules/policy"
)

func newTestCommand() *cobra.Command {
	var tree treeFlags
	var format string
	var strict bool
	cmd := &cobra.Command{
		Use:   "test [POLICY]...",
		Short: "Run the examples of the repository's policies",
		Long: `Run the examples of the policies in .crosscheck.yml, to prove that each guard can fail.

Each example is made as a change on top of the tree, and reviewed. Nothing in the repository is
altered. See "crosscheck explain policy".

Exit status: 0 pass, 1 fail, 2 wrong usage or unreadable input.`,
		Example: "  crosscheck test\n  crosscheck test --strict one-token-name",
		RunE: func(cmd *cobra.Command, ids []string) error {
			return tree.withTree(cmd.Context(), nil, func(ctx context.Context, open openTree) error {
				if err := checkPolicyIDs(open.side.Config, ids); err != nil {
					return err
				}
				trials, err := policy.Bench{Engine: open.engine, Repo: open.repo, Side: open.side, Commit: open.commit}.Run(ctx, ids)
				if err != nil {
					return err
				}
				if err := writeTrials(cmd.OutOrStdout(), format, trials); err != nil {
					return err
				}
				if slices.ContainsFunc(trials, func(t policy.Trial) bool { return t.Status == policy.Failed || strict && t.Status == policy.Unproven }) {
					return exitFail
				}
				return nil
			})
		},
	}
	tree.bind(cmd)
	bindChoice(cmd, &format, "format", "how to write the results", "text", "json")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail when a policy has no example that makes it fail")
	return cmd
}

func checkPolicyIDs(settings *config.Config, ids []string) error {
	var known []string
	for _, p := range settings.Policies {
		if p.Severity == nil || *p.Severity != finding.Off {
			known = append(known, p.ID.Text)
		}
	}
	if len(known) == 0 {
		return errors.New(`the configuration has no policies to test (see "crosscheck explain policy")`)
	}
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return suggest.Unknown("policy", id, known)
		}
	}
	return nil
}

func writeTrials(out io.Writer, format string, trials []policy.Trial) error {
	if format == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(struct {
			Schema  int            `json:"schema"`
			Results []policy.Trial `json:"results"`
		}{1, trials})
	}
	text, counts := "", map[policy.Status]int{}
	for _, trial := range trials {
		counts[trial.Status]++
		line := trial.Policy
		if trial.Example != "" {
			line = "  " + trial.Example
		}
		if trial.Detail != "" {
			line += ": " + trial.Detail
		}
		text += fmt.Sprintf("%-9s %s\n", trial.Status, report.Printable(line))
	}
	_, err := fmt.Fprintf(out, "%s\n%d passed, %d failed, %d unproven\n", text, counts[policy.Passed], counts[policy.Failed], counts[policy.Unproven])
	return err
}
