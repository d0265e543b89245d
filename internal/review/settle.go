package review

import (
	"cmp"
	"fmt"
	"slices"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
)

// settle gathers the rules' results into the report and decides its verdict.
func (e Engine) settle(report *Report, side *Side, runs []ruleRun) {
	report.Config = side.Config
	report.Advisory = e.Fleet.Advisory || side.Config.Mode == config.Advisory
	for _, run := range runs {
		report.Rules = append(report.Rules, e.outcome(run, side))
		report.Findings = append(report.Findings, run.result.Findings...)
		report.Older = append(report.Older, run.older...)
		report.Waived = append(report.Waived, run.ignored...)
		report.Undetermined = addGaps(report.Undetermined, run.rule.ID, run.result.Undetermined)
		report.NotCovered = addGaps(report.NotCovered, run.rule.ID, run.result.NotCovered)
		report.NotVerified = addGaps(report.NotVerified, run.rule.ID, run.result.NotVerified)
		report.Tables = append(report.Tables, run.result.Tables...)
	}
	sortFindings(report.Findings)
	sortFindings(report.Older)
	report.conclude()
}

func (e Engine) outcome(run ruleRun, side *Side) Outcome {
	result := run.result
	outcome := Outcome{
		ID: run.rule.ID, Waits: run.rule.Waits, Waivable: run.waivable,
		Checked:       len(slices.Compact(slices.Sorted(slices.Values(result.Covered)))),
		blocksOnError: !e.Fleet.Advisory && run.settings.Mode != config.Advisory,
	}
	outcome.SawWholeTree = side.Change == nil && run.rule.Tree != nil && run.rule.Change == nil &&
		run.severity != finding.Off && len(result.Undetermined) == 0
	outcome.blocksOnUndetermined = outcome.blocksOnError && (run.settings.Undetermined != config.Allow || guardsAuthority(run.rule.ID))
	outcome.applies = outcome.Checked+len(result.Findings)+len(run.older)+len(run.ignored) > 0
	if len(result.Undetermined) > 0 {
		outcome.Fingerprint = undeterminedFingerprint(result.Undetermined, side.Change)
		outcome.undetermined = Describe(result.Undetermined[0])
		if more := len(result.Undetermined) - 1; more > 0 {
			outcome.undetermined += fmt.Sprintf(" (and %d more)", more)
		}
	}
	switch {
	case outcome.applies:
	case run.severity == finding.Off:
		outcome.clean = "switched off in the configuration"
	case run.rule.Tree == nil && side.Change == nil:
		outcome.clean = "it judges a change, not a tree"
	case len(result.NotCovered) > 0:
		outcome.clean = "all that it would check is out of reach"
	}
	return outcome
}

// undeterminedFingerprint changes when something else goes unchecked, so a waiver does not spread to it.
// Rules that stopped at the same things share it, so that one waiver serves them all.
func undeterminedFingerprint(gaps []finding.Gap, change *Change) finding.Fingerprint {
	subjects := make([]string, len(gaps))
	for i, gap := range gaps {
		// A time limit or a crash leaves everything unchecked, so it is accepted for one head alone.
		if subjects[i] = gap.Subject; gap.Subject == "" && change != nil {
			subjects[i] = change.HeadCommit
		}
	}
	slices.Sort(subjects)
	stand := finding.Finding{Identity: finding.Identity{Key: "undetermined", Paths: slices.Compact(subjects)}}
	return stand.Fingerprint()
}

// conclude derives each rule's status, and the verdict, from the findings that still stand.
func (r *Report) conclude() {
	faults, waits, undetermined := false, false, false
	for i := range r.Rules {
		outcome := &r.Rules[i]
		findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return f.Rule != outcome.ID })
		failed := len(findings) > 0 && findings[0].Severity == finding.Error
		switch {
		case failed:
			outcome.Status, outcome.Reason = StatusFailed, Tally(findings)
		case outcome.undetermined != "":
			outcome.Status, outcome.Reason = StatusUndetermined, outcome.undetermined
		case outcome.applies:
			outcome.Status, outcome.Reason = StatusPassed, Tally(findings)
		default:
			outcome.Status, outcome.Reason = StatusNotApplicable, outcome.clean
		}
		faults = faults || failed && outcome.blocksOnError && !outcome.Waits
		waits = waits || failed && outcome.blocksOnError && outcome.Waits
		undetermined = undetermined || outcome.undetermined != "" && outcome.blocksOnUndetermined
	}
	switch {
	case r.Override != nil:
		r.Verdict = Pass
	case faults || waits:
		r.Verdict = Fail
	case undetermined:
		r.Verdict = Undetermined
	default:
		r.Verdict = Pass
	}
	r.Waiting = r.Verdict == Fail && !faults && !undetermined
	// A locked rule blocks even where the repository asked for advisory mode.
	r.Advisory = r.Advisory && r.Verdict == Pass
}

// Tally counts findings by severity in words: 1 error and 2 warnings.
func Tally(findings []finding.Finding) string {
	counts := map[finding.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	var parts []string
	for severity := finding.Error; severity > finding.Off; severity-- {
		if counts[severity] > 0 {
			parts = append(parts, finding.Count(counts[severity], severity.String()))
		}
	}
	return finding.List(parts...)
}

func sortFindings(findings []finding.Finding) {
	slices.SortFunc(findings, func(a, b finding.Finding) int {
		if order := cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)); order != 0 {
			return order
		}
		return cmp.Compare(a.Fingerprint(), b.Fingerprint())
	})
}
