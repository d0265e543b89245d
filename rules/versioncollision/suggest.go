package versioncollision

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/claims"
	"crosscheck/internal/finding"
)

// allBids are the siblings' bids and this pull request's own, oldest first.
func (j *judge) allBids(claim claims.Claim) []bid {
	bids := append(j.bids(claim), j.ownBid(claim))
	for _, other := range j.own {
		if other.Competes(claim) && other.Value != claim.Value && claim.Kind != claims.Version {
			bids = append(bids, j.ownBid(other))
		}
	}
	slices.SortStableFunc(bids, func(a, b bid) int {
		if a.Number == b.Number {
			return claims.Compare(a.claim.Value, b.claim.Value)
		}
		return byAge(a, b)
	})
	return bids
}

// freeValue is what this pull request should take in place of a claim. last is the newest that the base has.
func (j *judge) freeValue(claim claims.Claim, last string) string {
	return j.offer(j.ownBid(claim), claim, last)
}

// offer is the value that one bidder for the claim should take, and is empty if it keeps its own.
func (j *judge) offer(to bid, claim claims.Claim, last string) string {
	bids := j.allBids(claim)
	return j.allot(bids, claim, last)[slices.Index(bids, to)]
}

// allot gives a new value to each bid that must give way, and none to one that keeps its
// claim. Every review computes the same allotment, so no two pull requests are offered one value.
func (j *judge) allot(bids []bid, claim claims.Claim, last string) []string {
	allotted := make([]string, len(bids))
	if claim.Kind == claims.Parent {
		// Revisions form a chain: each goes after the one before it.
		for i, b := range bids {
			if b.claim.Value == claim.Value {
				if last != claim.Value {
					allotted[i] = last
				}
				last = b.claim.Name
			}
		}
		return allotted
	}
	wanted := map[string]bool{}
	for _, b := range bids {
		wanted[b.claim.Value] = true
	}
	kept := map[string]bool{}
	// resume holds, for each bump, where the search for a free value stopped.
	resume := map[[2]string]string{}
	for i, b := range bids {
		if i > 0 && bids[i-1].Number == b.Number && bids[i-1].claim.Value == b.claim.Value {
			allotted[i] = allotted[i-1]
			continue
		}
		if !kept[b.claim.Value] && !j.isUsed(b.claim, last) {
			kept[b.claim.Value] = true
			continue
		}
		next, bump := b.claim, [2]string{b.claim.Previous, b.claim.Value}
		if from, searched := resume[bump]; searched {
			next.Value = from
		} else if reached(last, next) {
			next.Value = last
		}
		for next.Value = b.claim.Next(next.Value); wanted[next.Value] || j.isReleased(next); {
			next.Value = b.claim.Next(next.Value)
		}
		wanted[next.Value], allotted[i], resume[bump] = true, next.Value, next.Value
	}
	return allotted
}

func (j *judge) isUsed(claim claims.Claim, last string) bool {
	return reached(last, claim) || j.isReleased(claim)
}

func (j *judge) isReleased(claim claims.Claim) bool {
	if claim.Kind != claims.Version || len(j.tags) == 0 {
		return false
	}
	tag, trails := j.releaseTag(claim, claim.Value)
	return tag != "" && !trails
}

func (j *judge) fix(claim claims.Claim, suggested string) *finding.Fix {
	if suggested == "" {
		return nil
	}
	if claim.Kind == claims.Number {
		name := strings.TrimPrefix(claim.Path, claim.Scope+"/")
		advice := "Rename " + finding.Code(name) + " to " + finding.Code(strings.Replace(name, claim.Value, suggested, 1))
		switch claim.Scheme {
		case claims.Django:
			advice += " and make it depend on the migration before it, or add a merge migration"
		case claims.Migrate:
			advice += ", and its other direction with it"
		}
		return &finding.Fix{Advice: advice + "."}
	}
	fix := &finding.Fix{Advice: "Use " + finding.Code(suggested) + ", which is free."}
	written := claim.Value
	if claim.Kind == claims.Parent {
		fix.Advice = "Set `down_revision` to " + finding.Code(suggested) + " once that is in the base, or add a merge revision."
	} else {
		written, _ = claims.VersionAt(j.Repo, j.HeadCommit, claim.Path, j.patterns)
	}
	text, _ := j.Repo.ReadText(j.HeadCommit, claim.Path) // With no text there is no edit.
	if lines := strings.Split(text, "\n"); claim.Line > 0 && claim.Line <= len(lines) && strings.Count(lines[claim.Line-1], written) == 1 {
		old := lines[claim.Line-1]
		fix.Edit = &finding.Edit{
			Position: finding.Position{Commit: j.HeadCommit, Path: claim.Path, Line: claim.Line},
			EndLine:  claim.Line, Old: old, New: strings.Replace(old, written, suggested, 1),
		}
	}
	return fix
}

func subject(claim claims.Claim) string {
	switch claim.Kind {
	case claims.Version:
		return "Version " + finding.Code(claim.Value)
	case claims.Parent:
		return "The place after revision " + finding.Code(claim.Value)
	}
	return "Number " + finding.Code(claim.Value) + " in " + finding.Code(path.Base(claim.Scope))
}

func action(claim claims.Claim) string {
	switch {
	case claim.Kind == claims.Parent:
		return "adds a revision after " + finding.Code(claim.Value)
	case claim.Kind == claims.Number:
		return "adds number " + finding.Code(claim.Value) + " to " + finding.Code(claim.Scope)
	case claim.Previous == "":
		return "sets " + finding.Code(claim.Path) + " to " + finding.Code(claim.Value)
	}
	return "takes " + finding.Code(claim.Path) + " from " + finding.Code(claim.Previous) + " to " + finding.Code(claim.Value)
}

func consequence(claim claims.Claim) string {
	switch {
	case claim.Kind == claims.Version:
		return "Whichever merges second would ship with no version of its own."
	case claim.Kind == claims.Parent:
		return "With both merged, Alembic has two heads and refuses to upgrade to `head`."
	case claim.Scheme == claims.Django:
		return "With both merged, Django finds conflicting migrations and refuses to migrate."
	case claim.Scheme == claims.Document || claim.Scheme == claims.Custom:
		return "With both merged, one number names two things."
	}
	return "With both merged, the migration tool refuses the duplicate or skips one of the two."
}
