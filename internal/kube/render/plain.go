package render

import (
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

// maxVariants bounds the renderings of a folder that holds several ways to install one thing.
const maxVariants = 12

func (s *session) renderPlain() {
	output := &wire.Output{}
	var files [][]*kube.Object
	for _, name := range s.Route.Files {
		entry, _ := s.Catalog.Tree.Lookup(name)
		text, _ := s.Catalog.Tree.ReadText(name)
		s.checkPlain(output, entry.Path, text)
		files = append(files, s.readAsWritten(output, wire.Rendered{Source: entry.Path, Text: text}))
	}
	s.record(output, nil)
	for _, objects := range variants(files) {
		s.result.Renderings = append(s.result.Renderings, s.assemble(output, objects, s.namespaceFor(objects)))
	}
}

func (s *session) checkPlain(output *wire.Output, file, text string) {
	for _, document := range s.Reader.File(text) {
		if document.Err == nil || document.Err.Limit {
			continue
		}
		position := finding.Position{Path: file, Line: document.Offset + document.Err.Line}
		missing := wire.Missing{Position: position, Part: "file " + finding.Code(file), Lost: file}
		isTemplate := document.Err.Templated
		if missing.Reason = "it is not valid YAML: " + finding.Code(document.Err.Message); isTemplate {
			missing.Reason = "it is a template for a tool that is not run"
		}
		output.Missing = append(output.Missing, missing)
		output.Failures = append(output.Failures, kube.Failure{
			Kind: kube.InvalidYAML, Position: position, Message: document.Err.Message, Doubtful: isTemplate,
		})
	}
}

// variants keeps apart files that declare the same object, such as install.yaml and
// install-namespaced.yaml: applied together, one would hide the other's faults. Each variant
// starts from a file that no earlier one holds, and takes every file that fits.
func variants(files [][]*kube.Object) [][]*kube.Object {
	var all [][]*kube.Object
	used := make([]bool, len(files))
	for first := range files {
		if used[first] || len(files[first]) == 0 || len(all) == maxVariants {
			continue
		}
		declared := map[[3]string]bool{}
		taken := make([]bool, len(files))
		take := func(i int) {
			if taken[i] || slices.ContainsFunc(files[i], func(object *kube.Object) bool { return declared[identityOf(object)] }) {
				return
			}
			taken[i], used[i] = true, true
			for _, object := range files[i] {
				// Separate applications often repeat their namespace.
				declared[identityOf(object)] = object.Kind != "Namespace"
			}
		}
		take(first)
		for _, fresh := range []bool{true, false} {
			for i := range files {
				if used[i] != fresh {
					take(i)
				}
			}
		}
		var objects []*kube.Object
		for i := range files {
			for _, object := range files[i] {
				if copied := *object; taken[i] {
					objects = append(objects, &copied)
				}
			}
		}
		all = append(all, objects)
	}
	return all
}

func identityOf(object *kube.Object) [3]string {
	return [3]string{object.Kind, object.Root().Get("metadata", "namespace").Text(), object.Name}
}
