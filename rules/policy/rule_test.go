package policy_test

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/config"
	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/policy"
)

var engine = review.Engine{Rules: []review.Rule{policy.Rule}}

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func TestFixtures(t *testing.T) { ruletest.Run(t, policy.Rule) }

// trials runs a configuration's examples on the manual's repository.
func trials(t *testing.T, settings string) []policy.Trial {
	t.Helper()
	fixture := ruletest.Load(t, "testdata/manual.txt")
	fixture.Files["base/.crosscheck.yml"] = settings
	request := fixture.Request(t)
	tree, err := request.Repo.Tree(t.Context(), request.BaseCommit)
	if err != nil {
		t.Fatal(err)
	}
	side, err := engine.Open(tree, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer side.Close()
	all, err := policy.Bench{Engine: engine, Repo: request.Repo, Side: side, Commit: request.BaseCommit}.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestManualExamples(t *testing.T) {
	t.Parallel()
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(policy.Rule.Doc, -1)
	if len(blocks) == 0 {
		t.Fatal("the manual has no examples")
	}
	for _, block := range blocks {
		for _, trial := range trials(t, block[1]) {
			if trial.Status != policy.Passed || trial.Example == "" && trial.Detail != "" {
				t.Errorf("%+v", trial)
			}
		}
	}
}

func TestExamplesCanFail(t *testing.T) {
	t.Parallel()
	got := trials(t, `
policies:
  - id: standard
    message: Claims are standard
    files: [chart/templates/claim.yaml]
    require: file.spec.storageClassName == "standard"
    examples:
      - {name: harmless, edits: [{file: chart/templates/claim.yaml, replace: spool, with: queue}]}
      - {name: stale, edits: [{file: chart/templates/claim.yaml, replace: premium, with: fast}]}
      - {name: elsewhere, edits: [{file: chart/templates/claim.yaml, replace: standard, with: fast}], at: "chart/templates/claim.yaml:1"}
      - {name: another kind, edits: [{file: chart/templates/claim.yaml, write: "{}"}]}
      - {name: not quiet, edits: [{file: chart/templates/claim.yaml, replace: standard, with: fast}], expect: pass}
  - {id: bare, message: No examples, files: [chart/values.yaml], require: has(file.token)}
  - {id: idle, message: No file, files: [absent.yaml], require: "true"}
`)
	const claim = "`chart/templates/claim.yaml"
	want := []policy.Trial{
		{Policy: "standard", Status: policy.Passed},
		{Policy: "standard", Example: "harmless", Status: policy.Failed, Detail: "expected violation, got no finding"},
		{Policy: "standard", Example: "stale", Status: policy.Failed, Detail: claim + "` holds the text to replace 0 times, not once"},
		{Policy: "standard", Example: "elsewhere", Status: policy.Failed, Detail: "expected violation at " + claim + ":1`, got violation at " + claim + ":6`"},
		{Policy: "standard", Example: "another kind", Status: policy.Failed, Detail: "expected violation, got error at " + claim + ":1`"},
		{Policy: "standard", Example: "not quiet", Status: policy.Failed, Detail: "expected pass, got violation at " + claim + ":6`"},
		{Policy: "bare", Status: policy.Unproven, Detail: "no example shows that it can fail"},
		{Policy: "idle", Status: policy.Failed, Detail: "Policy `idle` says: No file. `absent.yaml` matches no file in this repository. What is not checked does not pass."},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMistakesAreFoundOnLoading(t *testing.T) {
	t.Parallel()
	const opening = "policies:\n  - id: one\n    message: m\n    files: [a.yaml]\n"
	for _, test := range []struct {
		rest    string
		line    int
		problem string
	}{
		{"    require: |\n      file.a == 1 &&\n      file.b ==== 2\n", 7, "Syntax error"},
		{"    require: objects.size() > 0\n", 5, "undeclared reference to 'objects'"},
		{"    require: it.a == 1\n", 5, "undeclared reference to 'it'"},
		{"    require: path\n", 5, "the result is string, where bool is needed"},
		{"    select: path == 'a'\n    require: 'true'\n", 5, "where list is needed"},
		{"    require: path.matches('(')\n", 5, "invalid matches argument"},
		{"    require: !has(file.a)\n", 5, "starts with !"},
		{"    require: ! has(file.a)\n", 5, "starts with !"},
		{"    select: [file.a]\n    require: 'true'\n", 5, "in quotes"},
		{"    requires: 'true'\n", 5, `the nearest known one is "require"`},
		{"    when: 'true'\n", 2, "needs a require expression"},
		{"    routes: [chart]\n    require: 'true'\n", 2, "either routes or files"},
		{"    require: 'true'\n  - {id: one, message: m, files: [b], require: 'true'}\n", 6, "another policy has the id"},
		{"    require: 'true'\n    examples:\n      - name: e\n        edits:\n          - {file: a.yaml, with: b}\n", 9, "exactly one of"},
	} {
		_, err := engine.ParseConfig(config.File{Name: ".crosscheck.yml", Text: opening + test.rest})
		if mistake, ok := errors.AsType[*config.Error](err); !ok || mistake.Line != test.line || !strings.Contains(mistake.Problem, test.problem) {
			t.Errorf("%q: got %v, want %q on line %d", test.rest, err, test.problem, test.line)
		}
	}
}

func TestRepositoryCannotDropFleetPolicies(t *testing.T) {
	t.Parallel()
	fleet := engine
	fleet.Fleet.Defaults = config.File{Name: "fleet.yml", Text: "policies: [{id: fleet, message: m, files: [a], require: 'true'}]"}
	for own, want := range map[string]int{"policies: []": 1, "mode: enforcing": 1, "policies: [{id: own, message: m, files: [a], require: 'true'}]": 2} {
		settings, err := fleet.ParseConfig(config.File{Name: ".crosscheck.yml", Text: own})
		if err != nil || len(settings.Policies) != want || settings.Policies[0].File != "fleet.yml" {
			t.Errorf("%s: got %+v, %v", own, settings, err)
		}
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	t.Parallel()
	fixture := ruletest.Load(t, "testdata/files.txtar")
	for name, text := range fixture.Files {
		if name != "want" {
			fixture.Files[name] = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
		}
	}
	ruletest.Check(t, fixture.Report(t, policy.Rule), fixture.Files["want"])
}
