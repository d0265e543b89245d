package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func newAuditCommand() *cobra.Command {
	var tree treeFlags
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "audit [PATH]...",
		Short: "Report every fault of one tree",
		Long: `Report every fault of one tree, however old.

A PATH narrows which manifests are judged, and may be any chart, kustomization or folder.
Source code is still found anywhere in the repository.

Exit status: 0 pass, 1 fail, 2 wrong usage or unreadable input, 3 undetermined.`,
		Example: "  crosscheck audit\n  crosscheck audit --rev v1.4.0 --rule rbac-verb-gap charts/api",
		RunE: func(cmd *cobra.Command, paths []string) error {
			return tree.withTree(cmd.Context(), paths, func(ctx context.Context, open openTree) error {
				result, err := open.engine.Audit(ctx, open.side, open.commit)
				if err != nil {
					return err
				}
				return output.write(cmd, result)
			})
		},
	}
	tree.bind(cmd)
	tree.bindRules(cmd)
	tree.tailnet.bindAudit(cmd)
	output.bind(cmd)
	return cmd
}
