package envwiring

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/podenv"
	"crosscheck/internal/kube/stores"
	"crosscheck/internal/naming"
	"crosscheck/internal/survey"
)

// expander judges the references to variables in one container.
type expander struct {
	container *kube.Container
	inherited podenv.Inherited
	// defined holds every variable of the container, wherever it stands.
	defined []string
}

// use is a text that may refer to variables.
type use struct {
	field kube.Field
	// holder is the variable whose value the text is, and empty for the command line.
	holder string
	// visible are the entries that Kubernetes has read by then.
	visible []kube.EnvVar
}

func (u use) label() string {
	if u.holder == "" {
		return "the command line"
	}
	return "the value of " + finding.Code(u.holder)
}

func expansionFaults(container *kube.Container, produced stores.Set) []survey.Fault {
	e := expander{container: container, inherited: podenv.Inherit(container, produced)}
	e.defined = slices.Concat(podenv.Names(container.Env), e.inherited.Names)
	var uses []use
	for i, entry := range container.Env {
		uses = append(uses, use{field: entry.Field.Get("value"), holder: entry.Name, visible: container.Env[:i]})
	}
	for _, argument := range podenv.CommandLine(container) {
		uses = append(uses, use{field: argument, visible: container.Env})
	}
	var faults []survey.Fault
	for _, u := range uses {
		for _, name := range podenv.Expansions(u.field.Text()) {
			if fault, found := e.unresolved(u, name); found {
				faults = append(faults, fault)
			}
		}
		for _, name := range podenv.ShellExpansions(u.field.Text()) {
			if name != u.holder && slices.Contains(e.defined, name) && !e.expandedLater(u) {
				faults = append(faults, e.shellSyntax(u, name))
			}
		}
	}
	return faults
}

func (e expander) fault(u use, about Facts, severity finding.Severity, describe func() finding.Finding) survey.Fault {
	about.Container = e.container.Name
	return workloadFault(e.container.Workload, survey.Key(e.container.Name, u.holder), about, severity, describe)
}

// unresolved judges a $(NAME), which Kubernetes leaves as it is unless NAME is set by then.
func (e expander) unresolved(u use, name string) (survey.Fault, bool) {
	_, visible := podenv.Find(u.visible, name)
	// X: $(X) is a placeholder for kustomize or a pipeline to fill.
	if visible || name == u.holder || slices.Contains(e.inherited.Names, name) || podenv.ServiceLink(name) {
		return survey.Fault{}, false
	}
	reference, unsure := finding.Code("$("+name+")"), e.inherited.Open || e.container.Workload.Partial
	if later, defined := podenv.Find(e.container.Env, name); defined {
		severity := finding.Error
		if unsure {
			severity = finding.Warning
		}
		return e.fault(u, Facts{Check: "used-before-defined", Name: name}, severity, func() finding.Finding {
			advice := fmt.Sprintf("Move %s above %s.", finding.Code(name), finding.Code(u.holder))
			if e.container.Workload.Rendering.Route.Packaging == kube.Kustomize {
				advice += " Kustomize puts the entries of a patch first, so a patch must list both."
			}
			return finding.Finding{
				Position: u.field.Position(),
				Title:    fmt.Sprintf("%s is used before it is defined", finding.Code(name)),
				Message: fmt.Sprintf("%s refers to %s, which comes later in the list, at %s. Kubernetes expands only earlier entries, so container %s will get the text %s.",
					finding.Code(u.holder), finding.Code(name), survey.Line(later.Field), finding.Code(e.container.Name), reference),
				Related: []finding.Related{survey.Note(later.Field, "defined here")},
				Fix:     &finding.Fix{Advice: advice},
			}
		}), true
	}
	meant, near := naming.Closest(name, slices.DeleteFunc(slices.Clone(e.defined), func(other string) bool { return other == u.holder }))
	// In lower case it is more likely a shell's command substitution.
	if !near || unsure || name != strings.ToUpper(name) {
		return survey.Fault{}, false
	}
	return e.fault(u, Facts{Check: "undefined", Name: name, Expected: meant}, finding.Warning, func() finding.Finding {
		found := finding.Finding{
			Position: u.field.Position(),
			Title:    fmt.Sprintf("%s is not defined, but %s is", finding.Code(name), finding.Code(meant)),
			Message: fmt.Sprintf("Container %s has no variable %s, so %s will keep the text %s.",
				finding.Code(e.container.Name), finding.Code(name), u.label(), reference),
			Fix: &finding.Fix{Advice: fmt.Sprintf("Write %s, or define %s.", finding.Code("$("+meant+")"), finding.Code(name))},
		}
		if entry, listed := podenv.Find(e.container.Env, meant); listed {
			found.Related = []finding.Related{survey.Note(entry.Field, "the nearest variable")}
		}
		return found
	}), true
}

var (
	// interpreter matches the programs that expand ${NAME}, or run what does.
	interpreter = regexp.MustCompile(`^(\w*sh|pwsh|powershell|python[\d.]*|perl|ruby|php|node|envsubst|eval|awk|make)(\.exe)?$|\.sh$|^-\w*c$`)
	// selfExpanding matches variables whose readers are known to expand ${NAME} in them.
	selfExpanding = regexp.MustCompile(`^(SPRING|QUARKUS|MICRONAUT)_|(OPTS|OPTIONS|ARGS|FLAGS|COMMAND|CMD|SCRIPT|TEMPLATE|FORMAT|PATTERN|CONFIG|JSON)$`)
)

// expandedLater reports whether Flux, a shell or the program itself may expand the text.
func (e expander) expandedLater(u use) bool {
	text := u.field.Text()
	words := slices.Concat(e.container.Command, e.container.Args)
	if e.container.Workload.Rendering.Route.Substituted {
		return true
	}
	if strings.Contains(strings.TrimSpace(text), "\n") {
		return true // a script or a configuration file
	}
	if u.holder != "" {
		return selfExpanding.MatchString(u.holder) || slices.ContainsFunc(words, func(word string) bool { return podenv.Mentions(word, u.holder) })
	}
	if len(e.container.Command) == 0 && (!strings.HasPrefix(text, "--") || strings.Contains(text, " ")) {
		return true // the image's entrypoint may be a shell
	}
	return slices.ContainsFunc(words, func(word string) bool { return interpreter.MatchString(path.Base(word)) })
}

func (e expander) shellSyntax(u use, name string) survey.Fault {
	return e.fault(u, Facts{Check: "shell-syntax", Name: name}, finding.Warning, func() finding.Finding {
		written, wanted := "${"+name+"}", "$("+name+")"
		if !strings.Contains(u.field.Text(), written) {
			written = "$" + name
		}
		found := finding.Finding{
			Position: u.field.Position(),
			Title:    "nothing expands " + finding.Code(written),
			Message: fmt.Sprintf("Kubernetes expands only %s, and no shell reads %s. Unless the program expands it itself, container %s will get the text %s.",
				finding.Code(wanted), u.label(), finding.Code(e.container.Name), finding.Code(written)),
			Fix: &finding.Fix{Advice: "Write " + finding.Code(wanted) + "."},
		}
		if entry, listed := podenv.Find(e.container.Env, name); listed {
			found.Related = []finding.Related{survey.Note(entry.Field, "the variable is set here")}
			if _, earlier := podenv.Find(u.visible, name); !earlier {
				found.Fix.Advice += fmt.Sprintf(" Also move %s above %s.", finding.Code(name), finding.Code(u.holder))
			}
		}
		return found
	})
}
