// Package claims finds what a change takes for itself that no other change may take too: a
// version, a number in a sequence, or the place after a migration.
package claims

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/git"
)

// Kind is what sort of thing is claimed.
type Kind string

// The kinds. Their names are stored in indexes and published in reports.
const (
	Version Kind = "version"
	Number  Kind = "number"
	// Parent is the place after an Alembic revision.
	Parent Kind = "parent"
)

// Claim is one value that a change takes.
type Claim struct {
	Kind Kind `json:"kind"`
	// Scope is where the value must be unique: a version's file as the base names it, or a folder.
	Scope string `json:"scope"`
	Value string `json:"value"`
	Path  string `json:"path"`
	Line  int    `json:"line,omitempty"`
	// Name is the package's name, the numbered entry's title, or the new revision's id.
	Name string `json:"name,omitempty"`

	// Previous is the version at the merge base.
	Previous string `json:"previous,omitempty"`
	// Manifest is true for the version of a package that is published under it.
	Manifest bool `json:"manifest,omitempty"`

	Scheme Scheme `json:"scheme,omitempty"`
	// Variant tells apart files that rightly share a number, such as up and down.
	Variant string `json:"variant,omitempty"`
	// Content is the hash of a numbered file.
	Content string `json:"content,omitempty"`
}

// Competes reports whether two claims draw from one supply of values.
func (c Claim) Competes(other Claim) bool { return c.Kind == other.Kind && c.Scope == other.Scope }

// Collides reports whether two changes cannot both keep their claims.
func (c Claim) Collides(other Claim) bool {
	switch {
	case !c.Competes(other):
		return false
	case c.Kind == Version:
		return strings.TrimPrefix(c.Value, "v") == strings.TrimPrefix(other.Value, "v")
	case c.Kind == Parent:
		return c.Value == other.Value && c.Name != other.Name
	case c.Path == other.Path:
		return c.Content != other.Content
	}
	return c.entry().rivals(other.entry())
}

func (c Claim) entry() entry { return entry{c.Scheme, c.Scope, c.Path, c.Value, c.Name, c.Variant} }

// Set is all that a change claims and touches. It is a function of the merge base, the head and
// the patterns, so it can be stored under those.
type Set struct {
	Claims []Claim `json:"claims,omitempty"`
	// Paths are the changed files, sorted, with both names of a renamed one.
	Paths []string `json:"paths,omitempty"`
	// Unread are the files that may hold a claim and could not be read.
	Unread []Unread `json:"unread,omitempty"`
}

// Unread is a file and why it could not be read.
type Unread struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Meets reports whether one change can alter the review of the other: they share a file, or
// claim from one supply, in which case even different values decide which are free.
func (s Set) Meets(other Set) bool {
	return len(s.SharedPaths(other)) > 0 ||
		slices.ContainsFunc(s.Claims, func(c Claim) bool { return slices.ContainsFunc(other.Claims, c.Competes) })
}

// SharedPaths lists the files that both changes touch.
func (s Set) SharedPaths(other Set) []string {
	var shared []string
	for _, file := range s.Paths {
		if _, both := slices.BinarySearch(other.Paths, file); both {
			shared = append(shared, file)
		}
	}
	return shared
}

// Of gives what a head claims and touches since its merge base with a base. Both are commit ids.
func Of(ctx context.Context, repo *git.Repo, base, head string, patterns Patterns) (Set, error) {
	fork, err := repo.MergeBase(ctx, base, head)
	if err != nil {
		return Set{}, err
	}
	diff, err := repo.Diff(ctx, fork, head)
	if err != nil {
		return Set{}, err
	}
	return InDiff(repo, fork, head, diff, patterns), nil
}

// InDiff is Of for a caller that has the merge base and the diff from it already.
func InDiff(repo *git.Repo, fork, head string, diff *git.Diff, patterns Patterns) Set {
	reader := changeReader{repo, fork, head, patterns, map[string]string{}}
	for _, file := range diff.Files {
		if file.Status == git.Deleted || file.Status == git.Renamed {
			reader.removed[path.Base(file.OldPath)] = file.OldPath
		}
	}
	set := Set{Paths: diff.Paths()}
	for _, file := range diff.Files {
		if file.Status == git.Deleted {
			continue
		}
		found, err := reader.claims(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			set.Unread = append(set.Unread, Unread{file.Path, err.Error()})
		}
		set.Claims = append(set.Claims, found...)
	}
	return set
}

type changeReader struct {
	repo       *git.Repo
	fork, head string
	patterns   Patterns
	// removed finds the old path of a file by its name.
	removed map[string]string
}

func (r changeReader) claims(file git.FileChange) ([]Claim, error) {
	if format, ok := r.patterns.versionFormat(file.Path); ok {
		return r.version(file, format)
	}
	if mayBeRevision(file.Path) {
		if found, isRevision, err := r.parents(file); isRevision || err != nil {
			return found, err
		}
	}
	if file.Status == git.Modified {
		return nil, nil
	}
	numbered, ok := r.patterns.entry(file.Path)
	if !ok {
		if numbered, ok = gooseEntry(file.Path); !ok {
			return nil, nil
		}
		if text, err := r.repo.ReadText(r.head, file.Path); !strings.Contains(text, "+goose") {
			return nil, err
		}
	}
	// A file that only moves, or changes its title, keeps a number that it had.
	for _, oldPath := range []string{r.removed[path.Base(file.Path)], file.OldPath} {
		old, wasNumbered := r.patterns.entry(oldPath)
		if oldPath != file.Path && wasNumbered && old.number == numbered.number {
			return nil, nil
		}
	}
	return []Claim{{
		Kind: Number, Scope: numbered.folder, Value: numbered.number, Path: file.Path, Line: 1, Name: numbered.title,
		Scheme: numbered.scheme, Variant: numbered.variant, Content: file.Hash,
	}}, nil
}

func (r changeReader) version(file git.FileChange, format versionFormat) ([]Claim, error) {
	if file.Status == git.Added {
		return nil, nil
	}
	text, err := r.repo.ReadText(r.head, file.Path)
	if err != nil {
		return nil, err
	}
	now, err := format.read(text)
	if err != nil || !isVersion(now.version) {
		return nil, err
	}
	oldText, err := r.repo.ReadText(r.fork, file.OldPath)
	if err != nil {
		return nil, err
	}
	before, _ := format.read(oldText) // A file that the change mends had no version.
	// Git takes a new package for the rename of a removed one if their manifests look alike.
	if before.version == now.version || before.name != now.name && before.name != "" {
		return nil, nil
	}
	if !isVersion(before.version) {
		before.version = ""
	}
	return []Claim{{
		Kind: Version, Scope: file.OldPath, Value: now.version, Path: file.Path, Line: format.line(text, now.version),
		Name: now.name, Previous: before.version, Manifest: format.manifest,
	}}, nil
}

func (r changeReader) parents(file git.FileChange) (found []Claim, isRevision bool, err error) {
	text, err := r.repo.ReadText(r.head, file.Path)
	now, isRevision := readRevision(text)
	if !isRevision || now.branches {
		return nil, isRevision, err
	}
	oldText, _ := r.repo.ReadText(r.fork, file.OldPath) // A new file has none.
	before, _ := readRevision(oldText)
	for _, parent := range now.parents {
		if before.id != now.id || !slices.Contains(before.parents, parent) {
			found = append(found, Claim{Kind: Parent, Scope: path.Dir(file.Path), Value: parent, Path: file.Path, Line: now.line, Name: now.id})
		}
	}
	return found, true, nil
}

// VersionAt reads a version file in any commit. The version is empty if there is none to read.
func VersionAt(repo *git.Repo, commit, file string, patterns Patterns) (version string, line int) {
	format, known := patterns.versionFormat(file)
	text, err := repo.ReadText(commit, file)
	if !known || err != nil {
		return "", 0
	}
	found, err := format.read(text)
	if err != nil || !isVersion(found.version) {
		return "", 0
	}
	return found.version, format.line(text, found.version)
}

// PackageRoot is the folder that a version file speaks for: its own, or for a constant in the
// source, the nearest one above that has a manifest.
func PackageRoot(tree *git.Tree, file string) string {
	folder := path.Dir(file)
	if ext := path.Ext(file); ext != ".go" && ext != ".py" {
		return folder
	}
	for folder != "." && !slices.ContainsFunc([]string{"go.mod", "pyproject.toml", "setup.py", "setup.cfg"}, func(name string) bool {
		return tree.Has(path.Join(folder, name))
	}) {
		folder = path.Dir(folder)
	}
	return folder
}
