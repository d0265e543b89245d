package rules_test

import (
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/config"
	"crosscheck/internal/report"
	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
	"crosscheck/internal/testenv"
	"crosscheck/rules"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md from the rules")

var sampleSource = regexp.MustCompile(`(?m)^## (\S+)\n\n<!-- sample: (\S+) -->`)

// TestRulesPageIsReal rebuilds each rule's section from its manual and from the fixture that the page names for it.
func TestRulesPageIsReal(t *testing.T) {
	t.Parallel()
	page := filepath.Join(testenv.Root(t), "docs", "rules.md")
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	samples := map[string]string{}
	for _, match := range sampleSource.FindAllStringSubmatch(string(content), -1) {
		samples[match[1]] = match[2]
	}
	want, _, _ := strings.Cut(string(content), "\n## ")
	for _, rule := range rules.All() {
		sample, ok := samples[rule.ID]
		if !ok {
			t.Fatalf("docs/rules.md needs:\n## %s\n\n<!-- sample: FOLDER/testdata/FIXTURE.txtar -->", rule.ID)
		}
		folder, _, _ := strings.Cut(sample, "/")
		want += fmt.Sprintf("\n## %s\n\n<!-- sample: %s -->\n%s Default: `%s`. [Manual](../rules/%s/README.md).\n\n```text\n%s```\n",
			rule.ID, sample, rule.Summary(), rule.Severity, folder, firstFinding(t, rule.ID, sample))
	}
	if *update {
		err = os.WriteFile(page, []byte(want), 0o644)
	} else if diff := cmp.Diff(want, string(content)); diff != "" {
		err = fmt.Errorf("docs/rules.md is out of date; run go test ./rules -run RulesPage -update\n%s", diff)
	}
	if err != nil {
		t.Error(err)
	}
}

func firstFinding(t *testing.T, id, fixture string) string {
	whole := ruletest.Load(t, fixture).Report(t, rules.All()...)
	for i, f := range whole.Findings {
		if f.Rule != id {
			continue
		}
		var text strings.Builder
		if err := report.Text(&text, &review.Report{Findings: whole.Findings[i : i+1], Excerpts: whole.Excerpts}, report.Terminal{}); err != nil {
			t.Fatal(err)
		}
		return text.String()[:strings.LastIndex(text.String(), "\n\n")+1]
	}
	t.Fatalf("%s gives no finding of %s", fixture, id)
	return ""
}

var (
	relativeLink = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
	yamlBlock    = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	topKey       = regexp.MustCompile(`(?m)^[a-z-]+`)
)

// TestManualHolds follows every link between the pages, and loads every example of the configuration.
func TestManualHolds(t *testing.T) {
	t.Parallel()
	root := testenv.Root(t)
	pages := []string{filepath.Join(root, "README.md")}
	for _, pattern := range []string{"docs/*.md", "rules/*/README.md"} {
		found, _ := filepath.Glob(filepath.Join(root, pattern))
		pages = append(pages, found...)
	}
	for _, page := range pages {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range relativeLink.FindAllStringSubmatch(string(content), -1) {
			if _, err := os.Stat(path.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
		for _, block := range yamlBlock.FindAllStringSubmatch(string(content), -1) {
			// An example is a configuration if its first key is one of the file's.
			key := topKey.FindString(block[1])
			if _, err := config.Parse(config.File{Text: key + ":"}); key == "" || err != nil {
				continue
			}
			if _, err := rules.Engine().ParseConfig(config.File{Name: page, Text: block[1]}); err != nil {
				t.Errorf("an example is invalid: %v", err)
			}
		}
	}
}
