package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/suggest"
)

// Conversation holds the keys about people: who may decide what, and how the bot talks to them.
type Conversation struct {
	Waivers  Waivers  `yaml:"waivers"`
	Override Override `yaml:"override"`
	Signoffs Signoffs `yaml:"signoffs"`
	// Aliases maps a phrase that starts a line to the command that it stands for.
	Aliases Aliases `yaml:"aliases"`
	// BlockingReview requests changes while there is an error.
	BlockingReview bool `yaml:"blocking-review"`
	// CommentOnDrafts treats a draft like any other pull request.
	CommentOnDrafts bool `yaml:"comment-on-drafts"`
}

// Person is a login, or a team as organization/team.
type Person string

var personPattern = regexp.MustCompile(`^@?[\w.-]+(/[\w.-]+)?$`)

// Validate refuses what neither forge could have as a name.
func (p Person) Validate() error {
	if !personPattern.MatchString(string(p)) {
		return fmt.Errorf("%q is neither a login nor organization/team", p)
	}
	return nil
}

// Name leaves out the @ that people like to write.
func (p Person) Name() string { return strings.TrimPrefix(string(p), "@") }

// IsTeam reports whether the name is a team's.
func (p Person) IsTeam() bool { return strings.Contains(string(p), "/") }

// Waivers limits who may excuse a finding, and which.
type Waivers struct {
	// By defaults to everyone with write access.
	By []Person `yaml:"by"`
	// Forbid names rules whose findings cannot be waived or ignored by a comment.
	Forbid []string `yaml:"forbid"`
	// ForbidOwn keeps an author from waiving on their own pull request.
	ForbidOwn bool `yaml:"forbid-own"`
}

// Override names who may pass a head in an emergency. By default nobody may.
type Override struct {
	By []Person `yaml:"by"`
}

// Signoff is an approval that some changes need.
type Signoff struct {
	Paths Globs `yaml:"paths"`
	// Triggers names rules, any finding of which calls for the sign-off.
	Triggers []string `yaml:"triggers"`
	// By defaults to everyone with write access.
	By []Person `yaml:"by"`
	// AllowAuthor lets the pull request's author give it.
	AllowAuthor bool `yaml:"allow-author"`
	// Label is set on the pull request once the sign-off is given.
	Label string `yaml:"label"`
}

// Validate refuses a sign-off that nothing would ever call for.
func (s Signoff) Validate() error {
	if len(s.Paths)+len(s.Triggers) == 0 {
		return errors.New("a sign-off needs paths or triggers")
	}
	return nil
}

// Signoffs holds the sign-offs by name.
type Signoffs map[string]Signoff

var signoffName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,49}$`)

// Validate refuses a name that could not be typed in a command, and an empty entry.
func (s Signoffs) Validate() error {
	for _, name := range s.Names() {
		if !signoffName.MatchString(name) {
			return fmt.Errorf("%q is not a sign-off's name: use lower-case letters, digits and hyphens", name)
		}
		if err := s[name].Validate(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// Names lists the sign-offs in order.
func (s Signoffs) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Commands are the words that may follow /crosscheck.
var Commands = []string{"run", "help", "explain", "waive", "unwaive", "signoff", "track", "override"}

// Aliases maps phrases to commands, with any first arguments.
type Aliases map[string]string

// Validate refuses an alias of nothing.
func (a Aliases) Validate() error {
	for _, phrase := range slices.Sorted(maps.Keys(a)) {
		if strings.TrimSpace(phrase) == "" {
			return errors.New("an alias needs a phrase")
		}
		if command, _, _ := strings.Cut(a[phrase], " "); !slices.Contains(Commands, command) {
			return suggest.Unknown("command", command, Commands)
		}
	}
	return nil
}

// RuleMention is a rule's id where the file names it.
type RuleMention struct {
	ID   string
	Path []string
}

// RuleMentions lists every rule id in the file, for the engine to check against its rules.
func (c *Config) RuleMentions() []RuleMention {
	var mentions []RuleMention
	addAll := func(ids []string, path ...string) {
		for i, id := range ids {
			mentions = append(mentions, RuleMention{id, append(slices.Clone(path), strconv.Itoa(i))})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Rules)) {
		mentions = append(mentions, RuleMention{id, []string{"rules", id}})
	}
	addAll(c.Waivers.Forbid, "waivers", "forbid")
	for _, name := range c.Signoffs.Names() {
		addAll(c.Signoffs[name].Triggers, "signoffs", name, "triggers")
	}
	return mentions
}
