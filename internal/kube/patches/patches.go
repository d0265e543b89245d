// Package patches reads the patches of a kustomization as they are written. Some faults do not
// survive the build: kustomize folds duplicates together, and forgets how a container was chosen.
package patches

import (
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
)

// Patch is one document of a patch. Its Node is a mapping for a strategic merge patch, and a
// sequence of operations for a JSON patch. Its Kind and Name are those of its target.
type Patch struct {
	*kube.Object
	// Inline is true when the patch is written in the kustomization itself.
	Inline bool
}

// Workload returns what a strategic merge patch says about a pod, or nil.
func (p Patch) Workload() *kube.Workload {
	alone := &kube.Rendering{Objects: []*kube.Object{p.Object}}
	if workloads := alone.Workloads(); len(workloads) > 0 {
		return workloads[0]
	}
	return nil
}

// Targets reports whether the patch may apply to a workload, whose name may have gained a prefix or a suffix since.
func (p Patch) Targets(workload *kube.Workload) bool {
	return (p.Kind == "" || p.Kind == workload.Kind) && strings.Contains(workload.Name, p.Name)
}

// Addition is an operation of a JSON patch that sets variables. It can only choose a container by its place.
type Addition struct {
	Operation kube.Field
	Index     string
	Env       []kube.EnvVar
}

var envByIndex = regexp.MustCompile(`/(?:containers|initContainers)/(\d+)/env(?:/(?:-|\d+))?$`)

// Additions lists the operations of a JSON patch that set variables.
func (p Patch) Additions() []Addition {
	var additions []Addition
	for _, operation := range p.Root().Items() {
		match, value := envByIndex.FindStringSubmatch(operation.Get("path").Text()), operation.Get("value")
		if match == nil || !value.Exists() || operation.Get("op").Text() == "test" {
			continue
		}
		entries := []kube.Field{value}
		if strings.HasSuffix(match[0], "/env") {
			entries = value.Items()
		}
		addition := Addition{Operation: operation, Index: match[1]}
		for _, entry := range entries {
			addition.Env = append(addition.Env, kube.EnvVarOf(entry))
		}
		additions = append(additions, addition)
	}
	return additions
}

// Reader reads each kustomization of one tree once.
type Reader struct {
	tree *git.Tree
	read map[string]layer
}

type layer struct {
	patches []Patch
	below   []string
}

// NewReader returns a Reader of the tree.
func NewReader(tree *git.Tree) *Reader { return &Reader{tree: tree, read: map[string]layer{}} }

// Of lists the patches of a route and of the local bases and components below it. Files that do not
// parse are passed over: the renderer reports them.
func (r *Reader) Of(route *kube.Route) []Patch {
	if route.Packaging != kube.Kustomize {
		return nil
	}
	var all []Patch
	seen := map[string]bool{}
	for queue := []string{route.Dir}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		if seen[dir] {
			continue
		}
		seen[dir] = true
		if _, known := r.read[dir]; !known {
			r.read[dir] = r.readLayer(dir)
		}
		all, queue = append(all, r.read[dir].patches...), append(queue, r.read[dir].below...)
	}
	return all
}

// Unpatched returns the workloads of a manifest as it is written.
func (r *Reader) Unpatched(file string) []*kube.Workload {
	return (&kube.Rendering{Objects: r.readFile(file)}).Workloads()
}

func (r *Reader) readLayer(dir string) layer {
	var found layer
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		for _, kustomization := range r.readFile(path.Join(dir, name)) {
			root := kustomization.Root()
			for _, list := range []string{"resources", "bases", "components"} {
				for _, resource := range root.Get(list).Texts() {
					found.below = append(found.below, path.Join(dir, resource))
				}
			}
			for _, list := range []string{"patchesStrategicMerge", "patches", "patchesJson6902"} {
				for _, entry := range root.Get(list).Items() {
					found.patches = append(found.patches, r.readEntry(dir, entry)...)
				}
			}
		}
	}
	return found
}

// readEntry takes an entry in any of its forms: a path, a patch, or a mapping that holds either.
func (r *Reader) readEntry(dir string, entry kube.Field) []Patch {
	file, inline := entry.Get("path"), entry.Get("patch")
	if strings.Contains(entry.Text(), "\n") {
		inline = entry
	} else if entry.Text() != "" {
		file = entry
	}
	var documents []*kube.Object
	if inline.Exists() {
		offset := inline.Node.Line
		if inline.Node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
			offset-- // a quoted patch starts on its key's line
		}
		documents = parse(entry.Object.File, inline.Text(), offset)
	} else if file.Exists() {
		documents = r.readFile(path.Join(dir, file.Text()))
	}
	patches := make([]Patch, len(documents))
	for i, document := range documents {
		if target := entry.Get("target"); target.Exists() {
			document.Name = target.Get("name").Text()
			if kind := target.Get("kind"); kind.Exists() {
				document.Kind = kind.Text()
			}
		}
		patches[i] = Patch{Object: document, Inline: inline.Exists()}
	}
	return patches
}

func (r *Reader) readFile(file string) []*kube.Object {
	text, err := r.tree.ReadText(file)
	if err != nil {
		return nil
	}
	return parse(file, text, 0)
}

func parse(file, text string, offset int) []*kube.Object {
	var objects []*kube.Object
	for _, document := range new(manifest.Reader).File(text) {
		if document.Err == nil {
			objects = append(objects, kube.Verbatim(file, document.Node, offset+document.Offset))
		}
	}
	return objects
}
