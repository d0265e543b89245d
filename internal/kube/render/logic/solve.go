package logic

import (
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/kube"
)

// Setting is one --set: a scalar at a path.
type Setting struct {
	Path  Path
	Value any
}

// state is the chart's values with some settings made. It is never changed, only extended.
type state struct {
	values   any
	settings []Setting
	// guessed is set when a value's shape came from its use alone, and so may be wrong.
	guessed bool
}

func (s state) configuration() kube.Configuration {
	var configuration kube.Configuration
	for _, setting := range s.settings {
		value := strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`).Replace(printed(setting.Value))
		pair := setting.Path.String() + "=" + value
		if text, isText := setting.Value.(string); isText && looksTyped(text) {
			configuration.SetString = append(configuration.SetString, pair)
		} else if setting.Value == nil {
			configuration.Set = append(configuration.Set, pair+"null")
		} else {
			configuration.Set = append(configuration.Set, pair)
		}
	}
	slices.Sort(configuration.Set)
	slices.Sort(configuration.SetString)
	return configuration
}

// looksTyped reports whether --set would take the text for a boolean, a number or null.
func looksTyped(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil || slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text))
}

// reach extends the state until the branch runs. Conditions that cannot be evaluated, such as
// those on the cluster's version, are hoped to hold.
func (a *Analysis) reach(target *branch, s state) (state, bool) {
	for _, branch := range target.chain() {
		if solved, ok := a.solve(branch.condition, true, s); ok {
			s = solved
		} else if branch.condition.test(s.values) == no {
			return s, false
		}
	}
	return s, target.runs(s.values) != no
}

// solve extends the state so that the expression is true or false, with as few settings as it can.
func (a *Analysis) solve(e *expr, want bool, s state) (state, bool) {
	if e.test(s.values) == verdictOf(want) {
		return s, true
	}
	switch e.op {
	case opValue:
		if want {
			return a.fill(e.path, s)
		}
		return a.clear(e.path, s)
	case opNot:
		return a.solve(e.args[0], !want, s)
	case opDerived, opLength:
		return a.solve(e.args[0], want, s)
	case opAnd, opOr, opText:
		if (e.op == opAnd) == want {
			return a.solveAll(e.args, want, s)
		}
		for _, arg := range e.args {
			if solved, ok := a.solve(arg, want, s); ok {
				return solved, true
			}
		}
	case opChoice:
		return a.choose(e, s, func(side *expr, s state) (state, bool) { return a.solve(side, want, s) })
	case opEqual:
		return a.solveEqual(e.args[0], e.args[1], want, s)
	case opGreater:
		return a.solveGreater(e.args[0], e.args[1], want, s)
	case opHas:
		return a.solveHas(e.args[0], e.args[1], want, s)
	}
	return s, false
}

func (a *Analysis) solveAll(args []*expr, want bool, s state) (state, bool) {
	for _, arg := range args {
		if solved, ok := a.solve(arg, want, s); ok {
			s = solved
		} else if arg.test(s.values) != maybe {
			return s, false
		}
	}
	return s, true
}

// choose solves one side of a choice, trying first the side that is already taken.
func (a *Analysis) choose(choice *expr, s state, solveSide func(*expr, state) (state, bool)) (state, bool) {
	taken := choice.args[0].test(s.values) == yes
	for _, truth := range []bool{taken, !taken} {
		side := choice.args[2]
		if truth {
			side = choice.args[1]
		}
		if chosen, ok := a.solve(choice.args[0], truth, s); ok {
			if solved, ok := solveSide(side, chosen); ok {
				return solved, true
			}
		}
	}
	return s, false
}

func (a *Analysis) solveEqual(left, right *expr, want bool, s state) (state, bool) {
	if left.op == opConst {
		left, right = right, left
	}
	target, known := right.eval(s.values)
	if !known {
		return s, false
	}
	if want {
		return a.equate(left, target, s)
	}
	if text := printed(target); text == "true" || text == "false" {
		if _, isText := target.(string); isText {
			return a.equateOrClear(left, strconv.FormatBool(text == "false"), s)
		}
		return a.equate(left, text == "false", s)
	}
	// Any other text would be a made-up mode that the chart was never meant to have.
	if isTrue(target) {
		return s, false
	}
	return a.solve(left, true, s)
}

func (a *Analysis) equateOrClear(e *expr, target string, s state) (state, bool) {
	if solved, ok := a.equate(e, target, s); ok {
		return solved, true
	}
	return a.equate(e, "", s)
}

// equate extends the state so that the expression has the given value.
func (a *Analysis) equate(e *expr, target any, s state) (state, bool) {
	if value, known := e.eval(s.values); known && printed(value) == printed(target) {
		return s, true
	}
	switch e.op {
	case opValue:
		return a.assign(e.path, target, s)
	case opChoice:
		return a.choose(e, s, func(side *expr, s state) (state, bool) { return a.equate(side, target, s) })
	case opOr, opText, opDerived:
		for _, arg := range e.args {
			if solved, ok := a.equate(arg, target, s); ok {
				return solved, true
			}
		}
	case opLength:
		return a.solve(e.args[0], isTrue(target), s)
	case opNot, opAnd, opEqual:
		if text := printed(target); text == "true" || text == "false" {
			return a.solve(e, text == "true", s)
		}
	}
	return s, false
}

// assign sets a value to a constant of the template, if it is of the type of the default.
func (a *Analysis) assign(path Path, target any, s state) (state, bool) {
	text := printed(target)
	_, isFlag := target.(bool)
	switch current := lookup(s.values, path).(type) {
	case bool:
		if text != "true" && text != "false" {
			return s, false
		}
		target = text == "true"
	case string:
		if isFlag && current != "true" && current != "false" {
			return s, false
		}
		target = text
	case float64:
		if _, isNumber := target.(float64); !isNumber {
			return s, false
		}
	case nil:
		if isFlag && a.usageOf(path).printed {
			return s, false
		}
	default:
		return s, false
	}
	return a.set(path, target, s)
}

func (a *Analysis) solveGreater(left, right *expr, want bool, s state) (state, bool) {
	step := 1.0
	if left.op == opConst {
		left, right, step = right, left, -1
	}
	bound, isNumber := right.value.(float64)
	if !isNumber {
		return s, false
	}
	if want {
		bound += step
	}
	return a.equate(left, bound, s)
}

func (a *Analysis) solveHas(item, collection *expr, want bool, s state) (state, bool) {
	if !want {
		return s, false
	}
	if collection.op == opList && len(collection.args) > 0 {
		return a.solveEqual(item, collection.args[0], true, s)
	}
	target, known := item.eval(s.values)
	sources := collection.sources()
	if !known || len(sources) == 0 {
		return s, false
	}
	if _, isList := lookup(s.values, sources[0]).([]any); isList || a.usageOf(sources[0]).ranged && collection.op != opDerived {
		s.guessed = s.guessed || !isList
		return a.set(sources[0].child(anyItem), target, s)
	}
	return a.assign(sources[0], target, s)
}

func (a *Analysis) clear(path Path, s state) (state, bool) {
	switch lookup(s.values, path).(type) {
	case bool:
		return a.set(path, false, s)
	case string:
		return a.set(path, "", s)
	}
	return s, false
}

// set adds a setting, unless it would undo an earlier one or cannot be said with --set.
func (a *Analysis) set(path Path, value any, s state) (state, bool) {
	if len(path) == 0 || value == false && bringsOwnAccount(path) || renames(path) {
		return s, false
	}
	concrete := slices.Clone(path)
	for i, step := range path {
		switch holder := lookup(s.values, concrete[:i]).(type) {
		case map[string]any:
			if step == anyItem {
				concrete[i] = a.itemKey(holder, path[:i])
			}
		case []any:
			// --set replaces a list whole, so it cannot adjust one that has defaults.
			if step != anyItem || len(holder) > 0 && !s.sets(concrete[:i]) {
				return s, false
			}
			concrete[i] = firstItem
		case nil:
			if step == anyItem && a.usageOf(path[:i]).keyed {
				concrete[i] = a.itemKey(nil, path[:i])
			} else if step == anyItem {
				concrete[i] = firstItem
			}
		default:
			return s, false
		}
	}
	if s.sets(concrete) {
		return s, false
	}
	s.values = replaced(s.values, concrete, value)
	s.settings = append(slices.Clip(s.settings), Setting{concrete, value})
	return s, true
}

func (s state) sets(path Path) bool {
	return slices.ContainsFunc(s.settings, func(setting Setting) bool { return setting.Path.overlaps(path) })
}

// bringsOwnAccount recognises switches such as rbac.create. Who turns one off supplies the
// objects in another way, so their absence would be no fault.
func bringsOwnAccount(path Path) bool {
	name := strings.ToLower(strings.Join(path[max(0, len(path)-2):], "."))
	isAbout := strings.Contains(name, "rbac") || strings.Contains(name, "serviceaccount") || strings.Contains(name, "role")
	return isAbout && (strings.Contains(name, "create") || strings.HasSuffix(name, ".enabled") ||
		strings.HasSuffix(name, "rbacenabled") || strings.HasSuffix(name, "rbac"))
}

// renames recognises nameOverride and its like. A made-up name for everything would leave no
// name that a rule could judge.
func renames(path Path) bool {
	name := strings.ToLower(path.name())
	return strings.HasSuffix(name, "nameoverride") || strings.HasPrefix(name, "kubeversion")
}
