// Package expression evaluates CEL over YAML and JSON documents, and remembers which fields an
// expression read, so that a result can be traced to its line.
package expression

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"
)

// Value is a CEL value.
type Value = ref.Val

// Type is the type of a variable or a result.
type Type = *cel.Type

// The types that variables and results can have.
var (
	Any     Type = cel.DynType
	Bool    Type = cel.BoolType
	Text    Type = cel.StringType
	Texts   Type = cel.ListType(cel.StringType)
	List    Type = cel.ListType(cel.DynType)
	Mapping Type = cel.MapType(cel.StringType, cel.DynType)
)

// MaxCost bounds one evaluation, in CEL's units. It is the Kubernetes API server's bound too.
const MaxCost = 1_000_000

// ErrTooCostly is returned by an evaluation that reaches MaxCost.
var ErrTooCostly = errors.New("the expression reached the cost limit")

// Scope is the variables that expressions may use.
type Scope struct{ env *cel.Env }

// NewScope declares the variables, beside the standard functions and this package's own.
func NewScope(variables map[string]Type) (*Scope, error) {
	options := append(functions(),
		ext.Strings(), ext.Lists(), ext.Sets(), ext.Math(), ext.Bindings(), ext.TwoVarComprehensions(),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals()),
		cel.ParserExpressionSizeLimit(20_000), cel.ParserRecursionLimit(64))
	for name, kind := range variables {
		options = append(options, cel.Variable(name, kind))
	}
	env, err := cel.NewEnv(options...)
	return &Scope{env: env}, err
}

// Error is a mistake in an expression.
type Error struct {
	// Line counts from 1 within the expression.
	Line    int
	Problem string
}

func (e *Error) Error() string { return e.Problem }

// Program is a compiled expression. It is safe for concurrent use.
type Program struct{ program cel.Program }

// Compile checks an expression and the type of its result. A mistake is an *Error.
func (s *Scope) Compile(text string, result Type) (*Program, error) {
	ast, issues := s.env.Compile(text)
	if mistakes := issues.Errors(); len(mistakes) > 0 {
		problem := strings.TrimSuffix(mistakes[0].Message, " (in container '')")
		return nil, &Error{Line: mistakes[0].Location.Line(), Problem: problem}
	}
	if got := ast.OutputType(); got.Kind() != types.DynKind && got.Kind() != result.Kind() {
		return nil, &Error{Line: 1, Problem: fmt.Sprintf("the result is %s, where %s is needed", got.TypeName(), result.TypeName())}
	}
	program, err := s.env.Program(ast, cel.CostLimit(MaxCost), cel.InterruptCheckFrequency(100))
	if err != nil {
		return nil, &Error{Line: 1, Problem: err.Error()}
	}
	return &Program{program: program}, nil
}

// Variables gives each variable its value when it is first needed.
type Variables map[string]func() Value

// ResolveName is for CEL.
func (v Variables) ResolveName(name string) (any, bool) {
	value, declared := v[name]
	if !declared {
		return nil, false
	}
	return value(), true
}

// Parent is for CEL.
func (Variables) Parent() interpreter.Activation { return nil }

func (r *Reader) evaluate(ctx context.Context, p *Program, variables Variables) (Value, error) {
	r.reads = r.reads[:0]
	value, details, err := p.program.ContextEval(ctx, variables)
	if cost := details.ActualCost(); cost != nil {
		r.Spent += *cost
	}
	var cancelled interpreter.EvalCancelledError
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.As(err, &cancelled):
		return nil, ErrTooCostly
	}
	return value, err
}

// Holds evaluates a condition.
func (r *Reader) Holds(ctx context.Context, p *Program, variables Variables) (bool, error) {
	value, err := r.evaluate(ctx, p, variables)
	if err != nil {
		return false, err
	}
	holds, isBool := value.(types.Bool)
	if !isBool {
		return false, fmt.Errorf("the result is %s, where bool is needed", value.Type().TypeName())
	}
	return bool(holds), nil
}

// Item is one thing that an expression selected.
type Item struct {
	Value Value
	// Place is nil for a value that was computed and not read.
	Place *Place
}

// Select evaluates a list, and finds where each of its items came from.
func (r *Reader) Select(ctx context.Context, p *Program, variables Variables) ([]Item, error) {
	value, err := r.evaluate(ctx, p, variables)
	if err != nil {
		return nil, err
	}
	list, isList := value.(traits.Lister)
	if !isList {
		return nil, fmt.Errorf("the result is %s, where list is needed", value.Type().TypeName())
	}
	values := itemsOf(list)
	// CEL's scalars cannot carry a place. Each is matched with a read of an equal value, from the
	// end, since a filter reads its field before the result's is read.
	reads := map[Value][]*Place{}
	for _, read := range r.reads {
		if !read.isCollection() {
			reads[scalar(read.Node)] = append(reads[scalar(read.Node)], read)
		}
	}
	items := make([]Item, len(values))
	for i := len(values) - 1; i >= 0; i-- {
		items[i] = Item{Value: values[i], Place: placeOf(values[i])}
		switch values[i].(type) {
		case types.String, types.Int, types.Double, types.Bool, types.Null:
			if equal := reads[values[i]]; len(equal) > 0 {
				items[i].Place, reads[values[i]] = equal[len(equal)-1], equal[:len(equal)-1]
			}
		}
	}
	return items, nil
}

func itemsOf(list traits.Lister) []Value {
	var items []Value
	for next := list.Iterator(); next.HasNext() == types.True; {
		items = append(items, next.Next())
	}
	return items
}

// ListOf makes a list.
func ListOf(items []Value) Value { return types.NewRefValList(types.DefaultTypeAdapter, items) }

// Of converts nil, a string, a list of strings or a map of Values.
func Of(native any) Value { return types.DefaultTypeAdapter.NativeToValue(native) }

// Failure is a value that fails any expression that uses it.
func Failure(err error) Value { return types.WrapErr(err) }
