package bot

import (
	"context"
	"errors"
	"fmt"

	"crosscheck/internal/forge"
	"crosscheck/internal/git"
)

// workspace is a repository's mirror, freshly fetched and open for reading.
type workspace struct {
	*git.Repo
	mirror *git.Mirror
	remote git.Remote
}

func (b *Bot) openWorkspace(ctx context.Context, repo forge.Repo, commits ...string) (*workspace, error) {
	remote, err := b.Forge.Remote(ctx, repo)
	if err != nil {
		return nil, err
	}
	w := &workspace{mirror: b.Mirrors.Use(b.key(repo)), remote: git.Remote(remote)}
	gone, err := w.mirror.Update(ctx, w.remote, commits...)
	if err == nil && len(gone) > 0 {
		err = fmt.Errorf("the forge does not serve commit %.12s", gone[0])
	}
	if err != nil {
		w.mirror.Release()
		return nil, err
	}
	if w.Repo, err = git.Open(ctx, w.mirror.Dir); err != nil {
		return nil, w.close(ctx, err)
	}
	return w, nil
}

func (w *workspace) branch(ctx context.Context, name string) (string, error) {
	return w.Resolve(ctx, "refs/heads/"+name)
}

// close takes the error that the work ended with. If git was at fault, it has the mirror checked.
func (w *workspace) close(ctx context.Context, cause error) error {
	if w == nil {
		return cause
	}
	defer w.mirror.Release()
	if w.Repo != nil {
		_ = w.Close() // It only removes scratch files.
	}
	if errors.As(cause, new(*git.Error)) || errors.Is(cause, git.ErrMissingBlob) || errors.Is(cause, git.ErrUnknownRevision) {
		return errors.Join(cause, w.mirror.DiscardIfDamaged(ctx))
	}
	return cause
}
