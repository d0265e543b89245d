package report

import (
	"fmt"
	"strings"

	"crosscheck/internal/finding"
)

// Page says where Markdown will be shown. The zero Page has no links, no limit and no commands.
type Page struct {
	// Link gives the address of a position, or "".
	Link func(finding.Position) string
	// CommitURL is the address of the reviewed commit.
	CommitURL string
	// Limit is the size, in bytes, that the text must stay within.
	Limit int
	// Commands is true where a bot obeys slash commands.
	Commands bool
	// Fixed holds the plain titles of earlier findings that are gone.
	Fixed []string
}

const (
	maxMessage = 2000
	maxRelated = 8
	maxSnippet = 3000
)

var icons = map[finding.Severity]string{finding.Error: "🔴", finding.Warning: "🟡", finding.Notice: "🔵"}

func (p Page) address(position finding.Position) string {
	if p.Link == nil || position.Path == "" {
		return ""
	}
	return p.Link(position)
}

func (p Page) place(position finding.Position) string {
	return link(codeSpan(position.String()), p.address(position))
}

// Inline is a finding as a comment on its line. With suggest, the comment is anchored on the
// lines of the fix's edit, on a forge that can apply one.
func Inline(f finding.Finding, page Page, suggest bool) string {
	body := page.finding(f, icons[f.Severity], suggest, false)
	if page.Commands {
		id := f.Fingerprint().Short()
		body += fmt.Sprintf("\n\n<sub>In the conversation: `/crosscheck explain %s` · `/crosscheck waive %s REASON`</sub>", id, id)
	}
	return body
}

func (p Page) finding(f finding.Finding, icon string, suggest, withDiagram bool) string {
	addresses := map[string]string{}
	for _, position := range f.Positions() {
		addresses[position.String()] = p.address(position)
	}
	message := finding.Truncate(f.Message, maxMessage)
	blocks := []string{
		fmt.Sprintf("%s **%s** · `%s` · `%s`", icon, Inert(f.Title), f.Rule, f.Fingerprint().Short()),
		inertLinked(message, addresses),
	}
	// The message links the lines that it names; the list has the others.
	var sides []string
	named := func(position finding.Position) bool {
		return position.Path == "" || strings.Contains(message, finding.Code(position.String()))
	}
	if !named(f.Position) {
		sides = append(sides, "- "+p.place(f.Position))
	}
	for _, related := range f.Related {
		if !named(related.Position) {
			sides = append(sides, "- "+p.place(related.Position)+" "+Inert(finding.Truncate(related.Message, maxMessage/4)))
		}
	}
	blocks = append(blocks, strings.Join(capped(sides, maxRelated, "- "), "\n"))
	if withDiagram && f.Diagram != nil {
		blocks = append(blocks, fence("mermaid", mermaid(*f.Diagram)))
	}
	if f.Fix != nil {
		blocks = append(blocks, "**Fix:** "+inertLinked(finding.Truncate(f.Fix.Advice, maxMessage), addresses), fixBlock(*f.Fix, suggest))
	}
	return paragraphs(blocks...)
}

func fixBlock(fix finding.Fix, suggest bool) string {
	edit := fix.Edit
	switch {
	case edit == nil || len(edit.Old)+len(edit.New) > maxSnippet:
		if fix.Snippet == "" {
			return ""
		}
		return fence(fix.Language, finding.Truncate(fix.Snippet, maxSnippet))
	case suggest && verbatim(edit.New) == edit.New:
		return fence("suggestion", edit.New)
	}
	return fence("diff", "@@ "+oneLine(edit.String())+" @@\n"+diffLines(*edit))
}

// diffLines keeps as context the lines that an edit leaves as they are at its start and its end.
func diffLines(edit finding.Edit) string {
	split := func(text string) []string {
		if text == "" {
			return nil
		}
		return strings.Split(text, "\n")
	}
	before, after := split(edit.Old), split(edit.New)
	start, end := 0, 0
	// The end goes first, so that an item put before one that starts alike reads as a whole.
	for end < min(len(before), len(after)) && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	for start+end < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	var lines []string
	mark := func(sign string, run []string) {
		for _, line := range run {
			lines = append(lines, sign+line)
		}
	}
	mark(" ", before[:start])
	mark("-", before[start:len(before)-end])
	mark("+", after[start:len(after)-end])
	mark(" ", before[len(before)-end:])
	return strings.Join(lines, "\n")
}

func mermaid(diagram finding.Diagram) string {
	lines := []string{"flowchart LR"}
	for i, node := range diagram.Nodes {
		lines = append(lines, fmt.Sprintf("  n%d[%s]", i, mermaidLabel(node)))
	}
	for i, link := range diagram.Links {
		arrow, label := "-->", link.Label
		if link.Broken {
			arrow, label = "-.-x", "✗ "+label
		}
		if label != "" {
			arrow += "|" + mermaidLabel(label) + "|"
		}
		lines = append(lines, fmt.Sprintf("  n%d %s n%d", link.From, arrow, link.To))
		if link.Broken {
			lines = append(lines, fmt.Sprintf("  linkStyle %d stroke:#d1242f,stroke-width:3px,color:#d1242f", i))
		}
	}
	return strings.Join(lines, "\n")
}

// mermaidLabel writes as an entity every ASCII character that could be markup.
func mermaidLabel(label string) string {
	var text strings.Builder
	for _, r := range finding.Truncate(Plain(label), 80) {
		if strings.ContainsRune("\"#%&'*;<>@[\\]`{|}$:", r) {
			fmt.Fprintf(&text, "#%d;", r)
		} else {
			text.WriteRune(r)
		}
	}
	return `"` + text.String() + `"`
}

// capped keeps at most limit lines, and counts the rest in a last one.
func capped(lines []string, limit int, bullet string) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(lines[:limit:limit], fmt.Sprintf("%s… and %d more", bullet, len(lines)-limit))
}

func paragraphs(blocks ...string) string {
	var kept []string
	for _, block := range blocks {
		if block != "" {
			kept = append(kept, block)
		}
	}
	return strings.Join(kept, "\n\n")
}
