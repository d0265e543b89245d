// Package tailnetgrant checks Tailscale policy files, and shows how a change alters who can reach what.
package tailnetgrant

import (
	"context"
	_ "embed"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
	"crosscheck/internal/suggest"
	"crosscheck/internal/tailnet"
)

//go:embed README.md
var doc string

// Rule is tailnet-grant, for the policy files that are committed.
var Rule = Built{}.Rule()

// Built is the policy as a generator built it, for each side. An audit reads Head.
type Built struct{ Base, Head config.File }

// Rule returns a tailnet-grant that reads the built policy in place of the repository's files.
func (b Built) Rule() review.Rule {
	return review.Rule{ID: "tailnet-grant", Severity: finding.Error, Doc: doc, Tree: b.checkNames, Change: b.checkChange}
}

type facts struct {
	// Problem is undefined, wildcard or inert.
	Problem string `json:"problem"`
	Name    string `json:"name,omitempty"`
	// Source and Destination are those of a wildcard.
	Source      string `json:"source,omitempty"`
	Destination string `json:"destination,omitempty"`
}

// A file is a policy, or why a file with the shape of one could not be read.
type file struct {
	*tailnet.Policy
	path  string
	built bool
	err   error
}

// identity leaves out the path of a built file, which differs from run to run.
func (f file) identity(key string) finding.Identity {
	if f.built {
		return finding.Identity{Key: key}
	}
	return finding.Identity{Paths: []string{f.path}, Key: key}
}

func (f file) subject() string {
	if f.built {
		return "the built policy"
	}
	return "the policy " + finding.Code(f.path)
}

var (
	notOurs       = regexp.MustCompile(`(?:^|/)(?:vendor|node_modules|testdata|fixtures)/`)
	fragmentPath  = regexp.MustCompile(`(?i)(?:^|[/._-])(?:fragments?|partials?|parts|includes?|snippets?|parent)[/._-]|\.d/`)
	wholeFileName = regexp.MustCompile(`(?i)^(?:tailscale[._-]|tailnet[._-])?(?:policy|acls?)\.\w+$`)
)

func mayBePolicy(name string) bool {
	return slices.Contains([]string{".json", ".hujson", ".jsonc", ".json5", ".acl"}, path.Ext(name)) && !notOurs.MatchString(name)
}

// policies reads those of the paths that have the shape of a policy.
func policies(tree *git.Tree, paths []string) []file {
	var files []file
	for _, name := range paths {
		if !mayBePolicy(name) {
			continue
		}
		text, _ := tree.ReadText(name) // What cannot be read cannot be told from any other JSON.
		if policy, err := tailnet.Parse(text); !errors.Is(err, tailnet.ErrNotPolicy) {
			files = append(files, file{Policy: policy, path: name, err: err})
		}
	}
	return files
}

func allPaths(tree *git.Tree) []string {
	paths := make([]string, len(tree.Files()))
	for i, entry := range tree.Files() {
		paths[i] = entry.Path
	}
	return paths
}

// inScope gives the policies that a side is judged by: in a review, only those that change.
func (b Built) inScope(side *review.Side) []file {
	if b.Head.Name != "" {
		given := b.Head
		if side.Change != nil && side == side.Change.Base {
			given = b.Base
		}
		policy, err := tailnet.Parse(given.Text)
		return []file{{policy, given.Name, true, err}}
	}
	var paths []string
	if side.Change != nil {
		paths = side.Change.Diff.Paths()
	} else {
		paths = allPaths(side.Tree)
	}
	return policies(side.Tree, slices.DeleteFunc(paths, func(name string) bool { return !mayBePolicy(name) || !side.InScope(name) }))
}

// isFragment reports whether a file is by its form or its path only a part of a policy.
func (f file) isFragment() bool {
	definesNames := f.HasSection("tagOwners") || f.HasSection("groups") || f.HasSection("hosts")
	return !f.built && (f.IsList() || !f.HasRules || fragmentPath.MatchString(f.path) || !definesNames && !wholeFileName.MatchString(path.Base(f.path)))
}

func (b Built) checkNames(_ context.Context, side *review.Side) (review.Result, error) {
	var result review.Result
	for _, f := range b.inScope(side) {
		if f.err != nil {
			gap := finding.Gap{Subject: f.subject(), Position: finding.Position{Path: f.path}, Reason: f.err.Error()}
			if f.built || errors.Is(f.err, tailnet.ErrTooLarge) {
				result.Undetermined = append(result.Undetermined, gap)
			} else {
				result.NotCovered = append(result.NotCovered, gap)
			}
			continue
		}
		result.Covered = append(result.Covered, f.subject())
		var elsewhere []string
		for _, name := range f.Used {
			switch {
			case f.Defines(name.Text):
			case f.isFragment() || !f.built && aFragmentDefines(side, name.Text):
				elsewhere = append(elsewhere, name.Text)
			default:
				result.Findings = append(result.Findings, undefined(f, name))
			}
		}
		if len(elsewhere) > 0 {
			result.NotCovered = append(result.NotCovered, finding.Gap{
				Subject: "the names that " + finding.Code(f.path) + " uses", Position: finding.Position{Path: f.path},
				Reason: "it is merged into a larger policy, which has to define " + finding.Code(elsewhere[0]) + " and any others",
			})
		}
	}
	return result, nil
}

type treeKey string

// everyPolicy reads all the policies of a side that can be read.
func everyPolicy(side *review.Side) []file {
	files, _ := review.Memo(side, treeKey(side.Tree.ID()), func() ([]file, error) {
		return slices.DeleteFunc(policies(side.Tree, allPaths(side.Tree)), func(f file) bool { return f.err != nil }), nil
	})
	return files
}

func aFragmentDefines(side *review.Side, name string) bool {
	return slices.ContainsFunc(everyPolicy(side), func(other file) bool { return other.isFragment() && other.Defines(name) })
}

func undefined(f file, name tailnet.Name) finding.Finding {
	var known []string
	for _, defined := range f.Defined {
		known = append(known, defined.Text)
	}
	advice := "Define it under " + finding.Code(name.Section()) + "."
	if meant, ok := suggest.Typo(name.Text, known); ok {
		advice = "Did you mean " + finding.Code(meant) + "? If not, define it under " + finding.Code(name.Section()) + "."
	}
	return finding.Finding{
		Severity: finding.Error,
		Position: finding.Position{Path: f.path, Line: name.Line},
		Title:    finding.Code(name.Text) + " is used and not defined",
		Message:  "The policy uses " + finding.Code(name.Text) + ", which " + finding.Code(name.Section()) + " does not have. Tailscale will refuse the file when it is applied.",
		Fix:      &finding.Fix{Advice: advice},
		Facts:    facts{Problem: "undefined", Name: name.Text},
		Identity: f.identity("undefined " + strings.ToLower(name.Text)),
	}
}

var generatorWords = regexp.MustCompile(`tagOwners|"autogroup:|tailscale_acl`)

// generatorSources lists the changed files from which a policy is built.
func generatorSources(change *review.Change) []finding.Gap {
	speaksOfPolicy := func(name string) bool {
		text, _ := change.Merge.Tree.ReadText(name) // A deleted file has none.
		return generatorWords.MatchString(text)
	}
	// In a configuration language, one file may name the sections and the others fill them.
	languageDoes := map[string]bool{}
	var gaps []finding.Gap
	for _, changed := range change.Diff.Files {
		language := strings.Replace(path.Ext(changed.Path), ".libsonnet", ".jsonnet", 1)
		isSource := false
		switch language {
		case ".dhall", ".jsonnet", ".cue", ".pkl", ".ncl":
			if _, known := languageDoes[language]; !known {
				languageDoes[language] = slices.ContainsFunc(change.Merge.Tree.Files(), func(entry git.Entry) bool {
					return path.Ext(entry.Path) == language && speaksOfPolicy(entry.Path)
				})
			}
			isSource = languageDoes[language] || speaksOfPolicy(changed.Path)
		case ".tf", ".nix", ".tftpl", ".tmpl", ".j2":
			isSource = speaksOfPolicy(changed.Path)
		}
		if isSource && change.Merge.InScope(changed.Path) {
			gaps = append(gaps, finding.Gap{
				Subject: "the policy source " + finding.Code(changed.Path), Position: finding.Position{Path: changed.Path},
				Reason: "generators are not run: commit the result, or pass it with `--tailnet-base` and `--tailnet-head`",
			})
		}
	}
	return gaps
}
