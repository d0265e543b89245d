package envtarget_test

import (
	"os"
	"testing"

	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/envtarget"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func TestFixtures(t *testing.T) { ruletest.Run(t, envtarget.Rule) }
