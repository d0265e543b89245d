package envwiring_test

import (
	"os"
	"testing"

	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/envwiring"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func TestFixtures(t *testing.T) { ruletest.Run(t, envwiring.Rule) }
