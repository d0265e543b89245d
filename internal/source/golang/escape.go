package golang

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
)

// entryKey names a method that a library has been given to call.
type entryKey struct {
	receiver *object
	body     *ast.BlockStmt
	doubted  bool
}

// escape hands a value to a library, which may call the functions and methods in it.
func (m *machine) escape(v value, s site) { m.escapeWithin(v, s, 4) }

func (m *machine) escapeWithin(v value, s site, depth int) {
	if len(v.atoms) == 0 || depth == 0 {
		return
	}
	m.doubting(v.switched && len(v.atoms) > 1, func() {
		for _, a := range v.atoms {
			m.step()
			switch a := a.(type) {
			case *closure, boundMethod:
				m.spawn(func() tuple { return m.call(exactly(a), site{pos: s.pos, callback: true}) })
			case *cell:
				m.escapeWithin(a.value, s, depth-1)
			case *collection:
				for _, e := range a.entries {
					m.doubting(e.cell.value.switched, func() { m.escapeWithin(e.cell.value, s, depth-1) })
				}
			case *object:
				m.escapeObject(a, s, depth)
			case informer:
				a.start(m, s)
			case recorder:
				a.send(m, s, finding.Notice)
			case *symbol:
				// A method of a library's value, as in go factory.Start, or a function such as a metrics filter.
				if a.parent == nil && !a.called {
					m.tableCall(a, s.calling(a.name))
				}
			}
		}
	})
}

func (m *machine) escapeObject(o *object, s site, depth int) {
	importPath, name := libraryName(o.typ)
	switch {
	case isCommand(importPath, name):
		if strings.HasPrefix(s.name, "Run") || strings.HasPrefix(s.name, "Execute") {
			m.execute(o, s)
		}
	case isAPIPackage(importPath):
	case importPath != "" || o.typ == nil:
		for _, f := range o.fields {
			m.escapeWithin(f.cell.value, s, depth-1)
		}
	default:
		m.enterMethods(o, s)
		for _, i := range libraryEmbeds(o.typ) {
			if c := o.find(structOf(o.typ).Field(i).Name()); c != nil && isLibrary(c.typ) {
				m.escapeWithin(c.value, s, depth-1)
			}
		}
	}
}

var (
	// callbackMethod matches the methods of interfaces that libraries are known to call.
	callbackMethod = regexp.MustCompile(`^(Reconcile|Handle|ServeHTTP|On(Add|Update|Delete)|Default|Validate(Create|Update|Delete)|Collect|Provision)$`)
	// runsMethod matches the calls after which a library starts what it was given.
	runsMethod = regexp.MustCompile(`^(Add|Schedule|Register|Watch|Run|Start|Go$)`)
	// serves matches the calls that may expose every method of what they are given.
	serves = regexp.MustCompile(`^(Register|New|Serve|Install|Start|Run|With|Add|Handle)`)
)

// enterMethods runs, after main, the methods that a library may call on one of the program's structs.
func (m *machine) enterMethods(o *object, s site) {
	for _, method := range m.catalog.exportedMethods(o.typ) {
		name := method.Name()
		known := callbackMethod.MatchString(name) || takesEvent(method) ||
			slices.Contains([]string{"Start", "Run", "Execute"}, name) && runsMethod.MatchString(s.name) ||
			strings.HasPrefix(s.name, "Register") && strings.HasSuffix(s.name, "Server") || s.name == "NewProvisionController"
		if isKind(o.typ) && s.name != "For" && s.name != "NewWebhookManagedBy" && !strings.HasPrefix(s.name, "With") {
			return
		}
		if !known && (isKind(o.typ) || !serves.MatchString(s.name) || isSetUp(name) || m.isEntered(o)) {
			continue
		}
		m.doubting(!known, func() { m.enter(o, method, s) })
	}
}

// isEntered reports whether o is a reconciler or a client, whose other methods are for the program's own use.
func (m *machine) isEntered(o *object) bool {
	return m.member(o.typ, nil, "Reconcile").isMethod || m.member(o.typ, nil, "DeleteAllOf").isMethod
}

func isSetUp(method string) bool { return strings.HasPrefix(method, "Setup") || method == "AddFlags" }

func (m *machine) enter(o *object, method *types.Func, s site) {
	key := entryKey{receiver: o, doubted: m.path.switches > 0}
	if function := m.code.Method(method); function != nil {
		key.body = function.Decl.Body
	}
	if m.entered[key] && key.body != nil || m.entries[method] >= maxEntries {
		return
	}
	m.entered[key] = true
	m.entries[method]++
	if isKind(o.typ) {
		o = &object{typ: o.typ, born: m.tick(), open: true} // A webhook's receiver comes from the request.
	}
	m.later(func() tuple { return m.invokeOnObject(o, site{pos: s.pos, name: method.Name(), callback: true}) })
}

// takesEvent matches the methods of controller-runtime's handlers and predicates.
func takesEvent(method *types.Func) bool {
	for parameter := range method.Signature().Params().Variables() {
		if importPath, _ := libraryName(parameter.Type()); strings.HasSuffix(importPath, "controller-runtime/pkg/event") {
			return true
		}
	}
	return false
}

func exportedMethods(t types.Type) []*types.Func {
	var methods []*types.Func
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method := selection.Obj().(*types.Func); method.Exported() {
			methods = append(methods, method)
		}
	}
	return methods
}
