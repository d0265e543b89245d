package envtarget

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/podenv"
	"crosscheck/internal/kube/stores"
	"crosscheck/internal/source"
)

// process is a container together with the program that it runs.
type process struct {
	*kube.Container
	program   *source.Program
	produced  stores.Set
	inherited podenv.Inherited
	// explained holds the variables that a finding already speaks of.
	explained map[string]bool
}

func (j *judge) processes(rendering *kube.Rendering) []*process {
	produced := stores.Of(rendering)
	var processes []*process
	for _, workload := range rendering.Workloads() {
		for _, container := range workload.Containers {
			processes = append(processes, &process{
				Container: container, program: j.program(container), produced: produced,
				inherited: podenv.Inherit(container, produced), explained: map[string]bool{},
			})
		}
	}
	return processes
}

// siblings returns the other containers of the pod.
func (p *process) siblings(all []*process) []*process {
	return slices.DeleteFunc(slices.Clone(all), func(other *process) bool { return other == p || other.Workload != p.Workload })
}

// label names the container for a finding about it and another.
func (p *process) label(beside *process) string {
	if p.Workload != beside.Workload {
		return finding.Code(p.Name) + " of " + p.Workload.Kind + " " + finding.Code(p.Workload.Name)
	}
	return finding.Code(p.Name)
}

// has reports whether the manifest, the image or the cluster sets the variable.
func (p *process) has(name string, anyCase bool) bool {
	same := func(other string) bool { return other == name || anyCase && strings.EqualFold(other, name) }
	for other := range p.program.Invocation.Env {
		if same(other) {
			return true
		}
	}
	return slices.ContainsFunc(podenv.Names(p.Env), same) || slices.ContainsFunc(p.inherited.Names, same) || podenv.Injected(name)
}

// open reports whether the container may get variables that cannot be seen.
func (p *process) open() bool {
	return p.inherited.Open || p.program.Invocation.EnvOpen || p.Workload.Partial
}

// fullyKnown reports whether every variable that the program reads is listed.
func (p *process) fullyKnown() bool { return p.program.Covered() && !p.program.EnvOpen }

// reads reports whether the program reads the variable, by name or by prefix.
func (p *process) reads(name string) bool {
	return slices.ContainsFunc(p.program.EnvReads, func(read source.EnvRead) bool {
		have, want := name, read.Name
		if read.AnyCase {
			have, want = strings.ToUpper(have), strings.ToUpper(want)
		}
		return have == want || read.Prefix && strings.HasPrefix(have, want)
	})
}

// uses reports whether anything in sight consumes the variable: the program, another field of the
// container, or a file that it mounts.
func (p *process) uses(name string) bool {
	if p.reads(name) {
		return true
	}
	for key, field := range p.Field.Entries() {
		if key != "env" && mentions(field, name) {
			return true
		}
	}
	if slices.ContainsFunc(p.Env, func(variable kube.EnvVar) bool { return podenv.Mentions(variable.Value, name) }) {
		return true
	}
	return slices.ContainsFunc(p.produced.Mounted(p.Container), func(store *stores.Store) bool {
		return slices.ContainsFunc(store.Keys, func(key stores.Key) bool { return podenv.Mentions(key.Field.Text(), name) })
	})
}

func mentions(field kube.Field, name string) bool {
	for _, child := range field.Entries() {
		if mentions(child, name) {
			return true
		}
	}
	return podenv.Mentions(field.Text(), name) ||
		slices.ContainsFunc(field.Items(), func(item kube.Field) bool { return mentions(item, name) })
}

// lack is a variable that a process reads and does not have.
type lack struct {
	reader *process
	source.EnvRead
	// argument is the part of the command line that holds $(NAME), if that is the read.
	argument kube.Field
}

func (l lack) position() finding.Position {
	if l.argument.Exists() {
		return l.argument.Position()
	}
	return l.Position
}

// scripted reports whether the variable is pasted into a command, where its absence leaves a hole.
func (l lack) scripted() bool {
	return l.argument.Exists() || !l.Defaulted && slices.Contains([]string{".sh", ".bash", ".yaml", ".yml", ".tpl"}, path.Ext(l.Path))
}

// lacks returns one lack for each variable, with the read that needs it most.
func (p *process) lacks() []lack {
	var lacks []lack
	add := func(next lack) {
		if next.Prefix || p.has(next.Name, next.AnyCase) {
			return
		}
		i := slices.IndexFunc(lacks, func(l lack) bool { return l.Name == next.Name })
		if i < 0 {
			lacks = append(lacks, next)
		} else if next.Required && !lacks[i].Required {
			lacks[i] = next
		}
	}
	for _, read := range p.program.EnvReads {
		add(lack{reader: p, EnvRead: read})
	}
	for _, argument := range podenv.CommandLine(p.Container) {
		for _, name := range podenv.Expansions(argument.Text()) {
			add(lack{reader: p, EnvRead: source.EnvRead{Name: name}, argument: argument})
		}
	}
	return lacks
}

// commonNames mean something to so many programs that two uses of one prove no connection.
var commonNames = strings.Fields(`
	DEBUG ENV ENVIRONMENT HOST LOG_FORMAT LOG_LEVEL LOGLEVEL NAMESPACE NODE_NAME POD_IP POD_NAME POD_NAMESPACE PORT VERSION`)

func common(name string) bool { return slices.Contains(commonNames, name) }
