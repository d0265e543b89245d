package secretwiring

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/stores"
	"crosscheck/internal/survey"
)

// chain is the sides of one credential. It has a writer or a reader, and any of the rest.
type chain struct {
	pin    *pin
	writer *writer
	// store is the Secret, where a manifest produces it.
	store  *stores.Store
	reader *reader
}

// link is a step of the chain, named for the side that it leads to.
type link int

const (
	toWriter link = iota
	toSecret
	toReader
	toFile
)

// breach is a disagreement between two sides of a chain.
type breach struct {
	check    string
	link     link
	severity finding.Severity
	// at is the side most likely to be wrong.
	at            term
	title, advice string
	variable, key string
}

func (s *scene) report(c chain, breaches []breach) []survey.Fault {
	faults := make([]survey.Fault, len(breaches))
	for i, b := range breaches {
		fault := survey.Fault{Severity: b.severity}
		if b.link == toWriter {
			fault.Workload, fault.Key = c.writer.container.Workload, survey.Key(b.check, c.writer.container.Name, c.writer.name.text)
		} else {
			fault.Workload, fault.Key = c.reader.Workload, survey.Key(b.check, c.reader.User(), b.key)
		}
		fault.Describe = func() finding.Finding {
			found := s.describe(c, b)
			found.Identity.Paths = []string{fault.Workload.File}
			return found
		}
		faults[i] = fault
	}
	return faults
}

// side is one document's part in the chain.
type side struct {
	// from is the link that leads to it.
	from link
	// node labels it in the diagram; said is a sentence about it, without its line.
	node, said string
	at         term
	// details are its further lines.
	details []term
}

func (c chain) sides(b breach) []side {
	var sides []side
	if p := c.pin; p != nil {
		sides = append(sides, side{
			node: fmt.Sprintf("%s %s: %s", p.role.Kind, p.role.Name, strings.Join(p.Names, ", ")), at: p.names(),
			said: fmt.Sprintf("%s %s allows changes to %s", p.role.Kind, finding.Code(p.role.Name), finding.Codes(p.Names...)),
		})
	} else if b.link == toWriter {
		sides = append(sides, side{node: "no rule"})
	}
	if w := c.writer; w != nil {
		verb := "writes"
		if len(w.calls) == 0 {
			verb = "is told to write"
		}
		sides = append(sides,
			side{
				from: toWriter, node: "container " + w.container.Name, at: w.name, details: append([]term{w.namespace}, w.keys...),
				said: fmt.Sprintf("Container %s %s %s", finding.Code(w.container.Name), verb, address(w.namespace.text, w.name.text, texts(w.keys))),
			},
			side{from: toSecret, node: "Secret " + plainAddress(w.namespace.text, w.name.text, texts(w.keys))})
	} else {
		secret := side{from: toSecret, node: "Secret " + plainAddress(c.reader.Workload.Namespace, c.reader.Name.Text(), nil)}
		if store := c.store; store != nil {
			secret.at = termOf(store.Producer.Root().Get("metadata", "name"))
			secret.said = fmt.Sprintf("%s %s produces %s", store.Producer.Kind, finding.Code(store.Producer.Name), address("", store.Name, store.KeyNames()))
		}
		sides = append(sides, secret)
	}
	if c.reader != nil {
		sides = append(sides, c.reader.sides(b)...)
	}
	return sides
}

func (r *reader) sides(b breach) []side {
	workload := r.Workload
	taken := side{from: toReader, at: termOf(r.Name)}
	var keys []string
	for _, field := range r.Keys {
		keys, taken.details = append(keys, field.Text()), append(taken.details, termOf(field))
	}
	taken.node = fmt.Sprintf("%s takes %s", workload.Kind, plainAddress(workload.Namespace, r.Name.Text(), keys))
	taken.said = fmt.Sprintf("%s %s takes %s", workload.Kind, finding.Code(workload.Name), address(workload.Namespace, r.Name.Text(), keys))
	if len(r.mounts) == 0 {
		return []side{taken}
	}
	m := r.mounts[0]
	taken.details = append(taken.details, m.dir)
	opened := b.at
	if b.link != toFile {
		if len(m.files) == 0 {
			return []side{taken}
		}
		opened = m.files[0]
	}
	file := cmp.Or(opened.needle, opened.text)
	return []side{taken, {from: toFile, node: "file " + file, at: opened, said: "It opens " + finding.Code(file)}}
}

// maxKeys keeps a Secret with many keys from filling the message.
const maxKeys = 5

func address(namespace, name string, keys []string) string {
	text := "Secret " + finding.Code(name)
	if namespace != "" {
		text += " in " + finding.Code(namespace)
	}
	if len(keys) > 0 {
		text += ", with " + finding.Codes(keys[:min(len(keys), maxKeys)]...)
	}
	return text
}

func plainAddress(namespace, name string, keys []string) string {
	text := path.Join(namespace, name)
	if len(keys) > 0 {
		text += ", key " + strings.Join(keys[:min(len(keys), maxKeys)], ", ")
	}
	return text
}

var linkLabels = map[link]string{toWriter: "allows", toSecret: "writes", toReader: "is taken by", toFile: "appears as"}

func (s *scene) describe(c chain, b breach) finding.Finding {
	found := finding.Finding{Position: s.locate(b.at), Title: b.title, Fix: &finding.Fix{Advice: b.advice}}
	diagram := &finding.Diagram{Title: "The path of one credential"}
	listed := map[finding.Position]bool{found.Position: true}
	relate := func(position finding.Position, message string) {
		if !listed[position] {
			listed[position], found.Related = true, append(found.Related, finding.Related{Position: position, Message: message})
		}
	}
	var sentences []string
	for i, each := range c.sides(b) {
		diagram.Nodes = append(diagram.Nodes, each.node)
		if i > 0 {
			diagram.Links = append(diagram.Links, finding.Link{From: i - 1, To: i, Label: linkLabels[each.from], Broken: each.from == b.link})
		}
		if each.said == "" {
			continue
		}
		position := s.locate(each.at)
		sentences = append(sentences, fmt.Sprintf("%s (%s).", each.said, finding.Code(position.String())))
		relate(position, each.said)
		for _, detail := range each.details {
			if detail.text != "" {
				relate(s.locate(detail), finding.Code(detail.text)+" comes from here")
			}
		}
	}
	about := Facts{Check: b.check, Name: b.variable, Key: b.key, Optional: c.reader != nil && c.reader.Optional}
	if w := c.writer; w != nil {
		about.Secret, about.Namespace = w.name.text, w.namespace.text
		for _, call := range w.calls {
			relate(call.Position, "the "+finding.Code(call.Verb)+" is made here")
		}
	} else {
		about.Secret, about.Namespace = c.reader.Name.Text(), c.reader.Workload.Namespace
	}
	found.Message, found.Facts, found.Diagram = strings.Join(append(sentences, c.outcome(b)), " "), about, diagram
	return found
}

func (c chain) outcome(b breach) string {
	outcome := "The reader will not get the credential."
	switch b.link {
	case toWriter:
		outcome = "The write will get 403, and the credential will be absent or stale."
	case toFile:
		outcome = "That file will not exist."
	}
	if c.reader != nil && c.reader.Optional {
		outcome += " The reader's reference is optional, so this fails silently: it looks just like a credential that is not deployed yet."
	}
	return outcome
}

// locate gives a term's line. In a text of many lines, such as a configuration file in a ConfigMap,
// it is the first to name the file, or else its folder, since a template may compute the rest.
func (s *scene) locate(t term) finding.Position {
	if t.field.Object == nil {
		return t.line
	}
	position := t.field.Position()
	if t.needle == "" || position.Line == 0 || !strings.Contains(t.field.Text(), "\n") {
		return position
	}
	text, _ := s.side.Tree.ReadText(position.Path) // unread, it leaves the field's own line
	lines := strings.Split(text, "\n")
	for _, needle := range []string{t.needle, path.Dir(t.needle) + "/"} {
		for i := position.Line - 1; i < len(lines); i++ {
			if strings.Contains(lines[i], needle) && !strings.HasPrefix(strings.TrimSpace(lines[i]), "#") {
				position.Line = i + 1
				return position
			}
		}
	}
	return position
}
