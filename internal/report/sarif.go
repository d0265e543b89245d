package report

import (
	"io"
	"net/url"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID          string    `json:"id"`
	Description sarifText `json:"shortDescription"`
	Help        sarifText `json:"help"`
	Default     struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifText struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown,omitempty"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications"`
}

type sarifNotification struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifResult struct {
	RuleID       string            `json:"ruleId"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Related      []sarifLocation   `json:"relatedLocations,omitempty"`
	Fingerprints map[string]string `json:"partialFingerprints"`
}

type sarifLocation struct {
	ID       int `json:"id,omitempty"`
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Message *sarifText `json:"message,omitempty"`
}

var (
	sarifLevels = map[finding.Severity]string{finding.Error: "error", finding.Warning: "warning", finding.Notice: "note"}
	// In a message's text, brackets make a link and braces a placeholder.
	sarifEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
)

// SARIF writes the report as SARIF 2.1.0. What went unchecked becomes a notification of the run.
func SARIF(out io.Writer, r *review.Report, rules []review.Rule, version string) error {
	run := sarifRun{Results: convert(r.Findings, toSARIFResult)}
	run.Tool.Driver = sarifDriver{Name: "crosscheck", Version: version, Rules: convert(rules, func(rule review.Rule) sarifRule {
		converted := sarifRule{ID: rule.ID, Description: sarifText{Text: rule.Summary()}, Help: sarifText{rule.Doc, rule.Doc}}
		converted.Default.Level = sarifLevels[rule.Severity]
		return converted
	})}
	notifications := []sarifNotification{}
	notify := func(level, label string, gaps []review.RuleGap) {
		for _, gap := range gaps {
			notifications = append(notifications, sarifNotification{level, sarifMessage(label + review.Describe(gap.Gap))})
		}
	}
	notify("error", "Undetermined: ", r.Undetermined)
	notify("note", "Not covered: ", r.NotCovered)
	notify("note", "Not verified: ", r.NotVerified)
	run.Invocations = []sarifInvocation{{Successful: len(r.Undetermined) == 0, Notifications: notifications}}
	return encode(out, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

func sarifMessage(prose string) sarifText {
	return sarifText{Text: sarifEscaper.Replace(oneLine(prose))}
}

func toSARIFResult(f finding.Finding) sarifResult {
	result := sarifResult{
		RuleID: f.Rule, Level: sarifLevels[f.Severity], Message: sarifMessage(f.Title + ". " + f.Message),
		Fingerprints: map[string]string{"crosscheck/v1": string(f.Fingerprint())},
	}
	here := func(position finding.Position) bool { return position.Path != "" && position.Repo == "" }
	// Code scanning refuses a result with no location, so one about the whole change gets the top folder.
	primary := finding.Position{Path: "."}
	if i := slices.IndexFunc(f.Positions(), here); i >= 0 {
		primary = f.Positions()[i]
	}
	result.Locations = []sarifLocation{toSARIFLocation(primary)}
	for i, related := range f.Related {
		if here(related.Position) {
			location := toSARIFLocation(related.Position)
			location.ID, location.Message = i+1, new(sarifMessage(related.Message))
			result.Related = append(result.Related, location)
		}
	}
	return result
}

func toSARIFLocation(position finding.Position) sarifLocation {
	var location sarifLocation
	location.Physical.Artifact.URI = (&url.URL{Path: position.Path}).String()
	location.Physical.Region.StartLine = max(position.Line, 1)
	return location
}
