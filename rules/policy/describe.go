package policy

import (
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/expression"
	"crosscheck/internal/finding"
	"crosscheck/internal/survey"
)

// add appends a finding unless it repeats one. The place is nil when no field is to blame.
// No value is ever quoted, since any of them may be a secret.
func (j *judgement) add(findings []finding.Finding, u unit, v view, place *expression.Place, check config.Expectation, what string) []finding.Finding {
	about := Facts{Policy: j.ID.Text, Check: check}
	identity, where := finding.Identity{Paths: []string{u.Path}, Key: survey.Key(j.ID.Text, string(check), u.route)}, "in "+u.name
	if place != nil {
		object := place.Object
		about.Field, where = place.Path(), "in "+finding.Code(object.File)
		if object.Kind != "" {
			about.Object, where = object.Kind+"/"+object.Name, "in "+object.Kind+" "+finding.Code(object.Name)
		}
		if about.Field != "" {
			where = "at " + finding.Code(about.Field) + " " + where
		}
		identity = finding.Identity{Paths: []string{object.File}, Key: survey.Key(identity.Key, about.Object, place.StablePath())}
	}
	seen := survey.Key(identity.Key, identity.Paths[0])
	if j.reported[seen] {
		return findings
	}
	j.reported[seen] = true

	found := finding.Finding{Severity: j.severity(), Position: u.Position, Facts: about, Identity: identity, Subject: j.subject()}
	if place != nil {
		found.Position = place.Position()
	} else if v.root != nil {
		found.Position = v.root.Root().Position()
	}
	// Overlays of one base, and configurations that only rename an object, repeat a fault on its line.
	if found.Line > 0 && slices.ContainsFunc(findings, func(other finding.Finding) bool {
		earlier := other.Facts.(Facts)
		return other.Position == found.Position && earlier.Check == check && earlier.Field == about.Field
	}) {
		return findings
	}
	j.explain(&found, check, what+" "+where+".")
	if !v.configuration.IsDefault() {
		found.Message += " Seen with " + finding.Code(v.configuration.String()) + "."
	}
	return append(findings, found)
}

func (j *judgement) explain(found *finding.Finding, check config.Expectation, what string) {
	id, rule := finding.Code(j.ID.Text), strings.TrimSuffix(strings.Join(strings.Fields(j.Message), " "), ".")
	found.Message = fmt.Sprintf("Policy %s says: %s. %s", id, rule, what)
	advice := j.Fix
	switch check {
	case config.ExpectViolation:
		found.Title = rule
	case config.ExpectNoMatch:
		found.Title = "policy " + id + " has nothing to check"
		advice = "Restore what it guards. If that has moved on purpose, change the policy first, in a pull request of its own."
	default:
		found.Title = "policy " + id + " cannot be evaluated"
		advice = "Supply what it reads. If that may be absent, guard it in the policy with `has()` or `when`."
	}
	if check != config.ExpectViolation {
		found.Message += " What is not checked does not pass."
	}
	if advice != "" {
		found.Fix = &finding.Fix{Advice: strings.TrimSpace(advice)}
	}
	if written, known := j.written(); known && found.Path == "" {
		found.Position = written
	} else if known {
		found.Related = []finding.Related{{Position: written, Message: "the policy"}}
	}
}

// written is the policy's line, if it is in the repository: a fleet's file is not.
func (j *judgement) written() (finding.Position, bool) {
	position, tree := j.line(j.ID.Line), j.side.Tree
	if change := j.side.Change; change != nil && change.Diff.Touches(j.File) {
		position.Commit, tree = change.BaseCommit, change.Base.Tree
	}
	return position, tree.Has(j.File)
}

// unmatched reports a glob that names nothing.
func (j *judgement) unmatched(glob config.Glob, noun string) {
	nowhere := unit{name: "this repository", route: string(glob)}
	j.dead = j.add(j.dead, nowhere, view{}, nil, config.ExpectNoMatch, finding.Code(string(glob))+" matches no "+noun)
}
