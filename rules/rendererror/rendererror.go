// Package rendererror reports routes and configurations that Helm, kustomize or kubectl would reject.
package rendererror

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is render-error.
var Rule = review.Rule{ID: "render-error", Severity: finding.Error, Doc: doc, Tree: check}

// Facts is the rule's part of the JSON report.
type Facts struct {
	Kind          kube.FailureKind `json:"kind"`
	Route         string           `json:"route"`
	Configuration string           `json:"configuration"`
}

func check(ctx context.Context, side *review.Side) (review.Result, error) {
	var result review.Result
	deployed, err := facts.Deployments(ctx, side)
	if err != nil {
		return result, err
	}
	deployed.Cover(&result)
	judge := judge{side: side}
	if side.Change != nil && side != side.Change.Base {
		if judge.base, err = facts.Deployments(ctx, side.Change.Base); err != nil {
			return result, err
		}
	}
	// Of the findings with one identity the first is kept, which is to have the fewest overrides.
	failures := slices.Clone(deployed.Failures)
	slices.SortStableFunc(failures, func(a, b kube.Failure) int { return a.Configuration.Size() - b.Configuration.Size() })
	for _, failure := range failures {
		regressed := judge.regressed(failure)
		if severity := judge.severity(ctx, failure, regressed); severity != finding.Off {
			result.Findings = append(result.Findings, describe(side, failure, severity, regressed))
		}
	}
	return result, nil
}

type judge struct {
	side *review.Side
	// base is nil unless the side is the merge of a change.
	base *facts.Deployed
}

// regressed reports whether the base renders the same route in the same configuration. Needing
// values that users supply does not count against it, unless that is the failure in question.
func (j judge) regressed(failure kube.Failure) bool {
	if j.base == nil || !j.base.Tried(failure.Route, failure.Configuration) {
		return false
	}
	if failure.Route.Packaging == kube.Plain && !j.side.Change.Base.Tree.Has(failure.Path) {
		return false
	}
	return !slices.ContainsFunc(j.base.Failures, func(old kube.Failure) bool {
		if old.Route.ID != failure.Route.ID || old.Configuration.String() != failure.Configuration.String() {
			return false
		}
		return wantsValues(failure) && (old.Kind == failure.Kind || failure.Kind == kube.Refused) ||
			!wantsValues(old) && (old.Path == failure.Path || old.Kind == kube.BrokenRoute)
	})
}

func wantsValues(failure kube.Failure) bool {
	return failure.Kind == kube.Refused || failure.Kind == kube.UnsetValue
}

func (j judge) severity(ctx context.Context, failure kube.Failure, regressed bool) finding.Severity {
	isChosen := len(failure.Configuration.ValuesFiles) > 0 || failure.Route.IsRelease()
	isAutomatic := !isChosen && !failure.Configuration.IsDefault()
	switch {
	case !regressed && (wantsValues(failure) || failure.Doubtful):
		return finding.Off
	case failure.Kind == kube.Refused && !isChosen:
		// A new required value is deliberate, and only an automatic configuration lacks it.
		if isAutomatic {
			return finding.Off
		}
		return finding.Notice
	case failure.Doubtful && isAutomatic && kube.IsPlaceholder(failure.Configuration.String()):
		// It is listed as not covered.
		return finding.Off
	case failure.Doubtful && isAutomatic:
		return finding.Notice
	case failure.Doubtful, failure.Kind == kube.UnsetValue && isAutomatic:
		return finding.Warning
	case regressed, j.base != nil && j.side.Change.Adds(ctx, failure.Position):
		return finding.Error
	case failure.Kind == kube.InvalidYAML && !kube.IsPlaceholder(failure.Configuration.String()):
		return finding.Error
	}
	// It may be meant for other values, an older tool, or files that a build step adds.
	return finding.Warning
}

var digits = regexp.MustCompile(`\d+`)

func describe(side *review.Side, failure kube.Failure, severity finding.Severity, regressed bool) finding.Finding {
	route, file := failure.Route, finding.Code(failure.Path)
	title, cause := file+" does not render", "fails with"
	advice := "Fix the line, and check it with " + finding.Code(command(failure)) + "."
	switch failure.Kind {
	case kube.InvalidYAML:
		title, cause = file+" gives invalid YAML", "gives YAML that does not parse:"
	case kube.BrokenRoute:
		title = route.Subject() + " does not build"
	case kube.UnsetValue:
		title = file + " reads a value that is not set"
		advice = "Give the value a default in " + finding.Code("values.yaml") + ", or guard its use."
	case kube.Refused:
		title, cause = route.Subject()+" refuses values that it took before", "stops the installation with"
		advice = "Supply the value wherever the chart is installed, or give it a default."
	}
	message := fmt.Sprintf("%s %s %s. Installing the %s", finding.Code(failure.String()), cause, finding.Code(failure.Message), route.Subject())
	if !failure.Configuration.IsDefault() {
		message += " with " + finding.Code(failure.Configuration.String())
	}
	if message += " will fail."; regressed {
		message += " It rendered before this change."
	}
	if failure.Doubtful {
		message += " A placeholder, or a part that is not in the repository, may be the cause."
	}
	found := finding.Finding{
		Severity: severity, Position: failure.Position, Title: title, Message: message,
		Fix:      &finding.Fix{Advice: advice},
		Facts:    Facts{Kind: failure.Kind, Route: route.ID, Configuration: failure.Configuration.String()},
		Identity: finding.Identity{Paths: []string{failure.Path}, Key: string(failure.Kind) + " " + digits.ReplaceAllString(failure.Message, "")},
		Subject:  route.Subject(),
	}
	if failure.Kind == kube.InvalidYAML {
		// The parser words one misplaced block differently from one configuration to the next.
		found.Identity.Key = string(failure.Kind) + " " + lineText(side, failure.Position)
	}
	for _, values := range failure.Configuration.ValuesFiles {
		found.Related = append(found.Related, finding.Related{Position: finding.Position{Path: values}, Message: "the values that it fails with"})
	}
	if route.File != failure.Path && route.Packaging != kube.Plain {
		found.Related = append(found.Related, finding.Related{Position: finding.Position{Path: route.File}, Message: "the route that fails"})
	}
	return found
}

// lineText tells apart the faults of one file without their line numbers.
func lineText(side *review.Side, position finding.Position) string {
	text, _ := side.Tree.ReadText(position.Path)
	if lines := strings.Split(text, "\n"); position.Line > 0 && position.Line <= len(lines) {
		return strings.TrimSpace(lines[position.Line-1])
	}
	return ""
}

func command(failure kube.Failure) string {
	switch route := failure.Route; {
	case route.Packaging == kube.Kustomize:
		return "kustomize build " + route.Dir
	case route.IsRelease():
		return "crosscheck render " + route.File
	case route.Packaging == kube.Plain:
		return "kubectl apply --dry-run=client -f " + failure.Path
	case failure.Configuration.IsDefault():
		return "helm template " + route.Dir
	}
	return "helm template " + failure.Route.Dir + " " + failure.Configuration.String()
}
