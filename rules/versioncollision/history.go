package versioncollision

import (
	"cmp"
	"context"
	"slices"

	"crosscheck/internal/claims"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
)

// maxEarlierHeads bounds the work on a branch that was updated very often. The oldest are kept
// as well as the newest, because a bump is absorbed once and never shows again.
const maxEarlierHeads = 40

// absorbedClaims are the bumps that the pull request made and that an update from the base, by
// merge or by rebase, has since dropped from its diff. They hold until it moves the version
// again or no longer changes the package.
func (j *judge) absorbedClaims(ctx context.Context) ([]claims.Claim, error) {
	heads, err := j.earlierHeads(ctx)
	if err != nil {
		return nil, err
	}
	settled := map[string]bool{}
	for _, claim := range j.own {
		settled[claim.Scope] = true
	}
	var absorbed []claims.Claim
	newer := []string{j.HeadCommit}
	for _, head := range heads {
		earlier, err := claims.Of(ctx, j.Repo, j.BaseCommit, head, j.patterns)
		if err != nil {
			j.result.NotCovered = append(j.result.NotCovered, finding.Gap{Subject: "the earlier head " + finding.Code(head), Reason: err.Error()})
			continue
		}
		for _, claim := range earlier.Claims {
			if claim.Kind != claims.Version || settled[claim.Scope] {
				continue
			}
			settled[claim.Scope] = true
			if !j.stillHolds(claim, newer) {
				continue
			}
			if copied, err := j.isCopied(ctx, head, claim); err != nil {
				return nil, err
			} else if !copied {
				_, claim.Line = claims.VersionAt(j.Repo, j.HeadCommit, claim.Path, j.patterns)
				absorbed = append(absorbed, claim)
			}
		}
		newer = append(newer, head)
	}
	return absorbed, context.Cause(ctx)
}

func (j *judge) stillHolds(claim claims.Claim, newerHeads []string) bool {
	withdrawn := slices.ContainsFunc(newerHeads, func(head string) bool {
		version, _ := claims.VersionAt(j.Repo, head, claim.Path, j.patterns)
		return !reached(version, claim)
	})
	current, _ := claims.VersionAt(j.Repo, j.BaseCommit, claim.Scope, j.patterns)
	return !withdrawn && reached(current, claim) && claims.Compare(claim.Value, claim.Previous) >= 0 &&
		j.Diff.Touches(claims.PackageRoot(j.Merge.Tree, claim.Path))
}

// isCopied reports whether a head's bump is the base's own, which a rebase or a cherry-pick has
// given another id. Equal edits alone prove nothing: those are what collides.
func (j *judge) isCopied(ctx context.Context, head string, claim claims.Claim) (bool, error) {
	own, ownErr := j.Repo.Log(ctx, git.LogQuery{From: head, Exclude: []string{j.BaseCommit}, Paths: []string{claim.Path}})
	landed, err := j.Repo.Log(ctx, git.LogQuery{From: j.BaseCommit, Exclude: []string{head}, Paths: []string{claim.Scope}})
	if err = cmp.Or(ownErr, err); err != nil {
		return false, err
	}
	own = slices.DeleteFunc(own, func(commit git.Commit) bool { return len(commit.Parents) > 1 })
	for _, commit := range own {
		if !slices.ContainsFunc(landed, func(other git.Commit) bool {
			return other.Author == commit.Author && other.Written.Equal(commit.Written) && other.Subject == commit.Subject
		}) {
			return false, nil
		}
		if same, err := j.Repo.SamePatch(ctx, j.BaseCommit, commit); !same {
			return false, err
		}
	}
	return len(own) > 0, nil
}

// earlierHeads lists, newest first, the heads that the forge saw and the commits that the base
// was merged into.
func (j *judge) earlierHeads(ctx context.Context) ([]string, error) {
	heads, own, err := j.updatedCommits(ctx, j.HeadCommit)
	if err != nil {
		return nil, err
	}
	for _, head := range slices.Backward(j.PullRequest.EarlierHeads) {
		// A head that is still in the history was not rebased away.
		if own[head] {
			continue
		}
		// An update may have hidden the bump before the rebase. A head that cannot be read is reported later.
		updated, _, _ := j.updatedCommits(ctx, head)
		for _, commit := range append([]string{head}, updated...) {
			if !slices.Contains(heads, commit) {
				heads = append(heads, commit)
			}
		}
	}
	if excess := len(heads) - maxEarlierHeads; excess > 0 {
		heads = slices.Delete(heads, maxEarlierHeads/2, maxEarlierHeads/2+excess)
		j.result.NotCovered = append(j.result.NotCovered, finding.Gap{Subject: finding.Count(excess, "earlier head"), Reason: "only the newest and the oldest are read"})
	}
	return heads, nil
}

// updatedCommits lists those of a head's own commits that the base was merged into.
func (j *judge) updatedCommits(ctx context.Context, head string) (updated []string, own map[string]bool, err error) {
	commits, err := j.Repo.Log(ctx, git.LogQuery{From: head, Exclude: []string{j.BaseCommit}})
	own = map[string]bool{}
	for _, commit := range commits {
		own[commit.ID] = true
	}
	for _, commit := range commits {
		// A merge of two of its own commits, as on a branch that is promoted, is no update.
		fromBase := slices.ContainsFunc(commit.Parents, func(parent string) bool { return !own[parent] })
		for _, parent := range commit.Parents {
			if fromBase && own[parent] {
				updated = append(updated, parent)
			}
		}
	}
	return updated, own, err
}
