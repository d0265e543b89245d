package logic

import (
	"path"
	"slices"
	"strings"
	"text/template/parse"
)

// Analysis is what a chart's templates say about its values.
type Analysis struct {
	branches []*branch
	// refusals are the branches that call fail.
	refusals []*branch
	usages   map[string]*usage
	guards   map[Trail]*branch
	lines    map[fileLine]*lineFacts

	footprints map[*Template]*footprint
	// mutated holds the scope of each chart whose templates write to their values.
	mutated []Path
}

// branch is the part of a template that runs when a condition holds, in one chain of includes.
type branch struct {
	parent    *branch
	condition *expr
	rank      rank
	// assigns is set when the branch changes a variable, whose effect shows elsewhere.
	assigns bool
	// packed is set inside an archive: someone else's chart, whose options are not explored.
	packed bool
	// spans are its own lines, without those of the branches inside it.
	spans []span
}

type span struct {
	file        *File
	first, last int
}

type fileLine struct {
	file *File
	line int
}

type lineFacts struct {
	reads    []Path
	branches []*branch
}

// usage is how the templates use a value, which tells the shape of one that has no default.
type usage struct {
	children []string
	printed  bool
	// asYAML is set when it is printed as lines of its own, so that a text must itself be YAML.
	asYAML  bool
	numeric bool
	ranged  bool
	// compared is a constant that it is compared with.
	compared any
	// keyed is set when it is used as a map: by a range that names the keys, or by a function.
	keyed bool
	// dumped is set when toYaml copies it, and under names the key that it lands under.
	dumped bool
	under  string
}

type definition struct {
	file *File
	body *parse.ListNode
}

// maxSteps bounds the analysis: includes are followed at every use, which can be exponential.
const maxSteps = 400_000

// Analyze reads the templates. Of two defines with one name the later wins.
func Analyze(templates []*Template) *Analysis {
	analysis := &Analysis{
		usages: map[string]*usage{}, guards: map[Trail]*branch{}, lines: map[fileLine]*lineFacts{},
		footprints: map[*Template]*footprint{},
	}
	definitions := map[string]definition{}
	for _, template := range templates {
		definitions[template.Name] = definition{template.File, template.Body}
		for name, body := range template.Defines {
			definitions[name] = definition{template.File, body}
		}
	}
	steps := maxSteps
	for _, template := range slices.Backward(templates) {
		if !strings.HasPrefix(path.Base(template.Name), "_") {
			(&walker{Analysis: analysis, definitions: definitions, steps: &steps}).template(template)
		}
	}
	return analysis
}

// Guards lists the values that decide whether a node runs, innermost last. It reports false for
// a trail that the analysis did not follow.
func (a *Analysis) Guards(trail Trail) ([]string, bool) {
	innermost, found := a.guards[trail]
	var names []string
	for _, branch := range innermost.chain() {
		for _, path := range branch.condition.paths() {
			if name := path.String(); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, found
}

// chain lists the branch and those around it, outermost first.
func (b *branch) chain() []*branch {
	var chain []*branch
	for ; b != nil; b = b.parent {
		chain = append(chain, b)
	}
	slices.Reverse(chain)
	return chain
}

// runs tells whether the values let the branch run.
func (b *branch) runs(values any) verdict {
	result := yes
	for ; b != nil; b = b.parent {
		switch b.condition.test(values) {
		case no:
			return no
		case maybe:
			result = maybe
		}
	}
	return result
}

func (b *branch) touches(changed map[string][]int) bool {
	return slices.ContainsFunc(b.spans, func(s span) bool {
		lines := changed[s.file.Source]
		next, _ := slices.BinarySearch(lines, s.first)
		return next < len(lines) && lines[next] <= s.last
	})
}

func (a *Analysis) usageOf(path Path) *usage {
	key := path.key()
	if a.usages[key] == nil {
		a.usages[key] = &usage{}
		if len(path) > 0 {
			parent := a.usageOf(path[:len(path)-1])
			parent.children = append(parent.children, path[len(path)-1])
		}
	}
	return a.usages[key]
}

func (a *Analysis) factsOf(file *File, line int) *lineFacts {
	key := fileLine{file, line}
	if a.lines[key] == nil {
		a.lines[key] = &lineFacts{}
	}
	return a.lines[key]
}
