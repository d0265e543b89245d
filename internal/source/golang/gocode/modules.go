// Package gocode reads the Go packages that one main package is built from, and checks their
// declarations against stubs of everything that is not in the repository.
package gocode

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"crosscheck/internal/git"
)

// modelled are the modules that are described by tables, even when the repository holds a copy.
var modelled = []string{"k8s.io/api", "k8s.io/apimachinery", "k8s.io/client-go", "sigs.k8s.io/controller-runtime"}

// layout maps import paths to folders, as the build of one main package sees them.
type layout struct {
	tree *git.Tree
	// goFiles lists the Go files of each folder, without tests.
	goFiles map[string][]string
	// modules maps a module path to its folder.
	modules map[string]string
	// versions holds the requirements of the main module.
	versions map[string]string
	// manifests are the go.mod and go.work files.
	manifests []string
	hasModule bool
}

func newLayout(tree *git.Tree, mainDir string) (*layout, error) {
	l := &layout{tree: tree, goFiles: map[string][]string{}, modules: map[string]string{}, versions: map[string]string{}}
	for _, entry := range tree.Files() {
		file := entry.Path
		switch name := path.Base(file); {
		case isIgnored(file):
		case name == "go.mod", name == "go.work":
			l.manifests = append(l.manifests, file)
		case isSource(name):
			l.goFiles[path.Dir(file)] = append(l.goFiles[path.Dir(file)], file)
		}
	}
	// Any module of the repository stands in for its published copy. Those that the build
	// really names are read afterwards, so they win.
	for _, file := range l.manifests {
		if path.Base(file) == "go.mod" {
			l.addModule(path.Dir(file))
		}
	}
	if file, found := l.nearest(mainDir, "go.mod"); found {
		if err := l.readMainModule(file); err != nil {
			return nil, err
		}
	}
	if file, found := l.nearest(mainDir, "go.work"); found {
		if err := l.readWorkspace(file); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func isIgnored(file string) bool {
	return strings.Contains("/"+file, "/vendor/") || strings.Contains("/"+file, "/testdata/")
}

func (l *layout) nearest(dir, name string) (file string, found bool) {
	for ; ; dir = path.Dir(dir) {
		if file := path.Join(dir, name); slices.Contains(l.manifests, file) {
			return file, true
		}
		if dir == path.Dir(dir) {
			return "", false
		}
	}
}

// addModule skips a module that cannot be read: only the main one has to be sound.
func (l *layout) addModule(dir string) {
	if text, err := l.tree.ReadText(path.Join(dir, "go.mod")); err == nil {
		if name := modfile.ModulePath([]byte(text)); name != "" {
			l.modules[name] = dir
		}
	}
}

func (l *layout) readMainModule(file string) error {
	text, err := l.tree.ReadText(file)
	if err != nil {
		return err
	}
	module, err := modfile.Parse(file, []byte(text), nil)
	if err != nil {
		// The lax parser accepts directives of later Go releases, but drops replacements.
		if module, err = modfile.ParseLax(file, []byte(text), nil); err != nil {
			return fmt.Errorf("read the Go module: %w", err)
		}
	}
	l.hasModule = true
	l.addModule(path.Dir(file))
	for _, require := range module.Require {
		l.versions[require.Mod.Path] = require.Mod.Version
	}
	l.replace(path.Dir(file), module.Replace)
	return nil
}

func (l *layout) readWorkspace(file string) error {
	text, err := l.tree.ReadText(file)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(file, []byte(text), nil)
	if err != nil {
		return fmt.Errorf("read the Go workspace: %w", err)
	}
	for _, use := range work.Use {
		l.addModule(path.Join(path.Dir(file), use.Path))
	}
	l.replace(path.Dir(file), work.Replace)
	return nil
}

func (l *layout) replace(dir string, replacements []*modfile.Replace) {
	for _, r := range replacements {
		switch {
		case r.Old.Version != "" && r.Old.Version != l.versions[r.Old.Path]:
		case r.New.Version == "":
			l.modules[r.Old.Path] = path.Join(dir, r.New.Path)
		default:
			l.versions[r.Old.Path] = r.New.Version
		}
	}
}

// folderOf finds an import path in the repository.
func (l *layout) folderOf(importPath string) (dir string, found bool) {
	for module := importPath; module != "." && module != "/"; module = path.Dir(module) {
		if slices.Contains(modelled, module) {
			return "", false
		}
		if root, found := l.modules[module]; found {
			dir = path.Join(root, strings.TrimPrefix(importPath, module))
			return dir, len(l.goFiles[dir]) > 0
		}
	}
	// Without a module, the repository is taken to live at host/owner/name.
	if parts := strings.SplitN(importPath, "/", 4); !l.hasModule && len(parts) == 4 && strings.Contains(parts[0], ".") {
		return parts[3], len(l.goFiles[parts[3]]) > 0 && !strings.HasSuffix(parts[0], "k8s.io")
	}
	return "", false
}

// FolderOf finds the folder of an import path, in any module of the repository.
func FolderOf(tree *git.Tree, importPath string) (dir string, found bool) {
	l, err := newLayout(tree, ".")
	if err != nil {
		return "", false
	}
	return l.folderOf(importPath)
}

func isSource(file string) bool {
	return strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go")
}
