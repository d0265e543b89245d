package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"crosscheck/internal/source"
)

// use says what becomes of an expansion when its variable is unset.
type use int

const (
	bare use = iota
	guarded
	defaulted
	demanded
)

// lookup gives a variable's value and whether it is set, and notes a read of the environment.
func (sh *shell) lookup(name string, at syntax.Node, how use) (source.Value, truth) {
	if value, isSet, isSpecial := sh.special(name); isSpecial {
		return value, isSet
	}
	found, isSet := sh.variables[name]
	if !isSet && suppliedByRuntime(name) {
		return source.Unknown(), maybe
	}
	if !isSet && !slices.Contains(sh.discarded, name) || found.fromEnv {
		index := sh.noteRead(name, at, how)
		if !isSet && !sh.envOpen {
			sh.missing = append(sh.missing, index)
		}
	}
	switch {
	case isSet:
		if !found.value.Known && found.value.Env != "" {
			sh.switches++
		}
		return found.value, yes
	case sh.envOpen:
		sh.switches++
		return source.Value{Text: source.Hole, Env: name}, maybe
	}
	return source.Literal(""), no
}

func (sh *shell) noteRead(name string, at syntax.Node, how use) int {
	key := readKey{name, sh.position(at)}
	index, seen := sh.reads[key]
	if !seen {
		index = len(sh.behavior.EnvReads)
		sh.reads[key] = index
		sh.behavior.EnvReads = append(sh.behavior.EnvReads, source.EnvRead{Position: key.position, Name: name, Defaulted: how == defaulted})
	}
	// A variable that one branch assigned is set without being exported, and so not required.
	found, isSet := sh.variables[name]
	if !sh.optional && !sh.sourcedUnseen && (how == demanded || how == bare && sh.noUnset) && (!isSet || found.exported) {
		sh.behavior.EnvReads[index].Required = true
	}
	return index
}

// suppliedByRuntime reports whether the shell, the image or the kubelet sets a variable.
func suppliedByRuntime(name string) bool {
	switch name {
	case "HOME", "HOSTNAME", "PATH", "PWD", "OLDPWD", "USER", "UID", "EUID", "PPID", "SHELL", "SHLVL", "TERM", "LANG",
		"RANDOM", "SECONDS", "LINENO", "IFS", "OPTARG", "OPTIND", "REPLY", "PIPESTATUS", "FUNCNAME", "OSTYPE",
		"EPOCHSECONDS", "JOB_COMPLETION_INDEX":
		return true
	}
	return strings.HasPrefix(name, "BASH") || strings.HasPrefix(name, "KUBERNETES_PORT") ||
		strings.HasSuffix(name, "_SERVICE_HOST") || strings.Contains(name, "_SERVICE_PORT")
}

func (sh *shell) special(name string) (value source.Value, isSet truth, isSpecial bool) {
	if n, err := strconv.Atoi(name); err == nil {
		if n >= 0 && n < len(sh.args) {
			return sh.args[n], yes, true
		}
		return source.Literal(""), no, true
	}
	switch name {
	case "@", "*":
		return joinWords(sh.args[1:]), truthOf(len(sh.args) > 1), true
	case "#":
		return source.Literal(strconv.Itoa(len(sh.args) - 1)), yes, true
	case "BASH_SOURCE":
		return sh.args[0], yes, true
	case "PWD":
		return source.Partial(sh.dir), yes, true
	}
	return source.Unknown(), yes, name == "_" || !syntax.ValidName(name)
}

func joinWords(words []source.Value) source.Value {
	var parts []source.Value
	for i, word := range words {
		if i > 0 {
			parts = append(parts, source.Literal(" "))
		}
		parts = append(parts, word)
	}
	return source.Concat(parts...)
}

// list expands "$@" and "${array[@]}", which give a field for each element.
func (sh *shell) list(part syntax.WordPart) ([]source.Value, bool) {
	param, ok := part.(*syntax.ParamExp)
	if !ok || param.Param == nil || param.Length || param.Excl || param.Exp != nil {
		return nil, false
	}
	var elements []source.Value
	start := 0
	switch {
	case param.Param.Value == "@":
		elements, start = sh.args, 1
	case literalIndex(param.Index) == "@" && sh.variables[param.Param.Value].elements != nil:
		elements = sh.variables[param.Param.Value].elements
	default:
		return nil, false
	}
	if param.Slice != nil {
		offset, err := strconv.Atoi(literalIndex(param.Slice.Offset))
		if err != nil || offset < 0 || param.Slice.Length != nil {
			return nil, false
		}
		start = offset
	}
	return elements[min(start, len(elements)):], true
}

func literalIndex(index syntax.ArithmExpr) string {
	if word, ok := index.(*syntax.Word); ok {
		return word.Lit()
	}
	return ""
}

func (sh *shell) parameter(param *syntax.ParamExp) source.Value {
	if param.Param == nil {
		return source.Unknown()
	}
	name := param.Param.Value
	if param.Names != 0 {
		sh.behavior.EnvReads = append(sh.behavior.EnvReads, source.EnvRead{Position: sh.position(param), Name: name, Prefix: true})
		return source.Unknown()
	}
	if param.Excl && param.Index == nil {
		indirect, _ := sh.lookup(name, param, bare)
		if !indirect.Known {
			sh.behavior.EnvOpen = true
			return source.Unknown()
		}
		name = indirect.Text
	}
	value, isSet := sh.lookup(name, param, useOf(param))
	if elements := sh.variables[name].elements; elements != nil {
		value = element(elements, param.Index)
	}
	switch {
	case param.Exp != nil:
		return sh.expansion(name, value, isSet, param.Exp)
	case param.Repl != nil:
		old, with := sh.pattern(param.Repl.Orig), sh.word(param.Repl.With)
		if !old.Known || strings.ContainsAny(old.Text, `*?[\#%`) || old.Text == "" || len(value.Text)*len(with.Text) > 1<<20 {
			return source.Unknown()
		}
		count := 1
		if param.Repl.All {
			count = -1
		}
		return source.Partial(strings.Replace(value.Pattern(), old.Text, with.Pattern(), count))
	case param.Length || param.Slice != nil || param.Excl && param.Index != nil:
		return source.Unknown()
	}
	return value
}

func element(elements []source.Value, index syntax.ArithmExpr) source.Value {
	text := literalIndex(index)
	if text == "@" || text == "*" {
		return joinWords(elements)
	}
	if n, err := strconv.Atoi(text); (err == nil || index == nil) && n >= 0 && n < len(elements) {
		return elements[n]
	}
	return source.Unknown()
}

func useOf(param *syntax.ParamExp) use {
	if param.Exp == nil {
		return bare
	}
	switch param.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if param.Exp.Word == nil {
			return guarded
		}
		return defaulted
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return demanded
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return guarded
	}
	return bare
}

func (sh *shell) expansion(name string, value source.Value, present truth, exp *syntax.Expansion) source.Value {
	op := exp.Op.String()
	if strings.HasPrefix(op, ":") {
		present, op = nonEmpty(value), op[1:]
	}
	switch op {
	case "-", "=":
		if present != no {
			return value
		}
		fallback := sh.word(exp.Word)
		if op == "=" {
			sh.set(name, fallback)
		}
		return fallback
	case "?":
		if present == no {
			return source.Unknown()
		}
		return value
	case "+":
		if present == no {
			return source.Literal("")
		}
		if alternative := sh.word(exp.Word); present == yes {
			return alternative
		}
	case ",,":
		value.Text = strings.ToLower(value.Text)
		return value
	case "^^":
		value.Text = strings.ToUpper(value.Text)
		return value
	case "#", "##", "%", "%%":
		return trim(value, sh.pattern(exp.Word), op)
	}
	return source.Unknown()
}

// maxTrimmed bounds the quadratic search for a prefix or suffix.
const maxTrimmed = 512

func trim(value, glob source.Value, op string) source.Value {
	matcher := compile(glob)
	if matcher == nil || !value.Known || len(value.Text) > maxTrimmed {
		return source.Unknown()
	}
	text := value.Text
	for step := range len(text) + 1 {
		size := step
		if len(op) == 2 { // The doubled operators take the longest match.
			size = len(text) - step
		}
		if op[0] == '#' && matcher.MatchString(text[:size]) {
			return source.Literal(text[size:])
		}
		if op[0] == '%' && matcher.MatchString(text[len(text)-size:]) {
			return source.Literal(text[:len(text)-size])
		}
	}
	return value
}
