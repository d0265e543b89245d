package claims

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/bmatcuk/doublestar/v4"
)

// Patterns name further files that hold claims. They take precedence over the built-in formats.
type Patterns []Pattern

// Pattern sets one of Version and Number.
type Pattern struct {
	// Files is a glob over whole paths.
	Files string `yaml:"files" json:"files"`
	// Version finds a version in the text of a file.
	Version *Capture `yaml:"version" json:"version,omitempty"`
	// Number finds a sequence number in the name of a file.
	Number *Capture `yaml:"number" json:"number,omitempty"`
}

// Validate says what is wrong with a pattern that a person wrote.
func (p Pattern) Validate() error {
	if p.Files == "" || !doublestar.ValidatePattern(p.Files) {
		return fmt.Errorf("files must be a glob such as deploy/*.env, not %q", p.Files)
	}
	if (p.Version == nil) == (p.Number == nil) {
		return errors.New("set either version or number")
	}
	return nil
}

func (p Pattern) covers(file string) bool { return doublestar.MatchUnvalidated(p.Files, file) }

// Capture is a regular expression with one group, in which ^ and $ match at each line.
type Capture struct{ *regexp.Regexp }

// UnmarshalText compiles the expression.
func (c *Capture) UnmarshalText(text []byte) error {
	if _, err := regexp.Compile(string(text)); err != nil {
		return err
	}
	pattern, err := regexp.Compile("(?m)" + string(text))
	if err == nil && pattern.NumSubexp() != 1 {
		err = fmt.Errorf("%q must have exactly one group, around the value", text)
	}
	c.Regexp = pattern
	return err
}
