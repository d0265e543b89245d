package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"crosscheck/internal/git"
	"crosscheck/internal/review"
)

// localWorld has no forge, but finds linked repositories on this machine.
type localWorld struct {
	review.Offline
	home *git.Repo
	// clones maps lower-case owner/name to a folder.
	clones map[string]string

	mu     sync.Mutex
	opened map[string]*git.Repo
}

// Linked takes a name given to --link, or a path from the top of the repository under review.
func (w *localWorld) Linked(ctx context.Context, repository, ref string) (review.Linked, error) {
	dir, err := w.folder(ctx, repository)
	if err != nil {
		return review.Linked{}, err
	}
	repo, err := w.open(ctx, dir)
	if err != nil {
		return review.Linked{}, err
	}
	commit, err := repo.Resolve(ctx, cmp.Or(ref, "HEAD"))
	if err != nil && ref != "" {
		// A clone has most branches only under its remote's name.
		if remote, remoteErr := repo.Resolve(ctx, "origin/"+ref); remoteErr == nil {
			commit, err = remote, nil
		}
	}
	if err != nil {
		return review.Linked{}, fmt.Errorf("%s: %w", repository, err)
	}
	tree, err := repo.Tree(ctx, commit)
	return review.Linked{Tree: tree, Commit: commit}, err
}

func (w *localWorld) folder(ctx context.Context, repository string) (string, error) {
	if dir, ok := w.clones[strings.ToLower(repository)]; ok {
		return dir, nil
	}
	dir := repository
	if !filepath.IsAbs(dir) {
		if !strings.HasPrefix(dir, "./") && !strings.HasPrefix(dir, "../") {
			return "", fmt.Errorf("%w: pass --link %s=DIR", review.ErrOutOfReach, repository)
		}
		top, _, err := w.home.Location(ctx)
		if err != nil {
			return "", err
		}
		dir = filepath.Join(top, dir)
	}
	_, err := os.Stat(dir)
	return dir, err
}

func (w *localWorld) open(ctx context.Context, dir string) (*git.Repo, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if repo, ok := w.opened[dir]; ok {
		return repo, nil
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	if w.opened == nil {
		w.opened = map[string]*git.Repo{}
	}
	w.opened[dir] = repo
	return repo, nil
}

func (w *localWorld) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, repo := range w.opened {
		_ = repo.Close() // Only a temporary folder would be left.
	}
}
