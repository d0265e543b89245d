// Package dockerfile parses Dockerfiles into stages of instructions.
package dockerfile

import (
	"encoding/json"
	"regexp"
	"strings"
)

// File is a parsed Dockerfile.
type File struct {
	// Args are the ARG instructions before the first FROM.
	Args   []Instruction
	Stages []Stage
}

// Stage runs from one FROM to the next.
type Stage struct {
	// Base is the image or stage that it starts from, with variables not yet expanded.
	Base string
	// Name is in lower case, and empty without AS.
	Name         string
	Line         int
	Instructions []Instruction
}

// Instruction is one instruction, with its continuation lines joined.
type Instruction struct {
	// Name is in upper case.
	Name string
	Line int
	// Flags holds the leading --name=value options.
	Flags map[string]string
	// Text is what follows the flags.
	Text string
	// Exec holds the items when Text is a JSON array, and is nil otherwise.
	Exec      []string
	Documents []Document
}

// Document is the body of a here-document.
type Document struct {
	Name string
	// Line is that of the body's first line.
	Line int
	Text string
}

var (
	escapeDirective = regexp.MustCompile("(?i)^#\\s*escape\\s*=\\s*([\\\\`])\\s*$")
	documentStart   = regexp.MustCompile(`(?:^|[^<])<<(-?)["']?([A-Za-z_][\w.-]*)["']?`)
)

// Parse never fails: like the builder, it leaves judging an instruction to whoever runs it.
func Parse(text string) *File {
	p := parser{lines: strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"), "\n"), escape: `\`}
	for _, line := range p.lines {
		if !strings.HasPrefix(line, "#") || !strings.Contains(line, "=") {
			break
		}
		if match := escapeDirective.FindStringSubmatch(line); match != nil {
			p.escape = match[1]
		}
	}
	file := &File{}
	for {
		instruction, found := p.instruction()
		if !found {
			return file
		}
		file.add(instruction)
	}
}

func (f *File) add(instruction Instruction) {
	words := strings.Fields(instruction.Text)
	switch {
	case instruction.Name == "FROM" && len(words) > 0:
		stage := Stage{Base: words[0], Line: instruction.Line}
		if len(words) == 3 && strings.EqualFold(words[1], "as") {
			stage.Name = strings.ToLower(words[2])
		}
		f.Stages = append(f.Stages, stage)
	case len(f.Stages) > 0:
		stage := &f.Stages[len(f.Stages)-1]
		stage.Instructions = append(stage.Instructions, instruction)
	case instruction.Name == "ARG":
		f.Args = append(f.Args, instruction)
	}
}

type parser struct {
	lines  []string
	next   int
	escape string
}

func (p *parser) instruction() (Instruction, bool) {
	var text strings.Builder
	first := 0
	for p.next < len(p.lines) {
		line := p.lines[p.next]
		p.next++
		if trimmed := strings.TrimSpace(line); trimmed == "" || trimmed[0] == '#' {
			continue
		}
		if first == 0 {
			first = p.next
		}
		line, continues := strings.CutSuffix(strings.TrimRight(line, " \t"), p.escape)
		text.WriteString(line)
		if !continues {
			break
		}
	}
	if first == 0 {
		return Instruction{}, false
	}
	instruction := parseInstruction(text.String(), first)
	if name := instruction.Name; instruction.Exec == nil && (name == "RUN" || name == "COPY" || name == "ADD") {
		for _, match := range documentStart.FindAllStringSubmatch(instruction.Text, -1) {
			if document, closed := p.document(match[2], match[1] == "-"); closed {
				instruction.Documents = append(instruction.Documents, document)
			}
		}
	}
	return instruction, true
}

// maxDocumentLines bounds the search for a delimiter.
const maxDocumentLines = 2000

// document takes nothing unless the delimiter comes: << may be a shift, or inside quotes.
func (p *parser) document(name string, stripTabs bool) (Document, bool) {
	var body strings.Builder
	for end := p.next; end < min(len(p.lines), p.next+maxDocumentLines); end++ {
		line := p.lines[end]
		if stripTabs {
			line = strings.TrimLeft(line, "\t")
		}
		if line == name {
			document := Document{Name: name, Line: p.next + 1, Text: body.String()}
			p.next = end + 1
			return document, true
		}
		body.WriteString(line + "\n")
	}
	return Document{}, false
}

func parseInstruction(text string, line int) Instruction {
	name, rest := cutWord(text)
	instruction := Instruction{Name: strings.ToUpper(name), Line: line, Flags: map[string]string{}}
	takesFlags := instruction.Name != "CMD" && instruction.Name != "ENTRYPOINT"
	for takesFlags && strings.HasPrefix(rest, "--") {
		var flag string
		flag, rest = cutWord(rest)
		key, value, _ := strings.Cut(flag[2:], "=")
		instruction.Flags[key] = value
	}
	instruction.Text = rest
	if strings.HasPrefix(rest, "[") && json.Unmarshal([]byte(rest), &instruction.Exec) != nil {
		instruction.Exec = nil
	}
	return instruction
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// Triggered returns the instruction that an ONBUILD holds.
func (i Instruction) Triggered() Instruction { return parseInstruction(i.Text, i.Line) }
