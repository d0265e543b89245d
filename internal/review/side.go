package review

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"crosscheck/internal/config"
	"crosscheck/internal/git"
)

// Side is one tree under judgement, with what a rule needs to ask for facts about it.
// Rules run concurrently, so what they share they only read.
type Side struct {
	Tree   *git.Tree
	Config *config.Config
	World  World
	// Paths, in an audit, narrows which manifests are judged. None means all.
	Paths []string
	// Change is the change that this is a side of, and nil in an audit.
	Change *Change

	session *session
}

// Other returns a side for another tree, such as a linked repository's, that shares this one's
// configuration and memory and is judged whole.
func (s *Side) Other(tree *git.Tree, paths ...string) *Side {
	return &Side{Tree: tree, Config: s.Config, World: s.World, Paths: paths, session: s.session}
}

// InScope reports whether a file is to be judged: not ignored, and within an audit's paths.
func (s *Side) InScope(path string) bool {
	within := func(dir string) bool { return git.Within(path, dir) }
	return !s.Config.Ignore.Match(path) && (len(s.Paths) == 0 || slices.ContainsFunc(s.Paths, within))
}

// CheckRuleID fails, naming the nearest id, when the engine has no such rule.
func (s *Side) CheckRuleID(id string) error {
	_, err := s.session.engine.Rule(id)
	return err
}

// DependsOn notes files or folders on which the answer depends beyond the changed ones, so that
// the service reviews the change again when its base changes them.
func (s *Side) DependsOn(paths ...string) {
	for _, path := range paths {
		s.session.inputs.Store(path, true)
	}
}

func (s *Side) inputs() (paths []string) {
	for path := range s.session.inputs.Range {
		paths = append(paths, path.(string))
	}
	slices.Sort(paths)
	return paths
}

// OnClose registers a clean-up, such as ending a child process, for the end of the review.
func (s *Side) OnClose(cleanup func()) {
	s.session.mu.Lock()
	closed := s.session.closed
	s.session.cleanups = append(s.session.cleanups, cleanup)
	s.session.mu.Unlock()
	if closed {
		cleanup()
	}
}

// Close runs the clean-ups of every side that shares this one's memory.
func (s *Side) Close() {
	s.session.mu.Lock()
	cleanups := s.session.cleanups
	s.session.cleanups, s.session.closed = nil, true
	s.session.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

// session is the memory of one review.
type session struct {
	engine Engine
	// settings are the repository's own: see Engine.newSide.
	settings *config.Config
	facts    sync.Map
	inputs   sync.Map

	mu       sync.Mutex
	cleanups []func()
	closed   bool
}

type memoKey struct {
	result reflect.Type
	key    any
}

// Memo computes a fact once for each review, however many rules and sides ask at once. The key
// holds all that the fact depends on: content hashes let the two sides share it, and the *Side
// itself keeps them apart. Give each fact a key type of its own.
func Memo[T any, K comparable](side *Side, key K, compute func() (T, error)) (T, error) {
	once, _ := side.session.facts.LoadOrStore(memoKey{reflect.TypeFor[T](), key},
		sync.OnceValues(func() (T, error) { return recovering(compute) }))
	return once.(func() (T, error))()
}

func recovering[T any](run func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v (%s)", cause, panicSite())
		}
	}()
	return run()
}

// panicSite names the line that panicked, which is what a bug report needs.
func panicSite() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") || !more {
			return fmt.Sprintf("%s, line %d", frame.Function, frame.Line)
		}
	}
}
