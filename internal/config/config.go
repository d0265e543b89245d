// Package config reads .crosscheck.yml.
package config

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
)

// FileNames are the names of the file at the top of a repository; the first one present is read.
var FileNames = []string{".crosscheck.yml", ".crosscheck.yaml"}

// Config is a repository's configuration. The zero value is the default.
// Parse refuses keys that no field has, and calls Validate on every value that has the method.
type Config struct {
	Rules        map[string]finding.Severity `yaml:"rules"`
	Ignore       Globs                       `yaml:"ignore"`
	Undetermined Undetermined                `yaml:"undetermined"`
	Mode         Mode                        `yaml:"mode"`
	// Consumers names the repositories in whose reviews this private one may be read and shown.
	Consumers Globs `yaml:"consumers"`
	// Charts says how charts are installed.
	Charts []Chart `yaml:"charts"`

	Sources   []Source    `yaml:"sources"`
	Manifests []Manifests `yaml:"manifests"`
	Needs     []Need      `yaml:"needs"`

	Assertions []Assertion `yaml:"assertions"`

	Conversation `yaml:",inline"`
	Versions     Versions  `yaml:"versions"`
	FollowUps    FollowUps `yaml:"follow-ups"`
	Tailnet      Tailnet   `yaml:"tailnet"`
	Policies     []Policy  `yaml:"policies"`

	name string
	root *yaml.Node
}

// Undetermined says what a rule that could not finish does to the gate.
type Undetermined string

// The values of the undetermined key.
const (
	Block Undetermined = "block"
	Allow Undetermined = "allow"
)

// Validate refuses unknown values.
func (u Undetermined) Validate() error { return OneOf(u, Block, Allow) }

// Mode says whether findings block.
type Mode string

// The values of the mode key.
const (
	Enforcing Mode = "enforcing"
	Advisory  Mode = "advisory"
)

// Validate refuses unknown values.
func (m Mode) Validate() error { return OneOf(m, Enforcing, Advisory) }

// OneOf is the Validate method of a key with a fixed set of values.
func OneOf[T ~string](value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return fmt.Errorf("%q is not one of %s", value, strings.Join(names, ", "))
}

// Glob is a pattern for paths from the top of the repository, in which ** crosses folders.
// One that matches a folder matches everything below it.
type Glob string

// Validate refuses a malformed pattern.
func (g Glob) Validate() error {
	if g == "" || !doublestar.ValidatePattern(string(g)) {
		return fmt.Errorf("%q is not a valid glob", g)
	}
	return nil
}

// Match reports whether the pattern matches the path or a folder above it.
func (g Glob) Match(name string) bool {
	pattern := strings.Trim(strings.TrimPrefix(string(g), "./"), "/")
	for ; name != "" && name != "." && name != "/"; name = path.Dir(name) {
		if doublestar.MatchUnvalidated(pattern, name) {
			return true
		}
	}
	return false
}

// Globs is a list of patterns.
type Globs []Glob

// Match reports whether any pattern matches.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(glob Glob) bool { return glob.Match(name) })
}
