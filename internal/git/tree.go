package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sort"
	"strings"
)

// MaxFiles is the number of entries in the largest tree that is read.
const MaxFiles = 500_000

// maxLinks is Linux's limit on symbolic links in one path.
const maxLinks = 40

var (
	// ErrEscapes is wrapped by a look-up that a symbolic link leads out of the tree.
	ErrEscapes = errors.New("a symbolic link leads out of the repository")
	// ErrLinkLoop is wrapped by a look-up that symbolic links lead round in circles.
	ErrLinkLoop = errors.New("too many levels of symbolic links")
	// ErrTooManyFiles is wrapped by the listing of a tree with more than MaxFiles entries.
	ErrTooManyFiles = fmt.Errorf("the tree has more than %d entries", MaxFiles)
)

// Entry is a file, symbolic link or folder of a tree. A submodule is an empty folder.
type Entry struct {
	Path string
	Hash string
	Mode fs.FileMode
}

// IsLink reports whether the entry is a symbolic link.
func (e Entry) IsLink() bool { return e.Mode&fs.ModeSymlink != 0 }

// Tree is the content of a commit. As an fs.FS it follows symbolic links, but never out of itself.
type Tree struct {
	blobs    *blobReader
	files    []Entry
	entries  map[string]Entry
	children map[string][]string
}

// Tree lists a commit or a tree, given by id.
func (r *Repo) Tree(ctx context.Context, id string) (*Tree, error) {
	treeID, err := r.treeID(ctx, id)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if tree, ok := r.trees[treeID]; ok {
		return tree, nil
	}
	listing, err := r.list(ctx, treeID)
	if err != nil {
		return nil, err
	}
	tree := &Tree{
		blobs:    r.blobs,
		entries:  make(map[string]Entry, len(listing)+1),
		children: map[string][]string{},
	}
	tree.entries["."] = Entry{Path: ".", Hash: treeID, Mode: fs.ModeDir | 0o755}
	for _, entry := range listing {
		tree.entries[entry.Path] = entry
		dir := path.Dir(entry.Path)
		tree.children[dir] = append(tree.children[dir], entry.Path)
		if !entry.Mode.IsDir() {
			tree.files = append(tree.files, entry)
		}
	}
	r.trees[treeID] = tree
	return tree, nil
}

func (r *Repo) treeID(ctx context.Context, id string) (string, error) {
	if err := context.Cause(ctx); err != nil {
		return "", err
	}
	header, err := r.blobs.info(id + "^{tree}")
	if errors.Is(err, ErrMissingBlob) {
		return "", fmt.Errorf("%q: %w", id, ErrUnknownRevision)
	}
	return header.id, err
}

// ID is the tree's own hash.
func (t *Tree) ID() string { return t.entries["."].Hash }

// Files lists every file and symbolic link, sorted by path. Callers must not change the slice.
func (t *Tree) Files() []Entry { return t.files }

// Under is the part of Files below a folder. It does not follow symbolic links.
func (t *Tree) Under(dir string) []Entry {
	if dir == "." || dir == "" {
		return t.files
	}
	from := func(bound string) int {
		return sort.Search(len(t.files), func(i int) bool { return t.files[i].Path >= bound })
	}
	// '0' is the byte after '/'.
	start, end := from(dir+"/"), from(dir+"0")
	return t.files[start:end:end]
}

// Hash is the id of the file or folder at a path, and empty if there is none.
// A folder's hash does not cover what its symbolic links point at.
func (t *Tree) Hash(name string) string {
	entry, _ := t.Lookup(name)
	return entry.Hash
}

// Lookup follows symbolic links to the real entry at a path.
func (t *Tree) Lookup(name string) (Entry, error) {
	entry, err := t.resolve(name)
	if err != nil {
		return Entry{}, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return entry, nil
}

func (t *Tree) resolve(name string) (Entry, error) {
	if entry, ok := t.entries[name]; ok && !entry.IsLink() {
		return entry, nil
	}
	if !fs.ValidPath(name) {
		return Entry{}, fs.ErrInvalid
	}
	current, rest, links := t.entries["."], strings.Split(name, "/"), 0
	for len(rest) > 0 {
		step := rest[0]
		rest = rest[1:]
		if step == ".." && current.Path == "." {
			return Entry{}, ErrEscapes
		}
		next, ok := t.entries[path.Join(current.Path, step)]
		if !ok {
			return Entry{}, fs.ErrNotExist
		}
		if !next.IsLink() {
			current = next
			continue
		}
		if links++; links > maxLinks {
			return Entry{}, ErrLinkLoop
		}
		target, err := t.blobs.read(next.Hash)
		if err != nil {
			return Entry{}, err
		}
		if path.IsAbs(target) {
			return Entry{}, ErrEscapes
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return current, nil
}

func (t *Tree) read(name string) (string, error) {
	entry, err := t.Lookup(name)
	if err != nil {
		return "", err
	}
	var content string
	if entry.Mode.IsDir() {
		err = errors.New("is a folder")
	} else {
		content, err = t.blobs.read(entry.Hash)
	}
	if err != nil {
		return "", &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return content, nil
}

// ReadText reads a file through Text, so that how it was saved makes no difference.
func (t *Tree) ReadText(name string) (string, error) {
	content, err := t.read(name)
	return Text(content), err
}

// Has reports whether the tree lists the path itself, even as a link that leads nowhere.
func (t *Tree) Has(name string) bool {
	_, ok := t.entries[name]
	return ok
}

// Holding lists the text files that hold a string, far faster than reading each would.
func (t *Tree) Holding(ctx context.Context, text string) ([]string, error) {
	out, err := t.blobs.git.run(ctx, "grep", "--files-with-matches", "--fixed-strings", "-I", "-z", "-e", text, t.ID())
	if err != nil && !answeredNo(err) {
		return nil, err
	}
	paths := records(out, "\x00")
	for i, found := range paths {
		paths[i] = strings.TrimPrefix(found, t.ID()+":")
	}
	return paths, nil
}
