package claims

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A graph gives the parents of each migration, for the tools that order them by dependency.
type graph map[string][]string

// heads are the migrations that no other follows, sorted.
func (g graph) heads() []string {
	followed := map[string]bool{}
	for _, parents := range g {
		for _, parent := range parents {
			followed[parent] = true
		}
	}
	var heads []string
	for name := range g {
		if !followed[name] {
			heads = append(heads, name)
		}
	}
	slices.Sort(heads)
	return heads
}

func (g graph) ancestry(name string) map[string]bool {
	seen := map[string]bool{name: true}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		for _, parent := range g[queue[0]] {
			if !seen[parent] {
				seen[parent] = true
				queue = append(queue, parent)
			}
		}
	}
	return seen
}

// joins reports whether one head follows both migrations, as after a merge migration.
func (g graph) joins(a, b string) bool {
	return slices.ContainsFunc(g.heads(), func(head string) bool {
		ancestry := g.ancestry(head)
		return ancestry[a] && ancestry[b]
	})
}

var (
	pythonComment      = regexp.MustCompile(`(?m)#.*$`)
	pythonString       = regexp.MustCompile(`["']([^"'\n]+)["']`)
	alembicRevision    = regexp.MustCompile(`(?m)^revision *(?::[^=\n]+)?= *["']([^"'\n]+)["']`)
	alembicParents     = regexp.MustCompile(`(?m)^down_revision *(?::[^=\n]+)?= *(\([^)]*\)|\[[^\]]*\]|.*)`)
	alembicBranch      = regexp.MustCompile(`(?m)^branch_labels *(?::[^=\n]+)?= *[(\[]?\s*["']`)
	alembicFolder      = regexp.MustCompile(`(?i)versions|alembic|migrat|revisions`)
	djangoDependencies = regexp.MustCompile(`(?s)\bdependencies *(?::[^=\n]+)?= *\[(.*?)\]`)
)

// A revision is one Alembic migration.
type revision struct {
	id      string
	parents []string
	// line is that of down_revision.
	line int
	// branches is true when the migration opens a named branch, and so a second head on purpose.
	branches bool
}

func mayBeRevision(file string) bool {
	return path.Ext(file) == ".py" && alembicFolder.MatchString(path.Dir(file)) && !isBorrowed(file)
}

func readRevision(text string) (revision, bool) {
	code := pythonCode(text)
	at := alembicParents.FindStringSubmatchIndex(code)
	id := firstGroup(alembicRevision, code)
	if at == nil || id == "" {
		return revision{}, false
	}
	return revision{id, pythonStrings(code[at[2]:at[3]]), 1 + strings.Count(code[:at[0]], "\n"), alembicBranch.MatchString(code)}, true
}

// djangoParents also gives the names of applications, which match no migration and do no harm.
func djangoParents(text string) []string {
	return pythonStrings(firstGroup(djangoDependencies, pythonCode(text)))
}

// pythonCode drops docstrings and comments, and keeps the numbers of the lines.
func pythonCode(text string) string {
	text = pythonDocstring.ReplaceAllStringFunc(text, func(docstring string) string {
		return strings.Repeat("\n", strings.Count(docstring, "\n"))
	})
	return pythonComment.ReplaceAllString(text, "")
}

func pythonStrings(code string) []string {
	var values []string
	for _, match := range pythonString.FindAllStringSubmatch(code, -1) {
		values = append(values, match[1])
	}
	return values
}
