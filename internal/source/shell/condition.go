package shell

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"crosscheck/internal/source"
)

func or(a, b truth) truth {
	switch {
	case a == yes || b == yes:
		return yes
	case a == no && b == no:
		return no
	}
	return maybe
}

func and(a, b truth) truth { return or(a.not(), b.not()).not() }

// testExpr answers [[ ... ]].
func (sh *shell) testExpr(expr syntax.TestExpr) truth {
	switch expr := expr.(type) {
	case *syntax.Word:
		return nonEmpty(sh.word(expr))
	case *syntax.ParenTest:
		return sh.testExpr(expr.X)
	case *syntax.UnaryTest:
		word, isWord := expr.X.(*syntax.Word)
		if expr.Op == syntax.TsNot || !isWord {
			return sh.testExpr(expr.X).not()
		}
		if expr.Op == syntax.TsVarSet {
			_, isSet := sh.lookup(word.Lit(), word, guarded)
			return isSet
		}
		return unaryTest(expr.Op.String(), sh.word(word))
	case *syntax.BinaryTest:
		switch expr.Op {
		case syntax.AndTest:
			return and(sh.testExpr(expr.X), sh.testExpr(expr.Y))
		case syntax.OrTest:
			return or(sh.testExpr(expr.X), sh.testExpr(expr.Y))
		}
		left, leftIsWord := expr.X.(*syntax.Word)
		right, rightIsWord := expr.Y.(*syntax.Word)
		if !leftIsWord || !rightIsWord {
			return maybe
		}
		switch op := expr.Op.String(); op {
		case "==", "=":
			return matches(sh.pattern(right), sh.word(left))
		case "!=":
			return matches(sh.pattern(right), sh.word(left)).not()
		default:
			return binaryTest(sh.word(left), op, sh.word(right))
		}
	}
	return maybe
}

// testArgs answers test and [ ... ].
func testArgs(args []source.Value) truth {
	if len(args) > 3 {
		for _, joiner := range []struct {
			word string
			join func(a, b truth) truth
		}{{"-o", or}, {"-a", and}} {
			if i := slices.Index(source.Patterns(args), joiner.word); i > 0 {
				return joiner.join(testArgs(args[:i]), testArgs(args[i+1:]))
			}
		}
	}
	switch {
	case len(args) == 0:
		return no
	case len(args) == 1:
		return nonEmpty(args[0])
	case args[0].Text == "!":
		return testArgs(args[1:]).not()
	case len(args) == 2:
		return unaryTest(args[0].Text, args[1])
	case len(args) == 3:
		return binaryTest(args[0], args[1].Text, args[2])
	}
	return maybe
}

func nonEmpty(value source.Value) truth {
	// A list of names may have no members, and what is printed of a manifest may be nothing.
	if value.Known || strings.ReplaceAll(value.Text, source.Hole, "") != "" && !nameList.MatchString(value.Text) && !isDocument(value) {
		return truthOf(value.Text != "")
	}
	return maybe
}

func unaryTest(op string, operand source.Value) truth {
	switch op {
	case "-n":
		return nonEmpty(operand)
	case "-z":
		return nonEmpty(operand).not()
	}
	return maybe
}

func binaryTest(left source.Value, op string, right source.Value) truth {
	if !left.Known || !right.Known {
		return maybe
	}
	switch op {
	case "=", "==":
		return truthOf(left.Text == right.Text)
	case "!=":
		return truthOf(left.Text != right.Text)
	}
	a, errA := strconv.Atoi(left.Text)
	b, errB := strconv.Atoi(right.Text)
	orders, isNumeric := numericTests[op]
	if errA != nil || errB != nil || !isNumeric {
		return maybe
	}
	return truthOf(slices.Contains(orders, cmp.Compare(a, b)))
}

var numericTests = map[string][]int{"-eq": {0}, "-ne": {-1, 1}, "-lt": {-1}, "-le": {-1, 0}, "-gt": {1}, "-ge": {0, 1}}

func matches(glob, subject source.Value) truth {
	if glob.Text == "*" {
		return yes
	}
	matcher := compile(glob)
	if matcher == nil || !subject.Known {
		return maybe
	}
	return truthOf(matcher.MatchString(subject.Text))
}

// compile turns a known glob into a matcher of whole strings, or else gives nil.
func compile(glob source.Value) *regexp.Regexp {
	expr, err := pattern.Regexp(glob.Text, pattern.EntireString)
	if err != nil || !glob.Known {
		return nil
	}
	matcher, _ := regexp.Compile(expr)
	return matcher
}
