package python

import (
	"fmt"
	"maps"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
	"crosscheck/internal/source/python/pysyntax"
)

func (in *interpreter) try(try *pysyntax.Try) jump {
	outer, s, start := in.path, in.scope, len(in.calls)
	before := maps.Clone(s.vars)
	in.caught = in.caught || len(try.Handlers) > 0
	left := in.block(try.Body)
	tried := len(in.calls)
	in.caught = outer.caught
	merge(before, s.vars, finding.Error)
	if left == proceeds {
		left = in.block(try.Else)
	}
	after, afterPath := s.vars, in.path
	for _, handler := range try.Handlers {
		caught := names(handler.Type)
		if left == proceeds && len(caught) > 0 && !slices.ContainsFunc(caught, func(name string) bool { return !is("ImportError ModuleNotFoundError", name) }) {
			continue
		}
		s.vars, in.path = maps.Clone(before), outer
		in.optional = true
		if when := failure(handler, in.calls[start:tried]); when != "" {
			in.when = when
		}
		handlerPath, own := in.path, len(in.calls)
		if handler.Name != "" {
			s.vars[handler.Name] = unknown{}
		}
		handled := in.block(handler.Body)
		if catchesRefusal(caught) && handled <= returns && len(in.calls) == own {
			in.tolerate(in.calls[start:tried], tolerance(handler))
		}
		switch {
		case handled == proceeds && left != proceeds:
			// What follows the statement is reached only through this handler.
			after, afterPath = s.vars, handlerPath
		case handled <= breaks:
			merge(after, s.vars, finding.Error)
		}
		left = min(left, handled)
	}
	s.vars, in.path, in.ended = after, afterPath, proceeds
	return max(left, in.block(try.Finally))
}

// names lists the last part of each name in an except clause.
func names(x pysyntax.Expr) (all []string) {
	switch x := x.(type) {
	case *pysyntax.Name:
		return []string{x.ID}
	case *pysyntax.Attribute:
		return []string{x.Name}
	case *pysyntax.Sequence:
		for _, item := range x.Items {
			all = append(all, names(item)...)
		}
	}
	return all
}

func catchesRefusal(caught []string) bool {
	return len(caught) == 0 || slices.ContainsFunc(caught, func(name string) bool {
		return is("Exception BaseException ApiException HTTPError PyKubeError KubernetesError ServerError ForbiddenError", name)
	})
}

// tolerance is how much a 403 matters to code whose handler carries on.
func tolerance(handler pysyntax.Handler) finding.Severity {
	switch words := handler.Words; {
	case len(handler.Body) == 0 || (words["403"] || words["FORBIDDEN"]) && !words["raise"]:
		return finding.Notice
	case words["raise"] && !words["403"], words["exit"]:
		return finding.Error
	}
	return finding.Warning
}

// tolerate lowers the calls that the running function makes itself. A handler far up the stack
// keeps the process alive, but the work that was refused is still not done.
func (in *interpreter) tolerate(calls []source.Call, limit finding.Severity) {
	for i, call := range calls {
		if slices.Contains(in.own, call.Position) {
			calls[i].Confidence = min(call.Confidence, limit)
		}
	}
}

// failure words the path on which a handler runs, from the calls that it follows.
func failure(handler pysyntax.Handler, tried []source.Call) string {
	mentions := func(words string) bool {
		return slices.ContainsFunc(append(names(handler.Type), slices.Collect(maps.Keys(handler.Words))...), func(word string) bool { return is(words, word) })
	}
	for _, call := range slices.Backward(tried) {
		switch {
		case mentions("409 CONFLICT Conflict AlreadyExists ConflictError") && (call.Verb == "create" || call.Verb == "update"):
			return fmt.Sprintf("when the %s at line %d answers 409", call.Verb, call.Line)
		case mentions("404 NOT_FOUND NotFound NotFoundError ObjectDoesNotExist") && call.Verb != "create":
			return fmt.Sprintf("when the %s at line %d answers 404", call.Verb, call.Line)
		}
	}
	if len(tried) == 1 {
		return fmt.Sprintf("when the %s at line %d fails", tried[0].Verb, tried[0].Line)
	}
	return ""
}

// markRefreshes names the path of a function that creates an object or, finding it there, changes it.
func (in *interpreter) markRefreshes(calls []source.Call) {
	for i, call := range calls {
		creates := func(other source.Call) bool {
			return other.Verb == "create" && other.Resource == call.Resource && other.Name == call.Name && slices.Contains(in.own, other.Position)
		}
		if (call.Verb == "patch" || call.Verb == "update") && call.When == "" && slices.Contains(in.branched, call.Position) && slices.ContainsFunc(calls, creates) {
			calls[i].When = "when the object already exists"
		}
	}
}

func (in *interpreter) with(with *pysyntax.With) jump {
	context := in.eval(with.Context)
	entered := each(context, func(context value) value {
		switch context := context.(type) {
		case *list: // A generator under @contextmanager.
			return join(context.items...)
		case *instance:
			var result value = context
			for _, name := range []string{"__enter__", "__aenter__", "__exit__", "__aexit__"} {
				if method := in.method(context, name); method != nil {
					if returned := in.call(method, &arguments{named: &dict{}, open: true}); is("__enter__ __aenter__", name) {
						result = returned
					}
				}
			}
			return result
		}
		return context
	})
	if with.Target != nil {
		in.assign(with.Target, entered, with.Line)
	}
	call, isCall := with.Context.(*pysyntax.Call)
	if !isCall || !slices.Equal(names(call.Func), []string{"suppress"}) {
		return in.block(with.Body)
	}
	start, caught := len(in.calls), in.caught
	in.caught = true
	in.perhaps(finding.Error, func() { in.block(with.Body) })
	in.caught = caught
	if slices.ContainsFunc(call.Args, func(arg pysyntax.Argument) bool { return catchesRefusal(names(arg.Value)) }) {
		in.tolerate(in.calls[start:], finding.Notice)
	}
	return proceeds
}
