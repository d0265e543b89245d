// Package versioncollision finds two changes that take the same version or migration number.
package versioncollision

import (
	"context"
	_ "embed"
	"path"
	"slices"

	"crosscheck/internal/claims"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is version-collision.
var Rule = review.Rule{ID: "version-collision", Severity: finding.Error, Doc: doc, Change: check}

// A problem is what is wrong with a claim. Its name is published, and is part of the fingerprint.
type problem string

const (
	contested problem = "contested"
	taken     problem = "taken"
	duplicate problem = "duplicate"
	backwards problem = "backwards"
	released  problem = "released"
	notBumped problem = "not-bumped"
)

type facts struct {
	Claim   string      `json:"claim"`
	Kind    claims.Kind `json:"kind"`
	Problem problem     `json:"problem"`
	// Others are the open pull requests with the same claim.
	Others    []int  `json:"others,omitempty"`
	Suggested string `json:"suggested,omitempty"`
}

type judge struct {
	*review.Change
	patterns   claims.Patterns
	own        []claims.Claim
	neighbours []review.Sibling
	folders    map[string]*claims.Folder
	tags       map[string]string
	result     review.Result
}

func check(ctx context.Context, change *review.Change) (review.Result, error) {
	own, err := change.Claims()
	if err != nil {
		return review.Result{}, err
	}
	j := &judge{Change: change, patterns: change.Config.Versions.Patterns, own: own.Claims, folders: map[string]*claims.Folder{}}
	for _, file := range own.Unread {
		j.result.NotCovered = append(j.result.NotCovered, finding.Gap{Subject: finding.Code(file.Path), Position: finding.Position{Path: file.Path}, Reason: file.Reason})
	}
	absorbed, err := j.absorbedClaims(ctx)
	if err != nil {
		return review.Result{}, err
	}
	if j.own = slices.Concat(own.Claims, absorbed); len(j.own) > 0 {
		if err := j.meetNeighbours(ctx); err != nil {
			return review.Result{}, err
		}
	}
	for i, claim := range j.own {
		j.result.Covered = append(j.result.Covered, claim.Scope)
		if err := j.judge(ctx, claim, i >= len(own.Claims)); err != nil {
			return review.Result{}, err
		}
	}
	if change.Config.Versions.RequireChartBump {
		j.requireChartBumps()
	}
	return j.result, nil
}

func (j *judge) meetNeighbours(ctx context.Context) (err error) {
	if slices.ContainsFunc(j.own, func(c claims.Claim) bool { return c.Kind == claims.Version }) {
		if j.tags, err = j.Repo.Tags(ctx); err != nil {
			return err
		}
	}
	// In a queue the order is settled, and the entries ahead are in the base.
	if j.PullRequest.MergeGroup {
		return nil
	}
	neighbours, gaps, err := j.Neighbours(ctx)
	j.neighbours, j.result.NotCovered = neighbours, append(j.result.NotCovered, gaps...)
	return err
}

// judge reports the worst that is wrong with a claim.
func (j *judge) judge(ctx context.Context, claim claims.Claim, absorbed bool) error {
	var found *finding.Finding
	var err error
	if claim.Kind == claims.Version {
		found, err = j.versionAgainstBase(ctx, claim, absorbed)
	} else {
		found, err = j.entryAgainstBase(ctx, claim)
	}
	if err == nil && found == nil {
		found = j.againstSiblings(ctx, claim)
	}
	if found != nil {
		j.result.Findings = append(j.result.Findings, *found)
	}
	return err
}

// newFinding fills in what all findings share. The suggestion may be empty.
func (j *judge) newFinding(claim claims.Claim, severity finding.Severity, what problem, suggested string) *finding.Finding {
	if claim.Kind == claims.Version && claims.IsMutable(claim.Value) {
		severity = finding.Notice
	}
	return &finding.Finding{
		Severity: severity,
		Position: finding.Position{Commit: j.HeadCommit, Path: claim.Path, Line: claim.Line},
		Fix:      j.fix(claim, suggested),
		Facts:    &facts{Claim: claim.Value, Kind: claim.Kind, Problem: what, Suggested: suggested},
		Identity: finding.Identity{Paths: []string{claim.Scope}, Key: string(what) + " " + string(claim.Kind) + " " + claim.Value},
	}
}

// requireChartBumps reports each chart whose packaged files change while its version does not.
func (j *judge) requireChartBumps() {
	var manifests []string
	for _, file := range j.Diff.Paths() {
		for folder := path.Dir(file); ; folder = path.Dir(folder) {
			if manifest := path.Join(folder, "Chart.yaml"); j.Merge.Tree.Has(manifest) && j.Base.Tree.Has(manifest) && isChartContent(file, folder) {
				manifests = append(manifests, manifest)
			}
			if folder == "." {
				break
			}
		}
	}
	slices.Sort(manifests)
	for _, manifest := range slices.Compact(manifests) {
		version, line := claims.VersionAt(j.Repo, j.HeadCommit, manifest, j.patterns)
		if version == "" || slices.ContainsFunc(j.own, func(c claims.Claim) bool { return c.Path == manifest }) {
			continue
		}
		claim := claims.Claim{Kind: claims.Version, Scope: manifest, Path: manifest, Line: line, Value: version}
		current, _ := claims.VersionAt(j.Repo, j.BaseCommit, manifest, j.patterns)
		f := j.newFinding(claim, finding.Error, notBumped, j.freeValue(claim, current))
		f.Title = "The chart " + finding.Code(path.Dir(manifest)) + " changes and its version does not"
		f.Message = "This repository requires a new version for every change to a chart. Two different charts would be published as " + finding.Code(version) + "."
		j.result.Findings = append(j.result.Findings, *f)
	}
}

// isChartContent reports whether a file decides what a chart installs.
func isChartContent(file, chart string) bool {
	return slices.ContainsFunc([]string{"templates", "crds", "charts", "files", "values.yaml", "values.schema.json", "Chart.yaml", "Chart.lock", "requirements.yaml"},
		func(part string) bool { return git.Within(file, path.Join(chart, part)) })
}
