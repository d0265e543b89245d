package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/git"
	"crosscheck/internal/replay"
	"crosscheck/internal/review"
)

type replayFlags struct {
	repoFlags
	output   outputFlags
	revision string
	last     int
}

func newReplayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Show what the bot would have said of recent changes",
		Long: `Review a branch's most recent merged changes, each against the commit before it, with its commit
message as the description. Which pull requests were open together is not in git, so no siblings are seen.

The exit status is 0 whatever is found. --timeout holds for each change.`,
		Example: "  crosscheck replay --last 100",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.bind(cmd)
	f.bindRules(cmd)
	bindChoice(cmd, &f.output.format, "format", "how to write the report", "text", "json")
	f.output.bindText(cmd)
	cmd.Flags().Lookup("verbose").Usage = "show each finding in full"
	cmd.Flags().StringVar(&f.revision, "rev", "", "the `REV` whose history is replayed (default: the default branch)")
	cmd.Flags().IntVar(&f.last, "last", 20, "review `N` changes")
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command) error {
	if f.last < 1 {
		return fmt.Errorf("--last %d: expected 1 or more", f.last)
	}
	ctx := cmd.Context()
	space, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer space.close()
	if f.revision == "" {
		if f.revision, err = space.repo.DefaultBranch(ctx); err != nil {
			return fmt.Errorf("%w; name one with --rev", err)
		}
	}
	tip, err := space.commit(ctx, "--rev", f.revision)
	if err != nil {
		return err
	}
	commits, err := replay.Recent(ctx, space.repo, tip, f.last)
	if err != nil {
		return err
	}
	var changes []replay.Change
	for i, commit := range commits {
		showProgress(cmd.ErrOrStderr(), i, len(commits))
		result, err := f.review(ctx, space, commit)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return fmt.Errorf("review %s: %w", commit.ID, err)
		}
		changes = append(changes, replay.Change{Commit: commit, Report: result})
	}
	showProgress(cmd.ErrOrStderr(), len(commits), len(commits))
	if f.output.format == "json" {
		return replay.JSON(cmd.OutOrStdout(), changes)
	}
	return replay.Text(cmd.OutOrStdout(), changes, f.output.terminal(cmd.OutOrStdout()))
}

// review opens the repository anew, so that memory does not grow with the history.
func (f *replayFlags) review(ctx context.Context, space *workspace, commit git.Commit) (*review.Report, error) {
	ctx, cancel := f.limit(ctx)
	defer cancel()
	repo, err := git.Open(ctx, f.dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	request := replay.Request(commit)
	request.Repo, request.World = repo, space.world
	return space.engine.Review(ctx, request)
}

// showProgress draws a bar on a terminal, and clears it at the end.
func showProgress(out io.Writer, done, total int) {
	const cells = 30
	if _, isTerminal := terminalWidth(out); !isTerminal {
		return
	}
	fmt.Fprint(out, "\r\x1b[K")
	if done < total {
		filled := cells * done / total
		fmt.Fprintf(out, "%s%s %d/%d", strings.Repeat("█", filled), strings.Repeat("░", cells-filled), done, total)
	}
}
