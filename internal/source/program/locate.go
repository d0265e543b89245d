package program

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
)

// Templates finds where the lines of a rendered script were written. It compares text, which costs
// less than tracing a template and also finds a file that the template pulled in whole.
// It is safe for concurrent use.
type Templates struct {
	// Tree holds the manifests. Without it every line is traced.
	Tree *git.Tree

	mu      sync.Mutex
	files   map[string][]writtenLine
	scripts map[string][]string
	found   map[searchKey]finding.Position
}

// writtenLine is a line of a file, without its indentation.
type writtenLine struct {
	text string
	// parts is the text between its template actions, if it has any and enough of its own to go by.
	parts []string
}

type searchKey struct {
	file, dir, script string
	line              int
}

// locate gives the position of a field's line, counted from 1. The folder is that of its route.
func (t *Templates) locate(field kube.Field, dir string, line int) finding.Position {
	if position, found := t.search(searchKey{field.Object.File, dir, field.Text(), line}); found {
		return position
	}
	traced := field.Position()
	if position, found := t.search(searchKey{traced.Path, "", field.Text(), line}); found && strings.Contains(field.Text(), "\n") {
		return position
	}
	return traced
}

// search looks in a file and, if the key has a folder, in the scripts below that.
func (t *Templates) search(key searchKey) (finding.Position, bool) {
	// A short single line is too common to go by.
	if t.Tree == nil || len(key.script) <= 20 && !strings.Contains(key.script, "\n") {
		return finding.Position{}, false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.found == nil {
		t.files, t.scripts, t.found = map[string][]writtenLine{}, map[string][]string{}, map[searchKey]finding.Position{}
	}
	position, known := t.found[key]
	if !known {
		position = t.best(append([]string{key.file}, t.scriptsUnder(key.dir)...), strings.Split(key.script, "\n"), key.line-1)
		t.found[key] = position
	}
	return position, position.Line > 0
}

// maxSearched bounds the files of a route that are searched for a line.
const maxSearched = 200

func (t *Templates) scriptsUnder(dir string) []string {
	names, listed := t.scripts[dir]
	if listed || dir == "" {
		return names
	}
	for _, entry := range t.Tree.Under(dir) {
		if ext := path.Ext(strings.TrimSuffix(entry.Path, ".tpl")); len(names) < maxSearched && slices.Contains([]string{".sh", ".bash", ".py", ".js"}, ext) {
			names = append(names, entry.Path)
		}
	}
	t.scripts[dir] = names
	return names
}

// best picks, of the lines that could have produced a script's line, the one with most of its neighbours.
func (t *Templates) best(files, script []string, index int) (position finding.Position) {
	if index < 0 || index >= len(script) {
		return position
	}
	const reach = 12
	most, wanted := 0, strings.TrimSpace(script[index])
	for _, name := range files {
		lines := t.read(name)
		for i, written := range lines {
			// A script of one line shares it with its key and quotes.
			if !written.produces(wanted) && (len(script) > 1 || !strings.Contains(written.text, wanted)) {
				continue
			}
			score := 1
			for offset := -min(reach, i, index); offset <= reach && i+offset < len(lines) && index+offset < len(script); offset++ {
				if lines[i+offset].produces(strings.TrimSpace(script[index+offset])) {
					score++
				}
			}
			if score > most {
				most, position = score, finding.Position{Path: name, Line: i + 1}
			}
		}
	}
	return position
}

var action = regexp.MustCompile(`\s*\{\{.*?(?:\}\}|$)\s*`)

func (t *Templates) read(name string) []writtenLine {
	lines, isRead := t.files[name]
	if isRead {
		return lines
	}
	text, _ := t.Tree.ReadText(name) // What cannot be read holds no match.
	for line := range strings.Lines(text) {
		written := writtenLine{text: strings.TrimSpace(line)}
		if strings.Contains(line, "{{") {
			parts := action.Split(strings.TrimPrefix(written.text, "- "), -1)
			if slices.ContainsFunc(parts, func(part string) bool { return len(part) > 3 }) {
				written.parts = parts
			}
		}
		lines = append(lines, written)
	}
	t.files[name] = lines
	return lines
}

// produces reports whether the line can render as the given one.
func (w writtenLine) produces(rendered string) bool {
	if w.text == rendered || w.parts == nil || !strings.HasPrefix(rendered, w.parts[0]) {
		return w.text == rendered && rendered != ""
	}
	for _, part := range w.parts {
		var found bool
		if _, rendered, found = strings.Cut(rendered, part); !found {
			return false
		}
	}
	return true
}
