// Package rules lists the rules. Each lives in a folder below, with its manual and its fixtures.
package rules

import (
	"crosscheck/internal/overview"
	"crosscheck/internal/review"
	"crosscheck/rules/configfile"
	"crosscheck/rules/dependson"
	"crosscheck/rules/envtarget"
	"crosscheck/rules/envwiring"
	"crosscheck/rules/followuplink"
	"crosscheck/rules/ignorecomment"
	"crosscheck/rules/mergehotspot"
	"crosscheck/rules/policy"
	"crosscheck/rules/rbacassertion"
	"crosscheck/rules/rbacverbgap"
	"crosscheck/rules/rbacwidening"
	"crosscheck/rules/rbacwiring"
	"crosscheck/rules/rendererror"
	"crosscheck/rules/secretwiring"
	"crosscheck/rules/signoff"
	"crosscheck/rules/tailnetgrant"
	"crosscheck/rules/versioncollision"
	"crosscheck/rules/workflowsecret"
)

// Engine returns the engine as the product runs it.
func Engine() review.Engine { return review.Engine{Rules: All(), Overview: overview.Describe} }

// All returns every rule, in the order that reports list them.
func All() []review.Rule {
	return []review.Rule{
		rendererror.Rule,
		rbacverbgap.Rule,
		rbacwiring.Rule,
		rbacwidening.Rule,
		rbacassertion.Rule,
		envtarget.Rule,
		envwiring.Rule,
		secretwiring.Rule,
		versioncollision.Rule,
		mergehotspot.Rule,
		followuplink.Rule,
		dependson.Rule,
		signoff.Rule,
		ignorecomment.Rule,
		tailnetgrant.Rule,
		policy.Rule,
		workflowsecret.Rule,
		configfile.Rule,
	}
}
