package permissions

import (
	"context"
	"slices"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/review"
)

// maxCrossings bounds the configurations that InBothModes adds to a route.
const maxCrossings = 6

type modesKey struct{ first *kube.Rendering }

// InBothModes adds to a route's renderings where it has twin roles. A feature whose grant was
// seen in only one mode is rendered in the other too, since that is where a rule gets forgotten.
func InBothModes(ctx context.Context, side *review.Side, renderings []*kube.Rendering) ([]*kube.Rendering, error) {
	return review.Memo(side, modesKey{renderings[0]}, func() ([]*kube.Rendering, error) {
		first := renderings[0]
		swapped := func(r *kube.Rendering) bool { return swapsRole(PolicyOf(side, r), PolicyOf(side, first)) }
		mode := slices.IndexFunc(renderings, swapped)
		if mode < 0 || first.Vary == nil {
			return renderings, nil
		}
		switches := without(renderings[mode].Configuration, first.Configuration)
		// seen holds the grants met so far in the usual mode, and in the other.
		seen := map[bool]map[rbac.Request]bool{false: {}, true: {}}
		for _, rendering := range renderings {
			addGrants(seen[swapped(rendering)], PolicyOf(side, rendering))
		}
		addGrants(seen[true], PolicyOf(side, first))
		addGrants(seen[false], PolicyOf(side, renderings[mode]))
		all := slices.Clone(renderings)
		for _, rendering := range renderings {
			isSwapped := swapped(rendering)
			if len(all) == len(renderings)+maxCrossings || !addGrants(seen[!isSwapped], PolicyOf(side, rendering)) {
				continue
			}
			crossed := Overlay(rendering.Configuration, switches)
			if isSwapped {
				crossed = without(rendering.Configuration, switches)
			}
			if varied := first.Vary(ctx, crossed); varied != nil && !slices.Contains(all, varied) {
				all = append(all, varied)
			}
		}
		return all, ctx.Err()
	})
}

func swapsRole(policy, usual *rbac.Policy) bool {
	return slices.ContainsFunc(usual.Accounts(), func(account rbac.Account) bool {
		return policy.Access(account).StandsIn(usual.Access(account))
	})
}

// addGrants records the verbs and resources that a policy's roles name, and reports whether any was new.
func addGrants(seen map[rbac.Request]bool, policy *rbac.Policy) (grew bool) {
	before := len(seen)
	for _, role := range policy.Roles {
		for _, rule := range role.Rules {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					if !kube.IsPlaceholder(resource) {
						seen[rbac.Request{Verb: verb, Resource: resource}] = true
					}
				}
			}
		}
	}
	return len(seen) > before
}

func without(configuration, values kube.Configuration) kube.Configuration {
	minus := func(list, other []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(other, item) })
	}
	return kube.Configuration{
		ValuesFiles: minus(configuration.ValuesFiles, values.ValuesFiles),
		Set:         minus(configuration.Set, values.Set), SetString: minus(configuration.SetString, values.SetString),
	}
}
