// Package git reads repositories through the system git: trees as file systems, merges and diffs.
// It never writes to the repository that it reads, and runs nothing that a commit can name.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Error is a git command that failed.
type Error struct {
	Command  string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Command, e.Stderr) }

// answeredNo recognises status 1, which git gives for "none" or "no" and not for a failure.
func answeredNo(err error) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.ExitCode == 1
}

// runner starts git in one place with one environment.
type runner struct {
	dir string
	env []string
}

// isolated ignores the machine's git configuration, so that results are the same everywhere.
func isolated(gitDir string, env ...string) runner {
	return runner{dir: gitDir, env: append([]string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_DIR=.",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1",
		"GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0",
	}, env...)}
}

// asUser keeps the user's configuration (safe.directory, ignore files, line endings), but not the
// variables with which a hook's git points at its own repository.
func asUser(dir string, env ...string) runner {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
	})
	return runner{dir: dir, env: slices.Concat(inherited, []string{"LC_ALL=C", "GIT_NO_LAZY_FETCH=1"}, env)}
}

func (r runner) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	// A transport helper can outlive a killed git and hold its pipes open.
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// run returns standard output even on failure, because some exit codes are answers.
func (r runner) run(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	var stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	var exit *exec.ExitError
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = fmt.Errorf("git %s: %w", args[0], context.Cause(ctx))
	case errors.As(err, &exit):
		err = &Error{Command: args[0], ExitCode: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	default:
		err = fmt.Errorf("run git (2.38 or newer is needed): %w", err)
	}
	return stdout.String(), err
}

func (r runner) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// records splits output whose every record ends in the separator.
func records(out, separator string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, separator), separator)
}
