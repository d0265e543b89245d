package versioncollision

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/claims"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
)

func (j *judge) alreadyReleased(ctx context.Context, claim claims.Claim, current string) (*finding.Finding, error) {
	tag, trails := j.releaseTag(claim, claim.Value)
	if tag == "" || trails || !claim.Manifest || j.isBundled(claim) {
		return nil, nil
	}
	commit := j.tags[tag]
	if own, err := j.isOwnRelease(ctx, commit); own || err != nil {
		return nil, err
	}
	since, err := j.Repo.Diff(ctx, commit, j.HeadCommit)
	if err != nil || !since.Touches(path.Dir(claim.Path)) {
		return nil, err
	}
	severity, effect := finding.Error, "Publishing it again would fail, or replace that release."
	if elsewhere, err := j.releasesElsewhere(ctx, claim); err != nil {
		return nil, err
	} else if elsewhere {
		severity, effect = finding.Notice, "The version before it was released from another branch too, so this one may only be catching up."
	}
	f := j.newFinding(claim, severity, released, j.freeValue(claim, current))
	f.Title = "Version " + finding.Code(claim.Value) + " is already released"
	f.Message = fmt.Sprintf("This pull request %s, which the tag %s has released with other contents. %s", action(claim), finding.Code(tag), effect)
	f.Related = []finding.Related{{Position: finding.Position{Commit: commit, Path: claim.Scope}, Message: "as tagged " + finding.Code(tag)}}
	return f, nil
}

// releasesElsewhere reports whether the old version and the new one were both tagged on commits
// that the base lacks, as where release branches publish and the main one follows.
func (j *judge) releasesElsewhere(ctx context.Context, claim claims.Claim) (bool, error) {
	for _, version := range []string{claim.Previous, claim.Value} {
		tag, trails := j.releaseTag(claim, version)
		if tag == "" || trails {
			return false, nil
		}
		if inBase, err := j.Repo.IsAncestor(ctx, j.tags[tag], j.BaseCommit); inBase || err != nil {
			return false, err
		}
	}
	return true, nil
}

// isOwnRelease reports whether a tagged commit releases this very change: it is one of the change's
// commits, as on a release branch, or it holds them all, as in a review after the merge.
func (j *judge) isOwnRelease(ctx context.Context, tagged string) (bool, error) {
	common, err := j.Repo.MergeBase(ctx, j.HeadCommit, tagged)
	if errors.Is(err, git.ErrUnrelated) {
		return false, nil
	}
	if err != nil || common != tagged {
		return common == j.HeadCommit, err
	}
	inBase, err := j.Repo.IsAncestor(ctx, tagged, j.BaseCommit)
	return !inBase, err
}

// releaseTag finds the tag of a version of the claim's package. If the file had another version
// at that tag, it trails: the tag is not the file's release, but what the file records later.
func (j *judge) releaseTag(claim claims.Claim, version string) (tag string, trails bool) {
	folder, bare := path.Dir(claim.Scope), strings.TrimPrefix(version, "v")
	prefixes := []string{""}
	for _, name := range []string{claim.Name, path.Base(claim.Name), folder, path.Base(folder), "chart", "helm", "helm-chart", "release"} {
		prefixes = append(prefixes, name+"-", name+"/", name+"@", name+"_")
	}
	for _, prefix := range prefixes {
		for _, name := range []string{prefix + bare, prefix + "v" + bare} {
			if commit, exists := j.tags[name]; exists {
				if then, _ := claims.VersionAt(j.Repo, commit, claim.Scope, j.patterns); then == version {
					return name, false
				}
				// A bare tag beside a nested package is more likely another package's.
				if prefix != "" || folder == "." {
					tag, trails = name, true
				}
			}
		}
	}
	return tag, trails
}

// hasShipped reports whether one of the change's own commits is tagged with the claimed version, as
// when a release branch is merged back into a base that has moved on.
func (j *judge) hasShipped(ctx context.Context, claim claims.Claim) (bool, error) {
	var releases []string
	for name, tagged := range j.tags {
		if strings.HasSuffix(name, strings.TrimPrefix(claim.Value, "v")) {
			releases = append(releases, tagged)
		}
	}
	if len(releases) == 0 {
		return false, nil
	}
	own, err := j.Repo.Log(ctx, git.LogQuery{From: j.HeadCommit, Exclude: []string{j.BaseCommit}})
	if err != nil {
		return false, err
	}
	for _, commit := range own {
		if slices.Contains(releases, commit.ID) {
			if then, _ := claims.VersionAt(j.Repo, commit.ID, claim.Path, j.patterns); then == claim.Value {
				return true, nil
			}
		}
	}
	return false, nil
}
