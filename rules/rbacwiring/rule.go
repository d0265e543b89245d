// Package rbacwiring reports roles and bindings that cannot do what they appear to do.
package rbacwiring

import (
	"context"
	_ "embed"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is rbac-wiring.
var Rule = review.Rule{ID: "rbac-wiring", Severity: finding.Error, Doc: doc, Tree: check, Group: join}

// Facts is the rule's part of the JSON report.
type Facts struct {
	// Fault is one of the kinds that the README lists.
	Fault string `json:"fault"`
	// Object is the role, binding or workload at fault, as Kind/name.
	Object string `json:"object"`
	// Name is the word at fault: a verb, resource, group, role, account or namespace.
	Name          string `json:"name"`
	Route         string `json:"route"`
	Configuration string `json:"configuration"`
}

// fault is a finding before its lines have been traced, which is slow.
type fault struct {
	kind     string
	name     string
	severity finding.Severity
	field    kube.Field
	title    string
	message  string
	advice   string
	// replacement, if set, is the word that should stand in the place of name.
	replacement string
	// other is the second half, if there is one.
	other        kube.Field
	otherMessage string
}

// install is one configuration of a route.
type install struct {
	*kube.Rendering
	policy    *rbac.Policy
	workloads []*kube.Workload
	// siblings are all the route's configurations, the plainest first.
	siblings []*install
}

func (in *install) isPlainest() bool { return in == in.siblings[0] }

func installsOf(side *review.Side, renderings []*kube.Rendering) []*install {
	installs := make([]*install, len(renderings))
	for i, rendering := range renderings {
		installs[i] = &install{rendering, permissions.PolicyOf(side, rendering), rendering.Workloads(), installs}
	}
	return installs
}

func check(ctx context.Context, side *review.Side) (review.Result, error) {
	routes, result, err := permissions.Routes(ctx, side)
	if err != nil {
		return review.Result{}, err
	}
	world := &surroundings{side: side, renderings: slices.Concat(routes...)}
	for _, renderings := range routes {
		renderings, err := permissions.InBothModes(ctx, side, renderings)
		if err != nil {
			return review.Result{}, err
		}
		worst := map[[3]string]finding.Severity{}
		for _, in := range installsOf(side, slices.Concat(renderings, withoutNamespaces(ctx, side, renderings))) {
			if len(in.policy.Roles)+len(in.policy.Bindings) > 0 {
				result.Covered = append(result.Covered, in.Route.Subject())
			}
			for _, f := range in.faults(ctx, world) {
				if key := [3]string{f.field.Object.File, f.kind, f.name}; f.severity > worst[key] {
					worst[key] = f.severity
					result.Findings = append(result.Findings, in.finding(ctx, world, f))
				}
			}
		}
	}
	return result, ctx.Err()
}

func (in *install) faults(ctx context.Context, world *surroundings) []fault {
	faults := in.ruleFaults()
	faults = append(faults, in.referenceFaults(ctx, world)...)
	faults = append(faults, in.namespaceFaults()...)
	return append(faults, in.twinFaults(world.side.Change != nil)...)
}

func (in *install) finding(ctx context.Context, world *surroundings, f fault) finding.Finding {
	object := f.field.Object
	found := finding.Finding{
		Severity: f.severity, Subject: in.Route.Subject(),
		Identity: finding.Identity{Paths: []string{object.File}, Key: f.kind + " " + f.name},
	}
	if change := world.side.Change; change != nil && change.Base == world.side {
		return found
	}
	simplest := in.simplest(ctx, world, f)
	if overrides := permissions.Overrides(simplest.Configuration, in.siblings[0].Configuration); overrides != "" {
		f.message += " Seen with " + overrides + "."
	}
	found.Position, found.Title, found.Message = f.field.Position(), f.title, f.message
	found.Fix = &finding.Fix{Advice: f.advice, Edit: replaceWord(world.side, f)}
	found.Facts = Facts{f.kind, object.Kind + "/" + object.Name, f.name, in.Route.ID, simplest.Configuration.String()}
	if f.other.Object != nil {
		found.Related = []finding.Related{{Position: f.other.Position(), Message: f.otherMessage}}
	}
	return found
}

func (in *install) simplest(ctx context.Context, world *surroundings, f fault) *kube.Rendering {
	if in.isPlainest() {
		return in.Rendering
	}
	return in.Smallest(ctx, func(rendering *kube.Rendering) bool {
		varied := &install{rendering, rbac.NewPolicy(rendering), rendering.Workloads(), in.siblings}
		for _, other := range varied.faults(ctx, world) {
			if other.kind == f.kind && other.name == f.name {
				return true
			}
		}
		return false
	})
}
