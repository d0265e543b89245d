package review

import (
	"context"
	"slices"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
)

// afterTime is what the rules that run last get, beyond the review's own limit.
const afterTime = 30 * time.Second

// ruleRun is one rule's part in a review.
type ruleRun struct {
	rule Rule
	// severity is the configured one.
	severity finding.Severity
	// settings decide what this rule may block: the fleet's own for a locked rule.
	settings *config.Config
	waivable bool
	// trustsAdded is true when an ignore comment that the change adds takes effect, because IgnoreRule answers for it.
	trustsAdded bool

	result  Result
	older   []finding.Finding
	ignored []Excused
}

// run runs the chosen rules side by side, then those that ask for the others' findings.
func (e Engine) run(ctx context.Context, side *Side) ([]ruleRun, error) {
	runs, err := e.plan(side.session.settings)
	if err != nil {
		return nil, err
	}
	judgeAll(ctx, side, runs, func(rule Rule) bool { return rule.After == nil }, nil)
	others := &Report{}
	e.settle(others, side, runs)
	// These hold the gate for people, so another rule's slowness must not keep them from running.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterTime)
	defer cancel()
	judgeAll(ctx, side, runs, func(rule Rule) bool { return rule.After != nil }, others)
	return runs, nil
}

// judgeAll leaves a rule that outlasts the context behind, as undetermined.
func judgeAll(ctx context.Context, side *Side, runs []ruleRun, due func(Rule) bool, others *Report) {
	finished := map[int]chan ruleRun{}
	for i, run := range runs {
		if due(run.rule) && run.severity != finding.Off {
			done := make(chan ruleRun, 1)
			finished[i] = done
			go func() { done <- run.judge(ctx, side, others) }()
		}
	}
	for i, done := range finished {
		select {
		case runs[i] = <-done:
		case <-ctx.Done():
			select {
			case runs[i] = <-done:
			default:
				runs[i].result = failure(context.Cause(ctx))
			}
		}
	}
}

func (e Engine) plan(settings *config.Config) ([]ruleRun, error) {
	for _, id := range e.Only {
		if _, err := e.Rule(id); err != nil {
			return nil, err
		}
	}
	fleet, err := config.Parse(e.Fleet.Defaults)
	if err != nil {
		return nil, err
	}
	var runs []ruleRun
	for _, rule := range e.Rules {
		if !e.runs(rule.ID) {
			continue
		}
		run := ruleRun{rule: rule, severity: severityIn(settings, rule), settings: settings}
		if e.locks(rule.ID) {
			run.severity, run.settings = max(run.severity, severityIn(fleet, rule)), fleet
		}
		run.waivable = !slices.Contains(settings.Waivers.Forbid, rule.ID) && !slices.Contains(run.settings.Waivers.Forbid, rule.ID)
		runs = append(runs, run)
	}
	guarded := slices.ContainsFunc(runs, func(run ruleRun) bool { return run.rule.ID == IgnoreRule && run.severity != finding.Off })
	for i := range runs {
		runs[i].trustsAdded = guarded
	}
	return runs, nil
}

// locks counts IgnoreRule among the locked rules, since lowering it would let a comment lower them.
func (e Engine) locks(id string) bool {
	return slices.Contains(e.Fleet.Locked, id) || id == IgnoreRule && len(e.Fleet.Locked) > 0
}

func (e Engine) runs(id string) bool {
	return slices.Contains(e.RuleIDs(), id) && (len(e.Only) == 0 || slices.Contains(e.Only, id))
}

func severityIn(settings *config.Config, rule Rule) finding.Severity {
	if severity, set := settings.Rules[rule.ID]; set {
		return severity
	}
	return rule.Severity
}

func failure(err error) Result {
	return Result{Undetermined: []finding.Gap{{Reason: err.Error()}}}
}

func (r ruleRun) judge(ctx context.Context, side *Side, others *Report) ruleRun {
	attempt := func(step func() (Result, error)) {
		result, err := recovering(step)
		if err != nil {
			result = failure(err)
		}
		r.result.Add(result)
	}
	if r.rule.Tree != nil {
		attempt(func() (Result, error) {
			result, err := r.rule.Tree(ctx, side)
			if err == nil && side.Change != nil {
				result, r.older = subtractBase(ctx, r.rule, side.Change, result)
			}
			return result, err
		})
	}
	if r.rule.Change != nil && side.Change != nil {
		attempt(func() (Result, error) { return r.rule.Change(ctx, side.Change) })
	}
	if r.rule.After != nil {
		attempt(func() (Result, error) { return r.rule.After(ctx, side, others) })
	}
	attempt(func() (Result, error) {
		r.result.Findings, r.older = r.finish(r.result.Findings), r.finish(r.older)
		r.applyIgnoreComments(side)
		ignored := func(gap finding.Gap) bool { return gap.Repo == "" && r.settings.Ignore.Match(gap.Path) }
		r.result.Undetermined = slices.DeleteFunc(r.result.Undetermined, ignored)
		r.result.NotCovered = slices.DeleteFunc(r.result.NotCovered, ignored)
		return Result{}, nil
	})
	return r
}

// finish drops what is ignored or repeated, groups the rest, and applies the configured severity.
func (r ruleRun) finish(findings []finding.Finding) []finding.Finding {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return f.Repo == "" && r.settings.Ignore.Match(f.Path)
	})
	findings = r.distinct(findings)
	if r.rule.Group != nil && len(findings) > 0 {
		findings = r.distinct(r.rule.Group(findings))
	}
	for i, f := range findings {
		if f.Severity >= r.rule.Severity && r.severity > r.rule.Severity {
			findings[i].Severity = max(f.Severity, r.severity)
		} else if _, configured := r.settings.Rules[r.rule.ID]; configured {
			findings[i].Severity = min(f.Severity, r.severity)
		}
	}
	return findings
}

func (r ruleRun) distinct(findings []finding.Finding) []finding.Finding {
	var kept []finding.Finding
	index := map[finding.Fingerprint]int{}
	for _, f := range findings {
		f.Rule = r.rule.ID
		if i, seen := index[f.Fingerprint()]; !seen {
			index[f.Fingerprint()] = len(kept)
			kept = append(kept, f)
		} else if f.Severity > kept[i].Severity {
			kept[i] = f
		}
	}
	return kept
}
