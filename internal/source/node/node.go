// Package node finds the variables that a JavaScript or TypeScript program reads. It follows
// relative imports from the entry, and takes all the code of a file that it reaches.
package node

import (
	"context"
	"path"
	"regexp"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/source"
)

var (
	environment = regexp.MustCompile(`\b(?:process|Bun)\s*\??\.\s*env\b`)
	// access is what may follow process.env: .NAME, ["NAME"] or [`PREFIX${...
	access       = regexp.MustCompile("^\\s*(?:\\??\\.\\s*([A-Za-z_$][\\w$]*)|(?:\\?\\.)?\\[\\s*[\"'`](\\w+)(?:[\"'`]\\s*\\]|(\\$\\{|[\"']\\s*\\+)))")
	destructured = regexp.MustCompile(`\{([^{}]*)\}\s*=\s*$`)
	fallback     = regexp.MustCompile(`^\s*(?:\|\||\?\?)`)
	assignment   = regexp.MustCompile(`^\s*=[^=]`)
	negated      = regexp.MustCompile(`(?m)^if\s*\(\s*!\s*$`)
	fatal        = regexp.MustCompile(`^\s*\)\s*(?:throw\b|\{[^{}]*(?:throw\b|process\.exit\(\s*[1-9]))`)
	imported     = regexp.MustCompile(`(?:\bfrom|\bimport\s*\(?|\brequire\s*\()\s*["']([^"'\n]+)["']`)
	computed     = regexp.MustCompile(`\b(?:require|import)\s*\(\s*[^"'\s]`)
)

// readers are packages that read variables for the program, by names that are not followed.
var readers = []string{"envalid", "convict", "config", "nconf", "env-var", "@nestjs/config", "@t3-oss/env-core", "env-schema"}

// Analyze lists the reads of an entry. It finds no API calls.
func Analyze(ctx context.Context, tree *git.Tree, entry source.Entry) (*source.Behavior, error) {
	behavior := &source.Behavior{}
	if entry.Inline != nil {
		scan(behavior, *entry.Inline)
		return behavior, nil
	}
	queue, seen := []string{entry.Path}, map[string]bool{entry.Path: true}
	for i := 0; i < len(queue) && ctx.Err() == nil; i++ {
		text, err := tree.ReadText(queue[i])
		behavior.EnvOpen = behavior.EnvOpen || err != nil
		for _, specifier := range scan(behavior, source.ScriptFrom(finding.Position{Path: queue[i], Line: 1}, text)) {
			file, isOurs := resolve(tree, path.Dir(queue[i]), specifier)
			behavior.EnvOpen = behavior.EnvOpen || isOurs && file == ""
			if file != "" && !seen[file] && IsSource(file) {
				queue, seen[file] = append(queue, file), true
			}
		}
	}
	return behavior, ctx.Err()
}

// IsSource reports whether a file is JavaScript or TypeScript.
func IsSource(name string) bool {
	return strings.Contains(" .js .mjs .cjs .jsx .ts .mts .cts .tsx ", " "+path.Ext(name)+" ")
}

// resolve finds an import's file. One that is ours and has none is an alias, or was generated.
func resolve(tree *git.Tree, dir, specifier string) (file string, isOurs bool) {
	if !strings.HasPrefix(specifier, ".") {
		for _, reader := range readers {
			isOurs = isOurs || specifier == reader
		}
		return "", isOurs || strings.HasPrefix(specifier, "@/") || strings.HasPrefix(specifier, "~") || strings.HasPrefix(specifier, "#") || strings.HasPrefix(specifier, "src/")
	}
	name := path.Join(dir, specifier)
	stem := strings.TrimSuffix(name, ".js")
	for _, candidate := range []string{name, stem + ".js", stem + ".ts", stem + ".tsx", stem + ".mjs", stem + ".cjs", stem + ".json", name + "/index.js", name + "/index.ts"} {
		if entry, err := tree.Lookup(candidate); err == nil && !entry.Mode.IsDir() {
			return candidate, true
		}
	}
	return "", true
}

// scan adds a script's reads, and returns what it imports.
func scan(behavior *source.Behavior, script source.Script) (specifiers []string) {
	code, bare := blank(script.Text)
	line, counted := 1, 0
	for _, match := range environment.FindAllStringIndex(bare, -1) {
		line, counted = line+strings.Count(code[counted:match[0]], "\n"), match[0]
		const reach = 2000
		before, after := code[max(match[0]-reach, 0):match[0]], code[match[1]:min(match[1]+reach, len(code))]
		if named := access.FindStringSubmatch(after); named != nil {
			if after = after[len(named[0]):]; !assignment.MatchString(after) {
				behavior.EnvReads = append(behavior.EnvReads, source.EnvRead{
					Position: script.Locate(line), Name: named[1] + named[2], Prefix: named[3] != "", Defaulted: fallback.MatchString(after),
					Required: negated.MatchString(before[strings.LastIndex(before, "\n")+1:]) && fatal.MatchString(after),
				})
			}
		} else if names := destructured.FindStringSubmatch(before); names != nil && !strings.Contains(names[1], "...") {
			for item := range strings.SplitSeq(names[1], ",") {
				item, _, defaulted := strings.Cut(item, "=")
				if name, _, _ := strings.Cut(item, ":"); strings.TrimSpace(name) != "" {
					behavior.EnvReads = append(behavior.EnvReads, source.EnvRead{Position: script.Locate(line), Name: strings.TrimSpace(name), Defaulted: defaulted})
				}
			}
		} else {
			behavior.EnvOpen = true
		}
	}
	behavior.EnvOpen = behavior.EnvOpen || computed.MatchString(bare)
	for _, match := range imported.FindAllStringSubmatchIndex(bare, -1) {
		specifiers = append(specifiers, code[match[2]:match[3]])
	}
	return specifiers
}

// blank overwrites comments and, in bare, the text of strings too. Every offset and line stays.
func blank(text string) (code, bare string) {
	withStrings, without := []byte(text), []byte(text)
	erase := func(buffer []byte, from, to int) {
		for i := from; i < min(to, len(buffer)); i++ {
			if buffer[i] != '\n' {
				buffer[i] = ' '
			}
		}
	}
	var open []byte // The braces and template literals that enclose the position.
	for i := 0; i < len(text); i++ {
		inTemplate := len(open) > 0 && open[len(open)-1] == '`'
		switch c := text[i]; {
		case c == '\\':
			i++
		case inTemplate && strings.HasPrefix(text[i:], "${"):
			open = append(open, '{')
			i++
		case inTemplate && c != '`':
			erase(without, i, i+1)
		case inTemplate, c == '}' && len(open) > 0:
			open = open[:len(open)-1]
		case c == '`' || c == '{':
			open = append(open, c)
		case strings.HasPrefix(text[i:], "//"), strings.HasPrefix(text[i:], "/*"):
			closer := map[byte]string{'/': "\n", '*': "*/"}[text[i+1]]
			comment, _, _ := strings.Cut(text[i+2:], closer)
			end := i + 2 + len(comment) + len(closer)
			erase(withStrings, i, end)
			erase(without, i, end)
			i = end - 1
		case c == '"' || c == '\'' || c == '/' && startsOperand(text[:i]):
			if end := closingQuote(text, i); end > 0 {
				erase(without, i+1, end)
				i = end
			}
		}
	}
	return string(withStrings), string(without)
}

// startsOperand tells the slash of a regular expression from a division, by what comes before it.
func startsOperand(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || strings.ContainsAny(before[len(before)-1:], "(,=:[!&|?{;\n")
}

func closingQuote(text string, start int) int {
	for i := start + 1; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case text[start]:
			return i
		case '\\':
			i++
		}
	}
	return 0
}
