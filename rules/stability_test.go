package rules_test

import (
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/demo"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/review"
	"crosscheck/rules"
)

// respelling is one way of writing the demo that must change no finding.
type respelling struct {
	// file rewrites each file, on both sides.
	file func(name, text string) (string, string)
	// moved is what the base gains before the pull request is rebased on it.
	moved gittest.Files
	cores int
}

func eachText(rewrite func(name, text string) string) func(name, text string) (string, string) {
	return func(name, text string) (string, string) { return name, rewrite(name, text) }
}

func TestFindingsDependOnlyOnWhatFilesMean(t *testing.T) {
	want := demoFindings(t, respelling{})
	if len(want) < 4 {
		t.Fatalf("the demo gives only %q", want)
	}
	for name, variant := range map[string]respelling{
		"CRLF": {file: eachText(func(_, text string) string { return strings.ReplaceAll(text, "\n", "\r\n") })},
		"BOM":  {file: eachText(func(_, text string) string { return "\ufeff" + text })},
		"rebased, with every line moved": {
			moved: gittest.Files{"NOTES.md": "news\n"},
			file:  eachText(func(_, text string) string { return "\n\n" + text }),
		},
		"files in another order": {file: func(name, text string) (string, string) {
			// These hold no finding's identity, and now sort before the others.
			if base := path.Base(name); base == "rbac.yaml" || base == "service.yaml" {
				name = path.Dir(name) + "/a-" + base
			}
			return name, text
		}},
		"one core":   {cores: 1},
		"many cores": {cores: 8},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, demoFindings(t, variant)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func demoFindings(t *testing.T, variant respelling) []string {
	if variant.cores > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(variant.cores))
	}
	spell := func(files gittest.Files) gittest.Files {
		if variant.file == nil {
			return files
		}
		spelt := gittest.Files{}
		for name, text := range files {
			name, text = variant.file(name, text)
			spelt[name] = text
		}
		return spelt
	}
	repo := gittest.New(t)
	base := repo.Commit("main", "Start", spell(demo.Main()))
	if variant.moved != nil {
		base = repo.Commit("main", "Move on", variant.moved, base)
	}
	pulls, all := demo.PullRequests(), gittest.Files{}
	for _, pull := range pulls {
		maps.Copy(all, pull.Files)
	}
	request := review.Request{BaseCommit: base, HeadCommit: repo.Commit("all", "Change it all", spell(all), base)}
	request.PullRequest.Body = pulls[3].Body
	request.Siblings = []review.Sibling{{Number: 1, Commit: repo.Commit("other", "Bump", spell(pulls[2].Files), base)}}
	request.Repo = repo.Open()
	report, err := rules.Engine().Review(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	var findings []string
	for _, f := range report.Findings {
		findings = append(findings, f.Severity.String()+" "+f.Title+" "+string(f.Fingerprint()))
	}
	slices.Sort(findings)
	return findings
}
