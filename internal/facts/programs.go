package facts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/review"
	"crosscheck/internal/source"
	"crosscheck/internal/source/program"
)

// Program returns what a container runs and what that does. It is cheap to ask again for a
// container that starts alike. An error means that a program was found and could not be analysed.
func Program(ctx context.Context, side *review.Side, container *kube.Container) (*source.Program, error) {
	return review.Memo(side, containerKey{side, container}, func() (*source.Program, error) { return programOf(ctx, side, container) })
}

type containerKey struct {
	side      *review.Side
	container *kube.Container
}

func programOf(ctx context.Context, side *review.Side, container *kube.Container) (*source.Program, error) {
	planned, err := planOf(ctx, side, container)
	if err != nil {
		return nil, err
	}
	analysed, err := review.Memo(side, planned.Plan, func() (*source.Program, error) { return analyse(ctx, side, planned) })
	if err != nil {
		return nil, err
	}
	declared := declaredCalls(side.Config, container)
	if len(declared) == 0 {
		return analysed, nil
	}
	withDeclared := *analysed
	withDeclared.Calls = slices.Concat(analysed.Calls, declared)
	return &withDeclared, nil
}

// plan is a container's program before its entries are analysed.
type plan struct {
	*program.Plan
	// origin holds the entries' source.
	origin origin
}

type indexKey struct{ tree, repo string }

type planKey struct {
	manifests, source string
	container         [sha256.Size]byte
}

func planOf(ctx context.Context, side *review.Side, container *kube.Container) (plan, error) {
	from, err := originOf(ctx, side, container)
	if err != nil {
		return plan{}, err
	}
	templates, _ := review.Memo(side, side.Tree.ID(), func() (*program.Templates, error) { return &program.Templates{Tree: side.Tree}, nil })
	if container.Workload.Rendering.Route.Repo != "" {
		templates = &program.Templates{}
	}
	described := program.Describe(container, templates)
	described.Declared = from.declared
	described.Resources = func() *resources.Table { return knownResources(side, side.Tree, container.Workload.Rendering) }
	return review.Memo(side, planKey{side.Tree.ID(), from.tree.ID() + from.unreachable, described.Digest()}, func() (plan, error) {
		index, _ := review.Memo(side, indexKey{from.tree.ID(), from.repo}, func() (*program.Index, error) {
			return program.NewIndex(ctx, from.tree, from.repo), nil
		})
		made, err := index.Plan(ctx, described)
		if err == nil && from.unreachable != "" && !made.Covered() {
			made.Uncovered = from.unreachable
		}
		return plan{made, from}, err
	})
}

func analyse(ctx context.Context, side *review.Side, planned plan) (*source.Program, error) {
	result := planned.Program
	result.Behavior = source.Behavior{}
	result.Add(&planned.Behavior, finding.Error)
	if planned.Covered() && planned.origin.repo == "" {
		dependOnBuild(side)
	}
	for i, entry := range planned.Entries {
		behavior, err := behaviorOf(ctx, side, planned.origin.tree, entry)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.ID(), err)
		}
		if entry.Inline == nil && planned.origin.repo != "" {
			behavior = inRepository(behavior, planned.origin.repo)
		}
		if i == 0 {
			result.Invocation = entry.Invocation
		}
		result.Add(behavior, entry.Confidence)
	}
	return &result, nil
}

type buildFilesKey struct{ tree string }

// dependOnBuild notes all that can change which program a container starts.
func dependOnBuild(side *review.Side) {
	_, _ = review.Memo(side, buildFilesKey{side.Tree.ID()}, func() (bool, error) {
		for _, file := range side.Tree.Files() {
			if program.IsBuildFile(file.Path) || strings.HasSuffix(file.Path, ".sh") {
				side.DependsOn(file.Path)
			}
		}
		return true, nil
	})
}

// inRepository copies a behavior with its positions in a linked repository.
func inRepository(behavior *source.Behavior, repo string) *source.Behavior {
	moved := &source.Behavior{}
	moved.Add(behavior, finding.Error)
	for i := range moved.Calls {
		moved.Calls[i].Repo = repo
	}
	for i := range moved.EnvReads {
		moved.EnvReads[i].Repo = repo
	}
	for i := range moved.Unresolved {
		moved.Unresolved[i].Repo = repo
	}
	return moved
}
