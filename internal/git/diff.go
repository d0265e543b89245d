package git

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// Status is what a change did to a file.
type Status byte

// The statuses, as git's letters.
const (
	Added    Status = 'A'
	Deleted  Status = 'D'
	Modified Status = 'M'
	Renamed  Status = 'R'
)

// FileChange is one changed file. Both paths are always set, and differ only for a rename.
type FileChange struct {
	Status  Status
	OldPath string
	Path    string
	// OldHash is empty for an added file, and Hash for a deleted one.
	OldHash string
	Hash    string
}

// Diff is the difference between two trees. Lines are compared only when Patch is called.
type Diff struct {
	Files []FileChange

	git      runner
	from, to string
	byPath   map[string]int

	mu      sync.Mutex
	patches map[blobPair]*Patch
}

// Diff compares two commits or trees, given by id, and follows renames.
func (r *Repo) Diff(ctx context.Context, from, to string) (*Diff, error) {
	diff := &Diff{git: r.scratch, from: from, to: to, byPath: map[string]int{}}
	out, err := diff.run(ctx, nil, "--raw", "-z", "--find-renames")
	if err != nil && ctx.Err() == nil {
		// Finding an inexact rename reads blobs, and a partial clone may lack one.
		out, err = diff.run(ctx, nil, "--raw", "-z", "--find-renames=100%")
	}
	if err != nil {
		return nil, err
	}
	for fields := records(out, "\x00"); len(fields) >= 2; {
		meta := strings.Fields(fields[0])
		file := FileChange{Status: Status(meta[4][0]), OldPath: fields[1], Path: fields[1], OldHash: meta[2], Hash: meta[3]}
		fields = fields[2:]
		switch file.Status {
		case Renamed:
			file.Path, fields = fields[0], fields[1:]
		case Added:
			file.OldHash = ""
		case Deleted:
			file.Hash = ""
		default:
			file.Status = Modified
		}
		diff.byPath[file.Path] = len(diff.Files)
		diff.Files = append(diff.Files, file)
	}
	return diff, nil
}

func (d *Diff) run(ctx context.Context, paths []string, flags ...string) (string, error) {
	return d.git.run(ctx, slices.Concat(
		[]string{"diff-tree", "-r", "--no-ext-diff", "--no-textconv"}, flags,
		[]string{"--end-of-options", d.from, d.to, "--"}, paths)...)
}

// File finds a changed file by its new path, or a deleted one by its old.
func (d *Diff) File(path string) (FileChange, bool) {
	i, ok := d.byPath[path]
	if !ok {
		return FileChange{}, false
	}
	return d.Files[i], true
}

// Paths lists every path that the diff touches, with both names of a renamed file.
func (d *Diff) Paths() []string {
	var paths []string
	for _, file := range d.Files {
		paths = append(paths, file.OldPath, file.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Touches reports whether the diff changes a file, or anything below a folder.
func (d *Diff) Touches(path string) bool {
	return slices.ContainsFunc(d.Files, func(file FileChange) bool {
		return Within(file.Path, path) || Within(file.OldPath, path)
	})
}

// Within reports whether a path is dir or lies below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}
