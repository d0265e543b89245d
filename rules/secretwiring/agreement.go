package secretwiring

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/stores"
	"crosscheck/internal/naming"
)

// readersFor returns the readers that the writer serves, or was evidently meant to.
func (s *scene) readersFor(w *writer) []*reader {
	var served, orphans []*reader
	for _, r := range s.readers {
		switch {
		case w.writes(r):
			served = append(served, r)
		case !s.catalog.Produces(s.route, stores.Secret, r.Workload.Namespace, r.Name.Text()) &&
			!slices.ContainsFunc(s.writers, func(other *writer) bool { return other.writes(r) }):
			orphans = append(orphans, r)
		}
	}
	where := func(meant func(*reader) bool) []*reader {
		return slices.DeleteFunc(slices.Clone(orphans), func(r *reader) bool { return !meant(r) })
	}
	near := func(r *reader) bool { return w.namespace.text == "" || w.namespace.text == r.Workload.Namespace }
	if len(served) > 0 {
		return append(served, where(func(r *reader) bool { return near(r) && naming.Misspelt(w.name.text, r.Name.Text()) })...)
	}
	// Users bring Secrets of their own, so a reader that nobody serves needs a second tie to the writer.
	if tied := where(func(r *reader) bool {
		name := r.Name.Text()
		return name == w.name.text || near(r) && (s.pinned(w, name) || naming.Misspelt(name, w.name.text) || naming.Alike(name, w.name.text) && sharesKey(w, r))
	}); len(tied) > 0 {
		return tied
	}
	waiting := where(func(r *reader) bool { return w.namespace.text != "" && near(r) && r.Optional && sharesKey(w, r) })
	if slices.ContainsFunc(waiting, func(r *reader) bool { return r.Name.Text() != waiting[0].Name.Text() }) {
		return nil
	}
	return waiting
}

func sharesKey(w *writer, r *reader) bool {
	return slices.ContainsFunc(r.keys(), func(key term) bool { return slices.Contains(texts(w.keys), key.text) })
}

// addressBreaches compares the name and the namespace that writer and reader use.
func addressBreaches(c chain) []breach {
	w, r := c.writer, c.reader
	if w.writes(r) {
		return nil
	}
	name := r.Name.Text()
	b := breach{link: toReader, severity: finding.Warning, at: w.name, variable: w.name.variable}
	if name == w.name.text {
		b.check, b.at, b.variable = "namespace", w.namespace, w.namespace.variable
		b.title = fmt.Sprintf("Secret %s is written in %s but read in %s", finding.Code(name), finding.Code(w.namespace.text), finding.Code(r.Workload.Namespace))
		b.advice = "Write it in the reader's namespace: a pod can only use the Secrets of its own."
		if rendering := r.Workload.Rendering; rendering.Route.Namespace == "" && r.Workload.Namespace == rendering.Namespace {
			b.severity = finding.Notice // the reader goes wherever it is installed, which may be there
		} else if c.pin != nil || sharesKey(w, r) {
			b.severity = w.certainty()
		}
		return []breach{b}
	}
	b.check = "name"
	b.title = fmt.Sprintf("Secret %s is written, but %s is read", finding.Code(w.name.text), finding.Code(name))
	b.advice = "Take the name from one value on every side."
	if c.pin != nil && c.pin.HasName(name) || naming.Alike(name, w.name.text) && sharesKey(w, r) {
		b.severity = w.certainty()
	}
	if c.pin != nil && c.pin.HasName(w.name.text) {
		b.at = termOf(r.Name) // two sides against one
	}
	return []breach{b}
}

// writtenKeys lists the keys that the reader's Secret will have, and whether the list is whole.
func (s *scene) writtenKeys(c chain) (keys []string, whole bool) {
	whole = c.writer != nil || c.store != nil
	for _, w := range s.writers {
		if w.writes(c.reader) {
			keys, whole = append(keys, texts(w.keys)...), whole && !w.keysOpen
		}
	}
	if c.store != nil {
		potential := s.catalog.Potential(s.route, c.store)
		filledHere := c.writer != nil && c.store.Producer.Kind == stores.Secret
		keys, whole = append(keys, potential.Names...), whole && !potential.Computed && (!potential.Open || filledHere)
	}
	return keys, whole
}

// keyBreaches finds the keys that the reader needs and the writer does not write.
func (s *scene) keyBreaches(c chain) []breach {
	written, whole := s.writtenKeys(c)
	if !whole {
		return nil
	}
	severity := c.writer.certainty()
	if slices.ContainsFunc(s.readers, func(r *reader) bool { return c.writer.writes(r) && sharesKey(c.writer, r) }) {
		if len(c.writer.calls) == 0 {
			return nil // its variables name one key, and it may write others
		}
		severity = finding.Warning
	}
	var breaches []breach
	for _, key := range c.reader.keys() {
		if slices.Contains(written, key.text) {
			continue
		}
		b := breach{
			check: "key", link: toReader, severity: severity, at: key, key: key.text, variable: c.writer.keys[0].variable,
			title:  fmt.Sprintf("key %s is read from Secret %s, but %s is written", finding.Code(key.text), finding.Code(c.writer.name.text), finding.Codes(texts(c.writer.keys)...)),
			advice: "Take the key from one value on every side.",
		}
		if key.needle != "" {
			b.link = toFile
		}
		breaches = append(breaches, b)
	}
	return breaches
}

// fileBreaches compares the paths that the reader is told to open with the files that its volume holds.
func (s *scene) fileBreaches(c chain) []breach {
	held, whole := s.writtenKeys(c)
	if len(c.reader.Items) > 0 {
		held, whole = nil, true
		for _, item := range c.reader.Items {
			file := item.Get("path").Text()
			held, whole = append(held, path.Clean(file)), whole && file != "" && !kube.IsPlaceholder(file)
		}
	}
	var breaches []breach
	for _, m := range c.reader.mounts {
		if len(m.files) == 0 {
			breaches = append(breaches, mountBreaches(c, m, held)...)
		}
		// Without items, a writer's files are its keys, which keyBreaches has compared.
		if whole && (c.writer == nil || len(c.reader.Items) > 0) {
			breaches = append(breaches, absentFiles(c, m, held)...)
		}
	}
	return breaches
}

func absentFiles(c chain, m mount, held []string) []breach {
	severity := finding.Notice
	if slices.ContainsFunc(held, func(file string) bool { return !slices.Contains(texts(m.files), file) }) {
		severity = finding.Warning // one file is opened and absent, another present and not opened
		if c.writer != nil && len(held) == 1 {
			severity = c.writer.certainty()
		}
	}
	var breaches []breach
	for _, file := range m.files {
		if slices.ContainsFunc(held, func(name string) bool { return strings.HasPrefix(name+"/", file.text+"/") }) {
			continue
		}
		breaches = append(breaches, breach{
			check: "file", link: toFile, severity: severity, at: file, key: file.text,
			title:  fmt.Sprintf("%s opens %s, but its volume holds %s", finding.Code(m.container.Name), finding.Code(file.text), finding.Codes(held[:min(len(held), 5)]...)),
			advice: "Open a file that the volume holds, or add this one to it.",
		})
	}
	return breaches
}

// mountBreaches finds the volume's file named in another folder, when nothing is named in the right one.
func mountBreaches(c chain, m mount, held []string) []breach {
	for _, stray := range m.strays {
		dir, file := path.Dir(stray.text), path.Base(stray.text)
		if !slices.Contains(held, file) || strings.Contains(dir, "/kubernetes.io/") || c.writer == nil && !naming.Alike(dir, m.dir.text) {
			continue
		}
		return []breach{{
			check: "mount-path", link: toFile, severity: finding.Warning, at: stray, key: file,
			title:  fmt.Sprintf("%s opens %s, but the Secret is mounted at %s", finding.Code(m.container.Name), finding.Code(stray.text), finding.Code(m.dir.text)),
			advice: "Make the path and the `mountPath` agree.",
		}}
	}
	return nil
}
