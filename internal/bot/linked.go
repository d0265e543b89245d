package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
)

// missingRef is a name that a linked repository does not have.
type missingRef struct{ ref string }

func (e missingRef) Error() string { return fmt.Sprintf("%q: %v", e.ref, git.ErrUnknownRevision) }

func (missingRef) Unwrap() error { return git.ErrUnknownRevision }

// Linked reads another repository, and has this pull request reviewed again when what it read moves.
func (w *world) Linked(ctx context.Context, repository, ref string) (review.Linked, error) {
	return ask(ctx, w, func() (review.Linked, error) {
		repo, err := forge.ParseRepo(repository)
		if err != nil {
			return review.Linked{}, errHidden
		}
		other, err := w.reach(ctx, repo)
		if err != nil {
			return review.Linked{}, err
		}
		ref, err := w.headOf(ctx, repo, cmp.Or(ref, other.DefaultBranch))
		if err != nil {
			return review.Linked{}, err
		}
		linked, err := w.read(ctx, other, ref)
		if other.commit == "" || git.IsObjectID(ref) { // Findings are the merge's, which alone reads a pull request.
			other.commit = linked.Commit
		}
		return linked, err
	})
}

func (w *world) commitOf(repo forge.Repo) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if other := w.repos[w.key(repo)]; other != nil {
		return other.commit
	}
	return ""
}

func (w *world) read(ctx context.Context, other *otherRepo, ref string) (linked review.Linked, err error) {
	if !git.IsObjectID(ref) {
		if err := w.watch(ctx, w.branchTopic(other.Repo, strings.TrimPrefix(ref, "refs/heads/"))); err != nil {
			return linked, err
		}
	}
	if other.workspace == nil {
		if other.workspace, err = w.openWorkspace(ctx, other.Repo); err != nil {
			return linked, err
		}
	}
	if git.IsObjectID(ref) {
		if _, err := other.workspace.mirror.Pin(ctx, other.workspace.remote, ref); err != nil {
			return linked, err
		}
	}
	linked.Commit, err = other.workspace.Resolve(ctx, ref)
	if errors.Is(err, git.ErrUnknownRevision) {
		return linked, missingRef{ref}
	}
	if err == nil {
		linked.Tree, err = other.workspace.Tree(ctx, linked.Commit)
	}
	return linked, err
}

// headOf turns a pull request's ref into its commit, and leaves any other name as it is.
func (w *world) headOf(ctx context.Context, repo forge.Repo, ref string) (string, error) {
	var number int
	if _, _ = fmt.Sscanf(ref, "refs/pull/%d", &number); ref != forge.HeadRef(number) {
		return ref, nil
	}
	if err := w.watch(ctx, w.pullTopic(repo, number)); err != nil {
		return "", err
	}
	pull, err := w.Forge.PullRequest(ctx, repo, number)
	return pull.HeadCommit, err
}
