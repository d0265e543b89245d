package pysyntax

import (
	"slices"
	"strings"
)

var keywords = func() map[string]bool {
	set := map[string]bool{}
	for keyword := range strings.FieldsSeq(`and as assert async await break class continue def del elif else except finally for
		from global if import in is lambda nonlocal not or pass raise return try while with yield`) {
		set[keyword] = true
	}
	return set
}()

func (p *parser) startsExpression() bool {
	switch t := p.peek(); t.kind {
	case word:
		return !keywords[t.text] || t.text == "not" || t.text == "lambda" || t.text == "await" || t.text == "yield"
	case operator:
		return slices.Contains([]string{"(", "[", "{", "-", "+", "~", "*", "..."}, t.text)
	default:
		return t.kind == number || t.kind == literal
	}
}

// list parses items that commas may make a tuple of.
func (p *parser) list() Expr { return p.commas(p.item) }

func (p *parser) targets() Expr { return p.commas(p.target) }

func (p *parser) commas(item func() Expr) Expr {
	first := item()
	if !p.at(",") {
		return first
	}
	tuple := &Sequence{Items: []Expr{first}, Fixed: true}
	for p.take(",") && (p.startsExpression() || p.at(":") && p.inSubscript()) {
		tuple.Items = append(tuple.Items, item())
	}
	return tuple
}

// inSubscript tells the colon of "x[a, :]" from that of "for x in a, b,:".
func (p *parser) inSubscript() bool { return p.tokens[p.pos+1].kind != newline }

// target stops before "in".
func (p *parser) target() Expr {
	if p.take("*") {
		return &Unary{"*", p.binary(bitwise)}
	}
	return p.binary(bitwise)
}

func (p *parser) item() Expr {
	if p.take("*") {
		return &Unary{"*", p.binary(bitwise)}
	}
	return p.named()
}

func (p *parser) named() Expr {
	x := p.expression()
	if line := p.peek().line; p.take(":=") {
		return &Binary{":=", x, p.expression(), line}
	}
	return x
}

func (p *parser) expression() Expr {
	p.enter()
	defer p.leave()
	line := p.peek().line
	switch {
	case p.take("lambda"):
		def := &Def{Params: p.params(":"), Line: line}
		p.expect(":")
		p.inside(def, func() { def.Body = []Stmt{&Jump{"return", p.expression()}} })
		return &Lambda{def}
	case p.take("yield"):
		return p.yield()
	}
	x := p.binary(disjunction)
	if p.inPattern {
		if p.take("as") {
			return &Binary{"as", x, &Name{p.name()}, line}
		}
		return x
	}
	if !p.take("if") {
		return x
	}
	conditional := &Conditional{Then: x, Test: p.binary(disjunction)}
	p.expect("else")
	conditional.Else = p.expression()
	return conditional
}

func (p *parser) yield() Expr {
	if p.def != nil {
		p.def.Generator = true
	}
	switch {
	case p.take("from"):
		return &Unary{"yield from", p.expression()}
	case p.startsExpression():
		return &Unary{"yield", p.list()}
	}
	return &Unary{Op: "yield"}
}

// The levels of precedence that have a name; the others lie between bitwise and sign.
const (
	disjunction = 1
	negation    = 3
	comparison  = 4
	bitwise     = 5
	sign        = 11
)

var precedence = map[string]int{
	"or": disjunction, "and": 2,
	"in": comparison, "not in": comparison, "is": comparison, "is not": comparison,
	"<": comparison, "<=": comparison, ">": comparison, ">=": comparison, "==": comparison, "!=": comparison,
	"|": bitwise, "^": 6, "&": 7, "<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "//": 10, "%": 10, "@": 10, "**": 12,
}

// binary parses the operators that bind at least as tightly as the level.
func (p *parser) binary(level int) Expr {
	p.enter()
	defer p.leave()
	var x, compared Expr
	switch op := p.peek().text; {
	case p.take("not"):
		x = &Unary{op, p.binary(negation)}
	case p.take("-"), p.take("+"), p.take("~"), p.take("await"):
		x = &Unary{op, p.binary(sign)}
	default:
		x = p.trailers(p.atom())
	}
	for {
		op, line, size := p.peek().text, p.peek().line, 1
		if p.at("not", "in") || p.at("is", "not") {
			op, size = op+" "+p.tokens[p.pos+1].text, 2
		}
		if precedence[op] < level {
			return x
		}
		p.pos += size
		y := p.binary(min(precedence[op]+1, sign))
		if precedence[op] == comparison && compared != nil { // a < b < c
			x = &Binary{"and", x, &Binary{op, compared, y, line}, line}
		} else {
			x = &Binary{op, x, y, line}
		}
		if compared = nil; precedence[op] == comparison {
			compared = y
		}
	}
}

func (p *parser) trailers(x Expr) Expr {
	for {
		switch line := p.peek().line; {
		case p.take("."):
			x = &Attribute{x, p.name(), line}
		case p.take("("):
			x = &Call{x, p.arguments(), line}
		case p.take("["):
			x = &Index{x, p.commas(p.slice), line}
			p.expect("]")
		default:
			return x
		}
	}
}

func (p *parser) slice() Expr {
	part := func() Expr {
		if p.startsExpression() {
			return p.item()
		}
		return nil
	}
	low := part()
	if low != nil && !p.at(":") {
		return low
	}
	p.expect(":")
	slice := &Slice{Low: low, High: part()}
	if p.take(":") {
		slice.Step = part()
	}
	return slice
}

// arguments parses up to and including the closing parenthesis.
func (p *parser) arguments() (arguments []Argument) {
	for !p.at(")") {
		var argument Argument
		if p.at("*") || p.at("**") {
			argument.Name = p.peek().text
			p.pos++
		} else if p.peek().kind == word && p.tokens[p.pos+1].text == "=" {
			argument.Name = p.name()
			p.pos++
		}
		if argument.Value = p.named(); p.atComprehension() {
			argument.Value = p.comprehension(nil, argument.Value)
		}
		if arguments = append(arguments, argument); !p.take(",") {
			break
		}
	}
	p.expect(")")
	return arguments
}

func (p *parser) atComprehension() bool { return p.at("for") || p.at("async", "for") }

func (p *parser) comprehension(key, value Expr) Expr {
	result := &Comprehension{Key: key, Value: value}
	for {
		switch line := p.peek().line; {
		case p.take("for"), p.take("async", "for"):
			target := p.targets()
			p.expect("in")
			result.Clauses = append(result.Clauses, Clause{target, p.binary(disjunction), line})
		case p.take("if"):
			result.Clauses = append(result.Clauses, Clause{nil, p.binary(disjunction), line})
		default:
			return result
		}
	}
}

func (p *parser) atom() Expr {
	switch t := p.peek(); {
	case t.kind == literal:
		return p.strings()
	case t.kind == number:
		p.pos++
		return &Number{t.text}
	case p.take("..."):
		return &Name{"..."}
	case p.take("("):
		return p.display(")")
	case p.take("["):
		return p.display("]")
	case p.take("{"):
		return p.display("}")
	}
	return &Name{p.name()}
}

// display parses what stands in brackets, up to and including the closing one.
func (p *parser) display(end string) Expr {
	sequence, dict := &Sequence{Fixed: end == ")"}, &Dict{}
	for !p.at(end) {
		var key, value Expr
		isEntry := end == "}" && p.take("**")
		if value = p.item(); end == "}" && p.take(":") {
			key, value, isEntry = value, p.expression(), true
		}
		if p.atComprehension() {
			value = p.comprehension(key, value)
			p.expect(end)
			return value
		}
		if end == ")" && len(sequence.Items) == 0 && p.take(")") {
			return value
		}
		if isEntry {
			dict.Keys, dict.Values = append(dict.Keys, key), append(dict.Values, value)
		} else {
			sequence.Items = append(sequence.Items, value)
		}
		if !p.take(",") {
			break
		}
	}
	if p.expect(end); end == "}" && len(sequence.Items) == 0 {
		return dict
	}
	return sequence
}

// strings joins adjacent literals.
func (p *parser) strings() Expr {
	var parts []Expr
	var text strings.Builder
	for ; p.peek().kind == literal; p.pos++ {
		for _, piece := range p.peek().pieces {
			if text.WriteString(piece.text); piece.tokens != nil {
				parts = append(parts, &String{text.String()}, p.field(piece))
				text.Reset()
			}
		}
	}
	if parts == nil {
		return &String{text.String()}
	}
	return &Format{append(parts, &String{text.String()})}
}

func (p *parser) field(piece piece) Expr {
	tokens, pos := p.tokens, p.pos
	p.tokens, p.pos = piece.tokens, 0
	x := p.list()
	if p.peek().kind != endOfFile {
		p.fail("expected the end of an f-string's field")
	}
	if p.tokens, p.pos = tokens, pos; piece.formatted {
		return &Unary{"format", x}
	}
	return x
}
