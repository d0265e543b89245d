package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// list streams ls-tree, because a few nested tree objects can name billions of paths.
func (r *Repo) list(ctx context.Context, treeID string) ([]Entry, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var stderr strings.Builder
	cmd := r.scratch.command(ctx, "ls-tree", "-r", "-t", "-z", treeID)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return nil, fmt.Errorf("git ls-tree: %w", err)
	}
	entries, err := parseListing(bufio.NewReaderSize(stdout, 64<<10))
	if err != nil {
		cancel()
	}
	if waitErr := cmd.Wait(); err == nil && waitErr != nil {
		err = fmt.Errorf("git ls-tree: %w: %s", waitErr, strings.TrimSpace(stderr.String()))
	}
	return entries, err
}

func parseListing(listing *bufio.Reader) ([]Entry, error) {
	var entries []Entry
	for range MaxFiles + 1 {
		record, err := listing.ReadString(0)
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		meta, name, _ := strings.Cut(record[:len(record)-1], "\t")
		// Git stores names such as ".." if it is handed them, but checks none of them out.
		if !fs.ValidPath(strings.ToValidUTF8(name, "?")) || name == "." {
			continue
		}
		mode, _, _ := strings.Cut(meta, " ")
		entries = append(entries, Entry{Path: name, Hash: meta[strings.LastIndexByte(meta, ' ')+1:], Mode: fileMode(mode)})
	}
	return nil, ErrTooManyFiles
}

func fileMode(gitMode string) fs.FileMode {
	switch gitMode {
	case "040000", "160000":
		return fs.ModeDir | 0o755
	case "120000":
		return fs.ModeSymlink | 0o777
	case "100755":
		return 0o755
	}
	return 0o644
}
