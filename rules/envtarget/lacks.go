package envtarget

import (
	"fmt"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/podenv"
	"crosscheck/internal/naming"
	"crosscheck/internal/survey"
)

// explain finds the best account of why a process lacks a variable. Most lacks have none: they are
// settings that nobody wanted.
func (j *judge) explain(l lack, all []*process) (survey.Fault, bool) {
	for _, check := range []func(lack, []*process) (survey.Fault, bool){j.misplaced, j.misnamed, j.unshared, j.unsupplied} {
		if fault, found := check(l, all); found {
			return fault, true
		}
	}
	return survey.Fault{}, false
}

// added reports whether the change gives the container a variable that it did not have.
func (j *judge) added(p *process, name string) bool {
	return j.before != nil && !j.before.gives(p.Container, name)
}

// certainty is the highest severity that "this process reads it and lacks it" can bear.
func (l lack) certainty() finding.Severity {
	if l.reader.open() || l.argument.Exists() {
		return finding.Warning
	}
	return max(l.reader.program.Confidence, finding.Warning)
}

func (l lack) evidence() []finding.Related {
	related := []finding.Related{{Position: l.position(), Message: finding.Code(l.reader.Name) + " reads " + finding.Code(l.Name) + " here"}}
	if link := l.reader.program.Link; link.Path != "" && !l.argument.Exists() {
		related = append(related, link)
	}
	return related
}

func (l lack) outcome() string {
	switch {
	case l.argument.Exists():
		return "It will get the text " + finding.Code("$("+l.Name+")") + " in place of a value."
	case l.Required:
		return "It will fail for want of it."
	case l.scripted():
		return "The script will run with an empty value."
	}
	return "It will run as if nothing had been set."
}

// envBlock is where a variable for the container belongs.
func envBlock(container *kube.Container) kube.Field {
	if env := container.Field.Get("env"); env.Node != nil {
		return env
	}
	return container.Field
}

// misplaced: the variable is set on a container that has no use for it.
func (j *judge) misplaced(l lack, all []*process) (best survey.Fault, found bool) {
	if podenv.Ambient(l.Name) || j.now.gives(l.reader.Container, l.Name) {
		return best, false
	}
	var holders []*process
	for _, other := range all {
		if _, holds := podenv.Find(other.Env, l.Name); !holds {
			continue
		}
		if other.uses(l.Name) {
			return best, false // it was set for that one
		}
		holders = append(holders, other)
	}
	var chosen *process
	for _, holder := range holders {
		if severity := j.misplacement(l, holder); severity > best.Severity {
			best, chosen = misplacedFault(l, holder, severity), holder
		}
	}
	if chosen != nil {
		chosen.explained[l.Name] = true
	}
	return best, chosen != nil
}

func (j *judge) misplacement(l lack, holder *process) finding.Severity {
	samePod, added := holder.Workload == l.reader.Workload, j.added(holder, l.Name)
	switch {
	case holder.fullyKnown() && (samePod || added && !common(l.Name)):
		return min(l.certainty(), holder.program.Confidence)
	case holder.fullyKnown() && !common(l.Name):
		return finding.Notice
	case !samePod || common(l.Name) || l.Required || l.scripted():
		return finding.Off // the checks that follow need not suppose that the holder ignores it
	case added:
		return finding.Warning
	}
	return finding.Notice
}

func misplacedFault(l lack, holder *process, severity finding.Severity) survey.Fault {
	reader := l.reader
	return survey.Fault{
		Key: survey.Key("wrong-container", holder.Name, l.Name), Workload: holder.Workload, Severity: severity,
		Describe: func() finding.Finding {
			entry, _ := podenv.Find(holder.Env, l.Name)
			name, home := finding.Code(l.Name), envBlock(reader.Container)
			unread := "whose program never reads it"
			if !holder.fullyKnown() {
				unread = "where nothing is known to read it"
			}
			return finding.Finding{
				Position: entry.Field.Position(),
				Title:    fmt.Sprintf("%s is set on %s, but %s reads it", name, finding.Code(holder.Name), finding.Code(reader.Name)),
				Message: fmt.Sprintf("%s goes to container %s, %s. Container %s reads it at %s and does not get it. %s",
					name, holder.label(reader), unread, reader.label(holder), finding.Code(l.position().String()), l.outcome()),
				Related: append(l.evidence(), survey.Note(home, "the entry belongs here")),
				Fix:     &finding.Fix{Advice: fmt.Sprintf("Move the entry to the `env` of %s, at %s.", finding.Code(reader.Name), survey.Line(home))},
				Facts:   Facts{Check: "wrong-container", Name: l.Name, Container: holder.Name, Reader: reader.Name},
			}
		},
	}
}

// misnamed: the container has a variable that nothing reads, under nearly the name that is read.
func (j *judge) misnamed(l lack, _ []*process) (survey.Fault, bool) {
	reader := l.reader
	if l.argument.Exists() || !reader.program.Covered() && !l.scripted() || j.now.gives(reader.Container, l.Name) {
		return survey.Fault{}, false
	}
	i := slices.IndexFunc(reader.Env, func(entry kube.EnvVar) bool {
		near := naming.Misspelt(entry.Name, l.Name) || naming.Prefixed(l.Name, entry.Name) && !common(entry.Name) ||
			naming.Prefixed(entry.Name, l.Name) && !common(l.Name) && reader.fullyKnown()
		return near && !reader.explained[entry.Name] && !podenv.Ambient(entry.Name) && !reader.uses(entry.Name)
	})
	if i < 0 || podenv.Ambient(l.Name) && !naming.Misspelt(reader.Env[i].Name, l.Name) {
		return survey.Fault{}, false
	}
	entry, severity := reader.Env[i], finding.Warning
	reader.explained[entry.Name] = true
	if l.Required {
		severity = l.certainty()
	}
	return survey.Fault{
		Key: survey.Key("near-miss", reader.Name, entry.Name), Workload: reader.Workload, Severity: severity,
		Describe: func() finding.Finding {
			set, read := finding.Code(entry.Name), finding.Code(l.Name)
			return finding.Finding{
				Position: entry.Field.Position(),
				Title:    fmt.Sprintf("%s is set, but %s reads %s", set, finding.Code(reader.Name), read),
				Message: fmt.Sprintf("Container %s gets %s, for which no read was found. It reads %s at %s, which is not set. %s",
					finding.Code(reader.Name), set, read, finding.Code(l.position().String()), l.outcome()),
				Related: l.evidence(),
				Fix:     survey.Respell(j.side.Tree, entry.Field.Get("name"), entry.Name, l.Name, "Rename the variable to "+read+"."),
				Facts:   Facts{Check: "near-miss", Name: entry.Name, Container: reader.Name, Expected: l.Name},
			}
		},
	}, true
}

// unshared: a command expands a variable that only another container of the pod has.
func (j *judge) unshared(l lack, all []*process) (survey.Fault, bool) {
	reader := l.reader
	if !l.scripted() || l.Required && reader.program.Covered() || j.now.gives(reader.Container, l.Name) {
		return survey.Fault{}, false
	}
	for _, holder := range reader.siblings(all) {
		entry, holds := podenv.Find(holder.Env, l.Name)
		if !holds {
			continue
		}
		holder.explained[l.Name] = true
		severity := finding.Warning
		if reader.open() {
			severity = finding.Notice
		}
		return survey.Fault{
			Key: survey.Key("unshared", reader.Name, l.Name), Workload: reader.Workload, Severity: severity,
			Describe: func() finding.Finding {
				name, home := finding.Code(l.Name), envBlock(reader.Container)
				return finding.Finding{
					Position: l.position(),
					Title:    fmt.Sprintf("%s expands %s, which only %s has", finding.Code(reader.Name), name, finding.Code(holder.Name)),
					Message: fmt.Sprintf("Container %s expands %s but does not get it: containers share no environment, and %s sets it for %s alone. %s",
						finding.Code(reader.Name), name, survey.Line(entry.Field), finding.Code(holder.Name), l.outcome()),
					Related: []finding.Related{survey.Note(entry.Field, finding.Code(holder.Name)+" gets it here"), survey.Note(home, "the entry belongs here")},
					Fix:     &finding.Fix{Advice: fmt.Sprintf("Add the entry to the `env` of %s, at %s.", finding.Code(reader.Name), survey.Line(home))},
					Facts:   Facts{Check: "unshared", Name: l.Name, Container: holder.Name, Reader: reader.Name},
				}
			},
		}, true
	}
	return survey.Fault{}, false
}
