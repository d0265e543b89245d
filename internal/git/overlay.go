package git

import (
	"context"

	"crosscheck/internal/git/author"
)

// CommitOver returns a scratch commit that lays files over a parent's. The repository itself is not changed.
func (r *Repo) CommitOver(ctx context.Context, parent string, files author.Files) (string, error) {
	return (&author.Repo{Dir: r.scratch.dir}).Commit(ctx, "overlay", "Overlay", files, parent)
}
