package python

import (
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
	"crosscheck/internal/source/python/pysyntax"
)

// value is what an expression is known to be: one of the types below, or a library's own.
// All are comparable.
type value any

type (
	// unknown is data that only a run would give. With a doubt it is a setting whose value the
	// manifests do not show, and calls that hang on it are at most that certain.
	unknown struct{ doubt finding.Severity }
	// none and str remember the read of an unset variable that they stand in for.
	none struct{ unset *source.EnvRead }
	str  struct {
		source.Value
		unset *source.EnvRead
	}
	boolean bool
	number  float64
	// union is one of several values, of which none is a union.
	union struct{ options []value }

	// list is also a tuple, a set and a generator.
	list struct {
		items []value
		// open is true when the items are samples, in no order and not all.
		open bool
		// fixed is true when it cannot have been added to unseen.
		fixed bool
	}
	dict struct {
		keys, values []value
		open, fixed  bool
	}

	function struct {
		def   *pysyntax.Def
		scope *scope
		class *class
		kind  string // staticmethod, classmethod, property or empty
	}
	// bound is a callable with its first argument.
	bound struct{ callee, self value }
	class struct {
		def   *pysyntax.Class
		bases []value
		scope *scope
		// latest stands in where all that is known of a value is its class.
		latest *instance
	}
	instance struct {
		// class is a *class or the symbol of a library's.
		class value
		attrs map[string]value
	}
	module struct {
		name, dir string
		scope     *scope
		script    source.Script
	}

	// symbol is the dotted name of something in a library or in builtins.
	symbol string
	// member is an attribute of something that was not looked into. It is unknown unless called.
	member struct {
		of   value
		name string
		// at is where a client's method is named, which says more than the helper that calls it.
		at finding.Position
	}
	// native is a library function that is modelled here.
	native struct{ call func(*arguments) value }
)

func text(s string) str { return str{Value: source.Partial(s)} }

func tuple(items ...value) *list { return &list{items: items, fixed: true} }

func samples(items ...value) *list { return &list{items: items, open: true} }

// maxOptions bounds a union, and maxItems a list or dict.
const (
	maxOptions = 24
	maxItems   = 256
)

// options lists the values that one may be.
func options(v value) []value {
	if u, isUnion := v.(*union); isUnion {
		return u.options
	}
	return []value{v}
}

// join is any of the values; nil ones are left out. With none left it is unknown.
func join(values ...value) value {
	if len(values) == 2 && values[0] == values[1] && values[0] != nil {
		return values[0]
	}
	var all []value
	for _, v := range values {
		for _, option := range options(v) {
			if option == nil || slices.Contains(all, option) {
				continue
			}
			if len(all) >= maxOptions {
				all[len(all)-1] = unknown{}
				continue
			}
			all = append(all, option)
		}
	}
	switch len(all) {
	case 0:
		return unknown{}
	case 1:
		return all[0]
	}
	return &union{all}
}

// each joins what a function makes of each option.
func each(v value, change func(value) value) value {
	u, isUnion := v.(*union)
	if !isUnion {
		return change(v)
	}
	results := make([]value, len(u.options))
	for i, option := range u.options {
		results[i] = change(option)
	}
	return join(results...)
}

// doubtOf is how certain a call can be that hangs on the values.
func doubtOf(values ...value) finding.Severity {
	doubt := finding.Error
	for _, v := range values {
		switch v := v.(type) {
		case unknown:
			if v.doubt != finding.Off {
				doubt = min(doubt, v.doubt)
			}
		case str:
			if !v.Known && v.Env != "" {
				doubt = min(doubt, finding.Warning)
			}
		case member:
			doubt = min(doubt, doubtOf(v.of))
		case *union:
			doubt = min(doubt, doubtOf(v.options...))
		}
	}
	return doubt
}

// derived is an unknown that was worked out from the values.
func derived(from ...value) unknown { return doubting(doubtOf(from...)) }

func doubting(doubt finding.Severity) unknown {
	if doubt == finding.Error {
		return unknown{}
	}
	return unknown{doubt}
}

// truth gives a value's truth, if all that it may be agree.
func truth(v value) (isTrue, known bool) {
	switch v := v.(type) {
	case none:
		return false, true
	case boolean:
		return bool(v), true
	case number:
		return v != 0, true
	case str:
		return v.Text != "", v.Known || strings.ReplaceAll(v.Text, source.Hole, "") != ""
	case *list:
		return len(v.items) > 0, !v.open && (v.fixed || len(v.items) > 0)
	case *dict:
		return len(v.keys) > 0, !v.open && (v.fixed || len(v.keys) > 0)
	case *function, *class, *module, bound:
		return true, true
	case *union:
		isTrue, known = truth(v.options[0])
		for _, option := range v.options[1:] {
			other, otherKnown := truth(option)
			known = known && otherKnown && other == isTrue
		}
		return isTrue, known
	}
	return false, false
}

func asBoolean(v value) value {
	if isTrue, known := truth(v); known {
		return boolean(isTrue)
	}
	return derived(v)
}

// constant strips a string, a number, a boolean or None of where it came from, so that it can be compared.
func constant(v value) (plain value, isConstant bool) {
	switch v := v.(type) {
	case str:
		return text(v.Text), v.Known
	case none:
		return none{}, true
	case number, boolean, *class, *function:
		return v, true
	}
	return v, false
}

// asText is a value as a name or an argument. Of several, it is unknown; None is left out, since
// a call would not be made with it.
func asText(v value) source.Value {
	candidates := slices.DeleteFunc(slices.Clone(options(v)), isNone)
	if len(candidates) == 1 {
		switch v := candidates[0].(type) {
		case str:
			return v.Value
		case number:
			return source.Literal(strconv.FormatFloat(float64(v), 'f', -1, 64))
		case boolean:
			return source.Literal(map[boolean]string{true: "True", false: "False"}[v])
		}
	}
	return source.Unknown()
}

func isNone(v value) bool {
	_, is := v.(none)
	return is
}

// known is the text of a value that is a known string, and otherwise empty.
func known(v value) string {
	if s, isText := v.(str); isText && s.Known {
		return s.Text
	}
	return ""
}

// arguments are those of one call.
type arguments struct {
	positional []value
	named      *dict
	// open is true when a * or ** of unknown content may supply more.
	open bool
	line int
}

func positional(line int, values ...value) *arguments {
	return &arguments{positional: values, named: &dict{fixed: true}, line: line}
}

// get finds an argument by its keyword or else its position (negative for none), and gives nil if it is absent.
func (a *arguments) get(position int, keyword string) value {
	if i := a.named.index(text(keyword)); i >= 0 {
		return a.named.values[i]
	}
	if position >= 0 && position < len(a.positional) {
		return a.positional[position]
	}
	return nil
}

// at is the argument at a position, and unknown if it is absent.
func (a *arguments) at(position int) value { return join(a.get(position, "")) }

func (a *arguments) with(values []value) *arguments {
	changed := *a
	changed.positional = values
	return &changed
}

// from drops the first arguments.
func (a *arguments) from(position int) *arguments {
	return a.with(a.positional[min(position, len(a.positional)):])
}

func (a *arguments) all() []value { return slices.Concat(a.positional, a.named.values) }

func is(words, word string) bool {
	for candidate := range strings.FieldsSeq(words) {
		if candidate == word {
			return true
		}
	}
	return false
}

// last is the part of a symbol after its last dot, and library the part before its first.
func (s symbol) last() string { return string(s[strings.LastIndex(string(s), ".")+1:]) }

func (s symbol) library() string {
	name, _, _ := strings.Cut(string(s), ".")
	return strings.TrimSuffix(name, "_asyncio")
}
