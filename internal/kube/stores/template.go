package stores

import (
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
)

// Potential is every key that a store can have, whatever the values. A chart often writes a key
// only when a value is set, and no set of configurations shows them all.
type Potential struct {
	Names []string
	// Open is true when any other key is possible too.
	Open bool
	// Computed is true when the template works out further keys from its values.
	Computed bool

	file   string
	fields map[string]kube.Field
	lines  map[string]int
}

var (
	dataSection = regexp.MustCompile(`^\s*(data|stringData|binaryData|encryptedData):`)
	literalKey  = regexp.MustCompile(`^\s+["']?([-._a-zA-Z0-9]+)["']?:(\s|$|\{\{)`)
	listedKey   = regexp.MustCompile(`^[\s-]+secretKey:\s*["']?([-._a-zA-Z0-9]+)`)
	silentStart = regexp.MustCompile(`^\{\{-?\s*(if|else|end|range|with|fail|/\*|\$\w*\s*:?=)`)
)

func (p *Potential) addRendered(store *Store) {
	for _, key := range store.Keys {
		if kube.IsPlaceholder(key.Name) {
			p.Computed = true
		} else if !p.Has(key.Name) {
			p.Names, p.fields[key.Name] = append(p.Names, key.Name), key.Field
		}
	}
}

func (p *Potential) addTemplate(tree *git.Tree) {
	text, err := tree.ReadText(p.file)
	if err != nil { // the template is inside a packaged subchart
		p.Open = true
		return
	}
	inData, sawData := false, false
	for i, line := range strings.Split(text, "\n") {
		content := strings.TrimSpace(line)
		switch {
		case dataSection.MatchString(line):
			inData, sawData = true, true
			p.Computed = p.Computed || strings.Contains(line, "{{")
		case content == "---" || strings.HasPrefix(line, "metadata:"):
			inData = false
		case !inData:
		case listedKey.MatchString(line):
			p.add(listedKey.FindStringSubmatch(line)[1], i+1)
		case literalKey.MatchString(line):
			p.add(literalKey.FindStringSubmatch(line)[1], i+1)
		case computesKey(content):
			p.Computed = true
		}
	}
	p.Computed = p.Computed || !sawData
}

func computesKey(line string) bool {
	action := strings.Index(line, "{{")
	if action < 0 {
		return false
	}
	if silentStart.MatchString(line) {
		_, rest, _ := strings.Cut(line, "}}")
		return strings.TrimSpace(rest) != ""
	}
	return !strings.Contains(line[:action], ":") || strings.Contains(line[:action], "secretKey:")
}

func (p *Potential) add(name string, line int) {
	if !p.Has(name) {
		p.Names = append(p.Names, name)
		p.lines[name] = line
	}
}

// Has reports whether the store has the key under some values.
func (p Potential) Has(name string) bool { return slices.Contains(p.Names, name) }

// Position is the line that writes a key that the store Has.
func (p Potential) Position(name string) finding.Position {
	if field, rendered := p.fields[name]; rendered {
		return field.Position()
	}
	return finding.Position{Path: p.file, Line: p.lines[name]}
}
