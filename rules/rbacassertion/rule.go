// Package rbacassertion holds accounts to the can and cannot lists of the configuration.
package rbacassertion

import (
	"context"
	_ "embed"
	"path"
	"slices"
	"strconv"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is rbac-assertion.
var Rule = review.Rule{ID: "rbac-assertion", Severity: finding.Error, Doc: doc, Tree: check, CheckConfig: checkConfig}

const configKey = "assertions"

// assertion is one entry of the configuration, on one side.
type assertion struct {
	config.Assertion
	side  *review.Side
	index int
}

func (a assertion) position(steps ...string) finding.Position {
	position := a.side.Config.Position(append([]string{configKey, strconv.Itoa(a.index)}, steps...)...)
	if a.side.Change != nil && a.side.Change.Diff.Touches(position.Path) {
		position.Commit = a.side.Change.BaseCommit
	}
	return position
}

func (a assertion) subject() string { return "the assertion on " + finding.Code(a.Account) }

func check(ctx context.Context, side *review.Side) (review.Result, error) {
	if len(side.Config.Assertions) == 0 {
		return review.Result{}, nil
	}
	routes, result, err := permissions.Routes(ctx, side)
	if err != nil {
		return review.Result{}, err
	}
	for i, entry := range side.Config.Assertions {
		a := assertion{entry, side, i}
		var own review.Result
		for _, renderings := range routes {
			if route := renderings[0].Route; len(a.Paths) == 0 || a.Paths.Match(route.Dir) || a.Paths.Match(route.File) {
				own.Add(a.checkRoute(ctx, renderings))
			}
		}
		if len(own.Covered) == 0 && (len(routes)+len(result.NotCovered) > 0 || side.Change == nil) {
			own.Add(a.unmatched())
		}
		result.Add(own)
	}
	return result, ctx.Err()
}

// unmatched keeps an assertion from passing because its account has gone. A review sees only some
// routes, so there it is a gap, which blocks if the base had the account.
func (a assertion) unmatched() review.Result {
	if a.side.Change != nil || len(a.side.Paths) > 0 {
		return review.Result{NotCovered: []finding.Gap{{Subject: a.subject(), Position: a.position(), Reason: "no route that was checked has such an account"}}}
	}
	return review.Result{Findings: []finding.Finding{{
		Severity: finding.Warning, Position: a.position("account"), Title: "No ServiceAccount matches " + finding.Code(a.Account),
		Message:  "No route creates, binds or runs as such an account, so the assertion checks nothing.",
		Fix:      &finding.Fix{Advice: "Correct the name; `crosscheck permissions` lists the accounts."},
		Facts:    Facts{Account: a.Account},
		Identity: finding.Identity{Key: "unmatched " + a.Account},
	}}}
}

func (a assertion) checkRoute(ctx context.Context, renderings []*kube.Rendering) review.Result {
	var result review.Result
	first, reported := renderings[0], map[string]finding.Severity{}
	for _, rendering := range slices.Concat(renderings, a.withoutGrants(ctx, first)) {
		varied := a.withValues(ctx, rendering)
		if varied == nil {
			if rendering == first && len(a.accounts(first)) > 0 {
				result.Undetermined = append(result.Undetermined, finding.Gap{
					Subject: a.subject(), Position: a.position("set"), Reason: finding.Code(first.Route.ID) + " does not render with its values",
				})
			}
			continue
		}
		if len(a.accounts(varied)) > 0 {
			result.Covered = append(result.Covered, a.subject())
		}
		for _, b := range a.breaches(varied, rendering == first) {
			if b.severity > reported[b.key()] {
				reported[b.key()] = b.severity
				result.Findings = append(result.Findings, b.finding(ctx, first))
			}
		}
	}
	return result
}

// withoutGrants renders the configurations that switch off a grant on which a can relies.
func (a assertion) withoutGrants(ctx context.Context, plainest *kube.Rendering) []*kube.Rendering {
	rendering := a.withValues(ctx, plainest)
	if rendering == nil {
		return nil
	}
	var guards []string
	policy, table := permissions.PolicyOf(a.side, rendering), permissions.ResourcesOf(rendering)
	for _, account := range a.accounts(rendering) {
		for _, ability := range a.Can {
			for _, request := range requests(ability, can, account, table) {
				if grant, allowed := policy.Access(account).Allowing(request); allowed && !grant.Role.Builtin {
					guards = slices.Concat(guards, grant.Role.Root().Guards(), grant.Binding.Root().Guards(),
						permissions.InnerGuards(grant.Role, grant.Rule, request.Verb, request.Resource))
				}
			}
		}
	}
	return permissions.SwitchedOff(ctx, plainest, guards)
}

// withValues lays the assertion's values over a configuration. It is nil if the chart refuses them.
func (a assertion) withValues(ctx context.Context, rendering *kube.Rendering) *kube.Rendering {
	if len(a.Set) == 0 || rendering.Vary == nil {
		return rendering
	}
	return rendering.Vary(ctx, permissions.Overlay(rendering.Configuration, kube.Configuration{Set: a.Set}))
}

// accounts lists the matching accounts that a rendering binds, creates or runs as.
func (a assertion) accounts(rendering *kube.Rendering) []rbac.Account {
	policy := permissions.PolicyOf(a.side, rendering)
	candidates := policy.Accounts()
	for _, workload := range rendering.Workloads() {
		candidates = append(candidates, policy.AccountOf(workload))
	}
	for _, object := range rendering.Objects {
		if object.Kind == rbac.KindServiceAccount {
			candidates = append(candidates, rbac.Account{Namespace: policy.Namespace(object.Namespace), Name: object.Name})
		}
	}
	var accounts []rbac.Account
	for _, account := range candidates {
		if matches, _ := path.Match(a.Account, account.Name); matches && !slices.Contains(accounts, account) {
			accounts = append(accounts, account)
		}
	}
	return accounts
}
