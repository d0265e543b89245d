package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"crosscheck/internal/config"
	"crosscheck/internal/report"
	"crosscheck/internal/review"
	"crosscheck/rules"
)

// choice is a flag with a fixed set of values, the first being its default.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	*c.value = value
	return config.OneOf(value, c.allowed...)
}

func bindChoice(cmd *cobra.Command, value *string, name, usage string, allowed ...string) {
	*value = allowed[0]
	cmd.Flags().Var(choice{value, allowed}, name, usage)
	complete(cmd, name, allowed)
}

func complete(cmd *cobra.Command, flag string, values []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// outputFlags choose how a report is written.
type outputFlags struct {
	format  string
	color   string
	verbose bool
}

func (f *outputFlags) bind(cmd *cobra.Command) {
	bindChoice(cmd, &f.format, "format", "how to write the report", "text", "markdown", "json", "sarif")
	f.bindText(cmd)
}

func (f *outputFlags) bindText(cmd *cobra.Command) {
	bindChoice(cmd, &f.color, "color", "colour the text", "auto", "always", "never")
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "list each rule's status, and all that is otherwise only counted")
}

// write prints the report, and returns the verdict's exit status as an error.
func (f *outputFlags) write(cmd *cobra.Command, result *review.Report) error {
	out := cmd.OutOrStdout()
	var err error
	switch f.format {
	case "markdown":
		_, err = io.WriteString(out, report.Summary(result, report.Page{}))
	case "json":
		err = report.JSON(out, result)
	case "sarif":
		err = report.SARIF(out, result, rules.All(), version())
	default:
		err = report.Text(out, result, f.terminal(out))
	}
	if err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return exitFor(result.Verdict)
}

func (f *outputFlags) terminal(out io.Writer) report.Terminal {
	width, isTerminal := terminalWidth(out)
	wanted := isTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return report.Terminal{Color: f.color == "always" || f.color == "auto" && wanted, Width: width, Verbose: f.verbose}
}

func terminalWidth(out io.Writer) (width int, isTerminal bool) {
	file, ok := out.(*os.File)
	if !ok {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return width, err == nil
}
