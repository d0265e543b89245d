package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"crosscheck/internal/config"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
	"crosscheck/internal/tailnet"
	"crosscheck/rules/tailnetgrant"
)

// tailnetFlags name the Tailscale policy as a generator built it.
type tailnetFlags struct{ base, head string }

func (f *tailnetFlags) bindReview(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.base, "tailnet-base", "", "the Tailscale policy `FILE` as built from the base")
	cmd.Flags().StringVar(&f.head, "tailnet-head", "", "the Tailscale policy `FILE` as built from the head")
	cmd.MarkFlagsRequiredTogether("tailnet-base", "tailnet-head")
}

func (f *tailnetFlags) bindAudit(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.head, "tailnet-policy", "", "the Tailscale policy `FILE` as built from this tree")
}

// apply has tailnet-grant read the built files, if any are given.
func (f *tailnetFlags) apply(rules []review.Rule) (err error) {
	if f.head == "" {
		return nil
	}
	var built tailnetgrant.Built
	if built.Head, err = readBuiltPolicy(f.head); err == nil && f.base != "" {
		built.Base, err = readBuiltPolicy(f.base)
	}
	rules[slices.IndexFunc(rules, func(rule review.Rule) bool { return rule.ID == tailnetgrant.Rule.ID })] = built.Rule()
	return err
}

func readBuiltPolicy(name string) (config.File, error) {
	content, err := os.ReadFile(name)
	if err == nil {
		_, err = tailnet.Parse(git.Text(string(content)))
	}
	if err != nil {
		return config.File{}, fmt.Errorf("read the built policy %s: %w", name, err)
	}
	return config.File{Name: name, Text: git.Text(string(content))}, nil
}
