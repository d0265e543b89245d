package overview

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
)

// differences gathers rows, each once however many routes and configurations show it.
type differences struct {
	workloads, env map[[2]string]bool
}

// compare pairs the renderings of one route and configuration. A configuration that only one side
// has says nothing of the change, unless the whole route is new or gone.
func compare(base, merge []*kube.Rendering) (workloads, env finding.Table) {
	d := differences{workloads: map[[2]string]bool{}, env: map[[2]string]bool{}}
	before, after := byRoute(base), byRoute(merge)
	for id, renderings := range after {
		if before[id] == nil {
			d.addRendering(&kube.Rendering{}, renderings[0])
		}
		for _, now := range renderings {
			// A folder of plain manifests can have several renderings in one configuration, which are paired by place.
			if was := counterpart(now, renderings, before[id]); was != nil && was != now {
				d.addRendering(was, now)
			}
		}
	}
	for id, renderings := range before {
		if after[id] == nil {
			d.addRendering(renderings[0], &kube.Rendering{})
		}
	}
	return table("Workloads", "Workload", d.workloads), table("Environment", "Container", d.env)
}

func byRoute(renderings []*kube.Rendering) map[string][]*kube.Rendering {
	grouped := map[string][]*kube.Rendering{}
	for _, rendering := range renderings {
		grouped[rendering.Route.ID] = append(grouped[rendering.Route.ID], rendering)
	}
	return grouped
}

func counterpart(rendering *kube.Rendering, own, other []*kube.Rendering) *kube.Rendering {
	differs := func(r *kube.Rendering) bool { return r.Configuration.String() != rendering.Configuration.String() }
	place := slices.Index(slices.DeleteFunc(slices.Clone(own), differs), rendering)
	if candidates := slices.DeleteFunc(slices.Clone(other), differs); place < len(candidates) {
		return candidates[place]
	}
	return nil
}

func table(title, subject string, rows map[[2]string]bool) finding.Table {
	result := finding.Table{Title: title, Columns: []string{subject, "Change"}}
	for _, row := range slices.SortedFunc(maps.Keys(rows), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		result.Rows = append(result.Rows, row[:])
	}
	return result
}

// pair matches two lists by name. It reports what came and went, and hands over what both have.
func pair[T any](before, after []T, name func(T) string, report func(name, what string), both func(was, now T)) {
	index := func(items []T) map[string]T {
		named := map[string]T{}
		for _, item := range items {
			// A name that the renderer made up would mean nothing to the reader.
			if !kube.IsPlaceholder(name(item)) {
				named[name(item)] = item
			}
		}
		return named
	}
	old := index(before)
	for key, now := range index(after) {
		if was, kept := old[key]; kept {
			both(was, now)
		} else {
			report(key, "added")
		}
		delete(old, key)
	}
	for key := range old {
		report(key, "removed")
	}
}

func workloadName(w *kube.Workload) string { return w.Kind + " " + finding.Code(w.Name) }

func (d differences) addRendering(was, now *kube.Rendering) {
	pair(was.Workloads(), now.Workloads(), workloadName, func(name, what string) { d.workloads[[2]string{name, what}] = true }, d.addWorkload)
}

func (d differences) addWorkload(was, now *kube.Workload) {
	note := func(change string) { d.workloads[[2]string{workloadName(now), change}] = true }
	noteValue := func(what, was, now string) {
		if was != now && !kube.IsPlaceholder(was+now) {
			note(fmt.Sprintf("%s %s → %s", what, finding.Code(was), finding.Code(now)))
		}
	}
	replicas := func(w *kube.Workload) string { return w.Root().Get("spec", "replicas").Text() }
	noteValue("account", was.ServiceAccount, now.ServiceAccount)
	noteValue("replicas", replicas(was), replicas(now))
	pair(was.Containers, now.Containers, func(c *kube.Container) string { return finding.Code(c.Name) },
		func(name, what string) { note("container " + name + " " + what) },
		func(was, now *kube.Container) {
			noteValue("image", was.Image, now.Image)
			if !slices.Equal(slices.Concat(was.Command, was.Args), slices.Concat(now.Command, now.Args)) {
				note("command of " + finding.Code(now.Name) + " changed")
			}
			d.addEnv(was, now)
		})
}

// addEnv names variables and never their values, which may be secret.
func (d differences) addEnv(was, now *kube.Container) {
	note := func(name, what string) {
		d.env[[2]string{finding.Code(now.Name) + " in " + workloadName(now.Workload), name + " " + what}] = true
	}
	name := func(variable kube.EnvVar) string { return finding.Code(variable.Name) }
	pair(was.Env, now.Env, name, note, func(was, now kube.EnvVar) {
		if was.Value != now.Value || flatten(was.ValueFrom) != flatten(now.ValueFrom) {
			note(name(now), "changed")
		}
	})
}

func flatten(field kube.Field) string {
	parts := []string{field.Text()}
	for key, value := range field.Entries() {
		parts = append(parts, key+"("+flatten(value)+")")
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}
