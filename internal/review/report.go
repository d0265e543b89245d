package review

import (
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
)

// Verdict is the answer of a whole review.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Undetermined Verdict = "undetermined"
)

// Status is how one rule ended. Only an error fails a rule.
type Status string

// The statuses.
const (
	StatusPassed        Status = "passed"
	StatusFailed        Status = "failed"
	StatusNotApplicable Status = "not-applicable"
	StatusUndetermined  Status = "undetermined"
)

// Outcome is one rule's line in a report.
type Outcome struct {
	ID     string
	Status Status
	// Reason is prose.
	Reason string
	// Checked counts the subjects that the rule covered.
	Checked int
	// Fingerprint identifies what left the rule undetermined, so that it can be waived.
	Fingerprint finding.Fingerprint
	// Waivable is false when the configuration forbids it.
	Waivable bool
	// SawWholeTree is true when the rule finished, and would have reported any fault of the tree.
	SawWholeTree bool
	// Waits is the rule's own flag.
	Waits bool

	blocksOnError        bool
	blocksOnUndetermined bool
	// undetermined and clean are the reasons for those two endings; applies is false for a rule with nothing to check.
	undetermined, clean string
	applies             bool
}

// Unfinished reports whether the rule left something undetermined, even if it failed as well.
func (o Outcome) Unfinished() bool { return o.Fingerprint != "" }

// Overview describes a change and judges nothing.
type Overview struct {
	// Tables say what changes in the cluster.
	Tables []finding.Table
	// ChangedFiles counts the deployment files that the change touches, and CheckedFiles those that were rendered.
	ChangedFiles, CheckedFiles int
}

// RuleGap is something that one or more rules did not check.
type RuleGap struct {
	finding.Gap
	Rules []string
}

// Report is the result of a review or an audit. Its positions are lines of HeadCommit unless they name another.
type Report struct {
	// Verdict is the gate: it has taken the mode and the undetermined setting into account.
	Verdict Verdict
	// Waiting is true when the verdict is Fail only for want of a person or another merge.
	Waiting bool
	// Advisory is true when nothing blocks, whatever is found.
	Advisory bool
	// BaseCommit is empty in an audit.
	BaseCommit string
	HeadCommit string
	Rules      []Outcome
	// Findings are sorted, worst first.
	Findings []finding.Finding
	// Older holds the faults that the base has too.
	Older        []finding.Finding
	Undetermined []RuleGap
	NotCovered   []RuleGap
	NotVerified  []RuleGap
	Tables       []finding.Table
	Overview     Overview
	// Waived holds what a person excused, and Signoffs what a person approved.
	Waived   []Excused
	Signoffs []Excused
	// Override, if set, passes the gate whatever was found.
	Override *Decision
	// Notes are prose about the review itself, such as a merge conflict.
	Notes []string
	// Excerpts holds the source line of each position in Findings, with secret values masked.
	Excerpts map[finding.Position]string
	// Inputs are the files and folders that rules named with Side.DependsOn.
	Inputs []string
	// Config is the configuration that held.
	Config *config.Config
}

// Count is the number of findings of one severity.
func (r *Report) Count(severity finding.Severity) int {
	count := 0
	for _, f := range r.Findings {
		if f.Severity == severity {
			count++
		}
	}
	return count
}

// Quiet reports whether there is nothing to tell beyond the verdict.
func (r *Report) Quiet() bool {
	return len(r.Findings)+len(r.Undetermined)+len(r.Waived)+len(r.Signoffs) == 0 && r.Override == nil
}

// Outcome returns a rule's line, and the zero Outcome for a rule that did not run.
func (r *Report) Outcome(id string) Outcome {
	for _, outcome := range r.Rules {
		if outcome.ID == id {
			return outcome
		}
	}
	return Outcome{}
}

// addGaps lists a gap once, however many rules met it.
func addGaps(list []RuleGap, rule string, gaps []finding.Gap) []RuleGap {
	index := make(map[finding.Gap]int, len(list))
	for i, listed := range list {
		index[listed.Gap] = i
	}
	for _, gap := range gaps {
		i, listed := index[gap]
		if !listed {
			i, index[gap] = len(list), len(list)
			list = append(list, RuleGap{Gap: gap})
		}
		if !slices.Contains(list[i].Rules, rule) {
			list[i].Rules = append(list[i].Rules, rule)
		}
	}
	return list
}

// Describe puts a gap in one line of prose.
func Describe(gap finding.Gap) string {
	return strings.TrimPrefix(gap.Subject+": "+gap.Reason, ": ")
}
