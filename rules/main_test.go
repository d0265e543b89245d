package rules_test

import (
	"os"
	"testing"

	"crosscheck/internal/kube/render/worker"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}
