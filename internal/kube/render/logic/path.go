package logic

import (
	"maps"
	"slices"
	"strings"
)

// Path names a value, one step for each key.
type Path []string

const (
	// anyItem is the step from a collection to the item that a range is looking at.
	anyItem = "\x00*"
	// firstItem is the step to a list's first item.
	firstItem = "\x000"
)

var keyEscaper = strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)

// String writes the path as --set takes it.
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch step {
		case anyItem:
			text.WriteString("[]")
		case firstItem:
			text.WriteString("[0]")
		default:
			if i > 0 {
				text.WriteByte('.')
			}
			text.WriteString(keyEscaper.Replace(step))
		}
	}
	return text.String()
}

func (p Path) key() string { return strings.Join(p, "\x01") }

func (p Path) child(step string) Path { return append(p[:len(p):len(p)], step) }

// overlaps reports whether one path is the other or lies beneath it.
func (p Path) overlaps(other Path) bool {
	for i := range min(len(p), len(other)) {
		if p[i] != other[i] && p[i] != anyItem && other[i] != anyItem {
			return false
		}
	}
	return true
}

// name is the last key of the path.
func (p Path) name() string {
	for _, step := range slices.Backward(p) {
		if step != anyItem && step != firstItem {
			return step
		}
	}
	return ""
}

// lookup reads a value. For the item of a range it takes the first.
func lookup(value any, path Path) any {
	for _, step := range path {
		switch container := value.(type) {
		case map[string]any:
			if step == anyItem {
				step = firstKey(container)
			}
			value = container[step]
		case []any:
			if len(container) == 0 || step != anyItem && step != firstItem {
				return nil
			}
			value = container[0]
		default:
			return nil
		}
	}
	return value
}

func firstKey(table map[string]any) string {
	if len(table) == 0 {
		return ""
	}
	return slices.Min(slices.Collect(maps.Keys(table)))
}

// replaced returns the values with one of them set, sharing all that is not on the path.
func replaced(values any, path Path, value any) any {
	if len(path) == 0 {
		return value
	}
	if path[0] == firstItem {
		return []any{replaced(lookup(values, path[:1]), path[1:], value)}
	}
	old, _ := values.(map[string]any)
	table := make(map[string]any, len(old)+1)
	maps.Copy(table, old)
	table[path[0]] = replaced(old[path[0]], path[1:], value)
	return table
}
