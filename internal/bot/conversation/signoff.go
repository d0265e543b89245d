package conversation

import (
	"context"
	"errors"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
	"crosscheck/internal/suggest"
	"crosscheck/rules/signoff"
)

func (t *talk) signOff(ctx context.Context, r request) (plan, error) {
	names := t.Config.Signoffs.Names()
	switch {
	case len(names) == 0:
		return plan{}, refuse("The base branch's `.crosscheck.yml` defines no sign-off.")
	case len(r.Args) == 0:
		return plan{}, refuse("%s The names are %s.", misused("signoff"), finding.Codes(names...))
	}
	name := bareWord(r.Args[0])
	if !slices.Contains(names, name) {
		return plan{}, refuse("There is no sign-off %s. Did you mean %s?", finding.Code(name), finding.Code(suggest.Nearest(name, names)))
	}
	if err := t.maySignOff(ctx, r.comment.Author, name); err != nil {
		return plan{}, err
	}
	needs := needed(t.report)
	i := slices.IndexFunc(needs, func(n need) bool { return n.Name == name })
	if i < 0 {
		return plan{}, refuse("Nothing in this pull request needs the sign-off %s.", finding.Code(name))
	}
	content, seen := string(needs[i].fingerprint), t.ledger.Signoffs[name]
	final := t.Pull.Merged && !r.comment.Created.Before(t.Pull.MergedAt)
	if !final && (seen.ID != content || !seen.at(r.comment.Created)) {
		return plan{}, refuse("What %s covers is not what the summary showed when you wrote. Read it and sign again.", finding.Code(name))
	}
	return plan{binding: binding{Target: content}}, nil
}

func (t *talk) applySignoffs(ctx context.Context) error {
	for _, n := range needed(t.report) {
		content := n.fingerprint
		if t.Queued {
			// The queue's commit holds the entries ahead too, so its files are not the ones that were signed.
			content = finding.Fingerprint(t.ledger.Signoffs[n.Name].ID)
		}
		given, err := t.signer(ctx, n.Name, content)
		if err != nil {
			return err
		}
		if given != nil {
			given.Fingerprint = n.fingerprint
			t.report.SignOff(*given)
		}
	}
	return nil
}

// signer finds who has given a sign-off for the content that the pull request's head has, if anyone.
func (t *talk) signer(ctx context.Context, name string, content finding.Fingerprint) (*review.Decision, error) {
	for o := range t.orders() {
		if o.Name != "signoff" || o.Target == "" || o.Target != string(content) {
			continue
		}
		if allowed, err := granted(t.maySignOff(ctx, o.comment.Author, name)); allowed || err != nil {
			return &review.Decision{By: o.comment.Author.Login, URL: o.comment.URL}, err
		}
	}
	for _, approval := range t.approvals() {
		allowed, err := granted(t.maySignOff(ctx, approval.Author, name))
		if allowed {
			allowed, err = t.covers(ctx, approval, content)
		}
		if allowed || err != nil {
			return &review.Decision{By: approval.Author.Login, URL: approval.URL}, err
		}
	}
	return nil, nil
}

// approvals lists the people whose last word, comments aside, is an approval.
func (t *talk) approvals() []forge.Review {
	var approvals []forge.Review
	heard := map[string]bool{}
	for _, r := range slices.Backward(t.Reviews) {
		login := strings.ToLower(r.Author.Login)
		if r.State == forge.ReviewCommented || heard[login] || r.Author.Bot || r.Author.Is(t.Self) {
			continue
		}
		if heard[login] = true; r.State == forge.ReviewApproved {
			approvals = append(approvals, r)
		}
	}
	return approvals
}

// covers reports whether the commit that was approved needed a sign-off for the same content.
func (t *talk) covers(ctx context.Context, approval forge.Review, content finding.Fingerprint) (bool, error) {
	if approval.Commit == t.Pull.HeadCommit {
		t.ledger.Approved[approval.ID] = nil
		for _, name := range t.Config.Signoffs.Names() {
			if seen := t.ledger.Signoffs[name]; seen.ID != "" {
				t.ledger.Approved[approval.ID] = append(t.ledger.Approved[approval.ID], finding.Fingerprint(seen.ID))
			}
		}
		return true, nil
	}
	if _, known := t.ledger.Approved[approval.ID]; !known && t.report != nil {
		// A commit that a force push has taken away cannot be looked at, and so covers nothing.
		if _, err := t.Repo.Resolve(ctx, approval.Commit); errors.Is(err, git.ErrUnknownRevision) {
			return false, nil
		}
		then, err := t.Review(ctx, approval.Commit, nil)
		if err != nil {
			return false, err
		}
		t.ledger.Approved[approval.ID] = nil
		for _, n := range needed(then) {
			t.ledger.Approved[approval.ID] = append(t.ledger.Approved[approval.ID], n.fingerprint)
		}
	}
	return slices.Contains(t.ledger.Approved[approval.ID], content), nil
}

// setLabels keeps a sign-off's label on exactly while it stands. A label that cannot be set does not hold up the gate.
func (t *talk) setLabels(ctx context.Context) error {
	if t.Passive {
		return nil
	}
	wanted := map[string]bool{}
	for _, given := range t.report.Signoffs {
		wanted[t.Config.Signoffs[given.Finding.Facts.(signoff.Facts).Name].Label] = true
	}
	for _, n := range needed(t.report) {
		wanted[t.Config.Signoffs[n.Name].Label] = false
	}
	for label, want := range wanted {
		has := slices.ContainsFunc(t.Pull.Labels, func(set string) bool { return strings.EqualFold(set, label) })
		if label == "" || has == want {
			continue
		}
		change := t.Forge.RemoveLabel
		if want {
			change = t.Forge.AddLabel
		}
		if err := change(ctx, t.repo, t.Pull.Number, label); forge.Lasting(err) {
			t.Log.WarnContext(ctx, "the sign-off's label could not be changed", "label", label, "error", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
