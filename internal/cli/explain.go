package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/finding"
	"crosscheck/internal/report"
	"crosscheck/rules"
)

func newExplainCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "explain [RULE]",
		Short:     "Print a rule's manual, or list the rules",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: rules.Engine().RuleIDs(),
		RunE: func(cmd *cobra.Command, args []string) error {
			text := ruleList()
			if len(args) == 1 {
				rule, err := rules.Engine().Rule(args[0])
				if err != nil {
					return err
				}
				text = rule.Doc
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
}

func ruleList() string {
	table := finding.Table{Columns: []string{"RULE", "DEFAULT", "FINDS"}}
	for _, rule := range rules.All() {
		sentence, _, _ := strings.Cut(rule.Summary(), ". ")
		table.Rows = append(table.Rows, []string{rule.ID, rule.Severity.String(), finding.Truncate(strings.TrimSuffix(sentence, "."), 100)})
	}
	return report.Columns(table, "")
}
