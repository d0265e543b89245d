// Playground is what "make playground" runs.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"crosscheck/internal/playground"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "playground:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	options := playground.Options{Log: os.Stderr}
	flag.IntVar(&options.Port, "port", 3000, "Gitea's port on 127.0.0.1")
	flag.StringVar(&options.Crosscheck, "crosscheck", "crosscheck", "the program to run")
	flag.Parse()
	if options.Gitea, err = exec.LookPath("gitea"); err != nil {
		return fmt.Errorf("%w: install Gitea, or micromamba so that make can", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	fmt.Println("Starting Gitea and the bot...")
	return playground.Run(ctx, options, func(p *playground.Playground) {
		fmt.Printf("\nThe pull requests are at %s/pulls\nSign in as %s, with the password %s, to comment \"/crosscheck help\", push or merge.\nCtrl-C stops it and removes everything.\n\n",
			p.Forge.Site().RepoURL(p.Repo), p.Login, p.Password)
		<-ctx.Done()
	})
}
