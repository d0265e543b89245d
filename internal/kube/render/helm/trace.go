package helm

import (
	"fmt"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/logic"
	"crosscheck/internal/kube/render/wire"
)

// tracer records which node printed each piece of output. It adds nothing to the output, so
// checksums and comparisons of included text come out as they do without it.
type tracer struct {
	*run
	open []*frame
	// finished holds each template's frame, by name.
	finished map[string]*frame
	dumps    *dumpIndex
	// skipped holds the output of the templates that are not traced.
	skipped map[string]string
}

// frame is one execution of a file or a define.
type frame struct {
	pieces []piece
	// inner is what was included or dumped since the last piece.
	inner []*frame
	// kept is what was included or dumped into variables, which a later piece may print.
	kept []piece
	// lines is the frame's output, once it is resolved. A dump has it from the start.
	lines []tracedLine
}

type piece struct {
	site
	text  string
	inner []*frame
	// kept is as much of its frame's kept as came before it.
	kept []piece
}

// tracedLine is a line of output and the chain of nodes that printed it, outermost first.
type tracedLine struct {
	text  string
	chain []site
	line  int
	// dumped is set for a line that toYaml wrote; value is then the path of what it shows, if known.
	dumped bool
	value  []string
}

// Trace gives the origin of every line of one template, or of all.
func (c *Chart) Trace(configuration kube.Configuration, template string) *wire.Output {
	output := &wire.Output{Configuration: configuration}
	if r := c.render(configuration); r.installed != nil {
		output.Traces = r.trace(template)
	}
	return output
}

// trace runs the engine again, on as little as the template needs.
func (r *run) trace(only string) map[string][]wire.Line {
	again := *r
	t := &tracer{run: &again, finished: map[string]*frame{}}
	if only != wire.AllTemplates && !r.whole && !r.analysis.WritesValues() {
		t.skipped = r.leftOut(r.outputs, func(template *logic.Template) bool { return template.Name == only })
	}
	if _, err := again.execute(t); err != nil && only != wire.AllTemplates {
		return r.trace(wire.AllTemplates)
	} else if err != nil {
		return nil
	}
	values := r.newValuesIndex()
	traces := map[string][]wire.Line{}
	for _, template := range r.manifests() {
		finished := t.finished[template.Name]
		if finished == nil || strings.Count(again.outputs[template.Name], "\n") != strings.Count(r.outputs[template.Name], "\n") {
			continue
		}
		for _, line := range finished.resolve() {
			traced := wire.Line{Template: template.Position(0), Dumped: line.dumped, Values: values.position(line.value)}
			if len(line.chain) > 0 {
				traced.Template = line.chain[len(line.chain)-1].file.Position(line.line)
				traced.Guards = r.guards(template, line.chain)
			}
			traces[template.Name] = append(traces[template.Name], traced)
		}
	}
	return traces
}

// guards are those of the innermost node of the chain that the analysis reached.
func (r *run) guards(template *logic.Template, chain []site) []string {
	trails := []logic.Trail{template.Start()}
	for _, link := range chain {
		trails = append(trails, trails[len(trails)-1].To(link.file, link.node.Position()))
	}
	for _, trail := range slices.Backward(trails) {
		if guards, found := r.analysis.Guards(trail); found {
			return guards
		}
	}
	return nil
}

func (t *tracer) functions(values map[string]any) template.FuncMap {
	t.dumps = newDumpIndex(values)
	return template.FuncMap{
		"crosscheckEnter": func() string {
			t.open = append(t.open, &frame{})
			return ""
		},
		"crosscheckLeave": t.leave,
		"crosscheckText": func(site int) string {
			text := string(t.sources.sites[site].node.(*parse.TextNode).Text)
			t.add(site, text)
			return text
		},
		"crosscheckValue": func(site int, value any) any {
			if value == nil {
				t.add(site, "")
			} else {
				t.add(site, fmt.Sprint(value))
			}
			return value
		},
		"crosscheckKeep": func(site int) string {
			if top := t.top(); top.inner != nil {
				top.kept, top.inner = append(top.kept, piece{site: t.sources.sites[site], inner: top.inner}), nil
			}
			return ""
		},
		"toYaml": func(value any) string {
			text, lines := t.dumps.dump(value)
			t.top().inner = append(t.top().inner, &frame{lines: lines})
			return text
		},
	}
}

func (t *tracer) top() *frame { return t.open[len(t.open)-1] }

func (t *tracer) add(site int, text string) {
	top := t.top()
	added := piece{site: t.sources.sites[site], text: text, inner: top.inner, kept: slices.Clip(top.kept)}
	if added.node.Type() == parse.NodeText && top.inner != nil {
		// They ran in a condition, whose result a with may print.
		top.kept = append(top.kept, added)
	}
	top.pieces, top.inner = append(top.pieces, added), nil
}

func (t *tracer) leave() string {
	left := t.top()
	if t.open = t.open[:len(t.open)-1]; len(t.open) == 0 {
		t.finished[t.current] = left
	} else {
		t.top().inner = append(t.top().inner, left)
	}
	return ""
}

// resolve splits the frame's output into lines, each from the first piece to put text on it.
func (f *frame) resolve() []tracedLine {
	if f.lines != nil {
		return f.lines
	}
	f.lines = []tracedLine{{}}
	for _, piece := range f.pieces {
		matcher := matcher{piece: piece}
		for i, text := range strings.Split(piece.text, "\n") {
			if i > 0 {
				f.lines = append(f.lines, tracedLine{})
			}
			current := &f.lines[len(f.lines)-1]
			whole := current.text + text
			if isBlank(current.text) && !isBlank(text) {
				*current = matcher.origin(text, i)
			}
			current.text = whole
		}
	}
	return f.lines
}

// isBlank also holds for a list's dash, which may be written apart from its item.
func isBlank(text string) bool { return bare(text) == "" }

func bare(text string) string { return strings.TrimLeft(strings.TrimSpace(text), "- ") }

// matcher finds the lines of an action's output among those of what it included or dumped.
// Functions such as nindent and trim change the blanks, and leave the order.
type matcher struct {
	piece      piece
	candidates []tracedLine
	byText     map[string][]int
	next       int
}

func (m *matcher) origin(text string, lineInPiece int) tracedLine {
	own := tracedLine{chain: []site{m.piece.site}, line: m.piece.file.Line(m.piece.node.Position())}
	if m.piece.node.Type() == parse.NodeText {
		own.line += lineInPiece
		return own
	}
	if m.byText == nil {
		m.gather()
	}
	indexes := m.byText[bare(text)]
	if len(indexes) == 0 {
		return own
	}
	after, _ := slices.BinarySearch(indexes, m.next)
	index := indexes[after%len(indexes)]
	m.next = index + 1
	found := m.candidates[index]
	if found.dumped && len(found.chain) == 1 {
		found.chain, found.line = own.chain, own.line
	}
	return found
}

func (m *matcher) gather() {
	m.byText = map[string][]int{}
	holders := []piece{m.piece}
	if strings.Contains(strings.TrimSpace(m.piece.text), "\n") {
		// The latest first: a variable in a loop is set anew each time.
		for _, kept := range slices.Backward(m.piece.kept[max(0, len(m.piece.kept)-maxKept):]) {
			holders = append(holders, kept)
		}
	}
	for _, holder := range holders {
		for _, inner := range slices.Backward(holder.inner) {
			for _, line := range inner.resolve() {
				if key := bare(line.text); key != "" {
					line.chain = append([]site{holder.site}, line.chain...)
					m.byText[key] = append(m.byText[key], len(m.candidates))
					m.candidates = append(m.candidates, line)
				}
			}
		}
	}
}

const maxKept = 16
