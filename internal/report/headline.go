package report

import (
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

// Title is the verdict in one plain line, as a check shows it.
func Title(r *review.Report) string {
	title := Plain(headline(r))
	if changed := r.Overview.ChangedFiles; changed > 0 {
		title += fmt.Sprintf(" · %d of %s checked", r.Overview.CheckedFiles, finding.Count(changed, "changed deployment file"))
	}
	return title
}

// headline is the verdict in prose.
func headline(r *review.Report) string {
	faults := slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return waits(r, f) })
	tally, unfinished := review.Tally(faults), unfinishedRules(r)
	var details []string
	if tally != "" {
		details = append(details, tally)
	}
	if len(unfinished) > 0 {
		details = append(details, finding.Count(len(unfinished), "rule")+" could not finish")
	}
	if len(r.Waived) > 0 {
		details = append(details, fmt.Sprintf("%d waived", len(r.Waived)))
	}
	if i := slices.IndexFunc(r.Findings, func(f finding.Finding) bool { return waits(r, f) }); i >= 0 {
		details = slices.Insert(details, 0, lowerFirst(r.Findings[i].Title))
	}
	word := map[review.Verdict]string{review.Pass: "Passed", review.Fail: "Failed", review.Undetermined: "Undetermined"}[r.Verdict]
	switch {
	case r.Override != nil:
		word = "Overridden by " + finding.Code(r.Override.By)
	case r.Waiting:
		word = "Waiting"
	case r.Advisory:
		word = "Advisory"
	}
	if len(details) == 0 {
		details = []string{"no findings"}
	}
	return word + ": " + strings.Join(details, ", ")
}

func waits(r *review.Report, f finding.Finding) bool {
	return f.Severity == finding.Error && r.Outcome(f.Rule).Waits
}

func unfinishedRules(r *review.Report) []review.Outcome {
	return slices.DeleteFunc(slices.Clone(r.Rules), func(outcome review.Outcome) bool { return !outcome.Unfinished() })
}

func lowerFirst(text string) string {
	if len(text) < 2 || text[0] < 'A' || text[0] > 'Z' || text[1] < 'a' && text[1] != ' ' {
		return text
	}
	return strings.ToLower(text[:1]) + text[1:]
}

// Risk is how much care a merge deserves.
type Risk struct {
	Level string `json:"level"`
	// Reason is one sentence of prose.
	Reason string `json:"reason"`
}

// riskOf is high for a proven fault; medium for a likely or a waived one, something unchecked or
// something awaited; and low otherwise.
func riskOf(r *review.Report) Risk {
	var proven, likely, awaited []string
	for _, f := range r.Findings {
		switch {
		case waits(r, f):
			awaited = append(awaited, lowerFirst(f.Title))
		case f.Severity == finding.Error:
			proven = append(proven, lowerFirst(f.Title))
		case f.Severity == finding.Warning:
			likely = append(likely, lowerFirst(f.Title))
		}
	}
	for _, waived := range r.Waived {
		if waived.Finding.Severity == finding.Error {
			likely = append(likely, "an error of "+finding.Code(waived.Finding.Rule)+" was waived")
		}
	}
	if len(r.Undetermined) > 0 {
		awaited = append(awaited, "part of the change could not be checked")
	}
	reasons := slices.Compact(slices.Concat(proven, likely, awaited))
	level := "medium"
	switch {
	case len(reasons) == 0:
		return Risk{"low", "nothing that was checked is likely to fail."}
	case len(proven) > 0:
		level = "high"
	}
	const named = 2
	if len(reasons) > named {
		reasons = append(reasons[:named], fmt.Sprintf("%d more below", len(reasons)-named))
	}
	return Risk{level, strings.Join(reasons, "; ") + "."}
}

func shortCommit(id string) string { return id[:min(len(id), 7)] }

// decided says who decided, and where.
func decided(decision review.Decision) string {
	switch {
	case decision.By == "":
		return "the comment at " + finding.Code(decision.Comment.String())
	case decision.From != 0:
		return fmt.Sprintf("%s in #%d", finding.Code(decision.By), decision.From)
	}
	return finding.Code(decision.By)
}
