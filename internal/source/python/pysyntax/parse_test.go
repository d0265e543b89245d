package pysyntax

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var valid = []string{
	"",
	"x = 1",
	"if a: b; c\nelif d:\n\tpass\n\n  # comment\nelse: e\n",
	"async def f[T](a, /, b: int = 1, *, c, **d) -> T:\n  async with a as b, c as (d, e): await x\n  async for x in y: yield x\n",
	"with (open(a) as b,\n  open(c) as d,\n): pass\nwith (a, b) as c: pass\n",
	"class A[T](B, metaclass=M):\n  x: int\n  @p.q[0]\n  def f(*args: *Ts): ...\n",
	"try: a\nexcept* (A, B) as e: raise C from e\nexcept A, B: pass\nelse: b\nfinally: c\n",
	"match x, y:\n  case [1, *rest] | {'a': b, **c} if d: pass\n  case P(x=0) as p: pass\nmatch = 1\nmatch(x)\ntype(x)\ntype X[T] = list[T]\n",
	"from ... import (a as b, c,)\nfrom .a.b import *\nimport a.b as c, d\n",
	"x = [a async for a in b if (c := a) for d in e], {a: b for a in c}, {*a, b}, {**a, b: c}, a[1:2, ::3, :], lambda *a, b=1: c\n",
	"a = -b ** -c if not d in e is not f < g else 0x_fF + 1_0.e-3j + .5 + 1.5e3.real or 1if x else 2\n",
	`f"{a["b"]!r:>{w}} {{}} {f'{c=}'} {d != e}" rb'\'' u"\N{DASH}" t'{x}'` + "\n",
	"f'''{\na # why\n}'''\nx = 1 + \\\n  2\nnaïve = 1\n",
}

func TestParseAcceptsModernPython(t *testing.T) {
	for _, text := range valid {
		clean, err := Parse(text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		}
		saved, _ := Parse("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"))
		if diff := cmp.Diff(clean, saved); diff != "" {
			t.Errorf("%q differs with CRLF and a BOM:\n%s", text, diff)
		}
	}
}

func TestParseBuildsTheTree(t *testing.T) {
	a, b, c := &Name{"a"}, &Name{"b"}, &Name{"c"}
	for text, want := range map[string]Expr{
		"a or not b == c":    &Binary{"or", a, &Unary{"not", &Binary{"==", b, c, 1}}, 1},
		"a - b - c":          &Binary{"-", &Binary{"-", a, b, 1}, c, 1},
		"a + b * c":          &Binary{"+", a, &Binary{"*", b, c, 1}, 1},
		"a < b < c":          &Binary{"and", &Binary{"<", a, b, 1}, &Binary{"<", b, c, 1}, 1},
		`'\x41\n' r'\n'`:     &String{"A\n\\n"},
		`'x' f'{a}-{b:3}'`:   &Format{[]Expr{&String{"x"}, a, &String{"-"}, &Unary{"format", b}, &String{""}}},
		"(a\n.b(*c, k=a))":   &Call{&Attribute{a, "b", 2}, []Argument{{"*", c}, {"k", a}}, 2},
		"(a,)":               &Sequence{[]Expr{a}, true},
		"'''\n\n''' and a()": &Binary{"and", &String{"\n\n"}, &Call{Func: a, Line: 3}, 3},
	} {
		file, err := Parse(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if diff := cmp.Diff([]Stmt{&Eval{want}}, file.Body); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestParseNamesTheLineOfAMistake(t *testing.T) {
	for text, want := range map[string]string{
		"x = 1\ny = 'secret\n":      "line 2: a string is not closed",
		"if a:\n    b\n  c\n":       "line 3: the indentation matches no outer level",
		"def f():\npass\n":          "line 2: expected an indented block",
		"x = $\n":                   "line 1: unexpected character",
		"print 'two'\n":             "line 1: expected the end of the line",
		"f'{a'\n":                   "line 1: a string is not closed",
		strings.Repeat("(", 50_000): "line 1: too deeply nested",
	} {
		if _, err := Parse(text); err == nil || err.Error() != want {
			t.Errorf("%.20q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range valid {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse(text)
		syntaxErr, failed := errors.AsType[*Error](err)
		if failed == (file != nil) || failed && (syntaxErr.Line < 1 || syntaxErr.Line > 1+strings.Count(text, "\n")+strings.Count(text, "\r")) {
			t.Errorf("file %v, error %v", file != nil, err)
		}
	})
}
