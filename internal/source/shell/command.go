package shell

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

func (sh *shell) call(call *syntax.CallExpr) outcome {
	args := sh.fields(call.Args)
	if len(args) == 0 {
		status := yes
		for _, assign := range call.Assigns {
			sh.assign(assign)
			if !sh.variables[assign.Name.Value].value.Known {
				status = maybe // That of a command substitution.
			}
		}
		return silent(status)
	}
	for _, assign := range call.Assigns {
		name := assign.Name.Value
		defer sh.restore(name, sh.saved(name))
		sh.assign(assign)
		sh.export(name)
	}
	if alias, isAlias := sh.aliases[call.Args[0].Lit()]; isAlias {
		var split splitter
		split.addSplit(alias, " \t")
		split.end()
		args = append(split.fields, args[1:]...)
	}
	if len(args) == 0 {
		return silent(yes)
	}
	if function, defined := sh.functions[args[0].Text]; defined {
		return sh.callFunction(function, args)
	}
	return sh.run(args, call)
}

func (sh *shell) saved(name string) *variable {
	if before, isSet := sh.variables[name]; isSet {
		return &before
	}
	return nil
}

func (sh *shell) restore(name string, before *variable) {
	if before == nil {
		delete(sh.variables, name)
	} else {
		sh.variables[name] = *before
	}
}

func (sh *shell) export(name string) {
	if found, isSet := sh.variables[name]; isSet {
		found.exported = true
		sh.variables[name] = found
	}
}

func (sh *shell) assign(assign *syntax.Assign) {
	name := assign.Name.Value
	before := sh.variables[name]
	switch {
	case assign.Array != nil:
		elements := []source.Value{}
		if assign.Append {
			elements = append(elements, before.elements...)
		}
		for _, item := range assign.Array.Elems {
			if item.Value != nil && len(elements) < maxFields {
				elements = append(elements, sh.fields([]*syntax.Word{item.Value})...)
			}
		}
		sh.variables[name] = variable{value: joinWords(elements), elements: elements}
	case assign.Index != nil:
		sh.word(assign.Value)
		sh.variables[name] = variable{value: source.Unknown(), elements: []source.Value{source.Unknown()}}
	case assign.Append && before.value != source.Value{}:
		sh.set(name, source.Concat(before.value, sh.word(assign.Value)))
	default:
		sh.set(name, sh.word(assign.Value))
	}
}

func (sh *shell) declare(clause *syntax.DeclClause) {
	variant := clause.Variant.Value
	for _, assign := range clause.Args {
		if assign.Name == nil {
			// export $(cat .env) and the like set variables that cannot be named.
			if word := sh.word(assign.Value); !word.Known {
				sh.envOpen = true
			}
			continue
		}
		name := assign.Name.Value
		isLocal := sh.locals != nil && variant != "export" && variant != "readonly"
		if _, hidden := sh.locals[name]; isLocal && !hidden {
			sh.locals[name] = sh.saved(name)
		}
		if !assign.Naked {
			sh.assign(assign)
		} else if isLocal {
			sh.set(name, source.Literal(""))
		}
		if variant == "export" {
			sh.export(name)
		}
	}
}

func (sh *shell) callFunction(function function, args []source.Value) outcome {
	if sh.depth >= maxDepth {
		return unknownOutcome()
	}
	outer, outerArgs := sh.scope, sh.args
	locals := map[string]*variable{}
	sh.script, sh.locals = function.script, locals
	sh.args = append([]source.Value{outerArgs[0]}, args[1:]...)
	sh.depth++
	result := sh.stmt(function.body)
	for name, before := range locals {
		sh.restore(name, before)
	}
	sh.scope, sh.args = outer, outerArgs
	if result.jump <= returns {
		result.jump = none
	}
	return result
}

// run follows a builtin, or hands the command to the host.
func (sh *shell) run(args []source.Value, at syntax.Node) outcome {
	if len(args) == 0 {
		return silent(yes)
	}
	if result, isBuiltin := sh.builtin(args[0].Text, args[1:], at); isBuiltin {
		return result
	}
	if output, isFilter := sh.filter(path.Base(args[0].Text), args[1:], at); isFilter {
		return outcome{output: output}
	}
	return outcome{output: sh.host.Start(source.Process{
		Position: sh.position(at), Args: args, Env: sh.environment(), Dir: sh.dir, Stdin: sh.stdin,
		ReadFile: sh.readFile, Confidence: sh.confidence, When: sh.when,
	})}
}

func (sh *shell) builtin(name string, args []source.Value, at syntax.Node) (outcome, bool) {
	switch name {
	case "true", ":", "umask", "ulimit", "shopt", "wait", "hash":
	case "false":
		return silent(no), true
	case "[", "test":
		if name == "[" && len(args) > 0 {
			args = args[:len(args)-1]
		}
		return silent(testArgs(args)), true
	case "exit", "return":
		return leave(name, args), true
	case "break", "continue":
		return outcome{status: yes, output: source.Literal(""), jump: breaks}, true
	case "exec", "command", "builtin":
		if len(args) > 0 && strings.EqualFold(args[0].Text, "-v") {
			return outcome{output: args[len(args)-1]}, true
		}
		result := sh.run(operands(args, true), at)
		if name == "exec" && len(args) > 0 {
			result.jump = exits
		}
		return result, true
	case "eval":
		return sh.evaluate(source.ScriptAt(sh.position(at), joinWords(args).Pattern())), true
	case "trap":
		if args = operands(args, true); len(args) > 1 {
			sh.both(false, func() outcome {
				sh.evaluate(source.ScriptAt(sh.position(at), args[0].Pattern()))
				return silent(yes)
			}, func() outcome { return silent(yes) })
		}
	case ".", "source":
		return sh.source(args, at), true
	case "cd", "pushd":
		if args = operands(args, false); len(args) > 0 {
			sh.dir = sh.absolute(args[0].Pattern())
		}
	case "set":
		sh.setOptions(args)
	case "shift":
		n := 1
		if len(args) > 0 {
			n, _ = strconv.Atoi(args[0].Text)
		}
		sh.args = slices.Concat(sh.args[:1], sh.args[min(max(n, 0), len(sh.args)-1)+1:])
	case "unset":
		for _, name := range source.Patterns(args) {
			if !slices.Contains(sh.discarded, name) {
				sh.discarded = append(sh.discarded, name)
			}
		}
		maps.DeleteFunc(sh.variables, func(name string, _ variable) bool { return slices.Contains(source.Patterns(args), name) })
	case "alias":
		for _, arg := range args {
			if name, text, ok := strings.Cut(arg.Text, "="); ok {
				sh.aliases[name] = source.Partial(text)
			}
		}
	case "read", "mapfile", "readarray", "getopts":
		for _, arg := range operands(args, false) {
			if syntax.ValidName(arg.Text) {
				sh.set(arg.Text, source.Unknown())
			}
		}
		return silent(maybe), true
	default:
		return outcome{}, false
	}
	return silent(yes), true
}

func leave(name string, args []source.Value) outcome {
	result := outcome{output: source.Literal(""), jump: exits}
	if len(args) > 0 && args[0].Known {
		result.status = truthOf(args[0].Text == "0")
	}
	if name == "return" {
		result.jump = returns
	} else if result.status == no {
		result.jump = fails
	}
	return result
}

// operands drops the options from arguments: only the leading ones, or all.
func operands(args []source.Value, leadingOnly bool) []source.Value {
	isOption := func(arg source.Value) bool { return len(arg.Text) > 1 && arg.Text[0] == '-' }
	if !leadingOnly {
		return slices.DeleteFunc(slices.Clone(args), isOption)
	}
	for len(args) > 0 && isOption(args[0]) {
		args = args[1:]
	}
	return args
}

func (sh *shell) evaluate(script source.Script) outcome {
	result, err := sh.include(script)
	if err != nil {
		sh.behavior.EnvOpen = true
		sh.behavior.Unresolved = append(sh.behavior.Unresolved, finding.Gap{Position: script.Locate(1), Reason: err.Error()})
		return unknownOutcome()
	}
	return result
}

func (sh *shell) source(args []source.Value, at syntax.Node) outcome {
	if len(args) == 0 {
		return silent(no)
	}
	script, found := sh.host.Open(sh.absolute(args[0].Pattern()))
	if text, written := sh.files[sh.absolute(args[0].Pattern())]; written && text.Pattern() != source.Hole {
		script, found = source.ScriptAt(sh.position(at), text.Pattern()), true
	}
	if !found {
		// The file may read any variable, and set any.
		sh.envOpen, sh.behavior.EnvOpen, sh.sourcedUnseen = true, true, true
		return unknownOutcome()
	}
	result := sh.evaluate(script)
	if result.jump == returns {
		result.jump = none
	}
	return result
}

func (sh *shell) setOptions(args []source.Value) {
	for i, arg := range args {
		on := strings.HasPrefix(arg.Text, "-")
		switch {
		case arg.Text == "--":
			sh.args = slices.Concat(sh.args[:1], args[i+1:])
			return
		case on || strings.HasPrefix(arg.Text, "+"):
			next := ""
			if i+1 < len(args) {
				next = args[i+1].Text
			}
			if strings.Contains(arg.Text, "u") || next == "nounset" {
				sh.noUnset = on
			}
			if strings.Contains(arg.Text, "a") || next == "allexport" {
				sh.allExport = on
			}
		case i == 0:
			sh.args = slices.Concat(sh.args[:1], args)
			return
		}
	}
}
