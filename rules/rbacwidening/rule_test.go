package rbacwidening_test

import (
	"os"
	"strings"
	"testing"

	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/rbacwidening"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func TestFixtures(t *testing.T) { ruletest.Run(t, rbacwidening.Rule) }

func TestAHugeRuleIsUndetermined(t *testing.T) {
	fixture := ruletest.Load(t, "testdata/gains-and-losses.txtar")
	many := strings.Repeat("x, ", 400)
	fixture.Edit(t, "deploy/rbac.yaml", "[secrets]\n    verbs: [", "["+many+"secrets]\n    verbs: ["+many)
	ruletest.Check(t, fixture.Report(t, rbacwidening.Rule), "undetermined rbac-widening\n  more than 100000 permissions")
}
