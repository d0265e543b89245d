package python

import (
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source/python/pysyntax"
)

func (in *interpreter) arguments(written []pysyntax.Argument, line int) *arguments {
	args := positional(line)
	for _, arg := range written {
		switch v := in.eval(arg.Value); arg.Name {
		case "":
			args.positional = append(args.positional, v)
		case "*":
			items := in.iterate(v, line)
			if args.open = args.open || items.open; !items.open {
				args.positional = append(args.positional, items.items...)
			}
		case "**":
			for _, option := range options(v) {
				args.named.update(option, true)
			}
			args.open = args.open || args.named.open
		default:
			args.named.set(text(arg.Name), v, false)
		}
	}
	return args
}

func (in *interpreter) call(callee value, args *arguments) value {
	if in.depth > maxDepth || in.exhausted() {
		return unknown{}
	}
	in.depth++
	defer func() { in.depth-- }()
	switch callee := callee.(type) {
	case *union:
		outer := in.path
		defer func() { in.path, in.ended = outer, proceeds }()
		in.optional, in.confidence = true, min(in.confidence, doubtOf(callee))
		return each(callee, func(option value) value { return in.call(option, args) })
	case *function:
		return in.invoke(callee, args)
	case bound:
		return in.call(callee.callee, args.with(append([]value{callee.self}, args.positional...)))
	case *class:
		return in.instantiate(callee, args)
	case *native:
		return callee.call(args)
	case *command:
		in.runCommand(callee, in.argv(), args.line)
		return unknown{}
	case symbol:
		return in.callLibrary(callee, args)
	case member:
		return in.callMember(callee, args)
	case *instance:
		return in.call(in.attribute(callee, "__call__"), args)
	case none:
		return unknown{}
	}
	in.escapeAll(args)
	return derived(callee)
}

type summaryKey struct {
	function *function
	def      *pysyntax.Def
	// module tells apart files with the same text, which share their syntax.
	module    *module
	arguments string
}

// summary is what a function did with some arguments.
type summary struct {
	effects
	result value
	ended  jump
	// given keeps the arguments alive, since the key holds their addresses.
	given []value
}

type cost struct {
	runs, steps int
	// running counts the calls of it that have not returned.
	running int
}

// A function that has been followed this often, at this cost, is followed once more for all arguments.
const (
	manyRuns  = 24
	manySteps = 150_000
)

func (in *interpreter) newFunction(def *pysyntax.Def) *function {
	return &function{def: def, scope: in.scope}
}

func (in *interpreter) invoke(f *function, args *arguments) value {
	spent := in.costs[f.def]
	if spent == nil {
		spent = &cost{}
		in.costs[f.def] = spent
	}
	key := summaryKey{function: f, arguments: fingerprint(args)}
	// A wrapper may well be running already, around another function.
	if tired := spent.running > 3 || in.steps > thriftySteps && spent.runs > 0 || spent.runs > manyRuns && spent.steps > manySteps; tired && in.summaries[key] == nil {
		general := &arguments{named: &dict{}, open: true}
		if f.class != nil && f.kind != "staticmethod" {
			general.positional = args.positional[:min(1, len(args.positional))]
		}
		if key, args = (summaryKey{def: f.def, module: f.scope.module}), general; f.scope.parent != nil && f.class == nil && spent.running <= 3 && spent.runs < maxItems {
			key.function = f // Closures of one definition differ.
		}
	}
	done := in.summaries[key]
	if done == nil {
		done = &summary{result: unknown{}} // What a recursive call gets.
		in.summaries[key] = done
		start := in.steps
		spent.runs++
		spent.running++
		*done = in.run(f, args)
		done.given = args.all()
		if key.def != nil { // An argument that was left out of account may have switched a call off.
			for i := range done.calls {
				done.calls[i].Confidence = min(done.calls[i].Confidence, finding.Warning)
			}
		}
		spent.running--
		spent.steps += in.steps - start
	}
	in.apply(done.effects)
	in.ended = done.ended
	return done.result
}

func (in *interpreter) run(f *function, args *arguments) (done summary) {
	done.effects = in.inFrame(&scope{vars: map[string]value{}, parent: f.scope, module: f.scope.module}, func() {
		start := len(in.calls)
		in.function, in.self = f, args.at(0)
		in.bind(f.def.Params, args)
		if f.def.Generator {
			in.yielded = samples()
		}
		left := in.block(f.def.Body)
		if left == proceeds {
			in.returned = join(in.returned, none{})
		} else if left >= exits && !in.optional {
			done.ended = left
		}
		if done.result = join(in.returned); f.def.Generator {
			done.result = in.yielded
		}
		in.markRefreshes(in.calls[start:])
	})
	return done
}

func (in *interpreter) bind(params []pysyntax.Param, args *arguments) {
	next, taken := 0, []string{}
	for _, param := range params {
		var v value
		switch param.Star {
		case "*":
			v = &list{items: slices.Clone(args.from(next).positional), open: args.open, fixed: true}
			next = len(args.positional)
		case "**":
			rest := &dict{open: args.open, fixed: true}
			for i, key := range args.named.keys {
				if !slices.Contains(taken, known(key)) {
					rest.set(key, args.named.values[i], false)
				}
			}
			v = rest
		default:
			if v = args.get(next, param.Name); v == nil && param.Default != nil {
				if v = in.eval(param.Default); args.open {
					v = join(v, unknown{})
				}
			}
			v = in.annotated(join(v), param.Annotation)
			next, taken = next+1, append(taken, param.Name)
		}
		in.scope.vars[param.Name] = v
	}
}

// annotated falls back on a parameter's annotation where nothing is known of its argument.
func (in *interpreter) annotated(v value, annotation pysyntax.Expr) value {
	if annotation == nil {
		return v
	}
	return each(v, func(v value) value {
		if _, isMember := v.(member); !isMember && v != (unknown{}) {
			return v
		}
		if name, isQuoted := annotation.(*pysyntax.String); isQuoted {
			annotation = &pysyntax.Name{ID: name.Text}
		}
		switch declared := in.eval(annotation).(type) {
		case *class:
			return join(in.typical(declared), v)
		case symbol:
			if _, isKind := in.kindOf(declared); isKind {
				return &instance{class: declared, attrs: map[string]value{}}
			}
		}
		return v
	})
}

// fingerprint is equal for arguments that a function cannot tell apart.
func fingerprint(args *arguments) string {
	text := fmt.Append(nil, args.open, len(args.positional))
	for _, v := range slices.Concat(args.positional, args.named.keys, args.named.values) {
		text = appendValue(text, v)
	}
	return string(text)
}

func appendValue(text []byte, v value) []byte {
	switch v := v.(type) {
	case str:
		return fmt.Appendf(text, "|%q%t%s", v.Text, v.Known, v.Env)
	case none:
		return fmt.Appendf(text, "|none%p", v.unset)
	case unknown, boolean, number, symbol, nil:
		return fmt.Appendf(text, "|%T%v", v, v)
	case *union:
		for _, option := range v.options {
			text = appendValue(append(text, '+'), option)
		}
		return text
	case member:
		return fmt.Appendf(appendValue(text, v.of), ".%s@%s", v.name, v.at)
	case bound:
		return appendValue(appendValue(text, v.callee), v.self)
	case *list:
		return fmt.Appendf(text, "|%p:%d", v, len(v.items))
	case *dict:
		return fmt.Appendf(text, "|%p:%d", v, len(v.keys))
	}
	return fmt.Appendf(text, "|%p", v)
}

// escape is a callable that was handed to code which is not followed, and so may be called.
type escape struct {
	callee     value
	confidence finding.Severity
}

func (in *interpreter) escapeAll(args *arguments) {
	for _, v := range args.all() {
		in.escape(v, finding.Error)
	}
}

func (in *interpreter) escape(v value, limit finding.Severity) {
	switch v.(type) {
	case *function, bound, *native, *command, *class, *instance, *union, *list, *dict:
	default:
		return
	}
	if in.escapees[v] {
		return
	}
	in.escapees[v] = true
	switch v := v.(type) {
	case *union:
		in.escape(tuple(v.options...), limit)
	case *dict:
		in.escape(tuple(v.values...), limit)
	case *list:
		for _, item := range v.items {
			in.escape(item, limit)
		}
	case *class:
		if in.servesLibrary(v) {
			in.escapeMethods(in.typical(v))
		}
	case *instance:
		in.escape(in.method(v, "__call__"), limit)
	default:
		in.escaped = append(in.escaped, escape{v, min(limit, in.confidence)})
	}
}

// inertDecorators leave a function to be called by the program, or not at all.
const inertDecorators = `wraps lru_cache cache cached contextmanager asynccontextmanager abstractmethod override overload final
	retry on_exception on_predicate dataclass define frozen total_ordering singledispatch deprecated
	pass_context pass_obj time count_exceptions track_inprogress start_as_current_span`

func (in *interpreter) decorate(v value, decorators []pysyntax.Decorator) value {
	for _, decorator := range slices.Backward(decorators) {
		x := decorator.X
		if call, isCall := x.(*pysyntax.Call); isCall {
			x = call.Func
		}
		name := strings.Join(names(x), "")
		f, isFunction := v.(*function)
		switch callee := in.eval(decorator.X); {
		case isFunction && is("staticmethod classmethod property cached_property", name):
			f.kind = strings.TrimPrefix(name, "cached_")
		case isFunction && (name == "setter" || name == "deleter"):
			return in.name(f.def.Name) // The property stays its getter.
		case isFollowed(callee):
			if result := in.call(callee, positional(decorator.Line, v)); isFollowed(result) {
				v = result
			} else {
				in.escape(v, finding.Error)
			}
		case !is(inertDecorators, name):
			in.escape(v, finding.Error)
		}
	}
	return v
}

// isFollowed reports whether calling a value runs code that is followed.
func isFollowed(v value) bool {
	return slices.ContainsFunc(options(v), func(v value) bool {
		switch v := v.(type) {
		case *function, bound, *class, *native, *command:
			return true
		case *instance:
			_, isOurs := v.class.(*class)
			return isOurs
		}
		return false
	})
}
