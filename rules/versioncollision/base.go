package versioncollision

import (
	"context"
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
		f, err = j.takenUnlessExcused(ctx, claim, current, absorbed)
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

func (j *judge) takenUnlessExcused(ctx context.Context, claim claims.Claim, current string, absorbed bool) (*finding.Finding, error) {
	if shipped, err := j.hasShipped(ctx, claim); shipped || err != nil {
		return nil, err
	}
	// Absorbed claims were checked at the head that made them.
	if !absorbed {
		if copied, err := j.isCopied(ctx, j.HeadCommit, claim); copied || err != nil {
			return nil, err
		}
	}
	return j.versionTaken(claim, current, absorbed), nil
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
