package conversation

import (
	"context"
	"errors"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/review"
	"crosscheck/rules/ignorecomment"
	"crosscheck/rules/signoff"
)

func (t *talk) waive(ctx context.Context, r request) (plan, error) {
	if err := t.mayWaive(ctx, r.comment.Author); err != nil {
		return plan{}, err
	}
	if len(r.Args) < 2 {
		return plan{}, refuse("A waiver needs a reason. %s", misused("waive"))
	}
	found, err := find(bareWord(r.Args[0]), t.targets())
	if err != nil {
		return plan{}, err
	}
	if !looksLikeID(bareWord(r.Args[0])) && !t.showedHead(r.comment) {
		return plan{}, refuse("The summary did not show this commit when you wrote. Read it, and name the id %s.", finding.Code(found.id.Short()))
	}
	if facts, ok := found.Facts.(signoff.Facts); ok {
		return plan{}, refuse("A sign-off cannot be waived. It is given with %s.", finding.Code("/crosscheck signoff "+facts.Name))
	}
	if !found.undetermined && !t.report.Outcome(found.Rule).Waivable {
		return plan{}, refuse("The configuration forbids waiving %s.", finding.Code(found.Rule))
	}
	return plan{binding: binding{Target: string(found.id)}}, nil
}

func (t *talk) unwaive(ctx context.Context, r request) (plan, error) {
	if err := t.mayUnwaive(ctx, r.comment.Author); err != nil {
		return plan{}, err
	}
	if len(r.Args) == 0 {
		return plan{}, misused("unwaive")
	}
	// A waiver may be taken back while its finding is away.
	targets := t.targets()
	for o := range t.orders() {
		id := finding.Fingerprint(o.Target)
		if o.Name == "waive" && !slices.ContainsFunc(targets, func(known target) bool { return known.id == id }) {
			targets = append(targets, target{id: id})
		}
	}
	found, err := find(bareWord(r.Args[0]), targets)
	return plan{binding: binding{Target: string(found.id)}, perform: t.withdraw}, err
}

// withdraw marks the waivers themselves, because on Gitea any writer can remove the comment that takes them back.
func (t *talk) withdraw(ctx context.Context, p *plan) error {
	for o := range t.orders() {
		if o.Name == "waive" && o.Target == p.Target {
			o.Withdrawn = true
			if err := t.Forge.React(ctx, t.repo, o.comment.ID, withdrawn); err != nil && !errors.Is(err, forge.ErrNotFound) {
				return err
			}
		}
	}
	return nil
}

// recallWaiver gives the id as it was typed if its finding is away.
func (t *talk) recallWaiver(r request) string {
	if len(r.Args) == 0 || r.Name == "waive" && len(r.Args) < 2 {
		return ""
	}
	word := bareWord(r.Args[0])
	// A rule's name meant what the summary showed then.
	if t.report != nil && (looksLikeID(word) || t.showedHead(r.comment)) {
		if found, err := find(word, t.targets()); err == nil {
			return string(found.id)
		}
	}
	if looksLikeID(word) {
		return word
	}
	return ""
}

// waivers gives those that stand, by fingerprint, and nil for each that was taken back.
// An id that is still short is tied, for good, to the one target that has it.
func (t *talk) waivers(ctx context.Context, targets []target) (map[finding.Fingerprint]*review.Decision, error) {
	standing := map[finding.Fingerprint]*review.Decision{}
	for o := range t.orders() {
		if o.Name != "waive" && o.Name != "unwaive" || o.Withdrawn {
			continue
		}
		found, err := find(o.Target, targets)
		if err != nil {
			continue
		}
		o.Target = string(found.id)
		may, decision := t.mayUnwaive, (*review.Decision)(nil)
		if o.Name == "waive" {
			may, decision = t.mayWaive, &review.Decision{Fingerprint: found.id, By: o.comment.Author.Login, Reason: o.reason(), URL: o.comment.URL}
		}
		if allowed, err := granted(may(ctx, o.comment.Author)); err != nil {
			return nil, err
		} else if allowed {
			standing[found.id] = decision
		}
	}
	return standing, nil
}

func (t *talk) applyWaivers(ctx context.Context) error {
	targets := t.targets()
	standing, err := t.waivers(ctx, targets)
	if err != nil {
		return err
	}
	for _, found := range targets {
		waiver, decided := standing[found.id]
		if facts, ok := found.Facts.(ignorecomment.Facts); ok && facts.Added && !decided {
			if waiver, err = t.authorsOwnException(ctx, found, facts); err != nil {
				return err
			}
		}
		if waiver != nil {
			t.report.Waive(*waiver)
		}
	}
	t.decided = standing
	return nil
}

// authorsOwnException lets an author who may waive add an ignore comment without a second word.
func (t *talk) authorsOwnException(ctx context.Context, found target, facts ignorecomment.Facts) (*review.Decision, error) {
	if allowed, err := granted(t.mayWaive(ctx, t.Pull.Author)); !allowed || t.Pull.Author.Bot {
		return nil, err
	}
	return &review.Decision{Fingerprint: found.id, By: t.Pull.Author.Login, Reason: facts.Reason}, nil
}

func (t *talk) override(ctx context.Context, r request) (plan, error) {
	if err := t.mayOverride(ctx, r.comment.Author); err != nil {
		return plan{}, err
	}
	if len(r.Args) == 0 {
		return plan{}, refuse("An override needs a reason. %s", misused("override"))
	}
	if !t.showedHead(r.comment) {
		return plan{}, refuse("An override passes the commit that the summary showed, and that was not %s. Read the summary and comment again.",
			finding.Code(t.Pull.HeadCommit[:7]))
	}
	return plan{binding: binding{Target: t.Pull.HeadCommit}, perform: func(ctx context.Context, p *plan) error {
		t.Log.WarnContext(ctx, "override", "by", r.comment.Author.Login, "head", p.Target, "reason", strings.Join(r.Args, " "))
		return nil
	}}, nil
}

func (t *talk) applyOverride(ctx context.Context) error {
	for o := range t.orders() {
		if o.Name != "override" || o.Target != t.Pull.HeadCommit {
			continue
		}
		if allowed, err := granted(t.mayOverride(ctx, o.comment.Author)); err != nil {
			return err
		} else if allowed {
			t.report.Overrule(review.Decision{By: o.comment.Author.Login, Reason: strings.Join(o.Args, " "), URL: o.comment.URL})
		}
	}
	return nil
}
