// Package author makes real repositories from files held in memory, for the demo and for tests.
package author

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// Files maps paths to contents. Delete and Link make the two special contents.
type Files map[string]string

// Delete, as a content, removes the file.
const Delete = "\x00delete"

const linkPrefix = "\x00link "

// Link is the content of a symbolic link.
func Link(target string) string { return linkPrefix + target }

// Repo is a bare repository whose default branch is main.
type Repo struct {
	Dir     string
	commits int
}

// Init makes an empty repository in dir.
func Init(ctx context.Context, dir string) (*Repo, error) {
	repo := &Repo{Dir: dir}
	_, err := repo.Git(ctx, "", "init", "--quiet", "--bare", "--template=", "--initial-branch=main")
	return repo, err
}

// Commit lays files over the first parent's, moves the branch there and returns the commit's id.
// Parents are ids. The same calls give the same ids.
func (r *Repo) Commit(ctx context.Context, branch, message string, files Files, parents ...string) (string, error) {
	r.commits++
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/heads/%s\nmark :1\ncommitter Example <dev@example.com> %d +0000\ndata %d\n%s\n",
		branch, 1_700_000_000+r.commits*60, len(message), message)
	for i, parent := range parents {
		fmt.Fprintf(&stream, "%s %s\n", []string{"from", "merge"}[min(i, 1)], parent)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		content, mode := files[path], "100644"
		if content == Delete {
			fmt.Fprintf(&stream, "D %s\n", quote(path))
			continue
		}
		if target, ok := strings.CutPrefix(content, linkPrefix); ok {
			content, mode = target, "120000"
		}
		fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n", mode, quote(path), len(content), content)
	}
	stream.WriteString("\nget-mark :1\n")
	return r.Git(ctx, stream.String(), "fast-import", "--quiet", "--force")
}

func quote(path string) string {
	if strings.ContainsAny(path, "\"\n") {
		return strconv.Quote(path)
	}
	return path
}

// Git runs a command in the repository and returns its trimmed output.
func (r *Repo) Git(ctx context.Context, stdin string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + r.Dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}
