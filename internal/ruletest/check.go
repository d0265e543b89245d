package ruletest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

// expectation is a line of want, with the indented lines below it.
type expectation struct {
	line  string
	texts []string
}

// Check compares a report with a want section, as the package's comment describes it.
func Check(tb testing.TB, report *review.Report, want string) {
	tb.Helper()
	var problems []string
	unclaimed := slices.Clone(report.Findings)
	expectations := parseWant(want)
	for _, expected := range expectations {
		keyword, rest, _ := strings.Cut(expected.line, " ")
		var met bool
		switch keyword {
		case "error", "warning", "notice":
			i := slices.IndexFunc(unclaimed, func(f finding.Finding) bool {
				return headline(f) == expected.line && holds(fullText(f), expected.texts)
			})
			if met = i >= 0; met {
				unclaimed = slices.Delete(unclaimed, i, i+1)
			}
		default:
			met = meets(report, keyword, rest, expected.texts)
		}
		if !met {
			problems = append(problems, fmt.Sprintf("missing: %s %q", expected.line, expected.texts))
		}
	}
	for _, f := range unclaimed {
		problems = append(problems, "unexpected: "+headline(f))
	}
	for _, gap := range report.Undetermined {
		for _, rule := range gap.Rules {
			if !slices.ContainsFunc(expectations, func(e expectation) bool { return e.line == "undetermined "+rule }) {
				problems = append(problems, "unexpected: undetermined "+rule)
			}
		}
	}
	if len(problems) > 0 {
		tb.Errorf("%s\n\nthe report:\n%s", strings.Join(problems, "\n"), dump(report))
	}
}

func parseWant(want string) []expectation {
	var expectations []expectation
	for line := range strings.Lines(want) {
		text := strings.TrimSpace(line)
		switch {
		case text == "" || line[0] == '#':
		case (line[0] == ' ' || line[0] == '\t') && len(expectations) > 0:
			last := &expectations[len(expectations)-1]
			last.texts = append(last.texts, text)
		default:
			expectations = append(expectations, expectation{line: text})
		}
	}
	return expectations
}

func meets(report *review.Report, keyword, rest string, texts []string) bool {
	switch keyword {
	case "status":
		id, status, _ := strings.Cut(rest, " ")
		return string(report.Outcome(id).Status) == status
	case "verdict":
		return string(report.Verdict) == rest
	case "waived":
		return strconv.Itoa(len(report.Waived)) == rest
	case "older":
		return strconv.Itoa(len(report.Older)) == rest
	case "undetermined":
		return slices.ContainsFunc(report.Undetermined, func(gap review.RuleGap) bool {
			return slices.Contains(gap.Rules, rest) && holds(review.Describe(gap.Gap), texts)
		})
	case "not-covered":
		return holds(gapsText("", report.NotCovered), append(texts, rest))
	case "not-verified":
		return holds(gapsText("", report.NotVerified), append(texts, rest))
	case "table":
		return holds(tablesText(report), append(texts, rest))
	}
	return false
}

func holds(text string, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(part string) bool {
		part, forbidden := strings.CutPrefix(part, "!")
		return strings.Contains(text, part) == forbidden
	})
}

func headline(f finding.Finding) string {
	return fmt.Sprintf("%s %s %s", f.Severity, f.Rule, cmp.Or(f.String(), "-"))
}

func fullText(f finding.Finding) string {
	facts, _ := json.Marshal(f.Facts)
	parts := []string{f.Title, f.Message, string(facts)}
	for _, related := range f.Related {
		parts = append(parts, related.String()+" "+related.Message)
	}
	if f.Fix != nil {
		parts = append(parts, f.Fix.Advice, f.Fix.Snippet)
		if edit := f.Fix.Edit; edit != nil {
			parts = append(parts, "edit "+edit.String(), edit.New)
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func gapsText(label string, gaps []review.RuleGap) string {
	var text strings.Builder
	for _, gap := range gaps {
		fmt.Fprintf(&text, "%s %s %s\n", label, review.Describe(gap.Gap), gap.Position)
	}
	return text.String()
}

func tablesText(report *review.Report) string {
	var text strings.Builder
	for _, table := range report.Tables {
		fmt.Fprintln(&text, "table", table.Title)
		for _, row := range table.Rows {
			fmt.Fprintln(&text, "table", strings.Join(row, " | "))
		}
	}
	return text.String()
}

func dump(report *review.Report) string {
	var text strings.Builder
	for _, f := range report.Findings {
		fmt.Fprintf(&text, "%s\n  %s\n", headline(f), strings.ReplaceAll(fullText(f), "\n", "\n  "))
	}
	for _, outcome := range report.Rules {
		fmt.Fprintln(&text, "status", outcome.ID, outcome.Status, outcome.Reason)
	}
	fmt.Fprintf(&text, "verdict %s\nolder %d\n", report.Verdict, len(report.Older))
	return text.String() + gapsText("undetermined", report.Undetermined) + gapsText("not-covered", report.NotCovered) +
		gapsText("not-verified", report.NotVerified) + tablesText(report)
}
