package envtarget

import (
	"fmt"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/podenv"
	"crosscheck/internal/survey"
)

// unsupplied: the program fails without a variable that it does not get.
func (j *judge) unsupplied(l lack, _ []*process) (survey.Fault, bool) {
	if !l.Required || l.reader.Workload.Partial {
		return survey.Fault{}, false
	}
	container := l.reader.Container
	elsewhere := j.now.gives(container, l.Name)
	removed := j.before != nil && (j.before.givesHere(container, l.Name) || !elsewhere && j.before.gives(container, l.Name))

	var severity finding.Severity
	switch {
	case removed:
		severity = l.certainty()
	case elsewhere && !j.switchedOn(l):
		return survey.Fault{}, false // the chart's users choose whether to set it
	case l.reader.open():
		severity = finding.Notice
	case elsewhere || j.leftToUsers(l) || j.now.declares(container, l.Name) || podenv.Ambient(l.Name):
		// Whoever installs it may add the variable: through values, an overlay or a webhook.
		severity = finding.Warning
	default:
		severity = l.certainty()
	}
	return survey.Fault{
		Key: survey.Key("required", container.Name, l.Name), Workload: container.Workload, Severity: severity,
		Describe: func() finding.Finding { return j.describeUnsupplied(l, removed) },
	}, true
}

// leftToUsers reports whether the manifests may never have meant to supply all that the program
// needs: there is no base to say otherwise, or the base left a required variable open.
func (j *judge) leftToUsers(l lack) bool {
	if j.before == nil {
		// The base's finding must weigh as much as the merge's, or an old fault would count as new.
		return j.side.Change == nil
	}
	if !j.before.knows(l.reader.Container) {
		return true
	}
	return slices.ContainsFunc(l.reader.lacks(), func(other lack) bool {
		return other.Required && !j.written(other.Position) && !j.before.gives(l.reader.Container, other.Name)
	})
}

// switchedOn reports whether it is this configuration that makes the program need the variable.
func (j *judge) switchedOn(l lack) bool {
	first := j.now.containers[idOf(l.reader.Container)].first // present, since some configuration gives it the variable
	for _, read := range j.program(first).EnvReads {
		if read.Name == l.Name && read.Required {
			return false
		}
	}
	return true
}

func (j *judge) describeUnsupplied(l lack, removed bool) finding.Finding {
	container := l.reader.Container
	name, reader, home := finding.Code(l.Name), finding.Code(container.Name), envBlock(container)
	found := finding.Finding{
		Position: l.position(),
		Title:    fmt.Sprintf("%s requires %s, which nothing sets", reader, name),
		Message: fmt.Sprintf("%s fails without %s, and container %s of %s %s does not get it.",
			finding.Code(l.position().String()), name, reader, container.Workload.Kind, finding.Code(container.Workload.Name)),
		Related:  append(l.evidence()[1:], survey.Note(home, "the entry belongs here")),
		Fix:      &finding.Fix{Advice: fmt.Sprintf("Add it to the `env` of %s, at %s, or give the read a default.", reader, survey.Line(home))},
		Facts:    Facts{Check: "required", Name: l.Name, Reader: container.Name},
		Identity: finding.Identity{Paths: []string{container.Workload.File}},
	}
	if l.reader.open() {
		found.Message += " It may come from an `envFrom` whose keys cannot be seen."
	}
	if removed {
		found.Title = fmt.Sprintf("%s no longer gets %s, which it still requires", reader, name)
		found.Related = append(found.Related, j.baseNote(j.before.entries(container)[l.Name], "the base set it here"))
	}
	return found
}

func (j *judge) baseNote(field kube.Field, message string) finding.Related {
	note := survey.Note(field, message)
	note.Commit = j.side.Change.BaseCommit
	return note
}
