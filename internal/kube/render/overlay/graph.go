// Package overlay reads kustomization files without kustomize: what each refers to, what of that
// the repository holds, and which patch or base a field of the result comes from.
package overlay

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
)

// FileNames are the names that a kustomization file may have.
var FileNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// Graph is the kustomizations of a tree, read as they are asked for. It is safe for concurrent use.
type Graph struct {
	tree   *git.Tree
	reader *manifest.Reader
	byDir  sync.Map
}

// NewGraph reads nothing yet.
func NewGraph(tree *git.Tree, reader *manifest.Reader) *Graph {
	return &Graph{tree: tree, reader: reader}
}

// Kustomization is one kustomization file.
type Kustomization struct {
	Dir, File   string
	IsComponent bool
	// root is absent when the file is empty or cannot be read.
	root   kube.Field
	offset int
	// entries are the resources, components, generators and transformers.
	entries []entry
	// files are the other files that it names, such as patches and the inputs of generators.
	files []string
}

// reach says whether an entry can be built from the repository.
type reach int

const (
	localFile reach = iota
	localFolder
	inline
	remote
	absent
	escaping
	plugin
)

type entry struct {
	field kube.Field
	// list is the key that it is under, in lower case.
	list string
	// path is the real path of a folder, and the path as written of a file.
	path  string
	reach reach
}

func (e entry) isResource() bool {
	return e.list == "resources" || e.list == "bases" || e.list == "components"
}

// At returns the kustomization in a folder, or nil.
func (g *Graph) At(dir string) *Kustomization {
	if known, ok := g.byDir.Load(dir); ok {
		return known.(*Kustomization)
	}
	known, _ := g.byDir.LoadOrStore(dir, g.read(dir))
	return known.(*Kustomization)
}

func (g *Graph) fileIn(dir string) string {
	for _, name := range FileNames {
		if file := path.Join(dir, name); g.tree.Has(file) {
			return file
		}
	}
	return ""
}

func (g *Graph) read(dir string) *Kustomization {
	k := &Kustomization{Dir: dir, File: g.fileIn(dir)}
	if k.File == "" {
		return nil
	}
	documents := g.documents(k.File)
	if len(documents) == 0 || documents[0].Node == nil {
		return k
	}
	k.root, k.offset = kube.Field{Node: documents[0].Node}, documents[0].Offset
	if strings.Contains(k.root.Get("apiVersion").Text(), "fluxcd.io") {
		return nil
	}
	k.IsComponent = k.root.Get("kind").Text() == "Component"
	for key, value := range k.root.Entries() {
		// Kustomize decodes through JSON, which ignores the case of keys.
		switch list := strings.ToLower(key); list {
		case "resources", "bases", "components", "generators", "transformers", "validators":
			for _, item := range value.Items() {
				k.entries = append(k.entries, g.entry(k, list, item))
			}
		default:
			g.addNamedFiles(k, value)
		}
	}
	return k
}

func (g *Graph) documents(file string) []manifest.Document {
	text, err := g.tree.ReadText(file)
	if err != nil {
		return nil
	}
	return g.reader.File(text)
}

// remoteShape matches URLs, scp-style addresses, and paths that start with a host.
var remoteShape = regexp.MustCompile(`^(git::|[\w+]+://|[\w.-]+@[\w.-]+[:/]|[\w-]+(\.[\w-]+)*\.(com|org|io|net|dev)[:/])|\?(ref|version)=`)

func (g *Graph) entry(k *Kustomization, list string, field kube.Field) entry {
	text := field.Text()
	e := entry{field: field, list: list, path: path.Join(k.Dir, text)}
	real, err := g.tree.Lookup(e.path)
	switch {
	case strings.Contains(text, "\n") && !e.isResource():
		e.reach = g.pluginReach(k, g.reader.File(text), inline)
	case remoteShape.MatchString(text), g.inSubmodule(e.path):
		e.reach = remote
	case path.IsAbs(text), errors.Is(err, fs.ErrInvalid), errors.Is(err, git.ErrEscapes), errors.Is(err, git.ErrLinkLoop):
		e.reach = escaping
	case err != nil || real.Mode.IsDir() && g.fileIn(real.Path) == "":
		e.reach = absent
	case real.Mode.IsDir():
		e.path, e.reach = real.Path, localFolder
	case !e.isResource():
		e.reach = g.pluginReach(k, g.documents(e.path), localFile)
	}
	return e
}

// inSubmodule reports whether a path is in a folder that git lists and that has no files.
func (g *Graph) inSubmodule(name string) bool {
	for ; fs.ValidPath(name) && name != "."; name = path.Dir(name) {
		if entry, err := g.tree.Lookup(name); err == nil {
			return entry.Mode.IsDir() && len(g.tree.Under(entry.Path)) == 0
		}
	}
	return false
}

// pluginReach tells kustomize's own generators and transformers from those that run a program.
func (g *Graph) pluginReach(k *Kustomization, configurations []manifest.Document, builtin reach) reach {
	for _, document := range configurations {
		root := kube.Field{Node: document.Node}
		if root.Get("apiVersion").Text() != "builtin" || strings.HasPrefix(root.Get("kind").Text(), "Helm") {
			return plugin
		}
		if remoteShape.MatchString(root.Get("path").Text()) {
			return remote
		}
		g.addNamedFiles(k, root)
	}
	return builtin
}

// addNamedFiles takes every scalar that is the path of a file, alone or as key=path.
func (g *Graph) addNamedFiles(k *Kustomization, field kube.Field) {
	if text := field.Text(); text != "" {
		if file, found := g.namedFile(k, text); found && !slices.Contains(k.files, file) {
			k.files = append(k.files, file)
		}
	}
	for _, item := range field.Items() {
		g.addNamedFiles(k, item)
	}
	for _, value := range field.Entries() {
		g.addNamedFiles(k, value)
	}
}

func (g *Graph) namedFile(k *Kustomization, text string) (file string, found bool) {
	if strings.Contains(text, "\n") {
		return "", false
	}
	file = path.Join(k.Dir, text[strings.Index(text, "=")+1:])
	entry, err := g.tree.Lookup(file)
	return file, err == nil && !entry.Mode.IsDir()
}

func (k *Kustomization) position(field kube.Field) finding.Position {
	return finding.Position{Path: k.File, Line: k.offset + field.Node.Line}
}

// get reads a top-level key in any case.
func (k *Kustomization) get(name string) kube.Field {
	for key, value := range k.root.Entries() {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return kube.Field{}
}

// Bases lists the folders of the kustomizations that this one builds on.
func (k *Kustomization) Bases() []string {
	var dirs []string
	for _, e := range k.entries {
		if e.reach == localFolder {
			dirs = append(dirs, e.path)
		}
	}
	return dirs
}

// Inputs lists the files that it reads itself, or would read if they were there.
func (k *Kustomization) Inputs() []string {
	inputs := append([]string{k.File}, k.files...)
	for _, e := range k.entries {
		if e.reach == localFile || e.reach == absent || e.reach == plugin {
			inputs = append(inputs, e.path)
		}
	}
	return inputs
}

// Closure lists a kustomization and all that it builds on, in the order they are applied.
func (g *Graph) Closure(dir string) []*Kustomization {
	var closure []*Kustomization
	seen := map[string]bool{}
	var visit func(dir string)
	visit = func(dir string) {
		k := g.At(dir)
		if seen[dir] || k == nil {
			return
		}
		seen[dir] = true
		for _, base := range k.Bases() {
			visit(base)
		}
		closure = append(closure, k)
	}
	visit(dir)
	return closure
}
