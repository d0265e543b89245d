package python

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

func not(v value) value {
	if isTrue, known := truth(v); known {
		return boolean(!isTrue)
	}
	return derived(v)
}

func concat(parts ...value) value {
	texts := make([]source.Value, len(parts))
	for i, part := range parts {
		texts[i] = asText(part)
	}
	joined := source.Concat(texts...)
	if joined.Env == "" && doubtOf(parts...) < finding.Error {
		return derived(parts...)
	}
	return str{Value: joined}
}

// pairs applies an operator to each pairing of two values' options.
func pairs(left, right value, operate func(a, b value) value) value {
	return each(left, func(a value) value { return each(right, func(b value) value { return operate(a, b) }) })
}

func compare(op string, left, right value) value {
	return pairs(left, right, func(a, b value) value {
		if op == "!=" || op == "is not" {
			return not(equal(a, b))
		}
		if op == "==" || op == "is" {
			return equal(a, b)
		}
		x, aIsNumber := a.(number)
		y, bIsNumber := b.(number)
		if !aIsNumber || !bIsNumber {
			return derived(a, b)
		}
		return boolean(x == y && len(op) == 2 || x < y && op[0] == '<' || x > y && op[0] == '>')
	})
}

func equal(a, b value) value {
	x, aIsConstant := constant(a)
	y, bIsConstant := constant(b)
	if aIsConstant && bIsConstant {
		return boolean(x == y)
	}
	if isNone(a) {
		a, b = b, a
	}
	switch a.(type) {
	case str, *list, *dict, *instance, *module, *query:
		if isNone(b) {
			return boolean(false)
		}
	}
	return derived(a, b)
}

func (in *interpreter) contains(container, item value, line int) value {
	return pairs(container, item, func(container, item value) value {
		switch container := container.(type) {
		case str:
			if part, isText := item.(str); isText && part.Known && container.Known {
				return boolean(strings.Contains(container.Text, part.Text))
			}
		case symbol:
			if container == "os.environ" {
				found := in.getenv(item, none{}, line)
				in.noteTested(found)
				return compare("is not", found, none{})
			}
		case *list, *dict:
			items := in.iterate(container, line)
			var result value = boolean(false)
			for _, candidate := range items.items {
				if same := compare("==", candidate, item); same == boolean(true) && !items.open {
					return same
				} else if same != boolean(false) || items.open {
					result = derived(result, same)
				}
			}
			return result
		}
		return derived(container, item)
	})
}

func (in *interpreter) arithmetic(op string, left, right value, line int) value {
	if layout, isText := left.(str); isText && op == "%" {
		return percent(layout, right)
	}
	return pairs(left, right, func(a, b value) value {
		switch a := a.(type) {
		case number:
			if n, isNumber := b.(number); isNumber && (op == "+" || op == "-") {
				return map[string]number{"+": a + n, "-": a - n}[op]
			}
		case *list:
			if op == "+" || op == "|" {
				more := in.iterate(b, line)
				sum := &list{items: slices.Clone(a.items), open: a.open || more.open, fixed: a.fixed}
				sum.add(more.items...)
				return sum
			}
			return samples(slices.Clone(a.items)...)
		case *dict:
			sum := &dict{}
			sum.update(a, false)
			sum.update(b, false)
			return sum
		case *class, symbol:
			if op == "|" { // A type annotation.
				return a
			}
		}
		_, aIsText := a.(str)
		if _, bIsText := b.(str); op == "+" && (aIsText || bIsText) {
			return concat(a, b)
		}
		return derived(a, b)
	})
}

var (
	percentField = regexp.MustCompile(`%(?:\((\w+)\))?[-+ #0-9.]*[a-zA-Z%]`)
	braceField   = regexp.MustCompile(`\{\{|\}\}|\{(\w*)[^{}]*\}`)
)

// interpolate replaces each field of a layout, which is given the field's text and its name.
func interpolate(layout str, fields *regexp.Regexp, fill func(field, name string) value) value {
	var parts []value
	rest := layout.Pattern()
	for {
		match := fields.FindStringSubmatchIndex(rest)
		if match == nil {
			return concat(append(parts, text(rest))...)
		}
		parts = append(parts, text(rest[:match[0]]), fill(rest[match[0]:match[1]], rest[max(match[2], 0):max(match[3], 0)]))
		rest = rest[match[1]:]
	}
}

func percent(layout str, operand value) value {
	args, next := positional(0, operand), -1
	if items, isTuple := operand.(*list); isTuple && !items.open {
		args = positional(0, items.items...)
	}
	return interpolate(layout, percentField, func(written, name string) value {
		switch {
		case written == "%%":
			return text("%")
		case name != "":
			return join(field(operand, name))
		}
		if next++; written != "%s" && written != "%d" {
			return unknown{}
		}
		return args.at(next)
	})
}

func format(layout str, args *arguments) value {
	next := -1
	return interpolate(layout, braceField, func(written, name string) value {
		if written == "{{" || written == "}}" {
			return text(written[:1])
		}
		position, err := strconv.Atoi(name)
		if name == "" {
			next++
			position = next
		} else if err != nil {
			position = -1
		}
		if written != "{"+name+"}" {
			return unknown{}
		}
		return join(args.get(position, name))
	})
}

// cut takes a slice; a bound that is nil was left out.
func cut(owner, low, high, step value) value {
	bounds := func(length int) (from, to int, known bool) {
		a, lowKnown := cmp.Or(low, value(number(0))).(number)
		b, highKnown := cmp.Or(high, value(number(length))).(number)
		clamp := func(n number) int {
			if n < 0 {
				n += number(length)
			}
			return int(min(max(n, 0), number(length)))
		}
		return clamp(a), max(clamp(a), clamp(b)), lowKnown && highKnown && step == nil
	}
	switch owner := owner.(type) {
	case str:
		if from, to, known := bounds(len(owner.Text)); known && owner.Known {
			return text(owner.Text[from:to])
		}
	case *list:
		if from, to, known := bounds(len(owner.items)); known && !owner.open {
			return &list{items: slices.Clone(owner.items[from:to]), fixed: owner.fixed}
		}
		return samples(slices.Clone(owner.items)...)
	}
	return derived(owner)
}
