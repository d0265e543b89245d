package bot

import (
	"context"
	"fmt"
	"slices"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/report"
	"crosscheck/internal/review"
	"crosscheck/internal/store"
)

// worstFirst orders the states that a commit's pull requests can be in.
var worstFirst = []forge.GateState{
	forge.GateFailed, forge.GateUndetermined, forge.GateWaiting, forge.GateRunning, forge.GateAdvisory, forge.GatePassed,
}

func running() forge.Gate { return forge.Gate{State: forge.GateRunning, Title: "Reviewing"} }

// showRunning leaves a verdict on the same commit standing, so that a review which changes
// nothing writes nothing.
func (p *pass) showRunning(ctx context.Context) (err error) {
	if p.dry {
		return nil
	}
	if p.gate, err = p.Forge.Gate(ctx, p.repo, p.head); err != nil {
		return err
	}
	if p.gate.State == forge.GateAbsent || (p.hint.Rerun || p.foreign) && p.gate.State != forge.GateRunning {
		return p.setGate(ctx, running())
	}
	return nil
}

func (p *pass) setGate(ctx context.Context, gate forge.Gate) (err error) {
	if p.gate.State == forge.GateRunning {
		gate.ID = p.gate.ID
	}
	p.gate, err = p.Forge.SetGate(ctx, p.repo, p.head, gate)
	return err
}

// conclude sums up the report for the index.
func (p *pass) conclude(ctx context.Context) (outcome, error) {
	tags, err := tagNames(ctx, p.workspace.Repo)
	result := outcome{
		Gate: p.verdict(), Findings: map[finding.Fingerprint]string{}, Waived: map[finding.Fingerprint]string{}, LenientOn: p.lenientOn(),
		At: p.started, Updated: p.pull.Updated, Policy: p.policy, Idle: p.record.idle(),
		Inputs: p.report.Inputs, Tags: releaseDigest(tags, p.record), Watches: len(p.world.topics) > 0,
	}
	for _, f := range p.report.Findings {
		result.Findings[f.Fingerprint()] = f.Rule
		for _, position := range f.Positions() {
			if position.Repo == "" && position.Path != "" && !slices.Contains(result.Inputs, position.Path) {
				result.Inputs = append(result.Inputs, position.Path)
			}
		}
	}
	for _, waived := range p.report.Waived {
		result.Waived[waived.Fingerprint] = waived.Finding.Rule
	}
	return result, err
}

// lenientOn is empty while something blocks or a sign-off may be due: a failed review must not lift either.
func (p *pass) lenientOn() string {
	allowed := p.config.Undetermined == config.Allow && p.report.Verdict == review.Pass && len(p.config.Signoffs) == 0
	if len(p.Engine.Fleet.Locked) == 0 && (p.config.Mode == config.Advisory || allowed) {
		return p.pull.BaseBranch
	}
	return ""
}

func (p *pass) verdict() forge.Gate {
	r := p.report
	gate := forge.Gate{State: forge.GatePassed, Title: report.Title(r), URL: p.detailsURL()}
	switch {
	case r.Waiting:
		gate.State = forge.GateWaiting
	case r.Verdict == review.Fail:
		gate.State = forge.GateFailed
	case r.Verdict == review.Undetermined:
		gate.State = forge.GateUndetermined
	case r.Advisory:
		gate.State = forge.GateAdvisory
	}
	if p.site.GateSummary > 0 {
		gate.Summary = report.Summary(r, p.page(p.site.GateSummary))
	}
	for _, f := range r.Findings {
		if f.Repo == "" && f.Commit == "" && f.Path != "" {
			gate.Annotations = append(gate.Annotations, forge.Annotation{
				Path: f.Path, Line: max(f.Line, 1), Level: f.Severity.String(), Title: report.Plain(f.Title), Message: report.Plain(f.Message),
			})
		}
	}
	return p.site.Fit(gate)
}

func (p *pass) detailsURL() string {
	if summary, _ := p.summary(); summary.URL != "" {
		return summary.URL
	}
	return p.site.PullRequestURL(p.repo, p.number)
}

// showOutcome stores an outcome and sets the commit's gate.
func (p *pass) showOutcome(ctx context.Context, result outcome) error {
	save := func() error {
		return p.Queue.SaveOutcome(ctx, p.key(p.repo), p.head, store.Outcome{Number: p.number, JSON: encode(result)})
	}
	if err := save(); err != nil || p.dry {
		return err
	}
	// The tasks of pull requests that share the commit run side by side. Whichever writes last
	// has looked at the index after the others changed it.
	var written forge.Gate
	for {
		wanted, shared, err := p.commitGate(ctx, result.Gate)
		if err != nil {
			return err
		}
		if p.site.Shows(written, wanted) {
			break
		}
		if written = p.site.Fit(wanted); shared {
			if p.gate, err = p.Forge.Gate(ctx, p.repo, p.head); err != nil {
				return err
			}
		}
		if !p.site.Shows(p.gate, wanted) {
			if err := p.setGate(ctx, wanted); err != nil {
				return err
			}
		}
	}
	result.Shown = true
	return save()
}

// commitGate is the worst gate among the open pull requests that have the head.
func (p *pass) commitGate(ctx context.Context, own forge.Gate) (gate forge.Gate, shared bool, err error) {
	stored, err := p.Queue.Outcomes(ctx, p.key(p.repo), p.head)
	gate, number := own, p.number
	for _, entry := range stored {
		if entry.Number == p.number {
			continue
		}
		shared = true
		other := decode[outcome](entry.JSON)
		if !other.exists() {
			other.Gate = running()
		}
		order := slices.Index(worstFirst, other.Gate.State) - slices.Index(worstFirst, gate.State)
		if order < 0 || order == 0 && entry.Number < number {
			gate, number = other.Gate, entry.Number
		}
	}
	if shared {
		gate.Title = fmt.Sprintf("#%d: %s", number, gate.Title)
	}
	return gate, shared, err
}

// abandonGate ends a check that was left running on a commit that nobody will review now.
func (p *pass) abandonGate(ctx context.Context, commit, reason string) error {
	if p.previous.Shown && !p.hint.Rerun || p.dry {
		return nil
	}
	if holders, err := p.Queue.Outcomes(ctx, p.key(p.repo), commit); err != nil || len(holders) > 1 {
		return err
	}
	gate, err := p.Forge.Gate(ctx, p.repo, commit)
	if err == nil && gate.State == forge.GateRunning {
		_, err = p.Forge.SetGate(ctx, p.repo, commit, forge.Gate{ID: gate.ID, State: forge.GateUndetermined, Title: reason})
	}
	if forge.Lasting(err) {
		return nil
	}
	return err
}
