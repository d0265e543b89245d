package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"crosscheck/internal/bot"
	"crosscheck/internal/forge"
	"crosscheck/internal/server"
)

func (f *reviewFlags) reviewURL(cmd *cobra.Command, url string) error {
	for _, local := range []string{"repo", "base", "head", "title", "body-file", "sibling", "link"} {
		if cmd.Flags().Changed(local) {
			return fmt.Errorf("--%s is for a local review: with a URL, that comes from the forge", local)
		}
	}
	address, err := forge.ParsePullRequestURL(url)
	if err != nil {
		return err
	}
	options, err := server.BotAt(address, os.Getenv)
	if err != nil {
		return err
	}
	options.ReviewTimeout, options.Version = f.timeout, version()
	if options.Engine, err = f.engine(); err != nil {
		return err
	}
	result, err := bot.Once(cmd.Context(), options, address.Repo, address.Number, f.post)
	if err != nil {
		return err
	}
	return f.output.write(cmd, result)
}
