package bot

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/report"
	"crosscheck/internal/store"
)

const giveUpTime = time.Minute

// GiveUp shows on the pull request why it has no verdict, so that no check stays pending.
func (b *Bot) GiveUp(ctx context.Context, run *store.Run, cause error) error {
	if run.Kind != kindPull && run.Kind != kindMergeGroup {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, giveUpTime)
	defer cancel()
	if err := b.newPass(run).giveUp(ctx, cause); !forge.Lasting(err) {
		return err
	}
	return nil // There is nowhere to say it but the list of jobs.
}

func (p *pass) giveUp(ctx context.Context, cause error) error {
	index, err := p.Queue.Pulls(ctx, p.key(p.repo))
	if err != nil {
		return err
	}
	p.record = recordIn(index, p.number)
	if p.previous, err = p.outcomeOf(ctx, p.repo, p.record); err != nil {
		return err
	}
	if err := p.readPull(ctx); err != nil {
		if p.head = cmp.Or(p.head, p.hint.Head, p.record.Head); p.head == "" {
			return err
		}
	} else if !p.pull.Open {
		return nil
	}
	reason := finding.Truncate(strings.Join(strings.Fields(cause.Error()), " "), 1000)
	text := "### ❔ crosscheck could not review this\n\n" + report.Inert(reason) +
		"\n\nOnce the cause is mended, push or comment `/crosscheck run`.\n"
	result := p.previous
	result.Gate = forge.Gate{State: forge.GateUndetermined, Title: "Could not review: " + report.Printable(reason), Summary: text}
	result.At, result.Updated, result.Policy, result.Shown = p.started, p.pull.Updated, p.policy, false
	if p.Engine.Fleet.Advisory || p.previous.LenientOn != "" && p.previous.LenientOn == p.pull.BaseBranch {
		result.Gate.State = forge.GateAdvisory
	}
	if p.gate, err = p.Forge.Gate(ctx, p.repo, p.head); err == nil {
		err = p.showOutcome(ctx, result)
	}
	if err == nil {
		p.Metrics.verdicts.WithLabelValues(string(result.Gate.State)).Inc()
	}
	if !errors.Is(err, forge.ErrForbidden) || p.mergeGroup {
		return err
	}
	// Without the right to set the gate, a comment is the only way to be seen.
	if p.comments, err = p.Forge.Comments(ctx, p.repo, p.number); err != nil {
		return err
	}
	_, memory := p.summary()
	return p.putSummary(ctx, memory.marker()+text)
}
