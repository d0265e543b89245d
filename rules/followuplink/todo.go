package followuplink

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/prose"
)

const (
	// maxTodos keeps a large import from filling the summary.
	maxTodos     = 10
	maxTodoFiles = 1000
	// todoLines is how far below a TODO its comment is searched for a reference.
	todoLines = 3
)

var (
	// The word has to open a comment: context.TODO() and a sentence about TODOs are not debts.
	todoComment = regexp.MustCompile(`(?:^|\s|\{\{-?)(?://+|#+|/\*+|\*|--|;+|<!--|\{#)\s*@?((?:TODO|FIXME)(?:[\s:(].*|$))`)
	commentLine = regexp.MustCompile(`^\s*(?://|#|\*|--|;)`)
	generated   = regexp.MustCompile(`(?i)code generated .* do not edit|@generated`)
	notOurs     = regexp.MustCompile(`(?:^|/)(?:vendor|node_modules|third_party|testdata)/|\.(?:lock|patch|diff|min\.js|txtar)$`)
)

// todos reports each TODO or FIXME that the change adds with no reference.
func (j *judge) todos(ctx context.Context) error {
	files := slices.DeleteFunc(slices.Clone(j.Diff.Files), func(file git.FileChange) bool {
		return notOurs.MatchString(file.Path) || j.Config.Ignore.Match(file.Path)
	})
	if len(files) > maxTodoFiles {
		j.result.NotCovered = append(j.result.NotCovered, finding.Gap{Subject: "TODO comments", Reason: fmt.Sprintf("the change has more than %d files", maxTodoFiles)})
		return nil
	}
	// One that the base has in any changed file has only moved.
	known := map[string]bool{}
	for _, file := range files {
		for _, old := range findTodos(j.Base.Tree, file.OldPath) {
			known[old.text] = true
		}
	}
	count := 0
	for _, file := range files {
		for _, added := range findTodos(j.Merge.Tree, file.Path) {
			if known[added.text] || added.linked {
				continue
			}
			if count++; count > maxTodos {
				j.result.NotCovered = append(j.result.NotCovered, finding.Gap{Subject: "further TODO comments", Reason: fmt.Sprintf("only the first %d are listed", maxTodos)})
				return nil
			}
			f := finding.Finding{
				Severity: finding.Notice,
				Position: finding.Position{Path: file.Path, Line: added.line},
				Title:    "A new TODO has no link",
				Message:  "This change adds " + finding.Code(added.text) + ", and no issue tracks it.",
				Identity: finding.Identity{Paths: []string{file.Path}, Key: "todo " + added.text},
			}
			if err := j.report(ctx, f, Facts{Quote: finding.Truncate(added.text, maxQuote), Source: "code"}, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

type todo struct {
	text   string
	line   int
	linked bool
}

func findTodos(tree *git.Tree, path string) []todo {
	text, _ := tree.ReadText(path) // What is absent or cannot be read as text holds no comment.
	if !strings.Contains(text, "TODO") && !strings.Contains(text, "FIXME") || strings.Contains(text, "\x00") || generated.MatchString(text[:min(len(text), 2000)]) {
		return nil
	}
	var found []todo
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !strings.Contains(line, "TODO") && !strings.Contains(line, "FIXME") {
			continue
		}
		match := todoComment.FindStringSubmatch(line)
		// TODO(user) is kubebuilder's scaffolding, and in Markdown # opens a heading.
		if match == nil || strings.HasPrefix(match[1], "TODO(user)") || strings.HasSuffix(path, ".md") && !strings.Contains(match[0], "<!--") {
			continue
		}
		comment := match[1]
		for _, next := range lines[i+1 : min(len(lines), i+1+todoLines)] {
			if !commentLine.MatchString(next) || todoComment.MatchString(next) {
				break
			}
			comment += " " + next
		}
		found = append(found, todo{strings.Join(strings.Fields(match[1]), " "), i + 1, prose.HasReference(comment)})
	}
	return found
}
