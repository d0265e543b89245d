package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"crosscheck/internal/finding"
	"crosscheck/internal/report"
	"crosscheck/internal/review"
)

const hostile = "@everyone <img src=x> [a](https://evil.test) www.evil.test **b** <!-- crosscheck:summary --> | ``` `x \x1b[31m\u202e\n# h\n</details>"

func rendered(t rapid.TB, markdown string) string {
	var page bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

var (
	code    = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	mention = regexp.MustCompile(`@\w`)
)

func TestInertIsOnlyTextAndCode(t *testing.T) {
	pieces := append(strings.Split("` `` \\ * _ ~~ [ ]( ) ! < > <!-- --> &amp; # - + 1. 2) = | @a a@b.test http://a.test www.a.test :tada: $x$ a", " "), " ", "\n", "\n\n    ")
	rapid.Check(t, func(t *rapid.T) {
		markdown := report.Inert(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "prose"), ""))
		words := code.ReplaceAllString(rendered(t, markdown), " ")
		words = strings.TrimSuffix(strings.TrimPrefix(words, "<p>"), "</p>\n")
		if strings.Contains(words, "<") || mention.MatchString(words) || strings.Contains(markdown, "<!--") {
			t.Fatalf("%q renders as %q", markdown, words)
		}
	})
}

func hostileReport(findings int) *review.Report {
	at := finding.Position{Path: hostile, Line: 3}
	r := &review.Report{
		Verdict: review.Fail, BaseCommit: "b", HeadCommit: "h", Notes: []string{hostile},
		Rules:    []review.Outcome{{ID: "rule", Status: review.StatusFailed}},
		Excerpts: map[finding.Position]string{at: hostile},
		Tables:   []finding.Table{{Title: hostile, Columns: []string{hostile, "b"}, Rows: [][]string{{finding.Code(hostile), hostile}}}},
	}
	for i := range findings {
		f := finding.Finding{
			Rule: "rule", Severity: finding.Error, Position: at, Title: hostile, Message: finding.Code(at.String()) + hostile,
			Related:  []finding.Related{{Position: finding.Position{Path: hostile}, Message: hostile}},
			Fix:      &finding.Fix{Advice: hostile, Edit: &finding.Edit{Position: at, EndLine: 3, Old: hostile, New: hostile + "2"}},
			Diagram:  &finding.Diagram{Nodes: []string{hostile, "b"}, Links: []finding.Link{{To: 1, Label: hostile, Broken: true}}},
			Identity: finding.Identity{Key: fmt.Sprint(i)},
		}
		r.Findings, r.Older = append(r.Findings, f), append(r.Older, f)
		r.Waived = append(r.Waived, review.Excused{Finding: f, Decision: review.Decision{By: hostile, Reason: hostile}})
		r.NotCovered = append(r.NotCovered, review.RuleGap{Gap: finding.Gap{Subject: hostile, Position: at, Reason: hostile}})
	}
	return r
}

var page = report.Page{Link: func(p finding.Position) string { return "https://forge.test/" + p.Path }, Fixed: []string{hostile}, Commands: true}

func TestAPullRequestsTextStaysText(t *testing.T) {
	r := hostileReport(1)
	for name, markdown := range map[string]string{"summary": report.Summary(r, page), "inline": report.Inline(r.Findings[0], page, true)} {
		outside := code.ReplaceAllString(rendered(t, markdown), "")
		outside = regexp.MustCompile(`href="https://forge.test/[^"]*"`).ReplaceAllString(outside, "")
		for _, live := range []string{"@everyone", "<img", "href=", "<strong>b<", "<h1", "<!--"} {
			if strings.Contains(outside, live) {
				t.Errorf("the %s has a live %s:\n%s", name, live, outside)
			}
		}
		if strings.Contains(markdown, "<!--") || strings.Count(outside, "<details>") != strings.Count(outside, "</details>") {
			t.Errorf("the %s holds a marker, or a fold was closed early:\n%s", name, markdown)
		}
	}
	var text strings.Builder
	if err := report.Text(&text, r, report.Terminal{Verbose: true}); err != nil || strings.ContainsAny(text.String(), "\x1b\u202e") {
		t.Errorf("the terminal gets control codes (%v): %q", err, &text)
	}
}

func TestASummaryFitsItsLimit(t *testing.T) {
	limited := page
	for _, limited.Limit = range []int{60_000, 4_000} {
		summary := report.Summary(hostileReport(1000), limited)
		if len(summary) > limited.Limit || !strings.Contains(summary, "1000 errors") || !strings.Contains(summary, "/crosscheck run") {
			t.Errorf("%d bytes for a limit of %d:\n%.300s", len(summary), limited.Limit, summary)
		}
	}
}

func TestAFixIsASuggestionOnlyWhereItCanBeApplied(t *testing.T) {
	f := finding.Finding{Fix: &finding.Fix{Edit: &finding.Edit{Position: finding.Position{Path: "a", Line: 1}, EndLine: 2, Old: "x\ny", New: "x\nz"}}}
	for suggest, want := range map[bool]string{true: "```suggestion\nx\nz\n```", false: "```diff\n@@ a:1 @@\n x\n-y\n+z\n```"} {
		if body := report.Inline(f, report.Page{}, suggest); !strings.Contains(body, want) {
			t.Errorf("got:\n%s", body)
		}
	}
}

func TestJSONHasNoNullList(t *testing.T) {
	var out strings.Builder
	if err := report.JSON(&out, &review.Report{Findings: []finding.Finding{{}}}); err != nil || strings.Contains(out.String(), "null") {
		t.Errorf("got %v:\n%s", err, &out)
	}
}

func TestSARIF(t *testing.T) {
	r := &review.Report{
		Findings: []finding.Finding{
			{Rule: "rule", Severity: finding.Notice, Position: finding.Position{Path: "a b/é.yaml", Line: 4}, Title: "A [b](1)"},
			{Rule: "rule", Severity: finding.Error},
		},
		Undetermined: []review.RuleGap{{Gap: finding.Gap{Reason: "a limit"}}},
	}
	var out, compact bytes.Buffer
	if err := report.SARIF(&out, r, []review.Rule{{ID: "rule", Severity: finding.Error, Doc: "# rule\n\nWhat it\nfinds."}}, "1"); err != nil {
		t.Fatal(err)
	}
	if err := json.Compact(&compact, out.Bytes()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`"version":"2.1.0"`, `"shortDescription":{"text":"What it finds."}`, `"executionSuccessful":false`, `"level":"note"`, `A \\[b\\](1)`,
		`{"artifactLocation":{"uri":"a%20b/%C3%A9.yaml"},"region":{"startLine":4}}`, `{"uri":"."}`, string(r.Findings[0].Fingerprint()),
	} {
		if !strings.Contains(compact.String(), want) {
			t.Errorf("%s is not in %s", want, &compact)
		}
	}
}
