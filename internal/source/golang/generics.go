package golang

import (
	"go/ast"
	"go/types"
	"slices"
)

// bindTypeParameters gives a generic function, or the method of a generic type, its types for this call.
func (m *machine) bindTypeParameters(c *closure, receiver value, args []value) {
	bind := func(name string, t types.Type) {
		m.frame.generic = true
		m.declare(name, exactly(typeName{t}), nil)
	}
	if c.decl.Recv != nil && len(c.decl.Recv.List) == 1 {
		instance := namedOf(dynamicType(receiver))
		for i, name := range receiverTypeParameters(c.decl.Recv.List[0].Type) {
			var t types.Type
			if instance != nil && i < instance.TypeArgs().Len() {
				t = instance.TypeArgs().At(i)
			}
			bind(lastName(name), t)
		}
	}
	if c.signature.TypeParams == nil {
		return
	}
	position := 0
	for _, parameter := range c.signature.TypeParams.List {
		for _, name := range parameter.Names {
			if position < len(c.typeArguments) {
				bind(name.Name, c.typeArguments[position])
			} else {
				bind(name.Name, m.infer(inferredFrom(name.Name, c.signature), c.signature.Params.List, args))
			}
			position++
		}
	}
}

func receiverTypeParameters(receiver ast.Expr) []ast.Expr {
	if pointer, ok := receiver.(*ast.StarExpr); ok {
		receiver = pointer.X
	}
	switch receiver := receiver.(type) {
	case *ast.IndexExpr:
		return []ast.Expr{receiver.Index}
	case *ast.IndexListExpr:
		return receiver.Indices
	}
	return nil
}

// inferredFrom lists a type parameter and those that stand for a pointer to it, as P does in [T any, P object[T]].
func inferredFrom(name string, signature *ast.FuncType) []string {
	names := []string{name}
	for _, parameter := range signature.TypeParams.List {
		ast.Inspect(parameter.Type, func(node ast.Node) bool {
			if mention, ok := node.(*ast.Ident); ok && mention.Name == name && len(parameter.Names) > 0 {
				names = append(names, parameter.Names[0].Name)
			}
			return true
		})
	}
	return names
}

// infer finds a type parameter from an argument declared as T, *T or []T.
func (m *machine) infer(names []string, parameters []*ast.Field, args []value) types.Type {
	position := 0
	for _, parameter := range parameters {
		for range parameter.Names {
			arg, declaredAs := site{args: args}.arg(position), parameter.Type
			if slice, ok := declaredAs.(*ast.ArrayType); ok {
				arg, declaredAs = m.anyElement(arg), slice.Elt
			}
			if t := dynamicType(arg); t != nil && slices.Contains(names, lastName(declaredAs)) {
				return t
			}
			position++
		}
	}
	return nil
}

func dynamicType(v value) types.Type {
	if objects := each[*object](v); len(objects) == 1 && !objects[0].vague {
		return objects[0].typ
	}
	return nil
}
