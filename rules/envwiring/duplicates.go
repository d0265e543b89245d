package envwiring

import (
	"fmt"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/podenv"
	"crosscheck/internal/survey"
)

func duplicateFaults(container *kube.Container) []survey.Fault {
	faults := repeatedKeyFaults(container)
	for i, later := range container.Env {
		earlier, repeated := podenv.Find(container.Env[:i], later.Name)
		// PATH=$(PATH):/opt/bin builds on the earlier entry on purpose.
		if !repeated || later.Name == "" || kube.IsPlaceholder(later.Name) || slices.Contains(podenv.Expansions(later.Value), later.Name) {
			continue
		}
		faults = append(faults, containerFault(container, Facts{Check: "duplicate", Name: later.Name}, finding.Warning, func() finding.Finding {
			outcome := "Only one of them takes effect"
			if earlier.ValueFrom.Exists() != later.ValueFrom.Exists() {
				outcome = "One has a `value` and the other a `valueFrom`, and an upgrade that merges them is refused"
			}
			name := finding.Code(later.Name)
			return finding.Finding{
				Position: later.Field.Position(),
				Title:    fmt.Sprintf("%s is set twice on %s", name, finding.Code(container.Name)),
				Message: fmt.Sprintf("Container %s gets %s at %s and again at %s. %s. Server-side apply rejects the duplicate, and removing one later can remove both.",
					finding.Code(container.Name), name, survey.Line(earlier.Field), survey.Line(later.Field), outcome),
				Related: []finding.Related{survey.Note(earlier.Field, "first set here")},
				Fix:     &finding.Fix{Advice: "Keep one of the two entries."},
			}
		}))
	}
	return faults
}

// repeatedKeyFaults finds a second env or envFrom key, which replaces the first without a word.
func repeatedKeyFaults(container *kube.Container) []survey.Fault {
	var faults []survey.Fault
	for key, list := range container.Field.Entries() {
		winner := container.Field.Get(key)
		if key != "env" && key != "envFrom" || list.Key == winner.Key || len(list.Items()) == 0 {
			continue
		}
		var lost []string
		for _, item := range list.Items() {
			name := item.Get("name").Text()
			if _, kept := podenv.Find(container.Env, name); !kept && name != "" && !kube.IsPlaceholder(name) {
				lost = append(lost, name)
			}
		}
		about, severity, outcome := Facts{Check: "second-" + key + "-key"}, finding.Warning, "the first list is dropped"
		if len(lost) > 0 {
			about.Name, severity, outcome = lost[0], finding.Error, "the container will not get "+finding.Codes(lost...)
		}
		faults = append(faults, containerFault(container, about, severity, func() finding.Finding {
			return finding.Finding{
				Position: winner.Position(),
				Title:    fmt.Sprintf("%s has a second %s key", finding.Code(container.Name), finding.Code(key)),
				Message: fmt.Sprintf("Container %s opens %s at %s and again at %s. The second replaces the first, so %s.",
					finding.Code(container.Name), finding.Code(key), survey.Line(list), survey.Line(winner), outcome),
				Related: []finding.Related{survey.Note(list, "this list is lost")},
				Fix:     &finding.Fix{Advice: "Put all the entries under one " + finding.Code(key) + " key."},
			}
		}))
	}
	return faults
}
