package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// WorkingCommit returns a commit on top of HEAD that holds the working tree, with the files that
// git does not track yet and does not ignore. With no edits, or no working tree, it is HEAD.
func (r *Repo) WorkingCommit(ctx context.Context) (string, error) {
	head, err := r.Resolve(ctx, "HEAD")
	if r.bare || err != nil && !errors.Is(err, ErrUnknownRevision) {
		return head, err
	}
	tree, err := r.writeWorkingTree(ctx)
	if err != nil {
		return "", fmt.Errorf("read the working tree: %w", err)
	}
	args := []string{"commit-tree", tree, "-m", "Working tree"}
	if head != "" {
		committed, err := r.treeID(ctx, head)
		if err != nil || committed == tree {
			return head, err
		}
		args = append(args, "-p", head)
	}
	return isolated(r.scratch.dir,
		"GIT_AUTHOR_NAME=crosscheck", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=crosscheck", "GIT_COMMITTER_EMAIL=",
	).line(ctx, args...)
}

func (r *Repo) writeWorkingTree(ctx context.Context) (string, error) {
	realIndex, err := r.source.line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return "", err
	}
	index := filepath.Join(r.scratch.dir, "index")
	if err := copyIndex(realIndex, index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	git := asUser(r.source.dir, "GIT_INDEX_FILE="+index, "GIT_OBJECT_DIRECTORY="+filepath.Join(r.scratch.dir, "objects"))
	if _, err := git.run(ctx, "add", "--all", "--no-warn-embedded-repo"); err != nil {
		return "", err
	}
	return git.line(ctx, "write-tree", "--missing-ok")
}

// copyIndex keeps the file's time, by which git notices an edit made in the same instant as the index.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, content, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// Location gives the top of the working tree, and the path from there to the folder that the
// repository was opened at. A bare repository is its own top.
func (r *Repo) Location(ctx context.Context) (top, prefix string, err error) {
	if r.bare {
		return r.source.dir, "", nil
	}
	out, err := r.source.line(ctx, "rev-parse", "--show-toplevel", "--show-prefix")
	top, prefix, _ = strings.Cut(out, "\n")
	return top, prefix, err
}
