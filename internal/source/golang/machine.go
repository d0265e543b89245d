package golang

import (
	"context"
	"errors"
	"go/ast"
	"go/token"
	"go/types"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
	"crosscheck/internal/source/golang/gocode"
)

const (
	// A step is about one node of syntax; a large operator takes about a million. After
	// coarseAfter steps, calls are told apart only by the types of their arguments. After
	// onceAfter, a function of any size runs no more than once. After maxSteps the analysis gives up.
	coarseAfter, onceAfter, maxSteps = 2_000_000, 4_000_000, 20_000_000
	// plainAfter is onceAfter for the packages that use no Kubernetes client.
	plainAfter = 300_000
	// rerunSteps is how much may be spent on running tasks again.
	rerunSteps = 200_000
	// maxNesting bounds the recursion of the interpreter itself.
	maxNesting = 10_000
	// rounds is how often a task may run, when what it read keeps changing.
	rounds = 3
)

// ErrTooComplex is returned for a program that cannot be followed within the budget.
var ErrTooComplex = errors.New("the Go program is too large or too deeply nested to follow")

// machine interprets a program once, for one invocation. It follows every branch that the
// invocation does not rule out, and records requests and reads in place of making them.
type machine struct {
	ctx        context.Context
	code       *gocode.Code
	catalog    *catalog
	invocation source.Invocation

	frame *frame
	path  reach
	task  *task
	tasks []*task

	clock int
	// trail holds the old values of cells that are older than forkedAt, so a branch can be undone.
	trail       []write
	forkedAt    int
	oldestWrite int
	// charged is how many of the steps have been put down to some function.
	steps, charged int
	nesting        int
	// halted is true just after a call that never returns.
	halted bool

	globals   map[*gocode.Global]*cell
	functions map[*ast.BlockStmt]*usage
	members   map[memberKey]member
	types     map[ast.Expr]types.Type
	entered   map[entryKey]bool
	entries   map[*types.Func]int
	// guessing holds the interfaces whose implementations are being tried, since one may wrap another.
	guessing map[types.Type]bool
	// instances holds the latest struct of each of the repository's types, in order of first use.
	instances  []*object
	instanceOf map[*types.TypeName]int

	requests
	environment
	commandLine
	settings
}

// reach is what is known about how the present statement is reached.
type reach struct {
	// switches counts the conditions on unknown configuration, and the guesses, on the way here.
	switches int
	// maybe is true under any condition that is not decided.
	maybe bool
	// remote is true within a call on something that the code itself calls remote.
	remote bool
	when   string
	// Assignments to cells older than weakBefore may not happen. weakSwitches is what switches
	// was when that began.
	weakBefore, weakSwitches int
}

func (p reach) confidence() finding.Severity {
	if p.switches > 0 {
		return finding.Warning
	}
	return finding.Error
}

// task is code that runs at a time that is not known: a goroutine, a callback, a reconciler.
type task struct {
	run     func() tuple
	frame   *frame
	path    reach
	started int
	// stale is true until the task has run with the present values of what it reads.
	stale bool
	// steps is what its latest run took.
	runs, steps int
	// parent started the task, in its run number parentRun.
	parent    *task
	parentRun int
}

// abort is the panic that unwinds the interpreter.
type abort struct{ err error }

func newMachine(ctx context.Context, p *Program, invocation source.Invocation) *machine {
	return &machine{
		ctx: ctx, code: p.code, catalog: p.catalog, invocation: invocation, members: p.members, types: p.types,
		frame:       &frame{file: p.code.Main().File},
		globals:     map[*gocode.Global]*cell{},
		functions:   map[*ast.BlockStmt]*usage{},
		entered:     map[entryKey]bool{},
		entries:     map[*types.Func]int{},
		guessing:    map[types.Type]bool{},
		instanceOf:  map[*types.TypeName]int{},
		environment: environment{consulted: map[string]bool{}, reads: map[readKey]*envRead{}},
		commandLine: commandLine{flags: map[string]*flag{}, gates: map[string]value{}},
		settings:    settings{byKey: map[string]*setting{}},
	}
}

func (m *machine) run() (err error) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case abort:
			err = stop.err
		default:
			panic(stop)
		}
	}()
	m.defineOwnKinds()
	for _, pkg := range m.code.Packages {
		for _, global := range pkg.Vars {
			m.global(global)
		}
		for _, init := range pkg.Inits {
			m.callClosure(declared(init), site{})
		}
	}
	m.callClosure(declared(m.code.Main()), site{})
	limit := maxSteps
	for round := 1; round <= rounds; round++ {
		for i := 0; i < len(m.tasks); i++ { // Tasks add tasks.
			if t := m.tasks[i]; t.stale && t.runs < round && !t.isSuperseded() && m.steps+t.steps < limit {
				m.perform(t)
			}
		}
		limit = min(limit, m.steps+rerunSteps)
		clear(m.functions)
	}
	return nil
}

func (m *machine) step() {
	if m.steps++; m.steps > maxSteps {
		panic(abort{ErrTooComplex})
	}
}

func (m *machine) descend() {
	if m.nesting++; m.nesting > maxNesting {
		panic(abort{ErrTooComplex})
	}
	m.step()
}

// later runs a task after main, when everything that it may use has been set up.
func (m *machine) later(run func() tuple) *task {
	t := &task{run: run, frame: &frame{file: m.frame.file}, path: m.path, stale: true}
	m.tasks = append(m.tasks, t)
	return t
}

// spawn runs a task now, and again after main if what it read has changed by then.
func (m *machine) spawn(run func() tuple) {
	t := m.later(run)
	if t.parent = m.task; t.parent != nil {
		t.parentRun = t.parent.runs
	}
	m.perform(t)
}

// isSuperseded reports whether what spawned the task has run again, and so spawned another like it.
func (t *task) isSuperseded() bool {
	for ; t.parent != nil; t = t.parent {
		if t.parent.runs != t.parentRun {
			return true
		}
	}
	return false
}

func (m *machine) perform(t *task) {
	frame, path, task := m.frame, m.path, m.task
	t.stale, t.started = false, m.tick()
	t.runs++
	m.frame, m.path, m.task = t.frame, t.path, t
	if task != nil || frame.function != nil {
		m.frame = frame
	}
	m.path.weakBefore, m.path.weakSwitches = t.started, t.path.switches
	steps := m.steps
	m.requireFor(t.run())
	t.steps = m.steps - steps
	m.frame, m.path, m.task, m.halted = frame, path, task, false
}

// doubting runs code that is reached only by a guess, or by an unknown switch, if doubt is true.
func (m *machine) doubting(doubt bool, run func()) {
	before := m.path
	if doubt {
		m.path.switches++
		m.path.maybe = true
	}
	run()
	m.path = before
}

func (m *machine) position(pos token.Pos) finding.Position { return m.code.Position(pos) }
