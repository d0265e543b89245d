package prose

import (
	"strings"
	"sync"
)

// Dependency is a change that a text says must merge first.
type Dependency struct {
	// Reference has only a Text when a trailer's value is not a reference.
	Reference
	// Trailer is true for "Depends-On:", and false for plain words.
	Trailer bool
	// Quote is the sentence, as written.
	Quote string
}

type dependencyGrammar struct{ before, after, listed patterns }

var dependencyForms = sync.OnceValue(func() dependencyGrammar {
	// The subject is this change or nothing: "the clean-up is blocked by #4" is about other work.
	const subject = `(?:^\W*|[;:—(] ?|, (?:and |but |so )?|\b(?:this|it)(?: {change}| one| branch)? )(?:(?:is|also|still|now|currently|please|and) )*`
	const noun = `(?:(?:the |this )?(?:\S+ ){0,3}(?:{pr}|change|fix)(?: in| from)?:? |[\w.-]+ )?`
	waits := []string{`(?:depends|depending|dependent) (?:up)?on`, `blocked (?:by|on)`, `(?:waits|waiting) (?:for|on)`, `requires`, `prerequisites?`,
		`(?:(?:{must}|can|to) (?:only )?(?:be )?|only )?(?:merged?|land(?:ed)?)(?: this(?: {change})?| it)?(?: only)? after`,
		`(?:do not|{must} not|can not|not to)(?: be)? (?:merged?|land(?:ed)?)(?: this(?: {change})?| it)? (?:before|until)`}
	return dependencyGrammar{
		before: between(subject, `:? `+noun+`\(?(?:§\)?(?:,| and|, and| &)? )*$`, waits...),
		after:  between(`^\)?(?:(?:,| and|, and) §)* `, "", `{must} (?:be merged|merge|land|go in) (?:first|before this)`, `(?:to be |to )?(?:merged?|lands?) first`),
		listed: append(between(subject, `(?: the following(?: {pr})?)?:?$`, waits...), between(`^\W*`, `:?$`, `depends-on`)...),
	}
})

const dependsOn = "depends-on:"

// Dependencies finds the changes that the text says must merge first.
func (d *Document) Dependencies() []Dependency {
	var found []Dependency
	var list section
	listIsTrailer := false
	for _, s := range d.sentences {
		if list.endsAt(s) {
			list = section{}
		}
		isTrailer := strings.HasPrefix(s.form, dependsOn)
		if len(s.references) == 0 {
			value := strings.TrimSpace(s.text[strings.Index(s.text, ":")+1:])
			if isTrailer && value != "" && !grammar().nothing.match(s.form) {
				found = append(found, Dependency{Reference{Text: value}, true, s.text})
			} else if s.introduces() && dependencyForms().listed.match(s.form) {
				list, listIsTrailer = section{opener: s.block}, isTrailer
			}
		}
		for i, reference := range s.references {
			before, after := s.around(i)
			listed := list.opener != nil && (s.block.opens && i == 0 || s.isOnlyReferences())
			if isTrailer || listed || dependencyForms().before.match(before) || dependencyForms().after.match(after) {
				found = append(found, Dependency{reference, isTrailer || listed && listIsTrailer, s.text})
			}
		}
	}
	return found
}
