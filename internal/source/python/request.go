package python

import (
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

// request is a call being put together. Each of its values may be several.
type request struct {
	source.Call
	name, namespace, body value
}

// send records a request for each name and namespace that it may have.
func (in *interpreter) send(r request, line int) {
	if r.Confidence == finding.Off {
		return
	}
	if r.Path == "" {
		r.Position = in.position(line)
	}
	if in.own = append(in.own, r.Position); in.optional {
		in.branched = append(in.branched, r.Position)
	}
	if r.Group == "" && (r.Resource == "secrets" || r.Resource == "configmaps") {
		r.Keys = dataKeys(r.body)
	}
	if r.Resource == "events" && r.Verb != "list" && r.Verb != "watch" {
		r.Confidence = min(r.Confidence, finding.Warning)
	}
	for _, r.Name = range possibleTexts(r.name) {
		for _, r.Namespace = range possibleTexts(r.namespace) {
			in.record(r.Call)
		}
	}
}

// everything is the name of a collection, and the namespace of a request across the cluster.
var everything = symbol("everything")

// possibleTexts lists the strings that a value may be. One that may be anything, or is empty for
// want of a setting, is unknown.
func possibleTexts(v value) []source.Value {
	var texts []source.Value
	for _, option := range options(v) {
		switch s := asText(option); {
		case option == everything:
			texts = append(texts, source.Literal(""))
		case isNone(option):
		case !s.Known || s.Text == "":
			return []source.Value{{Env: asText(v).Env}}
		default:
			texts = append(texts, s)
		}
	}
	if len(texts) == 0 {
		return []source.Value{{}}
	}
	return texts
}

func dataKeys(body value) (keys []source.Value) {
	for _, section := range []string{"data", "string_data", "stringData", "binary_data", "binaryData"} {
		for _, option := range options(field(body, section)) {
			data, isDict := option.(*dict)
			if isDict {
				for _, key := range data.keys {
					keys = append(keys, asText(key).Settled())
				}
			}
			if isDict && data.open || !isDict && option != nil && !isNone(option) {
				keys = append(keys, source.Value{})
			}
		}
	}
	return slices.Compact(keys)
}
