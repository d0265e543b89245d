package conversation

import (
	"context"
	"fmt"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/prose"
	"crosscheck/internal/report"
	"crosscheck/rules/followuplink"
)

func (t *talk) tracked() Tracked {
	tracked := Tracked{}
	for o := range t.orders() {
		if o.Name == "track" && o.Reference != "" {
			tracked[finding.Fingerprint(o.Target)] = o.Reference
		}
	}
	return tracked
}

func (t *talk) track(ctx context.Context, r request) (plan, error) {
	if err := t.people.require(ctx, r.comment.Author, nil, "track a promise"); err != nil {
		return plan{}, err
	}
	if len(r.Args) == 0 {
		return plan{}, misused("track")
	}
	word := bareWord(r.Args[0])
	targets := t.targets()
	for id, reference := range t.tracked() {
		if looksLikeID(word) && strings.HasPrefix(string(id), word) {
			if len(r.Args) == 1 {
				return plan{}, refuse("That promise is tracked already, by %s.", finding.Code(reference))
			}
			targets = []target{{Finding: finding.Finding{Facts: followuplink.Facts{}}, id: id}}
		}
	}
	promise, err := find(word, targets)
	if err != nil {
		return plan{}, err
	}
	facts, isPromise := promise.Facts.(followuplink.Facts)
	if !isPromise {
		return plan{}, refuse("%s is a finding of %s, and only a promise can be tracked.", finding.Code(word), finding.Code(promise.Rule))
	}
	p := plan{binding: binding{Target: string(promise.id)}}
	if len(r.Args) == 1 {
		p.perform = func(ctx context.Context, p *plan) error { return t.fileIssue(ctx, p, facts.Quote, r.comment.Author) }
		return p, nil
	}
	p.Reference = strings.Trim(r.Args[1], "`<>.,")
	if _, ok := prose.ParseReference(p.Reference); !ok {
		return plan{}, refuse("%s is not a reference such as `#12`, `owner/repo#12`, `ABC-123` or an issue's address.", finding.Code(p.Reference))
	}
	return p, nil
}

// recallTrack finds the issue that was filed, and files none.
func (t *talk) recallTrack(ctx context.Context, r request) (plan, error) {
	p, err := t.track(ctx, r)
	if err == nil && p.perform != nil {
		p.Reference, err = t.filedIssue(ctx, p.Target)
	}
	return p, err
}

// issueMarker starts an issue that the bot filed. This format is released.
func (t *talk) issueMarker(promise string) string {
	return fmt.Sprintf("<!-- crosscheck:track v1 %d %s -->\n", t.Pull.Number, promise)
}

func (t *talk) filedIssue(ctx context.Context, promise string) (reference string, err error) {
	issues, err := t.Forge.OwnIssues(ctx, t.repo, t.Pull.Created)
	for _, issue := range issues {
		if strings.HasPrefix(issue.Body, t.issueMarker(promise)) {
			return fmt.Sprint("#", issue.Number), nil
		}
	}
	return "", unfiled(err)
}

// fileIssue looks first, because an earlier pass may have been cut off just after filing it.
func (t *talk) fileIssue(ctx context.Context, p *plan, quote string, asker forge.User) (err error) {
	if p.Reference, err = t.filedIssue(ctx, p.Target); err != nil {
		return err
	}
	if p.Reference == "" {
		body := fmt.Sprintf("%s#%d promised this:\n\n> %s\n\nFiled at the request of %s.",
			t.issueMarker(p.Target), t.Pull.Number, report.Inert(quote), report.Inert(finding.Code(asker.Login)))
		title := fmt.Sprintf("Follow-up to #%d: %s", t.Pull.Number, report.InertTitle(finding.Truncate(quote, 120)))
		issue, err := t.Forge.FileIssue(ctx, t.repo, title, body)
		if err != nil {
			return unfiled(err)
		}
		p.Reference = fmt.Sprint("#", issue.Number)
	}
	p.reply = "Filed as " + p.Reference + "."
	return nil
}

// unfiled makes a refusal of a lasting failure, such as a repository with its issues switched off.
func unfiled(err error) error {
	if forge.Lasting(err) {
		return refuse("I could not file an issue: %v. Attach one with `/crosscheck track ID REFERENCE`.", err)
	}
	return err
}
