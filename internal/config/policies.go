package config

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
)

// Policy is an invariant that a team writes in CEL. The policy rule compiles it.
type Policy struct {
	ID      Located `yaml:"id"`
	Message string  `yaml:"message"`
	Fix     string  `yaml:"fix"`
	// Severity is error when nil.
	Severity *finding.Severity `yaml:"severity"`
	// Routes names charts, overlays and folders of manifests; Files names documents. One is set.
	Routes   Globs     `yaml:"routes"`
	Files    Globs     `yaml:"files"`
	When     Located   `yaml:"when"`
	Select   Located   `yaml:"select"`
	Require  Located   `yaml:"require"`
	Examples []Example `yaml:"examples"`

	// File is the configuration file that holds the policy.
	File string `yaml:"-"`
}

var policyID = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// Validate refuses a policy that lacks a part.
func (p Policy) Validate() error {
	switch {
	case !policyID.MatchString(p.ID.Text):
		return errors.New("a policy needs an id of lower-case words joined by hyphens")
	case p.Message == "":
		return fmt.Errorf("policy %q needs a message", p.ID.Text)
	case p.Require.Line == 0:
		return fmt.Errorf("policy %q needs a require expression", p.ID.Text)
	case (len(p.Routes) == 0) == (len(p.Files) == 0):
		return fmt.Errorf("policy %q needs either routes or files", p.ID.Text)
	}
	return nil
}

// Located is a text that knows where in the file it is.
type Located struct {
	Text string
	// Line is that of the text's start.
	Line int
	// literal is true when the text's lines are the file's.
	literal bool
	// row and column are where the YAML node starts.
	row, column int
}

// UnmarshalYAML reads a single value.
func (l *Located) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return errors.New("expected text: put an expression that starts with [ or { in quotes, or below a |")
	}
	*l = Located{Text: node.Value, Line: node.Line, literal: node.Style&yaml.LiteralStyle != 0, row: node.Line, column: node.Column}
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		l.Line++
	}
	return nil
}

// LineOf gives the file's line for a line of the text, counted from 1.
func (l Located) LineOf(line int) int {
	if l.literal && line > 0 {
		return l.Line + line - 1
	}
	return l.Line
}

// Example is a small change to the repository, and what a policy must make of it.
type Example struct {
	Name  string `yaml:"name"`
	Edits []Edit `yaml:"edits"`
	// Expect is a violation when empty.
	Expect Expectation `yaml:"expect"`
	// At, if set, is the PATH or PATH:LINE on which a finding must land.
	At string `yaml:"at"`
}

// Validate refuses an example that could prove nothing.
func (e Example) Validate() error {
	switch {
	case e.Name == "":
		return errors.New("an example needs a name")
	case len(e.Edits) == 0:
		return fmt.Errorf("example %q needs edits", e.Name)
	case e.Expect == ExpectPass && e.At != "":
		return fmt.Errorf("example %q expects no finding, so it cannot say where", e.Name)
	}
	return nil
}

// Expectation is the outcome that an example must have.
type Expectation string

// The values of an example's expect key. All but the last are also the kinds of finding.
const (
	ExpectViolation Expectation = "violation"
	ExpectNoMatch   Expectation = "no-match"
	ExpectError     Expectation = "error"
	ExpectPass      Expectation = "pass"
)

// Validate refuses unknown values.
func (e Expectation) Validate() error {
	return OneOf(e, ExpectViolation, ExpectNoMatch, ExpectError, ExpectPass)
}

// Edit changes one file: it replaces a text in it, writes it whole, or deletes it.
type Edit struct {
	File    string  `yaml:"file"`
	Replace string  `yaml:"replace"`
	With    string  `yaml:"with"`
	Write   *string `yaml:"write"`
	Delete  bool    `yaml:"delete"`
}

// Validate refuses an edit that does nothing, or two things.
func (e Edit) Validate() error {
	if !fs.ValidPath(e.File) || e.File == "." {
		return errors.New("an edit needs a file, as a path from the top of the repository")
	}
	actions := 0
	for _, chosen := range []bool{e.Replace != "" || e.With != "", e.Write != nil, e.Delete} {
		if chosen {
			actions++
		}
	}
	if actions != 1 || e.With != "" && e.Replace == "" {
		return errors.New("an edit needs exactly one of replace (and with), write and delete")
	}
	return nil
}

// adoptPolicies takes in the policies that a file has just given, after those of earlier files, so
// that a repository cannot drop a fleet's.
func (c *Config) adoptPolicies(earlier []Policy, file File) *Error {
	lines := strings.Split(git.Text(file.Text), "\n")
	for i, policy := range c.Policies {
		c.Policies[i].File = file.Name
		for _, condition := range []Located{policy.When, policy.Require} {
			if condition.isTagged(lines) {
				return &Error{Position: finding.Position{Line: condition.row}, Problem: "put an expression that starts with ! in quotes, or below a |"}
			}
		}
	}
	c.Policies = append(earlier, c.Policies...)
	return nil
}

// isTagged reports whether YAML took a leading ! as a tag. It drops that without a trace, which
// would turn a condition into its opposite.
func (l Located) isTagged(lines []string) bool {
	if l.row < 1 || l.row > len(lines) {
		return false
	}
	line := []rune(lines[l.row-1])
	return l.column <= len(line) && line[l.column-1] == '!'
}
