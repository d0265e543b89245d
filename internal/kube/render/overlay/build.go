package overlay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

// Build is a kustomization made ready for a kustomize that has no network and no plugins.
type Build struct {
	graph   *Graph
	dir     string
	closure []*Kustomization
	// declared holds the objects of the resource files, as they are written.
	declared []document
	// removed holds the nodes that kustomize must not see.
	removed map[*yaml.Node]bool
	// Missing and Failures say what was taken out.
	Missing  []wire.Missing
	Failures []kube.Failure
	// StandIns are the patches whose targets are out of reach.
	StandIns []wire.Rendered
}

// Prepare takes out of a kustomization what the repository does not hold.
func (g *Graph) Prepare(dir string) *Build {
	b := &Build{graph: g, dir: dir, closure: g.Closure(dir), removed: map[*yaml.Node]bool{}}
	for _, k := range b.closure {
		for _, e := range k.entries {
			b.checkEntry(k, e)
		}
		for _, list := range []string{"helmCharts", "helmChartInflationGenerator"} {
			for _, chart := range k.get(list).Items() {
				name := cmp.Or(chart.Get("name").Text(), chart.Get("chartName").Text())
				b.remove(k, chart, "chart "+finding.Code(name), "kustomize would run helm for it")
			}
		}
	}
	for _, file := range b.resourceFiles() {
		b.declared = append(b.declared, g.parse(file)...)
	}
	incomplete, generated := len(b.Missing) > 0, map[string]bool{}
	for _, k := range b.closure {
		b.checkFiles(k)
		for _, generator := range k.generators() {
			// What it would be merged into is out of reach, so it is made afresh.
			name := generator.Get("name").Text()
			isDeclared := slices.ContainsFunc(b.declared, func(object document) bool {
				return object.name == name && (object.kind == "ConfigMap" || object.kind == "Secret")
			})
			if behavior := generator.Get("behavior"); incomplete && behavior.Exists() && !generated[name] && !isDeclared {
				b.removed[behavior.Node] = true
			}
			generated[name] = true
		}
		for _, p := range g.patches(k) {
			switch {
			case p.lacking:
				b.lacks(k, p.entry, p.entry.Get("path").Text()+p.entry.Text(), false)
			case incomplete && !g.hitsAny(p, b.declared, false):
				b.removed[p.entry.Node] = true
				b.StandIns = append(b.StandIns, p.standIn())
			}
		}
	}
	return b
}

func (p patch) standIn() wire.Rendered {
	return wire.Rendered{Source: p.file, Text: p.text, Offset: p.offset, Partial: true}
}

func (b *Build) checkEntry(k *Kustomization, e entry) {
	name := finding.Code(withoutCredentials(e.field.Text()))
	switch e.reach {
	case remote:
		b.remove(k, e.field, "remote base "+name, "it is not in the repository")
	case plugin:
		b.remove(k, e.field, "plugin "+name, "no plugin is run")
	case absent:
		b.lacks(k, e.field, e.field.Text(), false)
	case escaping:
		b.remove(k, e.field, "resource "+name, "its path leads out of the repository")
		b.Missing[len(b.Missing)-1].Limit = true
	}
}

// withoutCredentials cuts an address down to its first line, less any user and token.
func withoutCredentials(address string) string {
	address, _, _ = strings.Cut(strings.TrimSpace(address), "\n")
	if scheme, rest, isURL := strings.Cut(address, "://"); isURL {
		host, _, _ := strings.Cut(rest, "/")
		address = scheme + "://" + rest[strings.LastIndex(host, "@")+1:]
	}
	address, _, _ = strings.Cut(address, "?")
	return address
}

// checkFiles covers the remaining keys through which kustomize loads a file.
func (b *Build) checkFiles(k *Kustomization) {
	check := func(field kube.Field, text string, oftenUntracked bool) {
		if _, found := b.graph.namedFile(k, text); text != "" && !found {
			b.lacks(k, field, text, oftenUntracked)
		}
	}
	for _, generator := range k.generators() {
		for _, file := range slices.Concat(generator.Get("files").Items(), generator.Get("envs").Items(), []kube.Field{generator.Get("env")}) {
			check(file, file.Text(), true)
		}
	}
	for _, file := range slices.Concat(k.get("crds").Items(), k.get("configurations").Items()) {
		check(file, file.Text(), false)
	}
	for _, holder := range append(k.get("replacements").Items(), k.get("openapi")) {
		check(holder, holder.Get("path").Text(), false)
	}
}

func (b *Build) remove(k *Kustomization, field kube.Field, part, reason string) {
	b.removed[field.Node] = true
	b.Missing = append(b.Missing, wire.Missing{Position: k.position(field), Part: part, Reason: reason})
}

// lacks removes a reference to a file that is not there. The inputs of generators are often
// secrets that are kept out of git.
func (b *Build) lacks(k *Kustomization, field kube.Field, name string, oftenUntracked bool) {
	shown := withoutCredentials(name[strings.Index(name, "=")+1:])
	if b.remove(k, field, "file "+finding.Code(shown), "it is not in the repository"); remoteShape.MatchString(name) {
		return
	}
	b.Failures = append(b.Failures, kube.Failure{
		Kind: kube.BrokenRoute, Position: k.position(field), Doubtful: oftenUntracked || b.isTemplate(),
		Message: fmt.Sprintf("there is no file or kustomization at %s", shown),
	})
}

func (b *Build) resourceFiles() []source {
	var files []source
	for _, k := range b.closure {
		for _, e := range k.entries {
			if e.reach == localFile && e.isResource() {
				files = append(files, b.graph.source(e.path))
			}
		}
	}
	return files
}

func (k *Kustomization) generators() []kube.Field {
	return slices.Concat(k.get("configMapGenerator").Items(), k.get("secretGenerator").Items())
}

// fragile are the keys that make a build fail when an object that they name is not there.
var fragile = []string{"vars", "replacements", "replicas"}

// Loosen takes out what refers to other objects, for a second attempt. It reports whether there was any.
func (b *Build) Loosen() bool {
	before := len(b.removed)
	for _, k := range b.closure {
		for _, p := range b.graph.patches(k) {
			if !b.removed[p.entry.Node] && !b.graph.hitsAny(p, b.declared, true) {
				b.removed[p.entry.Node], b.StandIns = true, append(b.StandIns, p.standIn())
			}
		}
		for _, key := range fragile {
			if field := k.get(key); field.Exists() {
				b.removed[field.Node] = true
			}
		}
		for _, generator := range k.generators() {
			if behavior := generator.Get("behavior").Text(); behavior == "merge" || behavior == "replace" {
				b.removed[generator.Node] = true
			}
		}
	}
	return len(b.removed) > before
}

// structural are the keys that say which objects there are and what they are called.
var structural = []string{"apiversion", "kind", "resources", "bases", "components", "namespace", "nameprefix", "namesuffix", "images"}

// Strip takes out all but the objects and their names, for a last attempt. Patches become
// stand-ins. It reports whether there was anything to take out.
func (b *Build) Strip() bool {
	before := len(b.removed)
	for _, k := range b.closure {
		for _, p := range b.graph.patches(k) {
			if !b.removed[p.entry.Node] {
				b.removed[p.entry.Node], b.StandIns = true, append(b.StandIns, p.standIn())
			}
		}
		for key, value := range k.root.Entries() {
			if !slices.Contains(structural, strings.ToLower(key)) {
				b.removed[value.Node] = true
			}
		}
	}
	return len(b.removed) > before
}

// AsWritten gives the resource files as they are, for a kustomization that does not build.
func (b *Build) AsWritten() []wire.Rendered {
	var files []wire.Rendered
	for _, file := range b.resourceFiles() {
		files = append(files, wire.Rendered{Source: file.file, Text: file.text})
	}
	return files
}
