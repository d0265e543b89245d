package envtarget

import (
	"fmt"
	"path"
	"regexp"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/patches"
	"crosscheck/internal/kube/podenv"
	"crosscheck/internal/naming"
	"crosscheck/internal/survey"
)

// patchFaults finds kustomize patches that hand new variables to a container they do not seem to mean.
func (j *judge) patchFaults(rendering *kube.Rendering, all []*process) []survey.Fault {
	var faults []survey.Fault
	for _, patch := range j.patches.Of(rendering.Route) {
		targets := slices.DeleteFunc(slices.Clone(all), func(p *process) bool { return p.Workload.Partial || !patch.Targets(p.Workload) })
		for _, addition := range patch.Additions() {
			faults = append(faults, j.indexFaults(patch, addition, targets)...)
		}
		if workload := patch.Workload(); workload != nil {
			for _, container := range workload.Containers {
				faults = append(faults, j.nameFaults(container, targets)...)
			}
		}
	}
	return faults
}

// indexFaults judges what a JSON patch adds. It needs the base to tell what is new.
func (j *judge) indexFaults(patch patches.Patch, addition patches.Addition, targets []*process) []survey.Fault {
	var faults []survey.Fault
	operation := addition.Operation
	for _, name := range podenv.Names(addition.Env) {
		for _, holder := range targets {
			if _, holds := podenv.Find(holder.Env, name); !holds || !j.added(holder, name) || holder.explained[name] || holder.uses(name) {
				continue
			}
			meant, clue := j.meantByIndex(patch, operation, holder, name, targets)
			if meant == nil {
				continue
			}
			holder.explained[name] = true
			faults = append(faults, doubt{
				check: "patch-index", meant: meant,
				title: fmt.Sprintf("the patch gives %s to %s, not to %s", finding.Code(name), finding.Code(holder.Name), finding.Code(meant.Name)),
				message: fmt.Sprintf("The patch chooses container %s, which is %s. %s, so %s will run without %s.",
					addition.Index, finding.Code(holder.Name), clue, finding.Code(meant.Name), finding.Code(name)),
				advice: "Choose the container by name, with a strategic merge patch.",
			}.fault(holder, kube.EnvVar{Field: operation.Get("path"), Name: name}))
		}
	}
	return faults
}

func (j *judge) meantByIndex(patch patches.Patch, operation kube.Field, holder *process, name string, targets []*process) (*process, string) {
	label := operation.Node.HeadComment
	if !patch.Inline {
		label += " " + path.Base(patch.File)
	}
	for _, other := range holder.siblings(targets) {
		if j.now.gives(other.Container, name) {
			continue
		}
		if j.before.gives(other.Container, name) {
			if j.side.Tree.Hash(patch.File) == j.side.Change.Base.Tree.Hash(patch.File) {
				return other, "The patch is unchanged, but the containers have changed places"
			}
			continue
		}
		if naming.Holds(label, ownName(other, holder)) && !naming.Holds(label, ownName(holder, other)) && !addressesAnother("x_"+name) {
			return other, "Its file name or its comment names " + finding.Code(other.Name)
		}
	}
	return nil, ""
}

// nameFaults judges a container of a strategic merge patch. A name that matches no container is no
// error to kustomize: it adds one.
func (j *judge) nameFaults(patched *kube.Container, targets []*process) []survey.Fault {
	var faults []survey.Fault
	for _, made := range targets {
		if made.Name != patched.Name || made.Init != patched.Init || len(patched.Env) == 0 || !j.suspect(made) {
			continue
		}
		siblings := made.siblings(targets)
		i := slices.IndexFunc(siblings, func(other *process) bool { return resembles(made, other) })
		if i < 0 && made.Image == "" && len(siblings) > 0 {
			i = len(siblings) - 1
		}
		if i < 0 || j.declaredBeside(made) {
			continue
		}
		for _, entry := range patched.Env {
			made.explained[entry.Name] = true
		}
		name, meant := finding.Code(made.Name), finding.Code(siblings[i].Name)
		faults = append(faults, doubt{
			check: "patch-name", meant: siblings[i],
			title: fmt.Sprintf("the patch adds a container %s instead of changing %s", name, meant),
			message: fmt.Sprintf("%s %s has no %s %s, so kustomize adds one, and %s will run without %s.",
				made.Workload.Kind, finding.Code(made.Workload.Name), role(made), name, meant, finding.Codes(podenv.Names(patched.Env)...)),
			advice: "Name " + role(siblings[i]) + " " + meant + " in the patch, unless a new container is intended.",
		}.fault(made, kube.EnvVar{Field: patched.Field, Name: patched.Env[0].Name}))
	}
	return faults
}

// suspect reports whether a container may be a patch's accident. One with no image cannot run at
// all; one with an image is doubted only by the change that adds it.
func (j *judge) suspect(p *process) bool {
	if p.Image == "" {
		return len(p.Workload.Rendering.Missing) == 0
	}
	if j.before == nil || len(p.Command)+len(p.Args) > 0 {
		return false
	}
	return !j.before.knows(p.Container) || j.before.containers[idOf(p.Container)].first.Init != p.Init
}

// declaredBeside reports whether the workload's own manifest has the container, so that no patch made it.
func (j *judge) declaredBeside(p *process) bool {
	return slices.ContainsFunc(j.patches.Unpatched(p.Workload.File), func(workload *kube.Workload) bool {
		return slices.ContainsFunc(workload.Containers, func(c *kube.Container) bool { return c.Name == p.Name && c.Init == p.Init })
	})
}

func resembles(made, other *process) bool {
	if made.Name == other.Name || naming.Misspelt(made.Name, other.Name) {
		return true
	}
	if made.Image == "" {
		return naming.Alike(made.Name, other.Name)
	}
	return made.Init == other.Init && repository(made.Image) == repository(other.Image)
}

var imageVersion = regexp.MustCompile(`(:[^/@]*)?(@.*)?$`)

func repository(image string) string { return imageVersion.ReplaceAllString(image, "") }
