package workflow

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/source"
	"crosscheck/internal/source/shell"
)

// Call is a step starting a script of the repository.
type Call struct {
	Step   Step
	Script string
	// Process has the script as its first argument, and the variables that it gets.
	Process source.Process
}

var (
	// runners are the words after which a file is run, and not merely named as by "chmod +x".
	runners = regexp.MustCompile(`^(?:(?:ba|z|da)?sh|python[\d.]*|node|tsx|bun|run|exec|env|time|--command)$`)
	shells  = regexp.MustCompile(`^(?:ba|z|da)?sh$`)
)

// Calls follows each step's shell, without running it, to the scripts that it starts.
func (j Job) Calls(ctx context.Context, tree *git.Tree) []Call {
	host := &Checkout{Tree: tree}
	for _, step := range j.Steps {
		if step.Run == "" {
			continue
		}
		host.step = step
		process := source.Process{Position: step.Position, Dir: path.Join("/", step.Dir), Env: map[string]source.Value{}, Confidence: finding.Error}
		for name, setting := range step.Env {
			process.Env[name] = source.Partial(Expression.ReplaceAllString(setting.Value, source.Hole))
		}
		host.follow(ctx, step.Run, process)
	}
	return host.calls
}

// Checkout is a tree as the root folder of a shell.
type Checkout struct {
	Tree *git.Tree

	step  Step
	calls []Call
	// nested holds the text of each "sh -c" that is still to be followed.
	nested []source.Process
}

func (c *Checkout) follow(ctx context.Context, text string, process source.Process) {
	// A step in another language fails to parse, and then starts nothing that can be seen.
	_, _ = shell.Run(ctx, source.ScriptAt(process.Position, Expression.ReplaceAllString(text, source.Hole)), process, true, c)
	nested := c.nested
	c.nested = nil
	for _, inner := range nested {
		script := inner.Args[0].Pattern()
		if inner.Args = nil; len(script) < len(text) {
			c.follow(ctx, script, inner)
		}
	}
}

// Start implements shell.Host.
func (c *Checkout) Start(process source.Process) source.Value {
	args, runs := process.Args, true
	for i, arg := range args {
		word := arg.Pattern()
		file := strings.TrimPrefix(path.Join(process.Dir, word), "/")
		entry, err := c.Tree.Lookup(file)
		switch {
		case word == "-c" && i > 0 && i+1 < len(args) && shells.MatchString(args[i-1].Text):
			process.Args = args[i+1:]
			c.nested = append(c.nested, process)
			return source.Unknown()
		case runs && err == nil && !entry.Mode.IsDir() && !path.IsAbs(word) && (i > 0 || strings.Contains(word, "/")):
			process.Args = slices.Clone(args[i:])
			c.calls = append(c.calls, Call{c.step, entry.Path, process})
			return source.Unknown()
		case runners.MatchString(path.Base(word)):
			runs = true
		case !strings.HasPrefix(word, "-"):
			runs = false
		}
	}
	return source.Unknown()
}

// Open implements shell.Host.
func (c *Checkout) Open(name string) (source.Script, bool) {
	file := strings.TrimPrefix(path.Clean(name), "/")
	text, err := c.Tree.ReadText(file)
	return source.ScriptFrom(finding.Position{Path: file, Line: 1}, text), err == nil
}
