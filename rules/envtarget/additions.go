package envtarget

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/podenv"
	"crosscheck/internal/naming"
	"crosscheck/internal/survey"
)

// addition is a variable that the change gives to a container that the base already had.
type addition struct {
	holder *process
	entry  kube.EnvVar
	// older holds what the container had before.
	older map[string]kube.Field
	// lacking are the other containers of the pod that never had the variable.
	lacking []*process
}

// doubt is a sign, short of source, that an addition is not where it was meant to be.
type doubt struct {
	check string
	// meant is the container that it was probably meant for.
	meant                  *process
	expected               string
	title, message, advice string
}

// additionFaults judges what the change adds by its surroundings. These signs are too weak to hold
// against variables that have been in place for a while.
func (j *judge) additionFaults(all []*process) []survey.Fault {
	var faults []survey.Fault
	for _, holder := range all {
		if !j.before.knows(holder.Container) {
			continue
		}
		for _, entry := range holder.Env {
			name := entry.Name
			if name == "" || !j.added(holder, name) || holder.explained[name] || kube.IsPlaceholder(name) || holder.uses(name) {
				continue
			}
			a := addition{holder: holder, entry: entry, older: j.before.entries(holder.Container)}
			a.lacking = slices.DeleteFunc(holder.siblings(all), func(other *process) bool {
				// One that loses the variable in this change has had it moved on purpose.
				return j.now.gives(other.Container, name) || j.before.gives(other.Container, name) || other.fullyKnown()
			})
			for _, sign := range []func(addition) (doubt, bool){j.onlyOneTwin, j.prefixNamesOther, j.guardNamesOther, lacksPrefix} {
				if d, found := sign(a); found {
					faults = append(faults, d.fault(holder, entry))
					break
				}
			}
		}
	}
	return faults
}

func (d doubt) fault(holder *process, entry kube.EnvVar) survey.Fault {
	return survey.Fault{
		Key: survey.Key(d.check, holder.Name, entry.Name), Workload: holder.Workload, Severity: finding.Warning,
		Describe: func() finding.Finding {
			about := Facts{Check: d.check, Name: entry.Name, Container: holder.Name, Expected: d.expected}
			found := finding.Finding{Position: entry.Field.Position(), Title: d.title, Message: d.message, Fix: &finding.Fix{Advice: d.advice}}
			if d.meant != nil {
				about.Reader = d.meant.Name
				found.Related = []finding.Related{survey.Note(envBlock(d.meant.Container), finding.Code(d.meant.Name)+" does not get it")}
			}
			found.Facts = about
			return found
		},
	}
}

// Twins share at least minShared variables, which make up at least twinShare of the longer list.
const (
	minShared = 3
	twinShare = 0.6
)

// onlyOneTwin: an init container and a main one are kept alike, and this variable breaks the habit.
func (j *judge) onlyOneTwin(a addition) (doubt, bool) {
	if a.entry.ValueFrom.Get("resourceFieldRef").Exists() {
		return doubt{}, false // it describes this container's own limits
	}
	if name := a.entry.Name; !a.holder.Init && podenv.Ambient(name) && !naming.Holds(name, "proxy") {
		return doubt{}, false // a short init step does without tracing and tuning, but not without the proxy
	}
	for _, twin := range a.lacking {
		if twin.Init == a.holder.Init || twin.Image == "" || twin.Image != a.holder.Image {
			continue
		}
		theirs, shared := j.before.entries(twin.Container), 0
		for name := range a.older {
			if _, both := theirs[name]; both {
				shared++
			}
		}
		if shared < minShared || float64(shared) < twinShare*float64(max(len(a.older), len(theirs))) {
			continue
		}
		name, got, missed := finding.Code(a.entry.Name), finding.Code(a.holder.Name), finding.Code(twin.Name)
		return doubt{
			check: "twin", meant: twin,
			title: fmt.Sprintf("%s goes to %s but not to its twin %s", name, got, missed),
			message: fmt.Sprintf("%s %s and %s %s run the same image and share %s. Only %s gets %s, so %s will run without it.",
				upperFirst(role(a.holder)), got, role(twin), missed, finding.Count(shared, "variable"), got, name, missed),
			advice: fmt.Sprintf("Add the entry to %s too, or move it there.", missed),
		}, true
	}
	return doubt{}, false
}

func role(p *process) string {
	if p.Init {
		return "init container"
	}
	return "container"
}

func upperFirst(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// roleWords say what sort of container it is, not which.
var roleWords = []string{"app", "container", "init", "main", "sidecar"}

// ownName is the part of a container's name that sets it apart from another of its pod.
func ownName(p, other *process) string {
	shared := slices.Concat(roleWords, naming.Words(other.Name), naming.Words(p.Workload.Name))
	return strings.Join(slices.DeleteFunc(naming.Words(p.Name), func(word string) bool { return slices.Contains(shared, word) }), "-")
}

// clientWords mark a variable that tells one container how to reach another.
var clientWords = strings.Fields(`
	addr address ca cert database db dir dsn enabled endpoint host hostname image key name pass password path port secret socket
	ssl timeout tls token uri url user username`)

func addressesAnother(name string) bool {
	return slices.ContainsFunc(naming.Words(name)[1:], func(word string) bool { return slices.Contains(clientWords, word) })
}

// prefixNamesOther: WORKER_THREADS lands on api, beside a container called worker.
func (j *judge) prefixNamesOther(a addition) (doubt, bool) {
	for _, other := range a.lacking {
		prefix := ownName(other, a.holder)
		prefixed := func(name string) bool { return naming.Leads(name, prefix) }
		if !prefixed(a.entry.Name) || addressesAnother(a.entry.Name) || podenv.Ambient(a.entry.Name) ||
			other.Image != a.holder.Image && naming.Holds(a.holder.Image, prefix) || slices.ContainsFunc(slices.Collect(maps.Keys(a.older)), prefixed) {
			continue
		}
		return namesOther("prefix-names-other", "Its prefix", a.holder, a.entry, other), true
	}
	return doubt{}, false
}

// guardNamesOther: a variable of api is rendered when worker.debug is set.
func (j *judge) guardNamesOther(a addition) (doubt, bool) {
	if len(a.lacking) == 0 || addressesAnother("x_"+a.entry.Name) {
		return doubt{}, false
	}
	// The container's own guards, and those of its older variables, are its habits and no sign.
	habits := a.holder.Field.Guards()
	guards := slices.DeleteFunc(slices.Clone(a.entry.Field.Guards()), func(guard string) bool { return slices.Contains(habits, guard) })
	for _, other := range a.lacking {
		theirs, ours := ownName(other, a.holder), ownName(a.holder, other)
		namesThem := func(guard string) bool { return naming.Holds(guard, theirs) }
		i := slices.IndexFunc(guards, func(guard string) bool { return namesThem(guard) && !slices.Contains(other.Field.Guards(), guard) })
		if i < 0 || slices.ContainsFunc(guards, func(guard string) bool { return naming.Holds(guard, ours) }) {
			continue
		}
		if slices.ContainsFunc(a.holder.Env, func(entry kube.EnvVar) bool {
			_, old := a.older[entry.Name]
			return old && slices.ContainsFunc(entry.Field.Guards(), namesThem)
		}) {
			continue
		}
		return namesOther("guard-names-other", "The value that switches it on, "+finding.Code(guards[i])+",", a.holder, a.entry, other), true
	}
	return doubt{}, false
}

func namesOther(check, clue string, holder *process, entry kube.EnvVar, other *process) doubt {
	name, got, meant := finding.Code(entry.Name), finding.Code(holder.Name), finding.Code(other.Name)
	return doubt{
		check: check, meant: other,
		title:   fmt.Sprintf("%s is set on %s, but seems meant for %s", name, got, meant),
		message: fmt.Sprintf("%s goes to container %s. %s names container %s, which will run without it.", name, got, clue, meant),
		advice:  fmt.Sprintf("Move the entry to %s if that is the one that reads it.", meant),
	}
}

// minNeighbours is how many variables it takes to show that a program expects a prefix.
const minNeighbours = 3

// lacksPrefix: every other setting of the container starts with one word.
func lacksPrefix(a addition) (doubt, bool) {
	setting := func(entry kube.EnvVar) bool {
		return !podenv.Ambient(entry.Name) && !kube.IsPlaceholder(entry.Name) && !entry.ValueFrom.Get("fieldRef").Exists()
	}
	if !setting(a.entry) {
		return doubt{}, false
	}
	var prefixes []string
	for _, entry := range a.holder.Env {
		if entry.Name != a.entry.Name && setting(entry) {
			prefix, _, _ := strings.Cut(entry.Name, "_")
			prefixes = append(prefixes, prefix+"_")
		}
	}
	count := len(prefixes)
	if prefixes = slices.Compact(prefixes); count < minNeighbours || len(prefixes) != 1 || strings.HasPrefix(a.entry.Name, prefixes[0]) {
		return doubt{}, false
	}
	// One that is put together from its neighbours is for a reader that does not know them.
	if slices.ContainsFunc(podenv.Expansions(a.entry.Value), func(name string) bool { return strings.HasPrefix(name, prefixes[0]) }) {
		return doubt{}, false
	}
	name, expected := finding.Code(a.entry.Name), prefixes[0]+a.entry.Name
	return doubt{
		check: "missing-prefix", expected: expected,
		title: fmt.Sprintf("%s lacks the prefix %s of its neighbours", name, finding.Code(prefixes[0])),
		message: fmt.Sprintf("The other %s of container %s all start with %s. A program that reads its settings by prefix will ignore %s.",
			finding.Count(count, "setting"), finding.Code(a.holder.Name), finding.Code(prefixes[0]), name),
		advice: "Check whether the program expects " + finding.Code(expected) + ".",
	}, true
}
