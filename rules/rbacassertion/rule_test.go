package rbacassertion_test

import (
	"os"
	"strings"
	"testing"

	"crosscheck/internal/config"
	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/rbacassertion"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func TestFixtures(t *testing.T) { ruletest.Run(t, rbacassertion.Rule) }

func TestMistakesInTheConfiguration(t *testing.T) {
	for entry, want := range map[string]string{
		`{account: a, cannot: [{verbs: [get], resources: [secrts]}]}`:           `the nearest known one is "secrets"`,
		`{account: a, cannot: [{verbs: [get], resources: [deployments.apsp]}]}`: `the nearest known one is "deployments.apps"`,
		`{account: a, cannot: [{verbs: [delte], resources: [pods]}]}`:           `the nearest known one is "delete"`,
		`{account: a, can: [{verbs: [get]}]}`:                                   "both verbs and resources",
		`{account: a}`:                                                          "needs can or cannot",
		`{can: [{verbs: [get], resources: [pods]}]}`:                            "needs an account",
		`{account: a, set: [flag], can: [{verbs: [get], resources: [pods]}]}`:   "path=value",
	} {
		settings, err := config.Parse(config.File{Name: ".crosscheck.yml", Text: "assertions:\n  - " + entry + "\n"})
		if err == nil {
			err = rbacassertion.Rule.CheckConfig(settings)
		}
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), ".crosscheck.yml:2") {
			t.Errorf("%s: got %v, want an error on line 2 with %q", entry, err, want)
		}
	}
}
