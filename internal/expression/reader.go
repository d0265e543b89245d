package expression

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/traits"
	"go.yaml.in/yaml/v3"

	"crosscheck/internal/kube"
)

// Place is a field of a document, with the way that leads to it.
type Place struct {
	kube.Field
	parent *Place
	index  int
	// past is true in a document from before the change, where no finding can land.
	past  bool
	value Value
}

// Path names the field for people: spec.containers[0].image. It is empty for a whole document.
func (p *Place) Path() string {
	return p.path(func(item *Place) string { return fmt.Sprint(item.index) })
}

// StablePath names a list's item by its name, or else its content, so that it holds as others come and go.
func (p *Place) StablePath() string {
	return p.path(func(item *Place) string {
		if name := item.Get("name").Text(); name != "" {
			return name
		}
		digest := sha256.New()
		digestNode(digest, item.Node)
		return hex.EncodeToString(digest.Sum(nil)[:8])
	})
}

func (p *Place) path(label func(*Place) string) string {
	switch {
	case p.parent == nil:
		return ""
	case p.Key == nil:
		return p.parent.path(label) + "[" + label(p) + "]"
	case p.parent.parent == nil:
		return p.Key.Value
	}
	return p.parent.path(label) + "." + p.Key.Value
}

func digestNode(digest hash.Hash, node *yaml.Node) {
	fmt.Fprintf(digest, "%q%d", node.Value, len(node.Content))
	for _, child := range node.Content {
		digestNode(digest, child)
	}
}

func (p *Place) within(outer *Place) bool {
	for ; p != nil; p = p.parent {
		if p == outer {
			return true
		}
	}
	return false
}

func (p *Place) isCollection() bool { return p.Node.Kind != yaml.ScalarNode }

// Reader turns documents into values and evaluates programs on them. The zero value is ready.
// It is not safe for concurrent use.
type Reader struct {
	// Spent is the cost of all its evaluations.
	Spent uint64
	// reads are the fields that the latest evaluation read, in order.
	reads []*Place
}

// Document gives the value of a document.
func (r *Reader) Document(object *kube.Object) Value { return r.valueOf(&Place{Field: object.Root()}) }

// PastDocument gives the value of a document from before the change.
func (r *Reader) PastDocument(object *kube.Object) Value {
	return r.valueOf(&Place{Field: object.Root(), past: true})
}

// LastRead returns the last field that the latest evaluation read inside a place, or anywhere if
// that is nil. CEL stops at the first thing that decides a condition, so this is the one to blame.
func (r *Reader) LastRead(inside *Place) *Place {
	for _, read := range slices.Backward(r.reads) {
		if inside == nil || read.within(inside) {
			return read
		}
	}
	return inside
}

// NativeToValue is for CEL, whose lists and maps call it on each element that they hand out.
func (r *Reader) NativeToValue(native any) Value {
	place, isPlace := native.(*Place)
	if !isPlace {
		return Of(native)
	}
	if !place.past {
		r.reads = append(r.reads, place)
	}
	return r.valueOf(place)
}

func (r *Reader) valueOf(place *Place) Value {
	if place.value != nil {
		return place.value
	}
	switch place.Node.Kind {
	case yaml.MappingNode:
		entries, keys := map[string]any{}, []string{}
		for key, field := range place.Entries() {
			if entries[key] == nil {
				keys = append(keys, key)
			}
			entries[key] = &Place{Field: field, parent: place, past: place.past}
		}
		place.value = &mapping{Mapper: types.NewStringInterfaceMap(r, entries), place: place, keys: keys}
	case yaml.SequenceNode:
		var items []*Place
		for i, field := range place.Items() {
			items = append(items, &Place{Field: field, parent: place, index: i, past: place.past})
		}
		place.value = &sequence{Lister: types.NewDynamicList(r, items), place: place}
	default:
		place.value = scalar(place.Node)
	}
	return place.value
}

func scalar(node *yaml.Node) Value {
	var decoded any
	if tag := node.ShortTag(); slices.Contains([]string{"!!int", "!!float", "!!bool", "!!null"}, tag) && node.Decode(&decoded) == nil {
		return Of(decoded)
	}
	return types.String(node.Value)
}

type mapping struct {
	traits.Mapper
	place *Place
	keys  []string
}

// Iterator keeps the document's order, where Go's maps would give another finding on each run.
func (m *mapping) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, m.keys).Iterator()
}

type sequence struct {
	traits.Lister
	place *Place
}

func placeOf(value Value) *Place {
	var place *Place
	switch collection := value.(type) {
	case *mapping:
		place = collection.place
	case *sequence:
		place = collection.place
	}
	if place == nil || place.past {
		return nil
	}
	return place
}
