package prose

import (
	"maps"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// CommandWord starts a command.
const CommandWord = "/crosscheck"

// Command is one line of a comment that tells the bot to do something.
type Command struct {
	// Name is in lower case, and may be a word that is no command.
	Name string
	// Args are the words after it, as written.
	Args []string
}

// Vocabulary is what a line may start with beside CommandWord.
type Vocabulary struct {
	// Bot is the bot's login. People talk about it too, so after a mention only Known words count.
	Bot   string
	Known []string
	// Aliases maps a phrase to a command with any first arguments.
	Aliases map[string]string
}

// Commands finds the commands of a comment: at the start of a line, outside quotations, lists and code.
func Commands(markdown string, vocabulary Vocabulary) []Command {
	var commands []Command
	for _, line := range spokenLines(markdown) {
		if words, ok := vocabulary.expand(strings.Fields(line)); ok {
			commands = append(commands, Command{Name: commandName(words[0]), Args: words[1:]})
		}
	}
	return commands
}

func commandName(word string) string {
	name := strings.ToLower(strings.TrimRight(word, ".!:,"))
	if name == "review" {
		return "run"
	}
	return name
}

// expand gives a line's words from the command's name on.
func (v Vocabulary) expand(words []string) ([]string, bool) {
	if len(words) == 0 {
		return nil, false
	}
	if strings.EqualFold(words[0], CommandWord) {
		if len(words) == 1 {
			return []string{"help"}, true
		}
		return words[1:], true
	}
	if v.mentions(words[0]) && len(words) > 1 && slices.Contains(v.Known, commandName(words[1])) {
		return words[1:], true
	}
	// In reverse order a phrase comes before any other that it starts with.
	for _, phrase := range slices.Backward(slices.Sorted(maps.Keys(v.Aliases))) {
		start := strings.Fields(phrase)
		if len(words) >= len(start) && slices.EqualFunc(words[:len(start)], start, strings.EqualFold) {
			expanded := append(strings.Fields(v.Aliases[phrase]), words[len(start):]...)
			return expanded, len(expanded) > 0
		}
	}
	return nil, false
}

// mentions takes a GitHub App's name with or without its "[bot]".
func (v Vocabulary) mentions(word string) bool {
	bare := func(login string) string { return strings.TrimSuffix(strings.ToLower(login), "[bot]") }
	return v.Bot != "" && bare(strings.TrimRight(word, ":,")) == "@"+bare(v.Bot)
}

// spokenLines gives the lines of top-level paragraphs that start in the first column, in the author's own voice.
func spokenLines(markdown string) []string {
	source := []byte(cleanMarkdown(markdown))
	hidden := htmlHidden.FindAllIndex(source, -1)
	var lines []string
	for node := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() != ast.KindParagraph && node.Kind() != ast.KindHeading {
			continue
		}
		code := codeRanges(node)
		for i := range node.Lines().Len() {
			segment := node.Lines().At(i)
			inside := func(span []int) bool { return span[0] <= segment.Start && segment.Start < span[1] }
			if (segment.Start == 0 || source[segment.Start-1] == '\n') && !slices.ContainsFunc(hidden, inside) && !slices.ContainsFunc(code, inside) {
				lines = append(lines, string(segment.Value(source)))
			}
		}
	}
	return lines
}

// codeRanges finds the text of a block's code spans, which may run over several lines.
func codeRanges(block ast.Node) [][]int {
	var ranges [][]int
	_ = ast.Walk(block, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The visitor never fails.
		if words, ok := node.(*ast.Text); ok && entering && node.Parent().Kind() == ast.KindCodeSpan {
			ranges = append(ranges, []int{words.Segment.Start, words.Segment.Stop})
		}
		return ast.WalkContinue, nil
	})
	return ranges
}
