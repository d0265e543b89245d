package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"crosscheck/internal/facts"
	"crosscheck/internal/kube"
	"crosscheck/internal/listing"
)

func newRenderCommand() *cobra.Command {
	var tree treeFlags
	var format string
	var objects bool
	var values kube.Configuration
	cmd := &cobra.Command{
		Use:   "render [PATH]...",
		Short: "Show the install routes and configurations that are found",
		Long: `Show how the manifests are installed, as the rules see it: each chart, release, kustomization
and folder of YAML, the configurations that it is rendered in, and what is not covered.

With --objects, print the objects of each route's default configuration, every line beside the
template, patch or values line that it comes from. The values of Secrets are left out.

Exit status: 0, or 2 for wrong usage or unreadable input, or 3 if a route reached a limit.`,
		Example: "  crosscheck render\n  crosscheck render charts/api --objects --set metrics.enabled=true",
		RunE: func(cmd *cobra.Command, paths []string) error {
			return tree.withTree(cmd.Context(), paths, func(ctx context.Context, open openTree) error {
				deployed, err := facts.Deployments(ctx, open.side)
				if err != nil {
					return err
				}
				shown := listing.Listing{
					Routes: deployed.Routes, Renderings: deployed.Renderings, Failures: deployed.Failures,
					NotCovered: deployed.NotCovered, Undetermined: deployed.Undetermined,
				}
				if objects || !values.IsDefault() {
					if shown.Renderings, err = chosenRenderings(ctx, open, deployed, values); err != nil {
						return err
					}
					shown.WithObjects = objects
				}
				write := shown.Text
				if format == "json" {
					write = shown.JSON
				}
				if err := write(cmd.OutOrStdout()); err != nil || len(deployed.Undetermined) == 0 {
					return err
				}
				return exitUndetermined
			})
		},
	}
	tree.bind(cmd)
	bindChoice(cmd, &format, "format", "output format", "text", "json")
	cmd.Flags().BoolVar(&objects, "objects", false, "print the objects, with the source of each line")
	cmd.Flags().StringArrayVar(&values.Set, "set", nil, "render charts with `KEY=VALUE`, as helm does")
	cmd.Flags().StringArrayVarP(&values.ValuesFiles, "values", "f", nil, "render charts with a values `FILE` that is listed for them")
	return cmd
}

// chosenRenderings gives each route in the one configuration that the user asked for.
func chosenRenderings(ctx context.Context, open openTree, deployed *facts.Deployed, values kube.Configuration) ([]*kube.Rendering, error) {
	values.ValuesFiles = slices.Clone(values.ValuesFiles)
	for i, given := range values.ValuesFiles {
		var err error
		if values.ValuesFiles[i], err = open.locate(ctx, open.side.Tree, given); err != nil {
			return nil, err
		}
	}
	var chosen []*kube.Rendering
	for _, rendering := range deployed.Renderings {
		switch {
		case !rendering.Configuration.IsDefault():
		case values.IsDefault():
			chosen = append(chosen, rendering)
		case rendering.Vary != nil:
			if varied := rendering.Vary(ctx, values); varied != nil {
				chosen = append(chosen, varied)
			}
		}
	}
	if chosen == nil && !values.IsDefault() {
		return nil, fmt.Errorf("no chart renders with %s: the chart refuses the values, or does not list that file", values)
	}
	return chosen, nil
}
