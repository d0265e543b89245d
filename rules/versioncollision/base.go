package versioncollision

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/claims"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
)

func (j *judge) baseName() string {
	if j.PullRequest.MergeGroup {
		return "base, with the entries ahead in the queue,"
	}
	return "base"
}

func (j *judge) versionAgainstBase(ctx context.Context, claim claims.Claim, absorbed bool) (*finding.Finding, error) {
	current, line := claims.VersionAt(j.Repo, j.BaseCommit, claim.Scope, j.patterns)
	var f *finding.Finding
	var err error
	switch {
	case claim.Previous != "" && claims.Compare(claim.Value, claim.Previous) < 0:
		f, err = j.goesBackwards(ctx, claim, current)
	case reached(current, claim):
		if !absorbed {
			if copied, err := j.isCopied(ctx, j.HeadCommit, claim); copied || err != nil {
				return nil, err
			}
		}
		f = j.versionTaken(claim, current, absorbed)
	default:
		return j.alreadyReleased(ctx, claim, current)
	}
	if f != nil && current != "" {
		f.Related = []finding.Related{{Position: finding.Position{Commit: j.BaseCommit, Path: claim.Scope, Line: line}, Message: "the base has " + finding.Code(current)}}
	}
	return f, err
}

// reached reports whether a version is the claimed one or lies past it.
func reached(version string, claim claims.Claim) bool {
	return version == claim.Value || version != "" && claims.Compare(version, claim.Value) > 0
}

func (j *judge) versionTaken(claim claims.Claim, current string, absorbed bool) *finding.Finding {
	f := j.newFinding(claim, finding.Error, taken, j.freeValue(claim, current))
	f.Title = "Version " + finding.Code(claim.Value) + " is already taken"
	f.Message = fmt.Sprintf("This pull request %s, and the %s is at %s already. ", action(claim), j.baseName(), finding.Code(current))
	switch {
	case absorbed:
		f.Message += "Updating the branch dropped the bump from the diff, so these changes would ship with no version of their own."
	case slices.Contains(j.Conflicts, claim.Path):
		f.Message += "Git will report a conflict, and taking the base's line would leave these changes with no version of their own."
	default:
		f.Message += "Git merges the two edits silently, so these changes would ship with no version of their own."
	}
	return f
}

var revertWords = regexp.MustCompile(`(?i)\b(revert\w*|roll(s|ed|ing)?[ -]?back|downgrad\w+|undo\w*|back(s|ed)? out)\b`)

func (j *judge) goesBackwards(ctx context.Context, claim claims.Claim, current string) (*finding.Finding, error) {
	// A suffix may mark a fork or a build as well as a pre-release, so it proves no order.
	if !claim.Manifest || !claims.IsPlain(claim.Value) || !claims.IsPlain(claim.Previous) {
		return nil, nil
	}
	commits, err := j.Repo.Log(ctx, git.LogQuery{From: j.HeadCommit, Exclude: []string{j.BaseCommit}, Paths: []string{claim.Path}, Limit: 1})
	if err != nil {
		return nil, err
	}
	isRevert := revertWords.MatchString(j.PullRequest.Title) || slices.ContainsFunc(commits, func(c git.Commit) bool {
		return revertWords.MatchString(c.Subject) || strings.Contains(c.Body, "This reverts commit")
	})
	oldTag, trails := j.releaseTag(claim, claim.Previous)
	severity, effect := finding.Error, "Those who have "+finding.Code(claim.Previous)+" would never be offered this as an upgrade."
	switch {
	case isRevert:
		severity, effect = finding.Notice, "This looks like a revert. If "+finding.Code(claim.Previous)+" was published, a new version is safer."
	case oldTag != "" && trails, j.isBundled(claim):
		severity, effect = finding.Notice, "The file records what is deployed or bundled, so this may be meant."
	}
	f := j.newFinding(claim, severity, backwards, j.freeValue(claims.Claim{Kind: claim.Kind, Scope: claim.Scope, Name: claim.Name, Value: claim.Previous}, current))
	f.Title = "The version goes backwards, to " + finding.Code(claim.Value)
	f.Message = "This pull request " + action(claim) + ". " + effect
	return f, nil
}

// isBundled reports whether a chart is a dependency inside another chart.
func (j *judge) isBundled(claim claims.Claim) bool {
	outer := path.Dir(path.Dir(claim.Path))
	return path.Base(outer) == "charts" && j.Merge.Tree.Has(path.Join(path.Dir(outer), "Chart.yaml"))
}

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

func (j *judge) folder(ctx context.Context, claim claims.Claim) (*claims.Folder, error) {
	key := string(claim.Kind) + string(claim.Scheme) + " " + claim.Scope
	if folder, ok := j.folders[key]; ok {
		return folder, nil
	}
	base, err := j.Repo.Tree(ctx, j.BaseCommit)
	if err != nil {
		return nil, err
	}
	head, err := j.Repo.Tree(ctx, j.HeadCommit)
	if err != nil {
		return nil, err
	}
	folder, err := claims.MergedFolder(claim, base, head, j.OwnDiff, j.patterns)
	if err == nil {
		j.folders[key] = folder
	}
	return folder, err
}

func (j *judge) entryAgainstBase(ctx context.Context, claim claims.Claim) (*finding.Finding, error) {
	folder, err := j.folder(ctx, claim)
	if err != nil {
		return nil, err
	}
	holders := folder.Holders(claim)
	if len(holders) == 0 || folder.SharesNumbers(claim) {
		return nil, nil
	}
	holder := holders[0]
	at := finding.Position{Commit: j.BaseCommit, Path: holder.Path, Line: holder.Line}
	f := j.newFinding(claim, finding.Error, taken, j.freeValue(claim, folder.Last(claim)))
	f.Title = subject(claim) + " is already taken"
	where := "the " + j.baseName() + " has"
	if !holder.InBase {
		// An import of a whole folder brings its old duplicates along, which is no proof of harm.
		at.Commit, where = j.HeadCommit, "it also adds"
		f = j.newFinding(claim, finding.Warning, duplicate, "")
		f.Title = subject(claim) + " is used twice"
	}
	f.Message = fmt.Sprintf("This pull request %s, and %s %s. %s", action(claim), where, finding.Code(at.String()), consequence(claim))
	f.Related = []finding.Related{{Position: at, Message: "has " + finding.Code(holder.Value) + " too"}}
	return f, nil
}
