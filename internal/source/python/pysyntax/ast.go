// Package pysyntax parses Python 3, up to 3.14, into as much of a tree as following a program takes.
package pysyntax

// File is a parsed module.
type File struct {
	Body []Stmt
	// Rebound holds the attributes and globals that a function other than a constructor assigns.
	// The value is true if one assigns a literal or counts, as is done with state rather than settings.
	Rebound map[string]bool
}

// Expr is an expression.
type Expr interface{ expr() }

// The expressions.
type (
	// Name is also None, True, False and "...".
	Name struct{ ID string }
	// Number is as it was written.
	Number struct{ Text string }
	// String is a literal with its escapes resolved.
	String struct{ Text string }
	// Format is an f-string, or adjacent strings of which one is.
	Format struct{ Parts []Expr }
	// Attribute is X.Name.
	Attribute struct {
		X    Expr
		Name string
		Line int
	}
	// Index is X[Key].
	Index struct {
		X, Key Expr
		Line   int
	}
	// Slice is a key with colons; its parts may be nil.
	Slice struct{ Low, High, Step Expr }
	// Call is Func(Args).
	Call struct {
		Func Expr
		Args []Argument
		Line int
	}
	// Unary is also await, yield, "yield from", a starred item, and "format" for a field with a
	// conversion or a width. X is nil for a bare yield.
	Unary struct {
		Op string
		X  Expr
	}
	// Binary is also and, or, a comparison, ":=" and a pattern's "as".
	Binary struct {
		Op   string
		X, Y Expr
		Line int
	}
	// Conditional is "Then if Test else Else".
	Conditional struct{ Test, Then, Else Expr }
	// Sequence is a list, a set or, if Fixed, a tuple.
	Sequence struct {
		Items []Expr
		Fixed bool
	}
	// Dict has a nil key for each ** item.
	Dict struct{ Keys, Values []Expr }
	// Comprehension builds a dict if it has a Key.
	Comprehension struct {
		Key, Value Expr
		Clauses    []Clause
	}
	// Lambda holds a Def with no name.
	Lambda struct{ Def *Def }
)

// Argument is one argument of a call. Name is a keyword, "*", "**" or empty.
type Argument struct {
	Name  string
	Value Expr
}

// Clause is a comprehension's "for Target in X" or, with no Target, its "if X".
type Clause struct {
	Target, X Expr
	Line      int
}

// Stmt is a statement.
type Stmt interface{ stmt() }

// The statements.
type (
	// Eval is an expression statement; del and assert are kept as the expressions that they evaluate.
	Eval struct{ X Expr }
	// Assign has an Op if it is augmented, and no Value if it only annotates.
	Assign struct {
		Targets           []Expr
		Op                string
		Annotation, Value Expr
		Line              int
	}
	// If holds an elif as the only statement of Else.
	If struct {
		Test       Expr
		Body, Else []Stmt
	}
	// Loop is "for Target in X" or, with no Target, "while X".
	Loop struct {
		Target, X  Expr
		Body, Else []Stmt
		// Assigned lists the names that the body assigns.
		Assigned []string
		Line     int
	}
	// Try is a try statement.
	Try struct {
		Body          []Stmt
		Handlers      []Handler
		Else, Finally []Stmt
	}
	// With has one context; a statement with several is nested.
	With struct {
		Context, Target Expr
		Body            []Stmt
		Line            int
	}
	// Match keeps its patterns as expressions.
	Match struct {
		Subject Expr
		Cases   []Case
	}
	// Def is a function.
	Def struct {
		Name       string
		Params     []Param
		Decorators []Decorator
		Body       []Stmt
		Generator  bool
		// ReturnsValue is true if any return has an operand.
		ReturnsValue bool
		Line         int
	}
	// Class is a class.
	Class struct {
		Name       string
		Bases      []Argument
		Decorators []Decorator
		Body       []Stmt
		Line       int
	}
	// Jump is return, raise, break or continue; X may be nil.
	Jump struct {
		Keyword string
		X       Expr
	}
	// Import is "import Module as Alias" or, with a Name, "from Module import Name as Alias".
	Import struct {
		// Module starts with a dot for each level of a relative import.
		Module, Name, Alias string
	}
	// Outer is global or nonlocal.
	Outer struct {
		Names  []string
		Global bool
	}
)

// Handler is an except clause. Type may be nil.
type Handler struct {
	Type Expr
	Name string
	Body []Stmt
	// Words holds every name and number in the body, which is how it tells one error from another.
	Words map[string]bool
}

// Case is one case of a match. Guard may be nil.
type Case struct {
	Pattern, Guard Expr
	Body           []Stmt
}

// Param is a parameter. Star is "*" or "**" for those that take the rest; a bare * has no Name.
type Param struct {
	Name, Star          string
	Annotation, Default Expr
}

// Decorator is an @ line.
type Decorator struct {
	X    Expr
	Line int
}

func (*Name) expr()          {}
func (*Number) expr()        {}
func (*String) expr()        {}
func (*Format) expr()        {}
func (*Attribute) expr()     {}
func (*Index) expr()         {}
func (*Slice) expr()         {}
func (*Call) expr()          {}
func (*Unary) expr()         {}
func (*Binary) expr()        {}
func (*Conditional) expr()   {}
func (*Sequence) expr()      {}
func (*Dict) expr()          {}
func (*Comprehension) expr() {}
func (*Lambda) expr()        {}

func (*Eval) stmt()   {}
func (*Assign) stmt() {}
func (*If) stmt()     {}
func (*Loop) stmt()   {}
func (*Try) stmt()    {}
func (*With) stmt()   {}
func (*Match) stmt()  {}
func (*Def) stmt()    {}
func (*Class) stmt()  {}
func (*Jump) stmt()   {}
func (*Import) stmt() {}
func (*Outer) stmt()  {}
