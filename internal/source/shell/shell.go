// Package shell works out what a shell script would start and which variables it would read,
// without running anything. Values that only a run would give become holes.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

// Host is the world around a script.
type Host interface {
	// Start is told of each external command, and returns what that would print.
	Start(source.Process) source.Value
	// Open finds a file by its absolute path.
	Open(name string) (source.Script, bool)
}

// The limits keep a script with deep loops or recursion from running away.
const (
	maxSteps      = 50_000
	maxDepth      = 24
	maxIterations = 64
	// The parser recurses, so these keep it within the stack.
	maxSize    = 512 << 10
	maxNesting = 5000
)

var errTooLong = errors.New("the script is too long to follow")

// Run follows a script as the given process, whose Args[0] is $0. If envOpen is set, a variable
// that the process's Env lacks may still have a value. The result holds the script's own reads;
// what its commands do is for the host to record.
func Run(ctx context.Context, script source.Script, process source.Process, envOpen bool, host Host) (*source.Behavior, error) {
	sh := &shell{
		ctx: ctx, host: host, envOpen: envOpen, inherited: process.ReadFile,
		functions: map[string]function{}, aliases: map[string]source.Value{}, files: map[string]source.Value{},
		reads: map[readKey]int{},
		state: state{variables: map[string]variable{}, dir: cmp.Or(process.Dir, "/"), args: process.Args},
		scope: scope{script: script, stdin: process.Stdin, confidence: process.Confidence, when: process.When},
	}
	for name, value := range process.Env {
		sh.variables[name] = variable{value: value, exported: true, fromEnv: true}
	}
	if len(sh.args) == 0 {
		sh.args = source.Literals("sh")
	}
	if _, err := sh.include(script); err != nil {
		return nil, err
	}
	if sh.steps > maxSteps {
		return &sh.behavior, errTooLong
	}
	return &sh.behavior, ctx.Err()
}

type shell struct {
	ctx       context.Context
	host      Host
	envOpen   bool
	inherited func(string) (source.Value, bool)
	functions map[string]function
	aliases   map[string]source.Value
	// files holds what the script has written.
	files    map[string]source.Value
	behavior source.Behavior
	reads    map[readKey]int
	// missing lists, by index in EnvReads, each read of an unset variable so far.
	missing []int
	// discarded names the variables that the script has unset, which the environment can no longer supply.
	discarded []string
	// sourcedUnseen is true after a file that cannot be read, and may set anything, was sourced.
	sourcedUnseen bool
	// switches counts expansions of variables that the configuration sets to an unknown value.
	switches int
	steps    int
	state
	scope
}

// state is what a subshell copies and the branches of a condition merge.
type state struct {
	variables map[string]variable
	dir       string
	args      []source.Value
	noUnset   bool
	allExport bool
}

// scope is what holds for the statement being followed.
type scope struct {
	script     source.Script
	stdin      source.Value
	confidence finding.Severity
	when       string
	// optional is true where a run may never arrive.
	optional bool
	depth    int
	// locals holds the outer values of the running function's local variables.
	locals map[string]*variable
}

type variable struct {
	value source.Value
	// elements is set for an array.
	elements []source.Value
	exported bool
	// fromEnv is true while the variable may still hold what the process was given.
	fromEnv bool
}

type function struct {
	body   *syntax.Stmt
	script source.Script
}

type readKey struct {
	name     string
	position finding.Position
}

func (s state) clone() state {
	s.variables = maps.Clone(s.variables)
	return s
}

// include follows a script in the current shell, as "." and eval do.
func (sh *shell) include(script source.Script) (outcome, error) {
	if len(script.Text) > maxSize || nesting(script.Text) > maxNesting {
		return outcome{}, errTooLong
	}
	file, err := parse(script.Text)
	if err != nil {
		return outcome{}, fmt.Errorf("the script does not parse: %w", err)
	}
	if sh.depth >= maxDepth {
		return unknownOutcome(), nil
	}
	outer := sh.scope
	defer func() { sh.scope = outer }()
	sh.script = script
	sh.depth++
	return sh.block(file.Stmts), nil
}

// nesting is roughly how deep a text's brackets go.
func nesting(text string) (deepest int) {
	depth := 0
	for _, c := range []byte(text) {
		switch c {
		case '(', '{', '[':
			depth++
		case ')', '}', ']':
			depth = max(depth-1, 0)
		}
		deepest = max(deepest, depth)
	}
	return deepest
}

// parse reports only where a script breaks: the parser's own message may quote a secret.
func parse(text string) (*syntax.File, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(text), "")
	if err == nil {
		return file, nil
	}
	if file, posixErr := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(text), ""); posixErr == nil {
		return file, nil
	}
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok {
		return nil, fmt.Errorf("syntax error on its line %d", parseErr.Pos.Line())
	}
	return nil, errors.New("unsupported syntax")
}

func (sh *shell) position(node syntax.Node) finding.Position {
	return sh.script.Locate(int(node.Pos().Line()))
}

func (sh *shell) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(sh.dir, name)
}

func (sh *shell) readFile(name string) (source.Value, bool) {
	name = sh.absolute(name)
	if text, written := sh.files[name]; written {
		return text, true
	}
	if sh.inherited != nil {
		if text, found := sh.inherited(name); found {
			return text, true
		}
	}
	if script, found := sh.host.Open(name); found {
		return source.Partial(script.Text), true
	}
	return source.Unknown(), false
}

func (sh *shell) environment() map[string]source.Value {
	env := map[string]source.Value{}
	for name, variable := range sh.variables {
		if variable.exported {
			env[name] = variable.value
		}
	}
	return env
}

func (sh *shell) set(name string, value source.Value) {
	sh.variables[name] = variable{value: value, exported: sh.allExport || sh.variables[name].exported}
}

// merge joins the state after another branch into the current one.
func (sh *shell) merge(other state) {
	for name, theirs := range other.variables {
		ours, isSet := sh.variables[name]
		if !isSet {
			// The script may not have assigned it, so a later use can still be a read.
			theirs.fromEnv = true
			sh.variables[name] = theirs
			continue
		}
		if ours.value != theirs.value || len(ours.elements) != len(theirs.elements) {
			ours.value = common(ours.value, theirs.value)
			if ours.elements != nil || theirs.elements != nil {
				ours.elements = commonElements(ours.elements, theirs.elements)
			}
		}
		ours.exported, ours.fromEnv = ours.exported || theirs.exported, ours.fromEnv || theirs.fromEnv
		sh.variables[name] = ours
	}
	for name, ours := range sh.variables {
		if _, isSet := other.variables[name]; !isSet {
			ours.fromEnv = true
			sh.variables[name] = ours
		}
	}
}

// common keeps the words that two values start with, so that "kubectl -n a" and "kubectl" are still kubectl.
func common(a, b source.Value) source.Value {
	if a.Known && b.Known && a.Text == b.Text {
		return source.Literal(a.Text)
	}
	words := commonElements(source.Literals(strings.Fields(a.Text)...), source.Literals(strings.Fields(b.Text)...))
	return source.Partial(strings.Join(source.Patterns(words), " "))
}

func commonElements(a, b []source.Value) []source.Value {
	n := 0
	for n < len(a) && n < len(b) && a[n].Text == b[n].Text {
		n++
	}
	return append(a[:n:n], source.Unknown())
}
