package versioncollision

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"crosscheck/internal/claims"
	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

// maxNamed is how many rivals a finding looks into and names.
const maxNamed = 5

// A bid is a claim with the pull request that makes it.
type bid struct {
	review.Sibling
	claim claims.Claim
}

// isFirm is false for a pull request that others should not have to make way for.
func (b bid) isFirm() bool { return !b.Draft && !b.Idle && !b.Outsider }

// byAge puts the oldest first. A change with no number is not opened yet, and so is the newest.
func byAge(a, b bid) int {
	switch {
	case a.Number == 0 || b.Number == 0:
		return cmp.Compare(b.Number, a.Number)
	case a.Created.IsZero() || b.Created.IsZero():
		return cmp.Compare(a.Number, b.Number)
	}
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Number, b.Number))
}

func (j *judge) ownBid(claim claims.Claim) bid {
	return bid{review.Sibling{Number: j.PullRequest.Number, Created: j.PullRequest.Created}, claim}
}

// bids lists the siblings' claims on the same supply, oldest first.
func (j *judge) bids(claim claims.Claim) []bid {
	var bids []bid
	for _, sibling := range j.neighbours {
		for _, theirs := range sibling.Claims.Claims {
			if claim.Competes(theirs) {
				bids = append(bids, bid{sibling, theirs})
			}
		}
	}
	slices.SortStableFunc(bids, byAge)
	return bids
}

// rivals are the open pull requests that made the same claim by themselves, firm ones first.
func (j *judge) rivals(ctx context.Context, claim claims.Claim) (rivals []bid, more int) {
	var firm, loose []bid
	for _, b := range j.bids(claim) {
		if b.claim.Collides(claim) && b.isFirm() {
			firm = append(firm, b)
		} else if b.claim.Collides(claim) {
			loose = append(loose, b)
		}
	}
	for _, b := range slices.CompactFunc(append(firm, loose...), func(a, b bid) bool { return a.Number == b.Number }) {
		if len(rivals) == maxNamed {
			more++
		} else if shared, err := j.sharesCommit(ctx, b); err != nil {
			j.result.NotCovered = append(j.result.NotCovered, b.Gap(err.Error()))
		} else if !shared {
			rivals = append(rivals, b)
		}
	}
	return rivals, more
}

// sharesCommit reports whether the claim is in history that both have, as stacked and promotion
// pull requests do.
func (j *judge) sharesCommit(ctx context.Context, b bid) (bool, error) {
	common, err := j.Repo.MergeBase(ctx, j.HeadCommit, b.Commit)
	if err != nil || common == j.ForkCommit {
		return false, err
	}
	shared, err := claims.Of(ctx, j.Repo, j.BaseCommit, common, j.patterns)
	return slices.ContainsFunc(shared.Claims, func(c claims.Claim) bool {
		return c.Competes(b.claim) && c.Value == b.claim.Value && (c.Kind == claims.Version || c.Path == b.claim.Path)
	}), err
}

func (j *judge) againstSiblings(ctx context.Context, claim claims.Claim) *finding.Finding {
	rivals, more := j.rivals(ctx, claim)
	if len(rivals) == 0 {
		return nil
	}
	last := claim.Previous
	if claim.Kind != claims.Version {
		folder, _ := j.folder(ctx, claim) // Read already, against the base.
		if folder.SharesNumbers(claim) {
			return nil
		}
		last = folder.Last(claim)
	}
	severity, own := finding.Notice, j.ownBid(claim)
	if rivals[0].isFirm() {
		severity = finding.Warning
	}
	oldest := slices.MinFunc(rivals, byAge)
	keeps := byAge(own, oldest) < 0
	suggested := ""
	if !keeps {
		suggested = j.freeValue(claim, last)
	}
	f := j.newFinding(claim, severity, contested, suggested)
	var names []string
	f.Message = "This pull request " + action(claim) + "."
	for _, rival := range rivals {
		names = append(names, rival.Name())
		f.Facts.(*facts).Others = append(f.Facts.(*facts).Others, rival.Number)
		f.Message += fmt.Sprintf(" So does %s (%s)%s.", rival.Name(), standing(rival, own), j.mergeOutcome(ctx, claim, rival))
		f.Related = append(f.Related, finding.Related{
			Position: finding.Position{Commit: rival.Commit, Path: rival.claim.Path, Line: rival.claim.Line}, Message: "the same claim in " + rival.Name(),
		})
	}
	if more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	f.Title = subject(claim) + " is also claimed by " + finding.List(names...)
	f.Message += " " + consequence(claim)
	if keeps {
		f.Fix = &finding.Fix{Advice: "This pull request is the oldest, so it keeps " + finding.Code(claim.Value) + " unless another merges first."}
		if theirs := j.offer(oldest, claim, last); theirs != "" {
			f.Fix.Advice += " " + oldest.Name() + " can take " + finding.Code(theirs) + "."
		}
	} else if f.Fix != nil {
		f.Fix.Advice = oldest.Name() + " is older and keeps " + finding.Code(claim.Value) + ". " + f.Fix.Advice
	}
	return f
}

func standing(rival, own bid) string {
	text := "newer"
	if byAge(rival, own) < 0 {
		text = "older"
	}
	switch {
	case rival.Draft:
		text += ", a draft"
	case rival.Idle:
		text += ", idle"
	case rival.Outsider:
		text += ", from outside the project"
	}
	return text
}

// mergeOutcome says, by a trial merge, what git will make of the two claims.
func (j *judge) mergeOutcome(ctx context.Context, claim claims.Claim, rival bid) string {
	merge, err := j.Repo.Merge(ctx, j.HeadCommit, rival.Commit)
	switch {
	case err != nil:
		return ""
	case slices.Contains(merge.Conflicts, claim.Path):
		return ", and git will report a conflict in " + finding.Code(claim.Path)
	}
	return ", and git will merge the two claims silently"
}
