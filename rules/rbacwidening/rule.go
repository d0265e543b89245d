// Package rbacwidening shows how a change alters what each account may do.
package rbacwidening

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

// Rule is rbac-widening.
var Rule = review.Rule{ID: "rbac-widening", Severity: finding.Warning, Doc: doc, Change: check}

func check(ctx context.Context, change *review.Change) (review.Result, error) {
	merge, result, err := permissions.Routes(ctx, change.Merge)
	if err != nil {
		return review.Result{}, err
	}
	base, _, err := permissions.Routes(ctx, change.Base)
	if err != nil {
		return review.Result{}, err
	}
	table := finding.Table{Title: "Changes in permissions", Columns: []string{"Account", "Configuration", "Change", "Resource", "Where", "Used by"}}
	for _, renderings := range merge {
		r := route{change: change, after: renderings, before: baseOf(change, renderings[0].Route, base)}
		// The two sides share the renderings of a route that the change leaves alone.
		if slices.Equal(r.before, r.after) || !hasBindings(change.Merge, r.after) && !hasBindings(change.Base, r.before) {
			continue
		}
		result.Covered = append(result.Covered, renderings[0].Route.Subject())
		for _, delta := range r.deltas(ctx) {
			if err := delta.findUses(ctx); err != nil {
				return review.Result{}, err
			}
			overrides := delta.overrides(ctx)
			table.Rows = append(table.Rows, delta.rows(overrides)...)
			result.Findings = append(result.Findings, delta.findings(ctx, overrides)...)
		}
	}
	if len(table.Rows) > 0 {
		result.Tables = []finding.Table{capped(table)}
	}
	return result, ctx.Err()
}

func hasBindings(side *review.Side, renderings []*kube.Rendering) bool {
	return slices.ContainsFunc(renderings, func(r *kube.Rendering) bool { return len(permissions.PolicyOf(side, r).Bindings) > 0 })
}

// baseOf finds a route's renderings on the base, following a route that the change moved.
func baseOf(change *review.Change, route *kube.Route, base [][]*kube.Rendering) []*kube.Rendering {
	for _, renderings := range base {
		if renderings[0].Route.ID == route.ID {
			return renderings
		}
	}
	for _, renderings := range base {
		if moved, is := change.Diff.File(route.File); is && moved.OldPath == renderings[0].Route.File {
			return renderings
		}
	}
	return nil
}

// route is one route on both sides of the change. It has nothing before if it is new.
type route struct {
	change        *review.Change
	before, after []*kube.Rendering
}

// counterpart renders the base in a configuration of the merge. The two sides need not have tried
// the same ones, and a grant is new only if the same values did not give it before.
func (r route) counterpart(ctx context.Context, after *kube.Rendering) (before *kube.Rendering, rendered bool) {
	if len(r.before) == 0 {
		return &kube.Rendering{Route: after.Route}, true
	}
	for _, before := range r.before {
		if before.Configuration.String() == after.Configuration.String() {
			return before, true
		}
	}
	if vary := r.before[0].Vary; vary != nil {
		before = vary(ctx, after.Configuration)
	}
	if before == nil && after == r.after[0] {
		before = r.before[0]
	}
	return before, before != nil
}

// deltas lists what each holder gains and loses, each under the plainest configuration that shows it.
func (r route) deltas(ctx context.Context) []*delta {
	var deltas []*delta
	type told struct {
		holder holder
		permission
		gained bool
	}
	seen := map[told]bool{}
	for _, after := range r.after {
		before, rendered := r.counterpart(ctx, after)
		if !rendered {
			continue
		}
		for _, d := range compare(permissions.PolicyOf(r.change.Base, before), permissions.PolicyOf(r.change.Merge, after)) {
			d.route, d.rendering = r, after
			stale := func(gained bool) func(held) bool {
				return func(h held) bool {
					key := told{d.holder, h.permission, gained}
					repeated := seen[key]
					seen[key] = true
					return repeated || h.madeUp() || len(r.before) == 0 && !r.writes(h)
				}
			}
			d.gained, d.lost = slices.DeleteFunc(d.gained, stale(true)), slices.DeleteFunc(d.lost, stale(false))
			if len(d.gained)+len(d.lost) > 0 && !kube.IsPlaceholder(d.holder.name+d.holder.namespace) {
				deltas = append(deltas, d)
			}
		}
	}
	return deltas
}

// writes reports whether the change has a hand in a new route's grant. It has none when a new
// overlay reaches an old role, or a folder is only moved.
func (r route) writes(h held) bool {
	return slices.ContainsFunc(h.files(), func(path string) bool {
		file, changed := r.change.Diff.File(path)
		return changed && r.change.Base.Tree.Hash(file.OldPath) != r.change.Merge.Tree.Hash(path)
	})
}

func (h held) files() []string {
	if h.Role == nil || h.Role.Builtin {
		return []string{h.Binding.File}
	}
	return []string{h.Binding.File, h.Role.File}
}

// holder is a subject of bindings: an account, a group or a user.
type holder struct{ kind, namespace, name string }

func (h holder) account() rbac.Account { return rbac.Account{Namespace: h.namespace, Name: h.name} }

func (h holder) String() string {
	if h.kind == rbac.KindServiceAccount {
		return finding.Code(h.name)
	}
	return h.kind + " " + finding.Code(h.name)
}
