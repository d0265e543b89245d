package prose

import (
	"regexp"
	"slices"
	"strings"
)

// ownReferences are those that belong to a promise whose cue ends at the given offset: all but
// the ones that have another role, or that sit in an earlier clause.
func (s sentence) ownReferences(cueEnd int) []Reference {
	var own []Reference
	for i, reference := range s.references {
		before, after := s.around(i)
		earlierClause := len(before) < cueEnd && clauseBreak.MatchString(s.form[len(before):cueEnd])
		if tracks(before, after) || !earlierClause && !hasOtherRole(before, after) && !s.isOwnTicket(i) {
			own = append(own, reference)
		}
	}
	return own
}

// trackingReferences are those of which the sentence says that they track something.
func (s sentence) trackingReferences() []Reference {
	var tracking []Reference
	for i, reference := range s.references {
		if tracks(s.around(i)) {
			tracking = append(tracking, reference)
		}
	}
	return tracking
}

func tracks(before, after string) bool {
	g := grammar()
	// With no colon, "Follow-up #12" is short for "follow-up to #12".
	return before != "follow-up " && (g.tracksBefore.match(before) || g.tracksAfter.match(after)) && !g.otherRoleBefore.match(before)
}

var (
	// What "#12 added" is history.
	pastAfter    = regexp.MustCompile(`^(?:'s| (?:review|added|introduced|made|left|did|fixed|removed|moved|changed|was|had|landed|shipped))\b`)
	ticketPrefix = regexp.MustCompile(`^\[?§[\]:]`)
)

func hasOtherRole(before, after string) bool {
	g := grammar()
	return g.otherRoleBefore.match(before) && !g.doneInBefore.match(before) || pastAfter.MatchString(after)
}

// isOwnTicket reports whether a reference is the prefix of a subject line: "ABC-12: add a flag".
func (s sentence) isOwnTicket(reference int) bool {
	return reference == 0 && s.block.depth == 0 && ticketPrefix.MatchString(s.form)
}

func (s sentence) isOnlyReferences() bool {
	return len(s.references) > 0 && !wordShape.MatchString(strings.ReplaceAll(s.form, " and ", ""))
}

// isBareKey reports whether the sentence is a tracker's key and no more, which is how a change names its own ticket.
func (s sentence) isBareKey() bool {
	return s.form == referenceMark && s.references[0].Number == 0 && !strings.Contains(s.text, "/")
}

// A referrer is a sentence with references, and those of them that it says track something.
type referrer struct {
	sentence
	index    int
	tracking []Reference
	topics   []string
}

func (d *Document) findReferrers() []referrer {
	var found []referrer
	for i, s := range d.sentences {
		if len(s.references) > 0 && len(found) < maxReferringSentences {
			found = append(found, referrer{s, i, s.trackingReferences(), topics(s.text)})
		}
	}
	return found
}

// linkNeighbours gives a promise with no link of its own the one that a sentence near it supplies.
func (d *Document) linkNeighbours(promises []Promise) {
	for i := range promises {
		p := &promises[i]
		if len(p.Links) == 0 {
			p.Links = d.linksNear(*p, promises)
		}
		if len(p.Links) == 0 {
			p.Links = d.linksImplied(*p)
		}
	}
}

func (d *Document) linksNear(p Promise, all []Promise) []Reference {
	home, subject := d.sentences[p.last].block, topics(p.Quote)
	for _, s := range d.referrers() {
		i, links := s.index, s.tracking
		if i >= p.first && i <= p.last {
			continue
		}
		// "Deferred to #4" alone is about what came before it; "The rename is deferred to #4" is not.
		ownSubject := slices.ContainsFunc(all, func(other Promise) bool {
			return other.first <= i && i <= other.last && (other.first < i || !backReference.MatchString(s.form) && len(s.topics) > 0)
		})
		follows := i > p.last && (s.block == home || i == p.last+1 && !s.block.opens)
		precedes := i == p.first-1 && s.block == home && backReference.MatchString(d.sentences[p.first].form)
		// What a stopgap waits on is often said in the sentence beside it, in other words.
		waitsOn := p.Family == temporary && s.block == home && (i == p.last+1 || i == p.first-1)
		switch {
		case follows && s.block == home && s.isOnlyReferences() && !s.isBareKey():
			return s.references
		case len(links) == 0 || ticketTrailer.MatchString(s.form):
		case precedes, follows && !ownSubject, waitsOn, sharesTopic(s.topics, subject), !ownSubject && trackingWord.MatchString(s.form):
			return links
		}
	}
	return nil
}

// lookBack is how many sentences before a promise may imply its link.
const lookBack = 3

// linksImplied finds a reference that belongs to a promise although nothing says that it tracks it.
func (d *Document) linksImplied(p Promise) []Reference {
	promise := d.sentences[p.first]
	stage, footnote := stageName.FindString(promise.form), footnoteMark.FindString(promise.form)
	waits := p.Family == temporary && faultAgain.MatchString(promise.form)
	for _, s := range slices.Backward(d.referrers()) {
		earlier := s.index <= p.first && s.index >= p.first-lookBack && s.block == promise.block
		if !earlier && footnote == "" && !p.IsPart() {
			continue
		}
		for i, reference := range s.references {
			before, after := s.around(i)
			switch {
			case footnote != "" && strings.HasSuffix(strings.TrimRight(before, ": "), footnote),
				p.IsPart() && strings.HasSuffix(before, "part of "),
				(earlier || p.IsPart() && i == 0) && firstPartBefore.MatchString(before),
				earlier && stage != "" && strings.HasSuffix(before, stage+" ("),
				earlier && waits && !hasOtherRole(before, after) && !s.isOwnTicket(i):
				return []Reference{reference}
			}
		}
	}
	return nil
}

var (
	footnoteMark = regexp.MustCompile(`\[\d{1,2}\]`)
	// The issue of which this change is the first part tracks the other parts.
	firstPartBefore = regexp.MustCompile(`\b(?:first (?:step|part|slice|of a series of prs)|part \d of \d) (?:towards?|of|for|addressing) $`)
	// A stage may have been given its issue already: "phase 2 (#7)".
	stageName = regexp.MustCompile(`\b(?:phase|part|step|stage|slice) \w{1,2}\b`)
	// A stopgap may wait on a fault that has been named already.
	faultAgain = regexp.MustCompile(`\b(?:until|till|once|when|after) (?:(?:that|this|the)(?: upstream| underlying)? (?:issue|bug|pr|fix)|(?:it|that|this) (?:is|gets) (?:fixed|resolved|released|sorted)|(?:it|that) (?:lands|merges|ships)|we (?:have a fix|fix (?:it|th\w+)))\b`)

	ticketTrailer = regexp.MustCompile(`^(?:issue|ticket|jira|bug)s?:`)
	trackingWord  = regexp.MustCompile(`\b(?:tracked|tracking|follow-ups?)\b`)
	wordShape     = regexp.MustCompile(`[\pL\pN]+`)
)

// LinksFor gives the references by which a later comment tracks a promise. The comment has to
// quote it, name its subject, or say "tracked in" and the like when there is only that one to track.
func (d *Document) LinksFor(p Promise, onlyOne bool) []Reference {
	quotes := slices.ContainsFunc(d.quoted, func(quoted string) bool {
		key := Promise{Quote: quoted}.Key()
		return key != "" && (strings.Contains(key, p.Key()) || strings.Contains(p.Key(), key))
	})
	var links []Reference
	subject := topics(p.Quote)
	for _, s := range d.referrers() {
		switch {
		case quotes:
			links = append(links, s.ownReferences(0)...)
		case sharesTopic(s.topics, subject), onlyOne && len(d.quoted) == 0 && !strings.HasPrefix(s.form, "see "):
			links = append(links, s.tracking...)
		}
		if onlyOne && len(d.sentences) == 1 && len(links) == 0 && s.isOnlyReferences() {
			return s.references
		}
	}
	return links
}

// emptyWords say that work is owed or tracked, and nothing of what it is.
var emptyWords = strings.Fields(`about added after also another been being change commit could created deferred does done filed follow
	followup from future github have here https into issue issues item items later left more need needs next once only open opened over
	pull remaining request rest separate separately should some still than that their them then there these they this those ticket
	tracked tracking tracks under when which will with work would`)

func topics(text string) []string {
	var stems []string
	for _, word := range wordShape.FindAllString(strings.ToLower(referenceShape.ReplaceAllString(text, "")), -1) {
		if len(word) > 3 && word[0] > '9' && !slices.Contains(emptyWords, word) {
			stems = append(stems, strings.TrimSuffix(word[:min(len(word), 6)], "s"))
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// sharesTopic reports whether half of what the shorter text is about is in the other.
func sharesTopic(ofA, ofB []string) bool {
	shared := 0
	for _, stem := range ofA {
		if _, both := slices.BinarySearch(ofB, stem); both {
			shared++
		}
	}
	return shared > 0 && 2*shared >= min(len(ofA), len(ofB))
}

var closesBefore = regexp.MustCompile(`\b(?:fix(?:es|ed)?|close[sd]?|resolve[sd]?):? $`)

// Closes lists the references that the forge closes when a change with this text merges.
func (d *Document) Closes() []Reference {
	var closed []Reference
	for _, s := range d.sentences {
		for i, reference := range s.references {
			if before, _ := s.around(i); closesBefore.MatchString(before) {
				closed = append(closed, reference)
			}
		}
	}
	return closed
}
