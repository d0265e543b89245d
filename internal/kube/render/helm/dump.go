package helm

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	sigsyaml "sigs.k8s.io/yaml"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
)

// dumpIndex knows each map and list of the values by its address, and so recognises it however
// it reaches toYaml: through with, range, a dict or concat.
type dumpIndex struct {
	paths map[uintptr][]string
	// held keeps the indexed collections from being collected and their addresses reused.
	held []any
}

func newDumpIndex(values map[string]any) *dumpIndex {
	index := &dumpIndex{paths: map[uintptr][]string{}}
	index.add(values, []string{})
	return index
}

func (d *dumpIndex) add(value any, path []string) {
	address := addressOf(value)
	if _, known := d.paths[address]; address == 0 || known {
		return
	}
	d.paths[address], d.held = path, append(d.held, value)
	if list, ok := value.([]any); ok {
		for i, item := range list {
			d.add(item, append(slices.Clip(path), strconv.Itoa(i)))
		}
	}
	table := tableOf(value)
	for _, key := range sortedKeys(table) {
		d.add(table[key], append(slices.Clip(path), key))
	}
}

func addressOf(value any) uintptr {
	if v := reflect.ValueOf(value); (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() > 0 {
		return v.Pointer()
	}
	return 0
}

func tableOf(value any) map[string]any {
	if values, ok := value.(common.Values); ok {
		return values
	}
	table, _ := value.(map[string]any)
	return table
}

// dump is Helm's toYaml, and also tells which value each line shows.
func (d *dumpIndex) dump(value any) (string, []tracedLine) {
	data, err := sigsyaml.Marshal(value)
	if err != nil {
		data = nil
	}
	text := strings.TrimSuffix(string(data), "\n")
	var lines []tracedLine
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, tracedLine{text: line, dumped: true})
	}
	if document := new(manifest.Reader).Parse(text); document.Node != nil {
		d.mark(lines, document.Node, value, nil)
	}
	return text, lines
}

func (d *dumpIndex) mark(lines []tracedLine, node *yaml.Node, value any, path []string) {
	if known, ok := d.paths[addressOf(value)]; ok {
		path = known
	}
	step := func(line int, name string) []string {
		if path == nil {
			return nil
		}
		inner := append(slices.Clip(path), name)
		if line <= len(lines) {
			lines[line-1].value = inner
		}
		return inner
	}
	list, _ := value.([]any)
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode && i < len(list):
			d.mark(lines, child, list[i], step(child.Line, strconv.Itoa(i)))
		case node.Kind == yaml.MappingNode && i%2 == 0:
			d.mark(lines, node.Content[i+1], tableOf(value)[child.Value], step(child.Line, child.Value))
		}
	}
}

// valuesIndex finds the line that sets a value: in the last file that has it.
type valuesIndex struct {
	files []valuesFile
}

type valuesFile struct {
	scopedValues
	documents []manifest.Document
}

func (r *run) newValuesIndex() *valuesIndex {
	var files []scopedValues
	for _, file := range slices.Backward(r.valuesFiles(r.configuration)) {
		files = append(files, scopedValues{file: file})
	}
	index := &valuesIndex{}
	for _, scoped := range append(files, r.defaultValues...) {
		index.files = append(index.files, valuesFile{scoped, r.reader.File(string(scoped.file.Data))})
	}
	return index
}

func (v *valuesIndex) position(path []string) finding.Position {
	if path == nil {
		return finding.Position{}
	}
	for _, scoped := range v.files {
		var inner []string
		if global := slices.Index(path, "global"); global >= 0 && len(scoped.scope) < global {
			inner = path[global:]
		} else if len(path) > len(scoped.scope) && slices.Equal(path[:len(scoped.scope)], scoped.scope) {
			inner = path[len(scoped.scope):]
		} else {
			continue
		}
		for _, document := range slices.Backward(scoped.documents) {
			if line := lineOf(document.Node, inner); line > 0 {
				return finding.Position{Path: scoped.file.Source, Line: scoped.file.Offset + document.Offset + line}
			}
		}
	}
	return finding.Position{}
}

func lineOf(node *yaml.Node, path []string) int {
	field := kube.Field{Node: node}
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(field.Items()) {
			field = field.Items()[i]
		} else {
			field = field.Get(step)
		}
	}
	switch {
	case field.Key != nil:
		return field.Key.Line
	case field.Node != nil:
		return field.Node.Line
	}
	return 0
}
