// Package python works out which API calls a Python program makes and which variables it reads.
// It follows the program from its entry with what the manifests say of its arguments and
// environment, and takes both ways wherever they do not settle a condition. Nothing is run.
package python

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
	"crosscheck/internal/source/python/pysyntax"
)

// Cache holds parsed files by their hashes, so that programs and trees share them. The zero value is ready.
type Cache struct{ files sync.Map }

func (c *Cache) parse(tree *git.Tree, name string) (*pysyntax.File, error) {
	entry, err := tree.Lookup(name)
	if err != nil {
		return nil, err
	}
	once, _ := c.files.LoadOrStore(entry.Hash, sync.OnceValues(func() (*pysyntax.File, error) {
		text, err := tree.ReadText(name)
		if err != nil {
			return nil, err
		}
		return pysyntax.Parse(text)
	}))
	return once.(func() (*pysyntax.File, error))()
}

// Program is one entry of a tree. It is safe for concurrent use.
type Program struct {
	Tree  *git.Tree
	Cache *Cache
	// Entry's own Invocation is not used.
	Entry source.Entry
	// Resources is asked for only when the program names a kind that is not built in.
	Resources func() *resources.Table

	mu   sync.Mutex
	runs []run
}

// run is a finished analysis. It holds for every invocation that agrees on what it consulted.
type run struct {
	invocation source.Invocation
	consulted  map[string]bool
	behavior   *source.Behavior
	steps      int
	err        error
}

// everyVariable marks a run that consulted the whole environment.
const everyVariable = "*"

func (r run) holdsFor(other source.Invocation) bool {
	own := r.invocation
	if own.Namespace != other.Namespace || own.EnvOpen != other.EnvOpen || !slices.Equal(own.Args, other.Args) {
		return false
	}
	if r.consulted[everyVariable] {
		return maps.Equal(own.Env, other.Env)
	}
	for name := range r.consulted {
		before, wasSet := own.Env[name]
		if now, isSet := other.Env[name]; before != now || wasSet != isSet {
			return false
		}
	}
	return true
}

// Behavior follows the program. The result is shared: do not change it.
//
// A chart gives a program dozens of environments. One that is too costly to follow for each is
// followed once with every variable unknown, so that a call behind a variable is only likely.
func (p *Program) Behavior(ctx context.Context, invocation source.Invocation) (*source.Behavior, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	general, err := p.follow(ctx, source.Invocation{Args: invocation.Args, Namespace: invocation.Namespace, EnvOpen: true})
	if err == nil && general.steps > costlySteps {
		return general.behavior, nil
	}
	exact, err := p.follow(ctx, invocation)
	return exact.behavior, err
}

func (p *Program) follow(ctx context.Context, invocation source.Invocation) (run, error) {
	for _, earlier := range p.runs {
		if earlier.holdsFor(invocation) {
			return earlier, earlier.err
		}
	}
	in := newInterpreter(ctx, p, invocation)
	in.start()
	done := run{invocation: invocation, consulted: in.consulted, steps: in.steps, err: cmp.Or(in.err, ctx.Err())}
	if done.err == nil {
		done.behavior = in.result()
	}
	p.runs = append(p.runs, done)
	return done, done.err
}

var errTooLarge = errors.New("the Python program is too large to follow")

// The limits on one run. Past thriftySteps each function is followed once more, whatever its arguments.
const (
	costlySteps  = 500_000
	thriftySteps = 2_000_000
	maxSteps     = 20_000_000
	maxDepth     = 1500
)

type interpreter struct {
	ctx context.Context
	*Program
	source.Invocation
	err          error
	steps, depth int

	*frame
	// effects are those of the running function so far, after those of its callers.
	effects
	behavior source.Behavior

	modules   map[string]*module
	rebound   map[string]bool
	summaries map[summaryKey]*summary
	costs     map[*pysyntax.Def]*cost
	// methods lists the classes that define each method name.
	methods  map[string][]*class
	escaped  []escape
	escapees map[value]bool

	reads     map[source.EnvRead]*source.EnvRead
	consulted map[string]bool
	// assignedEnv holds what the program has put in its own environment.
	assignedEnv map[string]value
	kopf        kopfState
}

// effects are what matters about running a piece of code.
type effects struct {
	calls []source.Call
	// required lists the reads that fail without their variable.
	required []*source.EnvRead
}

func newInterpreter(ctx context.Context, program *Program, invocation source.Invocation) *interpreter {
	return &interpreter{
		ctx: ctx, Program: program, Invocation: invocation, frame: &frame{path: path{confidence: finding.Error}, certain: true},
		modules: map[string]*module{}, rebound: map[string]bool{}, summaries: map[summaryKey]*summary{}, costs: map[*pysyntax.Def]*cost{},
		methods: map[string][]*class{}, escapees: map[value]bool{},
		reads: map[source.EnvRead]*source.EnvRead{}, consulted: map[string]bool{}, assignedEnv: map[string]value{},
	}
}

func (in *interpreter) start() {
	first := in.runEntry()
	if first == nil {
		return
	}
	in.scope = first.scope
	if in.Entry.Callable != "" {
		var target value = first
		for name := range strings.SplitSeq(in.Entry.Callable, ".") {
			target = in.attribute(target, name)
		}
		in.call(target, positional(1))
	}
	// Callbacks may register more callbacks.
	for i := 0; i < len(in.escaped); i++ {
		in.path = path{confidence: in.escaped[i].confidence, optional: true}
		in.call(in.escaped[i].callee, &arguments{named: &dict{}, open: true})
	}
	in.path = path{confidence: finding.Error}
	in.finishKopf()
}

// exhausted counts a step and reports whether the run must end.
func (in *interpreter) exhausted() bool {
	if in.steps++; in.steps > maxSteps {
		in.err = errTooLarge
	} else if in.steps%4096 == 0 && in.err == nil {
		in.err = in.ctx.Err()
	}
	return in.err != nil
}

func (in *interpreter) position(line int) finding.Position {
	return in.scope.module.script.Locate(line)
}

func (in *interpreter) unresolved(at finding.Position, reason string) {
	if gap := (finding.Gap{Position: at, Reason: reason}); !slices.Contains(in.behavior.Unresolved, gap) {
		in.behavior.Unresolved = append(in.behavior.Unresolved, gap)
	}
}

func (in *interpreter) result() *source.Behavior {
	for _, read := range in.required {
		read.Required = true
	}
	behavior := in.behavior
	behavior.Calls = distinct(in.calls)
	for _, read := range in.reads {
		behavior.EnvReads = append(behavior.EnvReads, *read)
	}
	slices.SortFunc(behavior.EnvReads, func(a, b source.EnvRead) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	return &behavior
}

// distinct merges calls that ask for the same on the same line, keeping the most certain.
func distinct(calls []source.Call) []source.Call {
	type key struct {
		finding.Position
		group, resource, verb, keys string
		name, namespace             source.Value
	}
	seen := map[key]int{}
	var merged []source.Call
	for _, call := range calls {
		k := key{call.Position, call.Group, call.Resource, call.Verb, strings.Join(source.Patterns(call.Keys), "\x00"), call.Name, call.Namespace}
		if i, isSeen := seen[k]; !isSeen {
			seen[k], merged = len(merged), append(merged, call)
		} else if call.Confidence > merged[i].Confidence || call.Confidence == merged[i].Confidence && call.When == "" {
			merged[i] = call
		}
	}
	return merged
}
