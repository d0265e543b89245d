// Package overview says what a change does to the cluster, and how much of it was checked. It judges nothing.
package overview

import (
	"context"
	"path"
	"regexp"
	"slices"

	"crosscheck/internal/claims"
	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube/render/routes"
	"crosscheck/internal/review"
)

// Describe is the engine's Overview. It asks only for facts that the rules have asked for already.
func Describe(ctx context.Context, change *review.Change) (review.Overview, error) {
	base, err := facts.Deployments(ctx, change.Base)
	if err != nil {
		return review.Overview{}, err
	}
	merge, err := facts.Deployments(ctx, change.Merge)
	if err != nil {
		return review.Overview{}, err
	}
	var overview review.Overview
	workloads, env := compare(base.Renderings, merge.Renderings)
	for _, table := range []finding.Table{workloads, env, versions(change)} {
		if len(table.Rows) > 0 {
			overview.Tables = append(overview.Tables, table)
		}
	}
	for _, file := range change.Diff.Files {
		deployed, rendered := merge.File(file.Path)
		if file.Status == git.Deleted {
			deployed, rendered = base.File(file.Path)
		}
		if deployed || isStrayManifest(change.Merge, file) {
			overview.ChangedFiles++
		}
		// A release of a remote chart renders as an object, but what it installs is never seen.
		inPart := slices.ContainsFunc(slices.Concat(merge.NotCovered, merge.Undetermined), func(gap finding.Gap) bool { return gap.Path == file.Path })
		if rendered && !inPart {
			overview.CheckedFiles++
		}
	}
	return overview, nil
}

var (
	declaresVersion = regexp.MustCompile(`(?m)^apiVersion:`)
	declaresKind    = regexp.MustCompile(`(?m)^kind:`)
)

// isStrayManifest finds a manifest that no route reads, so that the count does not flatter.
func isStrayManifest(side *review.Side, file git.FileChange) bool {
	if !slices.Contains([]string{".yaml", ".yml"}, path.Ext(file.Path)) || !side.InScope(file.Path) || routes.IsAside(file.Path) {
		return false
	}
	text, _ := side.Tree.ReadText(file.Path) // What cannot be read is not known to be a manifest.
	return declaresVersion.MatchString(text) && declaresKind.MatchString(text)
}

func versions(change *review.Change) finding.Table {
	table := finding.Table{Title: "Versions", Columns: []string{"File", "From", "To"}}
	for _, claim := range claims.InDiff(change.Repo, change.ForkCommit, change.HeadCommit, change.OwnDiff, change.Config.Versions.Patterns).Claims {
		if claim.Kind == claims.Version && claim.Previous != "" {
			table.Rows = append(table.Rows, []string{finding.Code(claim.Path), finding.Code(claim.Previous), finding.Code(claim.Value)})
		}
	}
	return table
}
