package golang

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

// requests holds what the program has asked of API servers.
type requests struct {
	answers    []*answer
	unresolved []finding.Gap
	// usesOtherCluster is true once the program has built credentials that are not its pod's.
	usesOtherCluster bool
	// lastChange is when the latest request that writes was made.
	lastChange int
}

// target is a resource, as RBAC names it.
type target struct {
	group, resource string
	// guessed is true when the group or the plural was inferred.
	guessed bool
}

func (t target) sub(subresource string) target {
	if subresource != "" {
		t.resource += "/" + subresource
	}
	return t
}

// answer is one request, and what the program does with its error.
type answer struct {
	source.Call
	cluster cluster
	// needs is the broadcaster that must have a sink for an event to be sent.
	needs *broadcaster
	frame *frame

	discarded, forgiven, logged, passedOn bool
}

const (
	alreadyExists   = "when the object already exists"
	unknownResource = "its resource is not known without running the program"
)

var everywhere = source.Literal("")

// request records that the call at pos needs a permission. The call's Confidence, if set, is a ceiling.
func (m *machine) request(pos token.Pos, where cluster, t target, call source.Call) *answer {
	call.Position, call.Group, call.Resource = m.position(pos), t.group, t.resource
	call.Confidence = min(cmp.Or(call.Confidence, finding.Error), m.path.confidence())
	if where == someCluster && m.path.remote {
		call.Confidence = finding.Notice
	}
	// The right to make tokens is commonly left for users to grant, account by account.
	if t.guessed || t.resource == "serviceaccounts/token" {
		call.Confidence = min(call.Confidence, finding.Warning)
	}
	switch call.Verb {
	case "list", "watch", "deletecollection":
	default:
		// No such request is made with an empty name or namespace, so something else fills it in.
		call.Name.Known = call.Name.Text != ""
		call.Namespace.Known = call.Namespace.Text != ""
	}
	if call.Verb != "get" && call.Verb != "list" && call.Verb != "watch" && !strings.HasSuffix(t.resource, "reviews") {
		m.lastChange = m.clock
	}
	call.When = cmp.Or(call.When, m.path.when)
	if call.Verb == "create" && !call.Apply {
		m.frame.created = append(m.frame.created, t.resource)
	} else if (call.Verb == "update" || call.Verb == "patch") && slices.Contains(m.frame.created, t.resource) {
		call.When = cmp.Or(call.When, alreadyExists)
	}
	m.usesOtherCluster = m.usesOtherCluster || where == otherCluster
	m.steps += 20 // Answers are kept, so they must count for more than other steps.
	a := &answer{Call: call, cluster: where, frame: m.frame}
	m.answers = append(m.answers, a)
	return a
}

// requestAll records several verbs that differ in nothing else.
func (m *machine) requestAll(pos token.Pos, where cluster, t target, call source.Call, verbs ...string) {
	for _, call.Verb = range verbs {
		m.request(pos, where, t, call)
	}
}

// inform records what an informer needs.
func (m *machine) inform(pos token.Pos, where cluster, t target, call source.Call) {
	before := m.path.when
	m.path.when = ""
	m.requestAll(pos, where, t, call, "list", "watch")
	m.path.when = before
}

// apply records a server-side apply, which creates the object if it is not there.
func (m *machine) apply(pos token.Pos, where cluster, t target, call source.Call) *answer {
	call.Apply = true
	if !strings.Contains(t.resource, "/") {
		// The object may be one that always exists.
		create := call
		create.Verb, create.Via, create.When, create.Confidence = "create", "server-side apply", "when the object is new", finding.Warning
		m.request(pos, where, t, create)
	}
	call.Verb = "patch"
	return m.request(pos, where, t, call)
}

func (m *machine) leaveUnresolved(s site, where cluster, reason string) {
	gap := finding.Gap{Subject: "a call of " + finding.Code(s.name), Position: m.position(s.pos), Reason: reason}
	if where != otherCluster && !slices.Contains(m.unresolved, gap) {
		m.unresolved = append(m.unresolved, gap)
	}
}

// errorOf is the error that requests return.
func errorOf(answers ...*answer) value {
	if len(answers) == 0 {
		return unknown
	}
	return value{open: true, origin: &origin{answers: answers}}
}

func (a *answer) addKey(key value) {
	if public := key.public(); !slices.Contains(a.Keys, public) && len(a.Keys) < maxAtoms {
		a.Keys = append(a.Keys, public)
	}
}

// statusTest evaluates errors.IsAlreadyExists(err) and its kin.
func statusTest(name string, err value) value {
	trace := err.trace()
	trace.lacks, trace.forbidden = nil, name == "IsForbidden"
	for _, a := range trace.answers {
		if name == "IsAlreadyExists" && a.Verb == "create" || name == "IsConflict" && a.Verb != "get" {
			trace.ifTrue = fmt.Sprintf("when the %s at line %d answers 409", a.Verb, a.Line)
		}
	}
	// Whether a kind is served at all depends on what is installed.
	return value{open: true, origin: &trace, switched: err.switched || name == "IsNoMatchError"}
}

// discard notes the errors that the function that got them throws away.
func (m *machine) discard(values ...value) {
	for _, v := range values {
		for _, a := range v.trace().answers {
			a.discarded = a.discarded || a.frame == m.frame
		}
	}
}

func passOn(v value) {
	for _, a := range v.trace().answers {
		a.passedOn = true
	}
}

// noteHandling notes an if statement that only logs an error, or that expects a 403.
func (m *machine) noteHandling(test origin, s *ast.IfStmt) {
	if len(test.answers) == 0 {
		return
	}
	if isNegated(s.Cond) {
		m.noteForbidden(test, noFailure)
	} else {
		m.noteForbidden(test, m.failure(s.Body.List, s.Cond))
	}
	comparison, ok := s.Cond.(*ast.BinaryExpr)
	onlyLogs := ok && comparison.Op != token.EQL && !slices.ContainsFunc(s.Body.List, func(s ast.Stmt) bool {
		_, leavesTurn := s.(*ast.BranchStmt)
		call, isCall := s.(*ast.ExprStmt)
		return !leavesTurn && (!isCall || isFatal(call.X))
	})
	for _, a := range test.answers {
		if a.frame == m.frame {
			a.logged, a.passedOn = a.logged || onlyLogs, a.passedOn || m.failure(s.Body.List, s.Cond) != noFailure
		}
	}
}

// isNegated matches !IsForbidden(err), alone or as part of a condition.
func isNegated(condition ast.Expr) bool {
	switch e := ast.Unparen(condition).(type) {
	case *ast.UnaryExpr:
		return lastName(e.X) == "IsForbidden"
	case *ast.BinaryExpr:
		return isNegated(e.X) || isNegated(e.Y)
	}
	return false
}

func (m *machine) noteForbidden(test origin, ends failure) {
	if test.forbidden && ends == noFailure {
		for _, a := range test.answers {
			a.forgiven = true
		}
	}
}

// calls lists each permission once for each line, as sure as its surest path.
func (m *machine) calls() []source.Call {
	type identity struct {
		finding.Position
		group, resource, verb string
		name, namespace       source.Value
	}
	var calls []source.Call
	at := map[identity]int{}
	for _, a := range m.answers {
		if a.cluster == otherCluster || a.needs != nil && !a.needs.sends {
			continue
		}
		call := a.Call
		switch {
		case a.discarded || a.forgiven:
			call.Confidence = finding.Notice
		case a.logged && !a.passedOn, a.cluster == someCluster && (m.usesOtherCluster || m.code.ReadsKubeconfig):
			call.Confidence = min(call.Confidence, finding.Warning)
		}
		id := identity{call.Position, call.Group, call.Resource, call.Verb, call.Name, call.Namespace}
		i, seen := at[id]
		if !seen {
			at[id], calls = len(calls), append(calls, call)
			continue
		}
		keys := union(calls[i].Keys, call.Keys, maxAtoms)
		if call.Confidence > calls[i].Confidence || call.Confidence == calls[i].Confidence && call.When == "" && call.AnyOf == nil {
			calls[i] = call
		}
		calls[i].Keys = keys
	}
	slices.SortStableFunc(calls, func(a, b source.Call) int { return comparePositions(a.Position, b.Position) })
	return calls
}

func comparePositions(a, b finding.Position) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line)
}
