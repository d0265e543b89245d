package prose

import (
	"regexp"
	"strings"
	"sync"
)

type compiledFamily struct {
	name                  string
	pattern, with, unless patterns
}

type compiledGrammar struct {
	families                                   []compiledFamily
	lookalike, section, nothing, postMerge     patterns
	tracksBefore, tracksAfter, otherRoleBefore patterns
	doneInBefore                               patterns
}

// grammar is put together on first use, so that a run which reads no prose does not pay for it.
var grammar = sync.OnceValue(func() *compiledGrammar {
	const beforeReference = `[:,]? (?:(?:the |upstream )?(?:issue|pr|ticket|bug):? )?(?:— )?[(\[]?(?:§(?:,| and|, and) )*$`
	g := &compiledGrammar{
		lookalike:       phrase(lookalikes...),
		section:         between(`^\W*(?:`+sectionPrefix+`(?: ?[(/—&,] ?| and ))?`, `(?: ?[(/—&,].*| and .*| for .*)?\W*$`, sections...),
		nothing:         between(`(?:^|: )\W*`, `(?:\W*$| ?[.,;—]| (?:\S+ )?(?:needed|required|planned|so far|for now|at this|yet|left|follow-up))`, nothing),
		postMerge:       phrase(`{merged}`, `follow-up`, `after (?:the )?(?:release|deploy\w*|roll-?out)`, `post-?(?:release|deploy\w*)`),
		tracksBefore:    between(`\b`, beforeReference, tracksBefore...),
		tracksAfter:     between(`^\)? `, `\b`, tracksAfter...),
		doneInBefore:    between(`\b`, beforeReference, doneInBefore...),
		otherRoleBefore: between(`\b`, beforeReference, otherRoleBefore...),
	}
	for _, f := range families {
		compiled := compiledFamily{name: f.name, pattern: phrase(f.patterns...)}
		if f.with != nil {
			compiled.with = phrase(f.with...)
		}
		if f.unless != "" {
			compiled.unless = phrase(f.unless)
		}
		g.families = append(g.families, compiled)
	}
	return g
})

// Phrases are a repository's additions to the grammar: plain words, in any case.
type Phrases struct {
	// Owed mark a sentence as a promise.
	Owed []string
	// NotOwed mark a sentence as no promise, whatever else it says.
	NotOwed []string
}

func (s sentence) holdsAny(phrases []string) bool {
	for _, words := range phrases {
		if form := newSentence(words, words, nil).form; form != "" && strings.Contains(s.form, form) {
			return true
		}
	}
	return false
}

// A cue is the phrase that makes a sentence a promise.
type cue struct {
	family string
	// at is where the phrase ends in the sentence's form.
	at int
}

func (s sentence) cue(extra Phrases) (cue, bool) {
	g := grammar()
	if s.holdsAny(extra.Owed) {
		return cue{family: "configured"}, true
	}
	if strings.HasSuffix(s.form, "?") || g.nothing.match(s.form) {
		return cue{}, false
	}
	form := s.withoutLookalikes()
	for _, f := range g.families {
		if at, ok := f.find(form); ok {
			return cue{f.name, at}, true
		}
	}
	return cue{}, false
}

// withoutLookalikes blanks them in the form, and keeps its offsets.
func (s sentence) withoutLookalikes() string {
	form := []byte(s.form)
	for _, at := range grammar().lookalike.findAll(s.form) {
		copy(form[at[0]:], " "+strings.Repeat("_", at[1]-at[0]-2)+" ")
	}
	return string(form)
}

// namesSection reports whether the sentence is a heading or label such as "Next steps".
func (s sentence) namesSection() bool {
	return grammar().section.match(s.form) && grammar().section.match(s.withoutLookalikes())
}

// maxTries bounds how many of a family's matches in one sentence are weighed against its exceptions.
const maxTries = 3

// find gives the end of the first phrase of the family that no exception cancels.
func (f compiledFamily) find(form string) (end int, ok bool) {
	matches := f.pattern.findAll(form)
	if matches == nil || f.with != nil && !f.with.match(form) {
		return 0, false
	}
	for _, at := range matches[:min(len(matches), maxTries)] {
		if f.unless == nil || !f.unless.match(clauseAt(form, at)) {
			return at[1], true
		}
	}
	return 0, false
}

var clauseBreak = regexp.MustCompile(`; | — |, (?:but|so|and|while|whereas) `)

// clauseAt widens a part of a sentence to its clause, short of any aside that follows it.
func clauseAt(form string, part []int) string {
	start, end := 0, len(form)
	for _, at := range clauseBreak.FindAllStringIndex(form, -1) {
		if at[1] <= part[0]+1 {
			start = at[0]
		} else if at[0] >= part[1]-1 {
			end = min(end, at[0])
		}
	}
	if aside := strings.IndexAny(form[part[1]-1:max(part[1], end)], "(,"); aside >= 0 {
		end = part[1] - 1 + aside
	}
	return form[start:max(start, end)]
}
