package overlay

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
)

// Blame finds the line behind an error of kustomize's, which names none.
func (b *Build) Blame(message string) kube.Failure {
	top := b.closure[len(b.closure)-1]
	failure := kube.Failure{Kind: kube.BrokenRoute, Position: finding.Position{Path: top.File}, Message: cause(message)}
	for _, k := range b.closure {
		for _, p := range b.graph.patches(k) {
			for _, body := range b.graph.parse(p.source) {
				name := cmp.Or(p.target.Get("name").Text(), body.name)
				if failure.Line == 0 && name != "" && strings.Contains(message, "/"+name+".") {
					failure.Position = k.position(p.entry)
				}
			}
		}
	}
	for _, from := range b.sources() {
		for _, parsed := range b.graph.reader.File(from.text) {
			if parsed.Err != nil {
				position := finding.Position{Path: from.file, Line: from.offset + parsed.Offset + parsed.Err.Line}
				return kube.Failure{Kind: kube.InvalidYAML, Position: position, Message: parsed.Err.Message, Doubtful: b.isTemplate()}
			}
		}
		if failure.Line == 0 && from.file != "" && strings.Contains(message, "'"+path.Base(from.file)+"'") {
			failure.Path = from.file
		}
	}
	failure.Doubtful = len(b.Missing) > 0 || b.isTemplate()
	return failure
}

// isTemplate reports whether the kustomization is a scaffold that another tool fills in.
func (b *Build) isTemplate() bool {
	isScaffold := func(folder string) bool { return strings.HasPrefix(folder, "template") || folder == "skeleton" }
	if slices.ContainsFunc(strings.Split(b.dir, "/"), isScaffold) {
		return true
	}
	return slices.ContainsFunc(b.sources(), func(from source) bool {
		return slices.ContainsFunc(b.graph.reader.File(from.text), func(d manifest.Document) bool { return d.Err != nil && d.Err.Templated })
	})
}

// sources lists every text that is read as YAML.
func (b *Build) sources() []source {
	sources := b.resourceFiles()
	for _, k := range b.closure {
		sources = append(sources, b.graph.source(k.File))
		for _, p := range b.graph.patches(k) {
			sources = append(sources, p.source)
		}
	}
	return sources
}

// printedVar matches an entry of vars, whose braces would be taken for the start of an object.
var printedVar = regexp.MustCompile(`var '\{(\w+) [^']*'`)

// cause drops the chain of folders that kustomize puts before what went wrong, and any object
// that it quotes, which could be a Secret.
func cause(message string) string {
	if strings.Contains(message, "merging from generator &") {
		return "a generator clashes with an object of its name, or has none to merge into"
	}
	message = printedVar.ReplaceAllString(message, "var $1")
	message, _, _ = strings.Cut(message, "map[")
	message, _, _ = strings.Cut(message, "{")
	message, _, _ = strings.Cut(message, `"apiVersion`)
	if at := strings.LastIndex(message, "': "); at >= 0 {
		message = message[at+len("': "):]
	}
	const longest = 200
	return finding.Truncate(strings.Join(strings.Fields(message), " "), longest)
}
