// Package guide describes .crosscheck.yml: to people as a commented file, and to editors as a JSON Schema.
// Both take their words from example.yml, which sets every top-level key.
package guide

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"crosscheck/internal/config"
)

//go:embed example.yml
var example string

const preamble = `# crosscheck reads this file from a pull request's base branch. Every key is optional.
# The values below are examples: remove the "# " before those that you want.
# For completion in an editor, run "crosscheck schema > .crosscheck.schema.json" and start this file with
# a comment that reads "yaml-language-server: $schema=.crosscheck.schema.json".

`

// Starter is a configuration file that sets nothing.
func Starter() string {
	var text strings.Builder
	text.WriteString(preamble)
	for line := range strings.Lines(example) {
		if strings.TrimSpace(line) != "" {
			text.WriteString("# ")
		}
		text.WriteString(line)
	}
	return text.String()
}

// WriteStarter adds the starter to a folder that has no configuration file, and returns its path.
func WriteStarter(dir string) (string, error) {
	for _, name := range config.FileNames {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return "", fmt.Errorf("%s exists already", filepath.Join(dir, name))
		}
	}
	path := filepath.Join(dir, config.FileNames[0])
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(Starter())
	return path, errors.Join(err, file.Close())
}
