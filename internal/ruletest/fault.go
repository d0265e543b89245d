package ruletest

import (
	"context"
	"regexp"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

var plantedLine = regexp.MustCompile(`\b(FAULT|DOUBT|HINT|OPAQUE|PANIC)\((.*)\)`)

// Fault is a rule for testing what surrounds the rules. It reports each FAULT(key) in any file as an
// error, DOUBT(key) as a warning and HINT(key) as a notice. A file with OPAQUE(why) is not covered,
// and PANIC(why) panics.
var Fault = review.Rule{ID: "fault", Severity: finding.Error, Doc: "# fault\n\nA line is marked as faulty.\n", Tree: findPlanted}

func findPlanted(_ context.Context, side *review.Side) (review.Result, error) {
	var result review.Result
	for _, file := range side.Tree.Files() {
		if !side.InScope(file.Path) {
			continue
		}
		text, err := side.Tree.ReadText(file.Path)
		if err != nil {
			return result, err
		}
		result.Add(plantedIn(file.Path, text))
	}
	return result, nil
}

func plantedIn(path, text string) review.Result {
	severities := map[string]finding.Severity{"FAULT": finding.Error, "DOUBT": finding.Warning, "HINT": finding.Notice}
	result := review.Result{Covered: []string{path}}
	for i, line := range strings.Split(text, "\n") {
		match := plantedLine.FindStringSubmatch(line)
		position := finding.Position{Path: path, Line: i + 1}
		switch {
		case match == nil:
		case match[1] == "PANIC":
			panic(match[2])
		case match[1] == "OPAQUE":
			return review.Result{NotCovered: []finding.Gap{{Subject: path, Position: position, Reason: match[2]}}}
		default:
			result.Findings = append(result.Findings, finding.Finding{
				Severity: severities[match[1]], Position: position, Subject: path,
				Title: "Planted " + match[2], Message: "It is at " + finding.Code(position.String()) + ".",
				Identity: finding.Identity{Paths: []string{path}, Key: match[2]},
			})
		}
	}
	return result
}
