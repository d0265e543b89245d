package facts_test

import (
	"testing"

	"crosscheck/internal/ruletest"
	"crosscheck/rules/rbacverbgap"
)

// The keys sources, manifests and needs are seen through the rule that depends most on them.
func TestProgramConfiguration(t *testing.T) {
	ruletest.RunGlob(t, "testdata/programs/*.txtar", rbacverbgap.Rule)
}
