package prose

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A sentence is the unit that the grammar reads.
type sentence struct {
	// text is as the author wrote it, on one line.
	text string
	// form is what patterns match: the author's voice in lower case, with contractions spelled
	// out and a referenceMark for each of references.
	form       string
	references []Reference
	block      *block
}

const referenceMark = "§"

// These keep a text that is nothing but references, or promises, from taking quadratic time.
const (
	maxReferencesInSentence = 20
	maxReferringSentences   = 200
	// MaxPromises is how many are read. No honest pull request comes near it.
	MaxPromises = 100
)

var (
	// A sentence ends at its punctuation, or where the next line is a trailer or a loose item.
	sentenceEnd  = regexp.MustCompile(`([.!?]+[)\]'’]*)\s+|\n(?:[A-Z][\w-]*(?: [\w-]+){0,2}:\s|[•*-] |(?:Fixes|Closes|Resolves|Refs?|Depends on|Blocked by) )`)
	abbreviation = regexp.MustCompile(`(?i)(?:^|[\s(])(?:e\.g|i\.e|eg|ie|vs|cf|approx|incl|resp|no|pt)$`)
	trailerLine  = regexp.MustCompile(`(?im)^(?:depends-on|[\w-]+-(?:by|id)): *\S.*$`)

	spelledOut = strings.NewReplacer("won't", "will not", "can't", "can not", "cannot", "can not", "n't", " not", "'ll", " will",
		"'re", " are", "'ve", " have", "i'm", "i am", "i'd", "i would", "we'd", "we would", "it's", "it is", "that's", "that is", "let's", "let us", "there's", "there is",
		"followup", "follow-up", "follow up", "follow-up", "follow-on", "follow-up", "follow on pr", "follow-up pr", "follow on work", "follow-up work", "follow on change", "follow-up change", "fast-follow", "follow-up", "fast follow", "follow-up",
		"pull request", "pr", "pull-request", "pr", "merge request", "pr", " -- ", " — ", " - ", " — ", "–", "—")
)

func (b *block) sentences() []sentence {
	ends := []int{len(b.voice)}
	for _, at := range sentenceEnd.FindAllStringSubmatchIndex(b.voice, -1) {
		if at[3] < 0 || !abbreviation.MatchString(b.voice[max(0, at[0]-10):at[0]]) {
			ends = append(ends, max(at[0], at[3]))
		}
	}
	for _, at := range trailerLine.FindAllStringIndex(b.voice, -1) {
		ends = append(ends, at...)
	}
	slices.Sort(ends)
	var found []sentence
	start := 0
	for _, end := range ends {
		if s := newSentence(b.text[start:end], b.voice[start:end], b); s.form != "" {
			found = append(found, s)
		}
		start = end
	}
	return found
}

func newSentence(text, voice string, b *block) sentence {
	s := sentence{text: oneLine(text), block: b}
	voice = strings.ReplaceAll(oneLine(voice), referenceMark, "section ")
	var form strings.Builder
	end := 0
	all := findReferences(voice)
	for _, found := range all[:min(len(all), maxReferencesInSentence)] {
		form.WriteString(voice[end:found.start] + referenceMark)
		end = found.end
		s.references = append(s.references, found.Reference)
	}
	form.WriteString(voice[end:])
	s.form = strings.TrimLeft(spelledOut.Replace(strings.ReplaceAll(strings.ToLower(form.String()), "’", "'")), "•*- ")
	return s
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// around gives the form before and after one of the sentence's references.
func (s sentence) around(reference int) (before, after string) {
	parts := strings.Split(s.form, referenceMark)
	return strings.Join(parts[:reference+1], referenceMark), strings.Join(parts[reference+1:], referenceMark)
}

// A Document is one text, parsed: a description, a commit message or a comment.
type Document struct {
	sentences []sentence
	quoted    []string
	referrers func() []referrer
}

func newDocument(quoted []string) *Document {
	document := &Document{quoted: quoted}
	document.referrers = sync.OnceValue(document.findReferrers)
	return document
}

// Parse reads Markdown, keeping only what the author says: no code, quotation or HTML comment.
func Parse(markdown string) *Document {
	reader := readBlocks(markdown)
	document := newDocument(reader.quoted)
	for i := range reader.blocks {
		document.sentences = append(document.sentences, reader.blocks[i].sentences()...)
	}
	return document
}

// Without drops the sentences that the author only left in place from the templates. A heading
// or a label stays, since it gives its meaning to what the author wrote under it.
func (d *Document) Without(templates ...*Document) *Document {
	boilerplate := map[string]bool{}
	for _, template := range templates {
		for _, s := range template.sentences {
			boilerplate[s.form] = s.block.heading == 0 && !s.introduces()
		}
	}
	own := newDocument(d.quoted)
	for _, s := range d.sentences {
		if !boilerplate[s.form] {
			own.sentences = append(own.sentences, s)
		}
	}
	return own
}

// introduces reports whether the sentence is there for what comes after it.
func (s sentence) introduces() bool { return s.block.heading > 0 || strings.HasSuffix(s.form, ":") }
