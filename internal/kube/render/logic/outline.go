package logic

import (
	"slices"
	"strings"
)

// rank says how much a part of a manifest matters to the rules.
type rank int

const (
	rankNone rank = iota
	// rankProbe parts only copy the user's own YAML: the one question is whether it fits.
	rankProbe
	// rankDetail is env, arguments, volumes, and the objects that they refer to.
	rankDetail
	// rankStructure is grants, bindings, containers and whole workloads.
	rankStructure
)

var keyRanks = map[string]rank{
	"verbs": rankStructure, "apiGroups": rankStructure, "resourceNames": rankStructure, "roleRef": rankStructure,
	"subjects": rankStructure, "aggregationRule": rankStructure, "containers": rankStructure,
	"initContainers": rankStructure,

	"env": rankDetail, "envFrom": rankDetail, "valueFrom": rankDetail, "args": rankDetail, "command": rankDetail,
	"volumes": rankDetail, "volumeMounts": rankDetail, "serviceAccountName": rankDetail,
}

// detailKinds are the objects that a workload's env, volumes and account refer to.
var detailKinds = []string{"ConfigMap", "Secret", "ServiceAccount", "Namespace", "ExternalSecret", "SealedSecret"}

// outline follows the YAML keys in a template's text, to tell which part of an object a line is in.
type outline struct {
	keys []outlineKey
	kind string
	// shift is the indentation that the includes being read will get.
	shift int
	// indent counts the blanks of the current line; it is -1 once anything else is on it.
	indent int
	// detail is set once the current object has a part that matters.
	detail bool
}

type outlineKey struct {
	indent int
	name   string
}

// read follows a text, and returns the rank of its most important line.
func (o *outline) read(text string) rank {
	best := rankNone
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " ")
		switch trimmed := strings.TrimSpace(content); {
		case trimmed == "" && o.indent >= 0:
			o.indent += len(line)
		case trimmed == "":
		case o.indent < 0:
			best = max(best, o.rank())
		case trimmed[0] == '#':
			o.indent = -1
		default:
			best = max(best, o.readLine(o.shift+o.indent+len(line)-len(content), trimmed))
			o.indent = -1
		}
		if strings.HasSuffix(line, "\n") {
			o.indent = 0
		}
	}
	return best
}

func (o *outline) readLine(indent int, line string) rank {
	if strings.HasPrefix(line, "---") {
		o.keys, o.kind, o.detail = nil, "", false
		return rankNone
	}
	if item, isItem := strings.CutPrefix(line, "-"); isItem {
		// A list may stand level with its key.
		o.leave(indent + 1)
		line, indent = strings.TrimSpace(item), indent+2
	} else {
		o.leave(indent)
	}
	key, value, isEntry := strings.Cut(line, ":")
	if !isEntry || strings.ContainsAny(key, " \"'") {
		return o.rank()
	}
	if key == "kind" && len(o.keys) == 0 {
		o.kind = strings.Trim(value, ` "'`)
	}
	o.keys = append(o.keys, outlineKey{indent, key})
	own := max(keyRanks[key], o.rank())
	o.detail = o.detail || own >= rankDetail
	return own
}

// leave closes the keys that cannot hold a line of that indentation.
func (o *outline) leave(indent int) {
	for len(o.keys) > 0 && o.keys[len(o.keys)-1].indent >= indent {
		o.keys = o.keys[:len(o.keys)-1]
	}
}

// rank is that of a line under the open keys.
func (o *outline) rank() rank {
	isRBAC := strings.HasSuffix(o.kind, "Role") || strings.HasSuffix(o.kind, "RoleBinding")
	for _, key := range slices.Backward(o.keys) {
		switch {
		case key.name == "labels" || key.name == "annotations":
			return rankNone
		case key.name == "containers" || key.name == "initContainers":
			// Ports, probes and limits are in a container too.
			if last := o.key(); last == "name" && len(o.keys) > 1 && o.keys[len(o.keys)-2] == key {
				return rankStructure
			}
			return rankNone
		case keyRanks[key.name] != rankNone:
			return keyRanks[key.name]
		}
	}
	switch {
	case isRBAC || o.kind == "" && len(o.keys) > 0 && (o.keys[0].name == "rules" || o.keys[0].name == "kind"):
		return rankStructure
	case slices.Contains(detailKinds, o.kind) || o.kind == "" && o.key() == "value":
		return rankDetail
	}
	return rankNone
}

// key is the innermost open key.
func (o *outline) key() string {
	if len(o.keys) == 0 {
		return ""
	}
	return o.keys[len(o.keys)-1].name
}

// keyAbove is the key that would hold a block of that indentation.
func (o *outline) keyAbove(indent int) string {
	for i, key := range slices.Backward(o.keys) {
		// Only the last key, or one that holds a list, can stand level with the block.
		if key.indent < indent || key.indent == indent && (i == len(o.keys)-1 || keyRanks[key.name] != rankNone) {
			return key.name
		}
	}
	return ""
}
