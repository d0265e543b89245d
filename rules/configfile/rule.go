// Package configfile checks a change to crosscheck's own configuration before it takes effect.
package configfile

import (
	"context"
	_ "embed"
	"errors"
	"slices"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is config-file.
var Rule = review.Rule{ID: "config-file", Severity: finding.Error, Doc: doc, Change: check}

func check(_ context.Context, change *review.Change) (review.Result, error) {
	if !slices.ContainsFunc(config.FileNames, change.Diff.Touches) {
		return review.Result{}, nil
	}
	result := review.Result{Covered: []string{"the configuration"}}
	file, err := config.Read(change.Merge.Tree)
	if err == nil {
		_, err = change.ParseConfig(file)
	}
	var mistake *config.Error
	if !errors.As(err, &mistake) {
		return result, err
	}
	result.Findings = []finding.Finding{{
		Severity: finding.Error,
		Position: mistake.Position,
		Title:    finding.Code(mistake.Path) + " is invalid",
		Message:  "The file cannot be loaded: " + mistake.Problem + ". Once it is merged, no other pull request can be reviewed.",
		Identity: finding.Identity{Paths: []string{mistake.Path}, Key: mistake.Problem},
	}}
	return result, nil
}
