// Package secretwiring follows one credential from the program that writes it to the file that is read.
package secretwiring

import (
	"context"
	_ "embed"
	"slices"
	"sync"

	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/kube/stores"
	"crosscheck/internal/review"
	"crosscheck/internal/source"
	"crosscheck/internal/survey"
)

//go:embed README.md
var doc string

// Rule is secret-wiring.
var Rule = review.Rule{ID: "secret-wiring", Severity: finding.Error, Doc: doc, Tree: run}

// Facts is the "facts" object of a finding.
type Facts struct {
	Check string `json:"check"`
	// Name is the writer's variable that holds the disputed part, if one does.
	Name      string `json:"name,omitempty"`
	Secret    string `json:"secret"`
	Namespace string `json:"namespace,omitempty"`
	Key       string `json:"key,omitempty"`
	// Optional is true when the reader starts without the Secret.
	Optional bool `json:"optional"`
}

// judge holds what the checks of one tree share.
type judge struct {
	side    *review.Side
	catalog *stores.Catalog
	program func(*kube.Container) *source.Program
	// formerRights is what each writer could do on the base. It is empty unless this tree is a merge result.
	formerRights func() map[writerID][]string
}

func run(ctx context.Context, side *review.Side) (review.Result, error) {
	var result review.Result
	deployed, err := facts.Deployments(ctx, side)
	if err != nil {
		return result, err
	}
	deployed.Cover(&result)

	var failure error
	j := &judge{side: side, catalog: stores.NewCatalog(side.Tree, deployed.Renderings)}
	j.program = func(container *kube.Container) *source.Program {
		program, err := facts.Program(ctx, side, container)
		if err != nil {
			failure = err
			return &source.Program{Uncovered: err.Error()}
		}
		return program
	}
	j.formerRights = sync.OnceValue(func() map[writerID][]string {
		if side.Change == nil || side != side.Change.Merge {
			return nil
		}
		base, err := facts.Deployments(ctx, side.Change.Base)
		if err != nil {
			failure = err
			return nil
		}
		return writeRights(base.Renderings)
	})
	result.Findings, err = survey.Findings(ctx, side, deployed.Renderings, j.faults)
	if failure != nil {
		result.Undetermined = append(result.Undetermined, finding.Gap{Reason: failure.Error()})
	}
	return result, err
}

// scene is one rendering, as far as credentials go.
type scene struct {
	*judge
	route    *kube.Route
	produced stores.Set
	policy   func() *rbac.Policy
	writers  []*writer
	readers  []*reader
}

func (j *judge) faults(rendering *kube.Rendering) []survey.Fault {
	s := &scene{
		judge: j, route: rendering.Route, produced: stores.Of(rendering),
		policy: sync.OnceValue(func() *rbac.Policy { return rbac.NewPolicy(rendering) }),
	}
	for _, workload := range rendering.Workloads() {
		s.readers = append(s.readers, readersOf(workload, s.produced)...)
		for _, container := range workload.Containers {
			s.writers = append(s.writers, s.writersOf(container)...)
		}
	}
	var faults []survey.Fault
	var chained []*reader
	for _, w := range s.writers {
		readers := s.readersFor(w)
		chained = append(chained, readers...)
		faults = append(faults, s.writerFaults(w, readers)...)
	}
	for _, r := range s.readers {
		if !slices.Contains(chained, r) {
			c := chain{reader: r, store: s.produced.Resolve(r.Reference)}
			faults = append(faults, s.report(c, s.fileBreaches(c))...)
		}
	}
	return faults
}

func (s *scene) writerFaults(w *writer, readers []*reader) []survey.Fault {
	var faults []survey.Fault
	whole, agreed := chain{writer: w, pin: s.pinFor(w, readers)}, true
	for _, r := range readers {
		c := whole
		c.reader, c.store = r, s.produced.Resolve(r.Reference)
		breaches := addressBreaches(c)
		if len(breaches) == 0 {
			breaches = slices.Concat(s.keyBreaches(c), s.fileBreaches(c))
		} else {
			agreed = false
		}
		faults = append(faults, s.report(c, breaches)...)
	}
	// Where the writer aims at the wrong Secret, a Role that refuses it is the same fault.
	if agreed {
		if len(readers) > 0 {
			whole.reader = readers[0]
		}
		faults = append(faults, s.report(whole, s.roleBreaches(whole))...)
	}
	return faults
}
