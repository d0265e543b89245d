package facts

import (
	"context"
	"slices"
	"strconv"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/review"
	"crosscheck/internal/source/program"
)

// withLinkedManifests adds the routes under manifests: that run this repository's code. Their
// other routes, and their failures to render, are the other repository's business.
func withLinkedManifests(ctx context.Context, side *review.Side, own *Deployed) (*Deployed, error) {
	editsProgram := func(name string) bool { return program.IsSource(name) || program.IsBuildFile(name) }
	if side.Change != nil && !slices.ContainsFunc(side.Change.Diff.Paths(), editsProgram) || len(side.Paths) > 0 {
		return own, nil
	}
	all := *own
	all.Routes, all.Renderings = slices.Clip(all.Routes), slices.Clip(all.Renderings)
	all.Covered, all.NotCovered, all.Undetermined = slices.Clip(all.Covered), slices.Clip(all.NotCovered), slices.Clip(all.Undetermined)
	for i, entry := range side.Config.Manifests {
		gap := finding.Gap{Subject: "manifests in " + finding.Code(entry.Repository), Position: side.Config.Position("manifests", strconv.Itoa(i))}
		tree, unreachable, err := openLinked(ctx, side, entry.Repository, []string{entry.Ref})
		if err != nil {
			return nil, err
		}
		if gap.Reason = unreachable; tree == nil {
			all.NotCovered = append(all.NotCovered, gap)
			continue
		}
		paths := make([]string, len(entry.Paths))
		for i, name := range entry.Paths {
			paths[i] = cleaned(name)
		}
		linked, err := DeploymentsOf(ctx, side, tree, entry.Repository, paths)
		if err != nil {
			return nil, err
		}
		added, err := all.addRunningOurCode(ctx, side, linked)
		if err != nil {
			return nil, err
		}
		all.Undetermined = append(all.Undetermined, linked.Undetermined...)
		if added {
			all.Covered = append(all.Covered, gap.Subject)
			continue
		}
		gap.Reason = "none that renders runs an image of this repository; an entry under `sources:` can name the image"
		all.NotCovered = append(all.NotCovered, gap)
	}
	return &all, nil
}

func (d *Deployed) addRunningOurCode(ctx context.Context, side *review.Side, linked *Deployed) (added bool, err error) {
	for _, rendering := range linked.Renderings {
		runs, err := runsOurCode(ctx, side, rendering)
		if err != nil {
			return false, err
		}
		if !runs {
			continue
		}
		if added = true; !slices.Contains(d.Routes, rendering.Route) {
			d.Routes, d.Covered = append(d.Routes, rendering.Route), append(d.Covered, rendering.Route.Subject())
		}
		d.Renderings = append(d.Renderings, rendering)
	}
	return added, nil
}

func runsOurCode(ctx context.Context, side *review.Side, rendering *kube.Rendering) (bool, error) {
	for _, workload := range rendering.Workloads() {
		for _, container := range workload.Containers {
			planned, err := planOf(ctx, side, container)
			if err != nil {
				return false, err
			}
			if planned.origin.repo == "" && planned.Link.Path != "" {
				return true, nil
			}
		}
	}
	return false, nil
}
