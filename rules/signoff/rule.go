// Package signoff holds the gate until a person has approved the content that needs it.
package signoff

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is signoff. It reports every sign-off that a change needs; the bot takes out those that were given.
var Rule = review.Rule{ID: review.SignoffRule, Severity: finding.Error, Doc: doc, After: check, Waits: true, CheckConfig: checkConfig}

// Facts says which sign-off is awaited.
type Facts struct {
	Name  string   `json:"name"`
	By    []string `json:"by"`
	Paths []string `json:"paths"`
	// Triggers are the fingerprints of the findings that call for it.
	Triggers []finding.Fingerprint `json:"triggers"`
}

func checkConfig(settings *config.Config) error {
	for _, name := range settings.Signoffs.Names() {
		for _, trigger := range settings.Signoffs[name].Triggers {
			severity, set := settings.Rules[trigger]
			if set && severity == finding.Off || trigger == review.SignoffRule || trigger == review.IgnoreRule {
				return settings.ErrorAt(fmt.Errorf("%q can never trigger a sign-off: it is off, or it runs too late", trigger), "signoffs", name, "triggers")
			}
		}
	}
	return nil
}

func check(_ context.Context, side *review.Side, others *review.Report) (review.Result, error) {
	var result review.Result
	if side.Change == nil {
		return result, nil
	}
	for _, name := range side.Config.Signoffs.Names() {
		signoff := side.Config.Signoffs[name]
		var covered content
		covered.addFiles(side.Change, signoff.Paths)
		for _, trigger := range signoff.Triggers {
			if others.Outcome(trigger).ID == "" {
				result.NotCovered = append(result.NotCovered, finding.Gap{
					Subject: "sign-off " + finding.Code(name), Reason: "its trigger " + finding.Code(trigger) + " did not run",
				})
			}
			covered.addFindings(side.Change, others, trigger)
		}
		result.Covered = append(result.Covered, name)
		if len(covered.causes) > 0 {
			result.Findings = append(result.Findings, awaited(name, signoff, covered))
		}
	}
	return result, nil
}

// content is what a sign-off covers. Its files and triggers make the fingerprint, so a sign-off lapses when they change.
type content struct {
	blobs    []string
	paths    []string
	triggers []finding.Fingerprint
	// causes is prose.
	causes []string
}

func (c *content) addFiles(change *review.Change, globs config.Globs) {
	// The head's own blobs keep the sign-off while the base moves. The merge's diff adds
	// the files that the base has moved under the globs since the fork.
	for _, diff := range []*git.Diff{change.OwnDiff, change.Diff} {
		for _, file := range diff.Files {
			if (globs.Match(file.Path) || globs.Match(file.OldPath)) && !slices.Contains(c.paths, file.Path) {
				c.paths = append(c.paths, slices.Compact([]string{file.OldPath, file.Path})...)
				c.addBlob(file)
			}
		}
	}
	if len(c.paths) > 0 {
		c.causes = append(c.causes, "it changes "+some(c.paths))
	}
}

func (c *content) addBlob(file git.FileChange) {
	c.blobs = append(c.blobs, fmt.Sprintf("%q %s %q %s", file.OldPath, file.OldHash, file.Path, file.Hash))
}

func (c *content) addFindings(change *review.Change, others *review.Report, rule string) {
	findings := slices.Clone(others.Findings)
	for _, ignored := range others.Waived {
		findings = append(findings, ignored.Finding)
	}
	var ids []string
	for _, f := range findings {
		if f.Rule == rule {
			c.triggers, ids = append(c.triggers, f.Fingerprint()), append(ids, f.Fingerprint().Short())
		}
	}
	if len(ids) > 0 {
		c.causes = append(c.causes, finding.Code(rule)+" reports "+some(ids))
	}
	// A trigger that could not finish may have had something to say, about any part of the change.
	if unfinished := others.Outcome(rule).Fingerprint; unfinished != "" {
		c.triggers = append(c.triggers, unfinished)
		for _, file := range change.OwnDiff.Files {
			c.addBlob(file)
		}
		c.causes = append(c.causes, finding.Code(rule)+" could not finish")
	}
}

func some(names []string) string {
	const shown = 8
	if len(names) <= shown {
		return finding.Codes(names...)
	}
	return fmt.Sprintf("%s, and %d more", finding.Codes(names[:shown]...), len(names)-shown)
}

func awaited(name string, signoff config.Signoff, covered content) finding.Finding {
	facts := Facts{Name: name, By: []string{}, Paths: append([]string{}, covered.paths...), Triggers: append([]finding.Fingerprint{}, covered.triggers...)}
	var people []string
	for _, person := range signoff.By {
		facts.By, people = append(facts.By, person.Name()), append(people, finding.Code(person.Name()))
	}
	who := "someone with write access"
	if len(people) > 0 {
		who = strings.Join(people, " or ")
	}
	advice := fmt.Sprintf("Approve the pull request, or comment %s.", finding.Code("/crosscheck signoff "+name))
	if !signoff.AllowAuthor {
		advice += " The author cannot give it."
	}
	return finding.Finding{
		Severity: finding.Error,
		Title:    fmt.Sprintf("Sign-off %s is needed from %s", finding.Code(name), who),
		Message:  fmt.Sprintf("This pull request needs it because %s. It will stand until that content changes.", finding.List(covered.causes...)),
		Fix:      &finding.Fix{Advice: advice},
		Facts:    facts,
		Subject:  finding.Code(name),
		Identity: finding.Identity{Key: fmt.Sprint(name, slices.Sorted(slices.Values(covered.blobs)), slices.Sorted(slices.Values(covered.triggers)))},
	}
}
