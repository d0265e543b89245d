// Package envwiring checks that a container's env block means what it appears to mean.
package envwiring

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/patches"
	"crosscheck/internal/kube/stores"
	"crosscheck/internal/review"
	"crosscheck/internal/survey"
)

//go:embed README.md
var doc string

// Rule is env-wiring.
var Rule = review.Rule{ID: "env-wiring", Severity: finding.Error, Doc: doc, Tree: run, Group: join}

// Facts is the "facts" object of a finding.
type Facts struct {
	Check string `json:"check"`
	// Name is the variable.
	Name      string `json:"name,omitempty"`
	Container string `json:"container,omitempty"`
	// Object and Key are what a reference asks for, and Expected is what it should ask for.
	Object   string `json:"object,omitempty"`
	Key      string `json:"key,omitempty"`
	Expected string `json:"expected,omitempty"`
}

// judge holds what the checks of one tree share.
type judge struct {
	tree    *git.Tree
	patches *patches.Reader
	catalog *stores.Catalog
}

func run(ctx context.Context, side *review.Side) (review.Result, error) {
	var result review.Result
	deployed, err := facts.Deployments(ctx, side)
	if err != nil {
		return result, err
	}
	deployed.Cover(&result)
	renderings := slices.Concat(deployed.Renderings, renamed(ctx, deployed.Renderings))
	j := &judge{tree: side.Tree, patches: patches.NewReader(side.Tree), catalog: stores.NewCatalog(side.Tree, renderings)}
	result.Findings, err = survey.Findings(ctx, side, renderings, j.faults)
	return result, err
}

// renamed renders each chart once more under another name. A release that is called after its
// chart has a full name equal to its own, which hides a reference built from the wrong one of the two.
func renamed(ctx context.Context, renderings []*kube.Rendering) []*kube.Rendering {
	var routes []string
	fullest, most := map[string]*kube.Rendering{}, map[string]int{}
	for _, rendering := range renderings {
		id := rendering.Route.ID
		if rendering.Vary == nil || rendering.Route.IsRelease() || strings.Contains(rendering.Configuration.String(), "ameOverride=") {
			continue
		}
		if count := resolvedReferences(rendering); count > most[id] {
			if most[id] == 0 {
				routes = append(routes, id)
			}
			fullest[id], most[id] = rendering, count
		}
	}
	var varied []*kube.Rendering
	for _, id := range routes {
		configuration := fullest[id].Configuration
		configuration.Set = append(slices.Clone(configuration.Set), "nameOverride=renamed")
		if rendering := fullest[id].Vary(ctx, configuration); rendering != nil {
			varied = append(varied, rendering)
		}
	}
	return varied
}

func resolvedReferences(rendering *kube.Rendering) (count int) {
	produced := stores.Of(rendering)
	for _, workload := range rendering.Workloads() {
		for _, reference := range stores.References(workload) {
			if produced.Resolve(reference) != nil {
				count++
			}
		}
	}
	return count
}

func (j *judge) faults(rendering *kube.Rendering) []survey.Fault {
	var faults []survey.Fault
	produced := stores.Of(rendering)
	for _, workload := range rendering.Workloads() {
		faults = append(faults, podDepthFaults(workload)...)
		faults = append(faults, j.referenceFaults(workload, produced)...)
		for _, container := range workload.Containers {
			faults = append(faults, duplicateFaults(container)...)
			faults = append(faults, depthFaults(container)...)
			faults = append(faults, j.entryFaults(container)...)
			faults = append(faults, expansionFaults(container, produced)...)
		}
	}
	for _, patch := range j.patches.Of(rendering.Route) {
		faults = append(faults, j.patchFaults(patch, rendering)...)
	}
	return faults
}

// patchFaults finds what only a patch shows: duplicates, which kustomize folds into one entry, and
// entries for a workload of a remote base, which is not rendered.
func (j *judge) patchFaults(patch patches.Patch, rendering *kube.Rendering) []survey.Fault {
	var faults []survey.Fault
	if workload := patch.Workload(); workload != nil {
		for _, container := range workload.Containers {
			faults = append(faults, duplicateFaults(container)...)
		}
	}
	rendered := func(workload *kube.Workload) bool { return !workload.Partial && patch.Targets(workload) }
	if additions := patch.Additions(); len(rendering.Missing) > 0 && len(additions) > 0 && !slices.ContainsFunc(rendering.Workloads(), rendered) {
		target := &kube.Workload{Object: patch.Object, Rendering: rendering}
		for _, addition := range additions {
			faults = append(faults, j.entryFaults(&kube.Container{Workload: target, Name: addition.Index, Env: addition.Env})...)
		}
	}
	return faults
}

// containerFault is a fault about one variable, or one field, of a container.
func containerFault(container *kube.Container, about Facts, severity finding.Severity, describe func() finding.Finding) survey.Fault {
	about.Container = container.Name
	return workloadFault(container.Workload, container.Name, about, severity, describe)
}

func workloadFault(workload *kube.Workload, place string, about Facts, severity finding.Severity, describe func() finding.Finding) survey.Fault {
	if rendering := workload.Rendering; len(rendering.Missing) > 0 && rendering.Route.Packaging == kube.Helm && about.Check != "not-a-string" {
		severity = min(severity, finding.Warning) // a helper that is missing may write the lines that make it right
	}
	return survey.Fault{
		Key: survey.Key(about.Check, place, about.Name, about.Key), Workload: workload, Severity: severity,
		Describe: func() finding.Finding {
			found := describe()
			found.Facts = about
			return found
		},
	}
}
