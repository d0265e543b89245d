package envwiring

import (
	"fmt"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/survey"
)

const unknownField = "Kubernetes has no such field there: a strict client rejects the object, and any other drops the field."

// podDepthFaults finds an env list that sits above the containers.
func podDepthFaults(workload *kube.Workload) []survey.Fault {
	holders := []struct {
		name  string
		field kube.Field
	}{{"the pod's spec", workload.Pod}, {"the pod template", workload.Root().Get("spec", "template")}, {"the workload's spec", workload.Root().Get("spec")}}
	var faults []survey.Fault
	for _, holder := range holders {
		for _, key := range []string{"env", "envFrom"} {
			if list := holder.field.Get(key); len(list.Items()) > 0 {
				faults = append(faults, workloadFault(workload, key, strayFacts(list), finding.Error, describeStray(list, holder.name)))
			}
		}
	}
	return faults
}

// depthFaults finds an env list, or its entries, inside another field of the container.
func depthFaults(container *kube.Container) []survey.Fault {
	var faults []survey.Fault
	stray := func(list kube.Field, holder string) {
		faults = append(faults, containerFault(container, strayFacts(list), finding.Error, describeStray(list, holder)))
	}
	if env := container.Field.Get("env"); container.Name == "" && len(env.Items()) > 0 && container.Field.Get("image").Node == nil {
		stray(env, "a list item of its own among the containers")
	}
	for key, field := range container.Field.Entries() {
		for _, list := range nestedEnv(field) {
			stray(list, finding.Code(key))
		}
		if key == "env" {
			continue
		}
		for _, item := range field.Items() {
			name := item.Get("name").Text()
			if name == "" || !item.Get("value").Exists() && !item.Get("valueFrom").Exists() {
				continue
			}
			faults = append(faults, containerFault(container, Facts{Check: "wrong-depth", Name: name}, finding.Error, func() finding.Finding {
				return finding.Finding{
					Position: item.Position(),
					Title:    fmt.Sprintf("%s is listed under %s, not `env`", finding.Code(name), finding.Code(key)),
					Message: fmt.Sprintf("The entry continues the %s list that opens at %s, so container %s will not get the variable.",
						finding.Code(key), survey.Line(field), finding.Code(container.Name)),
					Related: []finding.Related{survey.Note(field, "the list that it joins")},
					Fix:     &finding.Fix{Advice: "Move the entry under the container's `env` key."},
				}
			}))
		}
	}
	return faults
}

func nestedEnv(field kube.Field) []kube.Field {
	var lists []kube.Field
	for key, child := range field.Entries() {
		if (key == "env" || key == "envFrom") && len(child.Items()) > 0 {
			lists = append(lists, child)
		} else {
			lists = append(lists, nestedEnv(child)...)
		}
	}
	for _, item := range field.Items() {
		lists = slices.Concat(lists, nestedEnv(item))
	}
	return lists
}

func strayFacts(list kube.Field) Facts {
	return Facts{Check: "wrong-depth", Name: list.Items()[0].Get("name").Text()}
}

func describeStray(list kube.Field, holder string) func() finding.Finding {
	return func() finding.Finding {
		key := finding.Code(list.Key.Value)
		return finding.Finding{
			Position: list.Position(),
			Title:    key + " is at the wrong depth",
			Message:  fmt.Sprintf("%s is indented as a part of %s, so no container gets its variables. %s", key, holder, unknownField),
			Fix:      &finding.Fix{Advice: "Indent " + key + " to line up with the container's `image`."},
		}
	}
}
