// Package gittest builds real repositories for tests.
package gittest

import (
	"testing"

	"crosscheck/internal/git"
	"crosscheck/internal/git/author"
)

// Files maps paths to contents; see author.Delete and author.Link.
type Files = author.Files

// Repo is a repository that lasts as long as its test.
type Repo struct {
	*author.Repo
	tb testing.TB
}

// New makes an empty bare repository.
func New(tb testing.TB) *Repo {
	tb.Helper()
	repo, err := author.Init(tb.Context(), tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	return &Repo{Repo: repo, tb: tb}
}

// Commit lays files over the first parent's, moves the branch there and returns the commit's id.
func (r *Repo) Commit(branch, message string, files Files, parents ...string) string {
	r.tb.Helper()
	id, err := r.Repo.Commit(r.tb.Context(), branch, message, files, parents...)
	if err != nil {
		r.tb.Fatal(err)
	}
	return id
}

// Git runs a command in the repository.
func (r *Repo) Git(args ...string) string {
	r.tb.Helper()
	out, err := r.Repo.Git(r.tb.Context(), "", args...)
	if err != nil {
		r.tb.Fatal(err)
	}
	return out
}

// Open opens the repository for reading until the test ends.
func (r *Repo) Open() *git.Repo {
	r.tb.Helper()
	repo, err := git.Open(r.tb.Context(), r.Dir)
	if err != nil {
		r.tb.Fatal(err)
	}
	r.tb.Cleanup(func() { _ = repo.Close() })
	return repo
}

// Tree returns a real tree that holds the files.
func Tree(tb testing.TB, files Files) *git.Tree {
	tb.Helper()
	repo := New(tb)
	commit := repo.Commit("main", "Add files", files)
	tree, err := repo.Open().Tree(tb.Context(), commit)
	if err != nil {
		tb.Fatal(err)
	}
	return tree
}
