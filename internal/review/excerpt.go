package review

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
)

const maxExcerpt = 160

// excerpts reads the source line of each position that the findings show in this repository.
func excerpts(findings []finding.Finding, read func(finding.Position) (string, error)) map[finding.Position]string {
	lines := map[finding.Position]string{}
	files := map[finding.Position]excerptFile{}
	add := func(position finding.Position) {
		if position.Repo != "" || position.Line == 0 {
			return
		}
		whole := finding.Position{Commit: position.Commit, Path: position.Path}
		file, seen := files[whole]
		if !seen {
			// A line that cannot be read is simply not shown.
			text, _ := read(whole)
			file = excerptFile{
				lines:        strings.Split(text, "\n"),
				holdsSecrets: declaresSecret.MatchString(text) || strings.Contains(path.Base(position.Path), ".env"),
				isCode:       slices.Contains([]string{".go", ".py", ".js", ".ts"}, path.Ext(position.Path)),
			}
			files[whole] = file
		}
		if line := file.line(position.Line); line != "" {
			lines[position] = line
		}
	}
	for _, f := range findings {
		for _, position := range f.Positions() {
			add(position)
		}
	}
	return lines
}

type excerptFile struct {
	lines        []string
	holdsSecrets bool
	isCode       bool
}

const (
	secretWord = `(?i:pass(?:word|wd|phrase)|token|secret|credentials?|(?:api|access|private)[_-]?key|dsn)`
	mask       = "***"
)

var (
	declaresSecret = regexp.MustCompile(`kind"?: *["']?Secret\b|secretGenerator:`)
	// A value that a template or a variable supplies is no secret itself.
	literal      = `(?:"[^"{$][^"]*"|'[^'{$][^']*'|[^\s"'{$\[|>][^,}\n]*)`
	secretInData = regexp.MustCompile(`((?:\bvalue|` + secretWord + `)["']?(?:: +|=))` + literal)
	secretInCode = regexp.MustCompile(`(` + secretWord + `["']?\s*(?::=|=|:)\s*|(?i:getenv|environ\.get)\(["']\w*` + secretWord + `["'],\s*)(?:"[^"]+"|'[^']+')`)
	secretInURL  = regexp.MustCompile(`(://[^/\s:@]+:)[^/\s@]+` + `(@)`)
	anyValue     = regexp.MustCompile(`([\w.-]+)(["']?(?:: +|=))` + literal)
	// Keys of a manifest that name things rather than hold them.
	namingKeys = []string{"name", "namespace", "kind", "key", "path", "secretName", "mountPath", "apiVersion", "optional"}
)

func (f excerptFile) line(number int) string {
	if number > len(f.lines) {
		return ""
	}
	line := finding.Truncate(strings.TrimSpace(f.lines[number-1]), 10*maxExcerpt)
	line = secretInURL.ReplaceAllString(line, "${1}"+mask+"${2}")
	switch {
	case f.isCode:
		line = secretInCode.ReplaceAllString(line, "${1}"+mask)
	case f.holdsSecrets:
		line = anyValue.ReplaceAllStringFunc(line, func(entry string) string {
			parts := anyValue.FindStringSubmatch(entry)
			if slices.Contains(namingKeys, parts[1]) {
				return entry
			}
			return parts[1] + parts[2] + mask
		})
	default:
		line = secretInData.ReplaceAllString(line, "${1}"+mask)
	}
	return finding.Truncate(line, maxExcerpt)
}
