package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Repo is an open repository. Merges and the working tree become objects in a scratch repository
// that borrows the real one's, so the real one may be read-only. It is safe for concurrent use.
type Repo struct {
	source  runner
	scratch runner
	bare    bool
	blobs   *blobReader

	mu    sync.Mutex
	trees map[string]*Tree
}

// Open opens the repository at or above dir. It may be bare, shallow or without refs.
func Open(ctx context.Context, dir string) (*Repo, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("open repository: %w", err)
	}
	source := asUser(dir)
	out, err := source.run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-object-format", "--is-inside-work-tree")
	if err != nil {
		return nil, fmt.Errorf("open repository %s: %w", dir, err)
	}
	answers := records(out, "\n")
	if len(answers) != 3 {
		return nil, fmt.Errorf("open repository %s: git 2.38 or newer is needed", dir)
	}
	scratchDir, err := newScratch(answers[0], answers[1])
	if err != nil {
		return nil, fmt.Errorf("make a scratch repository: %w", err)
	}
	scratch := isolated(scratchDir)
	return &Repo{
		source: source, scratch: scratch, bare: answers[2] != "true",
		blobs: &blobReader{git: scratch, cache: map[string]string{}}, trees: map[string]*Tree{},
	}, nil
}

// newScratch writes by hand the little that "git init" would, which saves a process.
func newScratch(gitDir, objectFormat string) (string, error) {
	files := map[string]string{
		"HEAD":                    "ref: refs/heads/none\n",
		"config":                  "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = " + objectFormat + "\n",
		"objects/info/alternates": filepath.Join(gitDir, "objects") + "\n",
	}
	switch shallow, err := os.ReadFile(filepath.Join(gitDir, "shallow")); {
	case err == nil:
		files["shallow"] = string(shallow)
	case !errors.Is(err, fs.ErrNotExist):
		return "", err
	}
	dir, err := os.MkdirTemp("", "crosscheck-git-")
	if err != nil {
		return "", err
	}
	err = errors.Join(os.Mkdir(filepath.Join(dir, "refs"), 0o700), os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700))
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

// Close ends the repository's processes and removes its scratch objects.
func (r *Repo) Close() error {
	r.blobs.close()
	return os.RemoveAll(r.scratch.dir)
}

// ErrUnknownRevision is wrapped by Resolve when the name is no commit of the repository.
var ErrUnknownRevision = errors.New("no such commit")

// Resolve returns the id of the commit that a revision names.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	id, err := r.source.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if answeredNo(err) {
		return "", fmt.Errorf("%q: %w", revision, ErrUnknownRevision)
	}
	return id, err
}

// DefaultBranch names the branch that pull requests go to: the remote's own choice, else the usual names.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	candidates := []string{"origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop"}
	if r.bare {
		candidates = append([]string{"HEAD"}, candidates...)
	}
	for _, name := range candidates {
		if _, err := r.Resolve(ctx, name); !errors.Is(err, ErrUnknownRevision) {
			return name, err
		}
	}
	return "", fmt.Errorf("no default branch: tried %s", strings.Join(candidates, ", "))
}

// Tags maps each tag's name to the commit that it points at.
func (r *Repo) Tags(ctx context.Context) (map[string]string, error) { return r.refs(ctx, "refs/tags") }

// Branches maps each branch's name to its tip.
func (r *Repo) Branches(ctx context.Context) (map[string]string, error) {
	return r.refs(ctx, "refs/heads")
}

func (r *Repo) refs(ctx context.Context, folder string) (map[string]string, error) {
	out, err := r.source.run(ctx, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(*objectname)", folder)
	if err != nil {
		return nil, err
	}
	commits := map[string]string{}
	for _, line := range records(out, "\n") {
		fields := strings.Fields(line)
		commits[fields[0]] = fields[len(fields)-1]
	}
	return commits, nil
}
