// Package envtarget checks that a variable reaches the process that reads it.
package envtarget

import (
	"context"
	_ "embed"
	"slices"

	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/patches"
	"crosscheck/internal/review"
	"crosscheck/internal/source"
	"crosscheck/internal/survey"
)

//go:embed README.md
var doc string

// Rule is env-target.
var Rule = review.Rule{ID: "env-target", Severity: finding.Error, Doc: doc, Tree: run}

// Facts is the "facts" object of a finding.
type Facts struct {
	Check string `json:"check"`
	// Name is the variable.
	Name string `json:"name"`
	// Container has the variable, and Reader is the one that should.
	Container string `json:"container,omitempty"`
	Reader    string `json:"reader,omitempty"`
	// Expected is the name that the variable should have.
	Expected string `json:"expected,omitempty"`
}

// judge holds what the checks of one tree share.
type judge struct {
	side *review.Side
	// now is what this tree's containers get in any configuration.
	now *supply
	// before is the same for the base. It is nil unless this tree is the merge result of a change.
	before *supply
	// written reports whether the change wrote a line. It is nil when before is.
	written func(finding.Position) bool
	patches *patches.Reader
	program func(*kube.Container) *source.Program
}

func run(ctx context.Context, side *review.Side) (review.Result, error) {
	var result review.Result
	deployed, err := facts.Deployments(ctx, side)
	if err != nil {
		return result, err
	}
	deployed.Cover(&result)

	j := &judge{side: side, now: newSupply(deployed.Renderings), patches: patches.NewReader(side.Tree)}
	j.program = func(container *kube.Container) *source.Program { return programOf(ctx, side, container, &result) }
	if side.Change != nil && side == side.Change.Merge {
		base, err := facts.Deployments(ctx, side.Change.Base)
		if err != nil {
			return result, err
		}
		j.before = newSupply(base.Renderings)
		j.written = func(line finding.Position) bool { return side.Change.Adds(ctx, line) }
	}
	findings, err := survey.Findings(ctx, side, deployed.Renderings, j.faults)
	result.Findings = findings
	return result, err
}

// programOf records a container whose program is out of reach, and goes on with what is known.
func programOf(ctx context.Context, side *review.Side, container *kube.Container, result *review.Result) *source.Program {
	workload := container.Workload
	subject := "the variables that container " + finding.Code(container.Name) + " in " + finding.Code(workload.File) + " reads"
	record := func(gaps *[]finding.Gap, reason string) {
		if !slices.ContainsFunc(*gaps, func(gap finding.Gap) bool { return gap.Subject == subject }) {
			*gaps = append(*gaps, finding.Gap{Subject: subject, Position: finding.Position{Path: workload.File}, Reason: reason})
		}
	}
	program, err := facts.Program(ctx, side, container)
	if err != nil {
		record(&result.Undetermined, err.Error())
		return &source.Program{Uncovered: err.Error(), Behavior: source.Behavior{EnvOpen: true}}
	}
	if !program.Covered() && len(container.Env) > 0 {
		record(&result.NotCovered, program.Uncovered)
	}
	return program
}

func (j *judge) faults(rendering *kube.Rendering) []survey.Fault {
	processes := j.processes(rendering)
	var faults []survey.Fault
	for _, reader := range processes {
		for _, lack := range reader.lacks() {
			if fault, found := j.explain(lack, processes); found {
				faults = append(faults, fault)
			}
		}
	}
	faults = append(faults, j.patchFaults(rendering, processes)...)
	if j.before != nil {
		faults = append(faults, j.additionFaults(processes)...)
	}
	return faults
}
