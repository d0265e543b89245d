package program

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

// makefile is a Makefile with its includes. Conditions are ignored: every branch is read.
type makefile struct {
	dir       string
	variables map[string]string
	defined   map[string]finding.Position
	commands  []makeCommand
	included  map[string]bool
	// budget counts down the references that may still be expanded.
	budget int
}

type makeCommand struct {
	finding.Position
	target, text string
}

var (
	makeAssignment = regexp.MustCompile(`^(?:(?:export|override)\s+)?([\w.$(){}-]+)\s*(\?=|\+=|!=|:{0,3}=)\s*(.*)$`)
	makeInclude    = regexp.MustCompile(`^-?s?include\s+(.*)$`)
	makeRule       = regexp.MustCompile(`^([^\s:=#][^:=]*):`)
	imageVariable  = regexp.MustCompile(`(?i)^(?:docker_|container_|operator_|controller_)?(?:img|image)(?:_name|_tag_base|_repo|_repository)?$`)
)

func (r *recipeReader) makefile(name string) {
	m := &makefile{
		dir: path.Dir(name), variables: map[string]string{"CURDIR": "/" + path.Dir(name), "PWD": "/" + path.Dir(name)},
		defined: map[string]finding.Position{}, included: map[string]bool{},
	}
	r.include(m, name)
	for _, command := range m.commands {
		if !buildWord.MatchString(command.text) && !strings.Contains(strings.ToUpper(command.text), "BUILD") {
			continue
		}
		m.variables["@"] = command.target
		r.script(source.ScriptAt(command.Position, strings.TrimLeft(m.expand(command.text), "@-+ \t")), m.dir, nil)
	}
	for _, variable := range slices.Sorted(maps.Keys(m.defined)) {
		if imageVariable.MatchString(variable) && m.dir == "." {
			r.found.published = append(r.found.published, imageRecipe{Position: m.defined[variable], image: ParseReference(m.expand(m.variables[variable]))})
		}
	}
}

func (r *recipeReader) include(m *makefile, name string) {
	if m.included[name] {
		return
	}
	m.included[name] = true
	lines := strings.Split(r.read(name), "\n")
	target, macro := "", ""
	for i := 0; i < len(lines); i++ {
		at, line := r.at(name, i+1), lines[i]
		for strings.HasSuffix(line, `\`) && i+1 < len(lines) {
			i++
			line = line[:len(line)-1] + " " + strings.TrimSpace(lines[i])
		}
		trimmed := strings.TrimSpace(line)
		switch {
		case trimmed == "endef":
			macro = ""
		case macro != "":
			m.variables[macro] = strings.TrimPrefix(m.variables[macro]+"\n"+trimmed, "\n")
		case strings.HasPrefix(trimmed, "define "):
			macro = strings.Fields(trimmed)[1]
		case strings.HasPrefix(line, "\t") && target != "":
			m.commands = append(m.commands, makeCommand{at, target, trimmed})
		case makeAssignment.MatchString(trimmed):
			m.assign(makeAssignment.FindStringSubmatch(trimmed), at)
		case makeInclude.MatchString(trimmed):
			for file := range strings.FieldsSeq(m.expand(makeInclude.FindStringSubmatch(trimmed)[1])) {
				r.include(m, inTree(file, m.dir))
			}
		case makeRule.MatchString(line):
			target = makeRule.FindStringSubmatch(line)[1]
		}
	}
}

func (m *makefile) assign(match []string, at finding.Position) {
	name, op := match[1], match[2]
	value, _, _ := strings.Cut(match[3], "#")
	value = strings.TrimSpace(value)
	before, isSet := m.variables[name]
	switch {
	case op == "?=" && isSet:
		return
	case op == "+=":
		value = before + " " + value
	case op == "!=":
		value = source.Hole
	case strings.HasPrefix(op, ":"):
		value = strings.ReplaceAll(m.expand(value), "$", "$$")
	}
	if len(value) <= maxMakeValue {
		m.variables[name], m.defined[name] = value, at
	}
}

// The limits stop variables that refer to each other from running away.
const (
	maxMakeReferences = 500
	maxMakeValue      = 16 << 10
)

func (m *makefile) expand(text string) string {
	m.budget = maxMakeReferences
	return m.substitute(text, nil)
}

func (m *makefile) substitute(text string, params []string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found || after == "" {
			return out.String()
		}
		name, rest := after[:1], after[1:]
		if name == "(" || name == "{" {
			end := closingBracket(after)
			name, rest = after[1:end], after[min(end+1, len(after)):]
		}
		out.WriteString(m.reference(name, params))
		text = rest
	}
}

func closingBracket(text string) int {
	depth := 0
	for i, c := range text {
		switch c {
		case '(', '{':
			depth++
		case ')', '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

func (m *makefile) reference(name string, params []string) string {
	if name == "$" {
		return name
	}
	if m.budget--; m.budget < 0 {
		return source.Hole
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 0 && n < len(params) {
		return params[n]
	}
	function, operand, isFunction := strings.Cut(name, " ")
	if !isFunction {
		value, isSet := m.variables[m.substitute(name, params)]
		if !isSet {
			return source.Hole
		}
		return m.substitute(value, params)
	}
	switch function {
	case "call":
		args := strings.Split(m.substitute(operand, params), ",")
		return m.substitute(cmp.Or(m.variables[strings.TrimSpace(args[0])], source.Hole), args)
	case "strip", "abspath", "realpath":
		return strings.TrimSpace(m.substitute(operand, params))
	case "shell":
		if operand == "pwd" {
			return "/" + m.dir
		}
	}
	return source.Hole
}
