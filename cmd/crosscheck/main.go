// Command crosscheck reviews pull requests for changes whose two halves disagree.
package main

import (
	"os"

	"crosscheck/internal/cli"
)

func main() { os.Exit(cli.Main()) }
