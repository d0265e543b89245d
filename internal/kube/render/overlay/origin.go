package overlay

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
)

// Position finds the base or patch line that a node of a built object comes from: the first to
// say the same, else the first to have the field, else the nearest field above it.
func (b *Build) Position(object *kube.Object, node *yaml.Node) finding.Position {
	trail := trailTo(object.Root(), node)
	candidates := b.candidates(object, trail)
	if len(trail) == 0 {
		candidates = nil
	}
	best, bestDepth := finding.Position{Path: object.File}, -1
	for _, c := range candidates {
		field, depth := follow(c.root, trail[c.depth:])
		depth += c.depth
		if depth == len(trail)-1 && same(field, trail[depth]) {
			return c.position(field)
		}
		if depth > bestDepth {
			best, bestDepth = c.position(field), depth
		}
	}
	if bestDepth < 0 {
		return b.generatorOf(object)
	}
	return best
}

// Guards is empty: kustomize has no conditions.
func (*Build) Guards(*kube.Object, *yaml.Node) []string { return nil }

// File is the one that declares a built object, or the kustomization that generates it.
func (b *Build) File(object *kube.Object) string {
	if base, found := b.baseOf(object); found {
		return base.file
	}
	return b.generatorOf(object).Path
}

// baseOf finds an object as it was written, before any prefix, suffix or namespace.
func (b *Build) baseOf(object *kube.Object) (base document, found bool) {
	best := 0
	if b.generatorOf(object).Line == 0 {
		// Failing all else, a patch may have renamed it.
		best = -1
	}
	for _, declared := range b.declared {
		if declared.kind != object.Kind {
			continue
		}
		score := 0
		if strings.Contains(object.Name, declared.name) {
			score = 2 * len(declared.name)
			if declared.root.Get("metadata", "namespace").Text() == object.Root().Get("metadata", "namespace").Text() {
				score++
			}
		}
		if score > best {
			base, best, found = declared, score, true
		}
	}
	return base, found
}

// candidate is YAML that may have given the field at some depth of a trail.
type candidate struct {
	document
	depth int
}

func (b *Build) candidates(object *kube.Object, trail []kube.Field) []candidate {
	var candidates []candidate
	if base, found := b.baseOf(object); found {
		candidates = append(candidates, candidate{document: base})
	}
	for _, k := range slices.Backward(b.closure) {
		for _, p := range slices.Backward(b.graph.patches(k)) {
			for _, body := range b.graph.parse(p.source) {
				switch {
				case !p.aimsAt(body, object.Kind, object.Name):
				case body.root.Node.Kind == yaml.SequenceNode:
					candidates = append(candidates, operations(body, trail)...)
				default:
					candidates = append(candidates, candidate{document: body})
				}
			}
		}
	}
	return candidates
}

// operations gives the values of a JSON patch that land on the trail.
func operations(body document, trail []kube.Field) []candidate {
	var candidates []candidate
	for _, operation := range body.root.Items() {
		steps := strings.Split(operation.Get("path").Text(), "/")
		depth, value := len(steps)-1, operation.Get("value")
		if !value.Exists() || depth >= len(trail) {
			continue
		}
		lands := true
		for i := 1; i <= depth && lands; i++ {
			if key := trail[i].Key; key != nil {
				lands = key.Value == strings.NewReplacer("~1", "/", "~0", "~").Replace(steps[i])
			} else if i == depth {
				// Later patches may have moved the item, so its index says little.
				lands = same(value, trail[i]) || nameOf(value) != "" && nameOf(value) == nameOf(trail[i])
			}
		}
		if lands {
			if len(value.Node.Content) > 0 {
				value.Key = nil
			}
			candidates = append(candidates, candidate{document{root: value, file: body.file, offset: body.offset}, depth})
		}
	}
	return candidates
}

func (b *Build) generatorOf(object *kube.Object) finding.Position {
	for _, k := range slices.Backward(b.closure) {
		for _, generator := range k.get(object.Kind + "Generator").Items() {
			if strings.Contains(object.Name, generator.Get("name").Text()) {
				return k.position(generator)
			}
		}
	}
	return finding.Position{Path: b.closure[len(b.closure)-1].File}
}

// trailTo lists the fields from the root down to the one whose key or value is the node.
func trailTo(field kube.Field, node *yaml.Node) []kube.Field {
	if field.Node == node || field.Key == node {
		return []kube.Field{field}
	}
	children := field.Items()
	for _, child := range field.Entries() {
		children = append(children, child)
	}
	for _, child := range children {
		if below := trailTo(child, node); below != nil {
			return append([]kube.Field{field}, below...)
		}
	}
	return nil
}

// follow walks the same trail in other YAML, whose root stands for the trail's first field.
func follow(field kube.Field, trail []kube.Field) (last kube.Field, depth int) {
	for i, step := range trail[1:] {
		var next kube.Field
		if step.Key != nil {
			next = field.Get(step.Key.Value)
		} else {
			next = counterpart(field.Items(), trail[i].Items(), step)
		}
		if next.Node == nil {
			return field, i
		}
		field = next
	}
	return field, len(trail) - 1
}

// counterpart finds a list's item in another version of the list: by content, name or index.
func counterpart(items, builtItems []kube.Field, built kube.Field) kube.Field {
	index := slices.IndexFunc(builtItems, func(item kube.Field) bool { return item.Node == built.Node })
	if index < len(items) && same(items[index], built) {
		return items[index]
	}
	if i := slices.IndexFunc(items, func(item kube.Field) bool { return same(item, built) }); i >= 0 {
		return items[i]
	}
	name := nameOf(built)
	if i := slices.IndexFunc(items, func(item kube.Field) bool { return name != "" && nameOf(item) == name }); i >= 0 {
		return items[i]
	}
	if index < len(items) && len(items) == len(builtItems) && alike(nameOf(items[index]), name) {
		return items[index]
	}
	return kube.Field{}
}

func nameOf(item kube.Field) string { return item.Get("name").Text() }

// same compares content, whatever the order of keys and the quoting.
func same(a, b kube.Field) bool {
	if a.Node == nil || b.Node == nil || a.Node.Kind != b.Node.Kind || len(a.Node.Content) != len(b.Node.Content) {
		return false
	}
	for key, value := range a.Entries() {
		if !same(value, b.Get(key)) {
			return false
		}
	}
	return a.Text() == b.Text() && slices.EqualFunc(a.Items(), b.Items(), same)
}
