package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
	"crosscheck/internal/report"
)

type permissionsFlags struct {
	tree   treeFlags
	paths  []string
	values kube.Configuration
	format string
}

func newPermissionsCommand() *cobra.Command {
	var flags permissionsFlags
	cmd := &cobra.Command{
		Use:   "permissions [WORKLOAD]",
		Short: "Show what each workload's code needs of the API server, and what it is granted",
		Long: `Show the verbs that each workload's code needs, those that its ServiceAccount is granted, and
those that are missing or unused. With a WORKLOAD, also list the lines that need and grant them.

A WORKLOAD is a name, Kind/name, or a ServiceAccount's name. Each is shown in the plainest
configuration that has it, unless --set or --values choose another.

--format yaml prints the least roles and bindings that meet the needs.

Exit status: 0, or 2 for wrong usage or unreadable input. To fail on a missing verb, use audit.`,
		Example: "  crosscheck permissions\n  crosscheck permissions --path charts/api --set leaderElection=true --format yaml manager",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.tree.withTree(cmd.Context(), flags.paths, func(ctx context.Context, open openTree) error {
				return flags.run(ctx, open, strings.Join(args, ""), cmd.OutOrStdout())
			})
		},
	}
	flags.tree.bind(cmd)
	cmd.Flags().StringArrayVar(&flags.paths, "path", nil, "look only at the manifests at this `PATH` (repeatable)")
	cmd.Flags().StringArrayVar(&flags.values.Set, "set", nil, "render charts with this `KEY=VALUE` (repeatable)")
	cmd.Flags().StringArrayVarP(&flags.values.ValuesFiles, "values", "f", nil, "render charts with this values `FILE` of the repository (repeatable)")
	bindChoice(cmd, &flags.format, "format", "how to write the result", "text", "json", "yaml")
	return cmd
}

func (f *permissionsFlags) run(ctx context.Context, open openTree, workload string, out io.Writer) error {
	for i, given := range f.values.ValuesFiles {
		var err error
		if f.values.ValuesFiles[i], err = open.locate(ctx, open.side.Tree, given); err != nil {
			return err
		}
	}
	for _, pair := range f.values.Set {
		if strings.Index(pair, "=") < 1 {
			return fmt.Errorf("--set %q: expected KEY=VALUE", pair)
		}
	}
	pods, err := permissions.Select(ctx, open.side, workload, f.values)
	if err != nil {
		return err
	}
	if workload == "" {
		pods = slices.DeleteFunc(pods, func(pod *permissions.Pod) bool { return len(pod.Needs)+len(pod.Access.Bindings) == 0 })
	}
	if f.format == "json" {
		return writeInventories(out, pods)
	}
	var parts []string
	for _, pod := range pods {
		if f.format == "yaml" {
			parts = append(parts, leastRoles(pod))
		} else {
			parts = append(parts, inventoryText(pod.Inventory(), workload != ""))
		}
	}
	text := strings.Join(parts, "---\n")
	if f.format == "text" {
		text = cmp.Or(strings.Join(parts, "\n"), "No workload calls the API server or is granted anything.\n")
	}
	_, err = io.WriteString(out, report.Printable(text))
	return err
}

func writeInventories(out io.Writer, pods []*permissions.Pod) error {
	document := struct {
		Schema    int                     `json:"schema"`
		Workloads []permissions.Inventory `json:"workloads"`
	}{1, []permissions.Inventory{}}
	for _, pod := range pods {
		document.Workloads = append(document.Workloads, pod.Inventory())
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

func inventoryHeading(in permissions.Inventory) string {
	return oneLine(fmt.Sprintf("%s as ServiceAccount %s (%s, %s)", in.Workload, in.ServiceAccount, in.Route, in.Configuration))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func leastRoles(pod *permissions.Pod) string {
	inventory := pod.Inventory()
	text := "# " + inventoryHeading(inventory) + "\n"
	if !inventory.Complete {
		text += "# Not all of its code was analysed, so it may need more than this.\n"
	}
	return text + cmp.Or(pod.LeastRoles(), "# No call was found.") + "\n"
}

func inventoryText(in permissions.Inventory, withLines bool) string {
	unused := "Unused"
	if !in.Complete {
		unused = "Not seen used"
	}
	verbs := finding.Table{Columns: []string{"Resource", "Needed", "Granted", "Missing", unused}}
	calls := finding.Table{Columns: []string{"Call", "Needs", "On", "Namespace", "Note"}}
	grants := finding.Table{Columns: []string{"Rule", "Grants", "On", "Namespace", "Note"}}
	for _, entry := range in.Resources {
		resource := rbac.Qualify(entry.Group, entry.Resource)
		verbs.Rows = append(verbs.Rows, []string{resource, verbCell(entry.Needed), verbCell(entry.Granted), verbCell(entry.Missing), verbCell(entry.Unused)})
		for _, site := range entry.Calls {
			if withLines || site.Missing {
				calls.Rows = append(calls.Rows, siteRow(site, resource))
			}
		}
		for _, site := range entry.Grants {
			if withLines {
				grants.Rows = append(grants.Rows, siteRow(site, resource))
			}
		}
	}
	text := inventoryHeading(in) + "\n"
	for _, table := range []finding.Table{verbs, calls, grants} {
		if len(table.Rows) > 0 {
			text += "\n" + report.Columns(table, "  ")
		}
	}
	if len(in.Notes) > 0 {
		text += "\n  Note: " + strings.Join(in.Notes, "\n  Note: ") + "\n"
	}
	return text
}

func verbCell(verbs []string) string { return cmp.Or(strings.Join(verbs, ","), "-") }

func siteRow(site permissions.Site, resource string) []string {
	note := site.Note
	if site.Missing {
		note = "MISSING " + note
	}
	return []string{site.Position().String(), verbCell(site.Verbs), oneLine(resource + " " + site.Name), cmp.Or(site.Namespace, "?"), oneLine(note)}
}
