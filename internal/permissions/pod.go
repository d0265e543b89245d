// Package permissions sets what a workload's code asks of the API server beside what its
// ServiceAccount is granted. The RBAC rules and the permissions command share it.
package permissions

import (
	"context"
	"slices"

	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/review"
	"crosscheck/internal/source"
)

// Pod is a workload in one configuration, with its grants and its needs.
type Pod struct {
	*kube.Workload
	Policy *rbac.Policy
	Access *rbac.Access
	// Programs holds what each of the workload's Containers runs, in the same order.
	Programs []*source.Program
	Needs    []*Need
	// Undetermined lists the containers whose analysis failed.
	Undetermined []finding.Gap
}

// PolicyOf returns the roles and bindings of a rendering.
func PolicyOf(side *review.Side, rendering *kube.Rendering) *rbac.Policy {
	policy, err := review.Memo(side, rendering, func() (*rbac.Policy, error) { return rbac.NewPolicy(rendering), nil })
	if err != nil {
		panic(err) // Only a panic sets it, and the engine reports that.
	}
	return policy
}

// ResourcesOf returns the known resources, with those that the rendering defines.
func ResourcesOf(rendering *kube.Rendering) *resources.Table {
	var defined []resources.Resource
	for _, object := range rendering.Objects {
		if object.Kind != "CustomResourceDefinition" {
			continue
		}
		spec := object.Root().Get("spec")
		defined = append(defined, resources.Resource{
			Group: spec.Get("group").Text(), Kind: spec.Get("names", "kind").Text(), Plural: spec.Get("names", "plural").Text(),
			Singular: spec.Get("names", "singular").Text(), ShortNames: spec.Get("names", "shortNames").Texts(),
			Namespaced: spec.Get("scope").Text() != "Cluster", Source: resources.Defined,
		})
	}
	return resources.Known().With(defined...)
}

// PodsOf analyses every workload of a rendering.
func PodsOf(ctx context.Context, side *review.Side, rendering *kube.Rendering) ([]*Pod, error) {
	return review.Memo(side, podsKey{side, rendering}, func() ([]*Pod, error) {
		policy, table := PolicyOf(side, rendering), ResourcesOf(rendering)
		var pods []*Pod
		for _, workload := range rendering.Workloads() {
			pod := &Pod{Workload: workload, Policy: policy, Access: policy.Access(policy.AccountOf(workload))}
			for _, container := range workload.Containers {
				pod.add(ctx, side, container, table)
			}
			pods = append(pods, pod)
		}
		return pods, ctx.Err()
	})
}

type podsKey struct {
	side      *review.Side
	rendering *kube.Rendering
}

func (p *Pod) add(ctx context.Context, side *review.Side, container *kube.Container, table *resources.Table) {
	program, err := facts.Program(ctx, side, container)
	if err != nil {
		p.Undetermined = append(p.Undetermined, ContainerGap(container, err.Error()))
		program = &source.Program{Uncovered: err.Error()}
	}
	p.Programs = append(p.Programs, program)
	for i := range program.Calls {
		need := newNeed(&program.Calls[i], p.Policy, table)
		need.Container, need.Program = container, program
		p.Needs = append(p.Needs, need)
	}
}

// Subject names a container's code in a rule's coverage, alike in every route that deploys it.
func Subject(container *kube.Container) string {
	return "the API calls of container " + finding.Code(container.Name) + " in " + finding.Code(container.Workload.File)
}

// ContainerGap says why a container's calls were not checked.
func ContainerGap(container *kube.Container, reason string) finding.Gap {
	return finding.Gap{Subject: Subject(container), Position: finding.Position{Path: container.Workload.File}, Reason: reason}
}

// FullyKnown reports whether Needs is all that the pod's own code asks for.
func (p *Pod) FullyKnown() bool {
	return !slices.ContainsFunc(p.Programs, func(program *source.Program) bool {
		return !program.Covered() || len(program.Unresolved) > 0
	})
}

// Runs reports whether one of the pod's containers starts the same code as a program.
func (p *Pod) Runs(program *source.Program) bool {
	return slices.ContainsFunc(p.Programs, func(own *source.Program) bool { return own.ID == program.ID })
}

// HasToken reports whether the pod is given its account's token, as it is unless it or the account opts out.
func (p *Pod) HasToken() bool {
	const key = "automountServiceAccountToken"
	mount := p.Pod.Get(key)
	if account := p.Rendering.Find(rbac.KindServiceAccount, p.Namespace, p.ServiceAccount); account != nil && !mount.Exists() {
		mount = account.Root().Get(key)
	}
	if mount.Text() != "false" {
		return true
	}
	for _, volume := range p.Pod.Get("volumes").Items() {
		for _, projected := range volume.Get("projected", "sources").Items() {
			if projected.Get("serviceAccountToken").Exists() {
				return true
			}
		}
	}
	return false
}

// Same reports whether another configuration's pod is this one.
func (p *Pod) Same(other *Pod) bool {
	if p.ServiceAccount == other.ServiceAccount || p.File == other.File && p.Name == other.Name {
		return true
	}
	// A value may have renamed both the workload and its account.
	return p.File == other.File && p.Rendering.Find(other.Kind, other.Namespace, other.Name) == nil &&
		other.Rendering.Find(p.Kind, p.Namespace, p.Name) == nil
}
