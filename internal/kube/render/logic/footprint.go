package logic

import (
	"slices"
	"strings"
)

// footprint is all that a template's output can depend on. It errs toward more.
type footprint struct {
	reads map[string]Path
	// opaque is set when the template may read any value of its chart.
	opaque bool
	// files names the other templates that it includes whole.
	files []string
}

// Affected reports whether overriding values could change what a template prints.
func (a *Analysis) Affected(template *Template, overrides map[string]any) bool {
	known := a.footprints[template]
	isMutated := func(scope Path) bool { return len(scope) <= len(template.Scope) && scope.overlaps(template.Scope) }
	if known == nil || known.opaque || slices.ContainsFunc(a.mutated, isMutated) {
		return overridden(overrides, template.Scope) || overrides["global"] != nil
	}
	for _, path := range known.reads {
		if overridden(overrides, path) || len(path) > 0 && path[0] == "global" && overridden(overrides, template.Scope) && len(template.Scope) > 0 {
			return true
		}
	}
	return overrides["global"] != nil && len(template.Scope) > 0
}

// Includes names the templates that a template includes whole, as for a checksum.
func (a *Analysis) Includes(template *Template) []string {
	if known := a.footprints[template]; known != nil {
		return known.files
	}
	return nil
}

// WritesValues reports whether a template of the top chart may change values that others read.
func (a *Analysis) WritesValues() bool {
	return slices.ContainsFunc(a.mutated, func(scope Path) bool { return len(scope) == 0 })
}

// overridden reports whether the overrides hold anything on, above or below a path.
func overridden(overrides map[string]any, path Path) bool {
	for _, step := range path {
		value, present := overrides[step]
		table, isTable := value.(map[string]any)
		if step == anyItem || present && !isTable {
			return true
		}
		if !present {
			return false
		}
		overrides = table
	}
	return true
}

// descend selects fields, and adds to the footprint any value that is reached from the top context.
func (w *walker) descend(value *expr, fields []string) *expr {
	fromRoot := false
	for _, name := range fields {
		switch {
		case name == "Values" && value.op == opRoot:
			fromRoot = true
		case name == "Values" && value.fields[name] == nil, name == "Subcharts":
			w.footprint.opaque = true
		}
		value = value.field(name)
	}
	if fromRoot {
		w.footprint.reads[value.path.key()] = value.path
	}
	return value
}

// passesContext are the functions that may be handed the top context without looking into it.
var passesContext = []string{"include", "dict", "list", "tuple", "default", "ternary", "index", "get", "dig", "hasKey", "kindIs", "required", "and", "or", "not"}

// noteEffects marks what a call does that expressions cannot follow.
func (w *walker) noteEffects(name string, args []*expr) {
	if name == "tpl" || !slices.Contains(passesContext, name) && slices.ContainsFunc(args, (*expr).holdsContext) {
		w.footprint.opaque = true
	}
	writes := name == "set" || name == "unset" || strings.Contains(strings.ToLower(name), "merge")
	if writes && !args[0].isOwn() && !slices.ContainsFunc(w.mutated, func(scope Path) bool { return slices.Equal(scope, w.scope) }) {
		w.mutated = append(w.mutated, w.scope)
	}
}

func (e *expr) holdsContext() bool {
	for _, field := range e.fields {
		if field.op == opRoot {
			return true
		}
	}
	return e.op == opRoot || slices.ContainsFunc(e.args, func(arg *expr) bool { return arg.op == opRoot })
}

// isOwn reports whether the template built the map itself, so that writing to it affects no other.
func (e *expr) isOwn() bool { return e.op == opDict || e.op == opDerived || e.copied }
