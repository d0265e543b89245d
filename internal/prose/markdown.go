// Package prose reads what people write about a change: its promises, the references that track
// them, the changes it depends on, and commands.
package prose

import (
	"bytes"
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// MaxLength is how many bytes of a text are read: all that GitHub accepts in ASCII. Some Markdown
// takes quadratic time, so there has to be a bound.
const MaxLength = 1 << 16

// A block is a heading, a paragraph, or a row of a table, in the author's own voice.
type block struct {
	// text is without markup, except the backticks of code. voice is the same text, byte for
	// byte, with code and quoted words blanked.
	text, voice string
	// heading is the level of a heading, else 0.
	heading int
	// depth counts the lists around the block; opens is true for the first block of an item.
	depth int
	opens bool
	box   box
}

type box int

const (
	noBox box = iota
	unticked
	ticked
)

// blank stands for a byte that is not the author's voice. It reads as part of a word.
const blank = "x"

type blockReader struct {
	source []byte
	blocks []block
	// quoted is the text of the quotations, which shows what a reply is about.
	quoted []string
}

func cleanMarkdown(markdown string) string {
	markdown = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u00a0", " ").Replace(markdown[:min(len(markdown), MaxLength)])
	return strings.ToValidUTF8(markdown, "\ufffd")
}

func readBlocks(markdown string) *blockReader {
	reader := &blockReader{source: []byte(botSection.ReplaceAllString(cleanMarkdown(markdown), ""))}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.TaskList, extension.Strikethrough)).Parser()
	reader.walk(parser.Parse(text.NewReader(reader.source)), 0)
	return reader
}

var (
	alertMark  = regexp.MustCompile(`^\[![A-Z]+\]\s*`)
	htmlHidden = regexp.MustCompile(`(?is)<!--.*?(-->|$)|<(pre|code|script|style|blockquote)\b.*?(</(pre|code|script|style|blockquote)>|$)`)
	// Other bots write into a description between two comments.
	botSection = regexp.MustCompile(`(?is)<!--[^>]*(?:auto-?generated|summary)[^>]*-->.*?<!--(?:\s*/|[^>]*\bend\b)[^>]*-->`)
	htmlTag    = regexp.MustCompile(`<[^>]*>`)
	codeTag    = regexp.MustCompile(`(?i)^<(/?)(code|del|s|q)>$`)
	quotation  = regexp.MustCompile(`"[^"]{1,300}"|“[^”]{1,300}”`)
)

func (r *blockReader) walk(parent ast.Node, depth int) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Heading:
			r.add(block{heading: node.Level}, r.inline(node))
		case *ast.Paragraph, *ast.TextBlock:
			opens := parent.Kind() == ast.KindListItem && node.PreviousSibling() == nil
			r.add(block{depth: depth, opens: opens}, r.inline(node))
		case *extast.TableRow:
			r.add(block{depth: depth + 1, opens: true}, r.inline(node))
		case *ast.List:
			r.walk(node, depth+1)
		case *ast.ListItem, *extast.Table:
			r.walk(node, depth)
		case *ast.Blockquote:
			// GitHub's alerts are written as quotations, but are the author's own words.
			if words := r.inline(node).text.String(); alertMark.MatchString(words) {
				r.walk(node, depth)
			} else {
				r.quoted = append(r.quoted, words)
			}
		case *ast.HTMLBlock:
			markup := node.Lines().Value(r.source)
			if node.HasClosure() {
				markup = append(bytes.Clone(markup), node.ClosureLine.Value(r.source)...)
			}
			var words inlineText
			words.say(html.UnescapeString(htmlTag.ReplaceAllString(htmlHidden.ReplaceAllString(string(markup), ""), " ")))
			r.add(block{depth: depth}, &words)
		}
	}
}

func (r *blockReader) add(b block, words *inlineText) {
	skip := len(alertMark.FindString(words.text.String()))
	b.text, b.box = words.text.String()[skip:], words.box
	b.voice = quotation.ReplaceAllStringFunc(words.voice.String()[skip:], func(quoted string) string {
		return strings.Repeat(blank, len(quoted))
	})
	if strings.TrimSpace(b.text) != "" {
		r.blocks = append(r.blocks, b)
	}
}

type inlineText struct {
	text, voice strings.Builder
	box         box
	// muted is true between tags such as <code> and </code>.
	muted bool
}

func (t *inlineText) say(words string) {
	if t.muted {
		t.cite(words)
		return
	}
	t.text.WriteString(words)
	t.voice.WriteString(words)
}

func (t *inlineText) cite(words string) {
	t.text.WriteString(words)
	t.voice.WriteString(strings.Repeat(blank, len(words)))
}

func (r *blockReader) inline(parent ast.Node) *inlineText {
	words := &inlineText{}
	r.appendInline(words, parent)
	return words
}

func (r *blockReader) appendInline(words *inlineText, parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			words.say(html.UnescapeString(string(util.UnescapePunctuations(node.Segment.Value(r.source)))))
			if node.SoftLineBreak() || node.HardLineBreak() {
				words.say("\n")
			}
		case *ast.CodeSpan:
			code := r.inline(node).text.String()
			if _, isReference := ParseReference(code); isReference {
				words.say(code)
			} else {
				words.cite("`" + code + "`")
			}
		case *ast.AutoLink:
			words.say(string(node.URL(r.source)))
		case *ast.Link:
			r.appendLink(words, node)
		case *ast.RawHTML:
			if tag := codeTag.FindSubmatch(node.Segments.Value(r.source)); tag != nil {
				words.muted = len(tag[1]) == 0
			}
		case *extast.TaskCheckBox:
			words.box = unticked
			if node.IsChecked {
				words.box = ticked
			}
		case *extast.TableCell:
			r.appendInline(words, node)
			words.say(" ")
		case *ast.Image, *extast.Strikethrough:
		default:
			r.appendInline(words, node)
		}
	}
}

// appendLink writes a link as its label and its target. A label such as #12 gives way to the
// target, which says in which repository.
func (r *blockReader) appendLink(words *inlineText, link *ast.Link) {
	target := string(link.Destination)
	_, labelRefers := ParseReference(r.inline(link).text.String())
	_, targetRefers := ParseReference(target)
	if labelRefers && targetRefers {
		words.say(target)
		return
	}
	r.appendInline(words, link)
	if targetRefers {
		words.say(" (" + target + ")")
	}
}
