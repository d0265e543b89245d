package prose

import (
	"regexp"
	"slices"
	"strings"
)

// Promise is work that a text says is still owed.
type Promise struct {
	// Quote is the sentence, or the item of a list, as written. Backticks mark code.
	Quote string
	// Family names the kind of phrase that made it a promise.
	Family string
	// Links are the references that belong to the promise, as opposed to those merely near it.
	Links []Reference
	// first and last are its sentences.
	first, last int
}

// Key is the same for two promises that differ only in case, spacing, markup or punctuation.
func (p Promise) Key() string {
	return strings.Join(wordShape.FindAllString(strings.ToLower(p.Quote), -1), " ")
}

// MayStayInside reports whether a later push to the same pull request may keep the promise, as
// with "in the next commit" or "I will fix that".
func (p Promise) MayStayInside() bool {
	return p.Family == laterCommit || p.Family == intention || p.Family == unfinished
}

// IsPart reports whether the promise is that the change is one of several: "part 1 of 2".
func (p Promise) IsPart() bool { return p.Family == part }

// Restates reports whether two promises are about the same work.
func (p Promise) Restates(other Promise) bool {
	return p.Key() == other.Key() || sharesTopic(topics(p.Quote), topics(other.Quote))
}

// Promises finds the owed work in a text, each with its links.
func (d *Document) Promises(extra Phrases) []Promise {
	var promises []Promise
	var list section
	for i := 0; i < len(d.sentences) && len(promises) < MaxPromises; i++ {
		s := d.sentences[i]
		if list.endsAt(s) {
			list = section{}
		}
		if s.block.box == ticked || s.holdsAny(extra.NotOwed) {
			continue
		}
		if opened, ok := d.sectionAt(i, extra); ok {
			list = opened
			continue
		}
		promise, ok := d.itemAt(i, list)
		if !ok {
			promise, ok = d.promiseAt(i, extra)
		}
		if ok {
			promises = d.appendPromise(promises, promise)
			i = promise.last
		}
	}
	d.linkNeighbours(promises)
	return promises
}

// A section is a heading, or a sentence before a list, that makes promises of what is under it.
type section struct {
	opener *block
	// paragraph is what a label introduces when that is not a list.
	paragraph *block
	links     []Reference
}

func (c section) endsAt(s sentence) bool {
	switch {
	case c.opener == nil || s.block == c.opener || s.block == c.paragraph:
		return false
	case c.opener.heading > 0:
		return s.block.heading > 0 && s.block.heading <= c.opener.heading || trailer.MatchString(s.form)
	}
	return s.block.depth <= c.opener.depth
}

var trailer = regexp.MustCompile(`^(?:[a-z]+(?:-[a-z]+)+: |(?:fix(?:es)?|closes?|resolves?|refs?|related(?: to)?|part of):? §|\W*generated (?:with|by) )`)

func (d *Document) sectionAt(i int, extra Phrases) (section, bool) {
	s := d.sentences[i]
	if i+1 == len(d.sentences) {
		return section{}, false
	}
	next := d.sentences[i+1].block
	listFollows := next.depth > s.block.depth
	opens := s.namesSection() && (listFollows || s.introduces())
	if !opens && listFollows && strings.HasSuffix(s.form, ":") {
		_, opens = s.cue(extra)
	}
	opened := section{opener: s.block, links: s.ownReferences(0)}
	if s.block.heading == 0 && s.block.depth == 0 && next.heading == 0 && !trailer.MatchString(d.sentences[i+1].form) {
		opened.paragraph = next
	}
	return opened, opens
}

// itemAt reads an item of a section, with all that is nested in it, or an unticked box for later.
func (d *Document) itemAt(i int, list section) (Promise, bool) {
	s, g := d.sentences[i], grammar()
	promise := Promise{Quote: s.text, Family: "section", Links: slices.Clone(list.links), first: i, last: i}
	switch {
	case s.block.heading > 0 || g.nothing.match(s.form) || s.introduces() && s.block.depth == 0:
		return Promise{}, false
	case list.opener == nil && s.block.box == unticked && g.postMerge.match(s.form):
		promise.Family = "unticked box"
	case list.opener == nil:
		return Promise{}, false
	}
	for j := i; j < len(d.sentences); j++ {
		next := d.sentences[j]
		if next.block != s.block && (s.block.depth == 0 || next.block.depth <= s.block.depth) || j > i && trailer.MatchString(next.form) {
			break
		}
		promise.last = j
		promise.Links = append(promise.Links, next.ownReferences(0)...)
	}
	return promise, true
}

func (d *Document) promiseAt(i int, extra Phrases) (Promise, bool) {
	s := d.sentences[i]
	if s.introduces() && s.namesSection() {
		return Promise{}, false
	}
	found, ok := s.cue(extra)
	if !ok {
		return Promise{}, false
	}
	return Promise{Quote: s.text, Family: found.family, Links: s.ownReferences(found.at), first: i, last: i}, true
}

var backReference = regexp.MustCompile(`^\W*(?:it|this|that|they|these|those|both|tracked|filed|see|deferred|left|will|follow-ups?|the follow-ups?)\b`)

// appendPromise joins a sentence to the promise before it if it only goes on about the same work.
func (d *Document) appendPromise(promises []Promise, next Promise) []Promise {
	if len(promises) > 0 {
		last, s := &promises[len(promises)-1], d.sentences[next.first]
		if last.last+1 == next.first && d.sentences[last.last].block == s.block && backReference.MatchString(s.form) {
			last.last, last.Links = next.last, append(last.Links, next.Links...)
			return promises
		}
	}
	return append(promises, next)
}
