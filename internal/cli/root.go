// Package cli holds the commands, one to a file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/report"
	"crosscheck/internal/review"
)

// exitStatus is an error that ends the program with that status, and has been explained already.
type exitStatus int

// Any other error means wrong usage or unreadable input.
const (
	exitFail         exitStatus = 1
	exitUsage        exitStatus = 2
	exitUndetermined exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exitFor is the error, if any, with which a command ends on a verdict.
func exitFor(verdict review.Verdict) error {
	switch verdict {
	case review.Pass:
		return nil
	case review.Fail:
		return exitFail
	}
	return exitUndetermined
}

// Main runs the command line and returns the exit status.
func Main() int {
	worker.ServeIfChild()
	defer runtime.KeepAlive(ballast())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := newRootCommand().ExecuteContext(ctx)
	var status exitStatus
	if err == nil || errors.As(err, &status) {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "crosscheck:", report.Printable(err.Error()))
	return int(exitUsage)
}

// ballast slows the collector, whose pace follows the live heap: a review's starts so small that it
// would run dozens of times. Pages that are never touched take no memory. It comes in pieces
// because the runtime clears the whole of an allocation if any page of it was used before.
func ballast() [][]byte {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	pieces := make([][]byte, 128)
	for i := range pieces {
		pieces[i] = make([]byte, 1<<20)
	}
	return pieces
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "crosscheck",
		Short: "Find changes whose two halves are each valid but disagree",
		Long: `crosscheck reviews changes to Kubernetes projects for faults that nothing else notices until
production: code that calls a verb its ServiceAccount lacks, a variable on the wrong container,
two pull requests that take one version, a promised follow-up with no link.

Start with "crosscheck demo".`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("crosscheck {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %q)", err, cmd.CommandPath()+" --help")
	})
	root.AddCommand(
		newAuditCommand(),
		newDemoCommand(),
		newDoctorCommand(),
		newExplainCommand(),
		newInitCommand(),
		newJobsCommand(),
		newPermissionsCommand(),
		newRenderCommand(),
		newReplayCommand(),
		newReviewCommand(),
		newSchemaCommand(),
		newServeCommand(),
		newSetupCommand(),
		newTestCommand(),
		newVersionCommand(),
	)
	return root
}
