package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"crosscheck/internal/cli"
	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/testenv"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	testscript.Main(m, map[string]func(){"crosscheck": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs the program as people do. "exits STATUS ARGS..." runs it and checks its exit status.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(testenv.Root(t), "testdata", "cli"),
		Setup: func(env *testscript.Env) error {
			for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
				env.Setenv(who+"_NAME", "Example")
				env.Setenv(who+"_EMAIL", "dev@example.com")
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func exits(script *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := script.Exec("crosscheck", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("exit status %d, want %s", status, args[0])
	}
}
