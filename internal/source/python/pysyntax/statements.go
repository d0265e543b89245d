package pysyntax

import (
	"slices"
	"strings"
)

// Parse reads a module. A mistake in it is an *Error.
func Parse(text string) (file *File, err error) {
	defer func() {
		cause := recover()
		if syntaxErr, isOurs := cause.(*Error); isOurs {
			file, err = nil, syntaxErr
		} else if cause != nil {
			panic(cause)
		}
	}()
	text = strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"), "\r", "\n")
	p := &parser{tokens: (&scanner{text: text, line: 1}).file(), file: &File{Rebound: map[string]bool{}}}
	for p.peek().kind != endOfFile {
		p.file.Body = p.statement(p.file.Body)
	}
	return p.file, nil
}

type parser struct {
	tokens  []token
	pos     int
	nesting int
	file    *File
	// def is the function being parsed, and outer its global and nonlocal names.
	def   *Def
	outer []string
	// assigned lists every name that has been assigned so far.
	assigned  []string
	inPattern bool
}

func (p *parser) peek() *token { return &p.tokens[p.pos] }

func (p *parser) fail(problem string) { panic(&Error{p.peek().line, problem}) }

// at reports whether the next tokens are these keywords or operators.
func (p *parser) at(texts ...string) bool {
	for i, text := range texts {
		if p.pos+i >= len(p.tokens) || p.tokens[p.pos+i].text != text {
			return false
		}
	}
	return true
}

func (p *parser) take(texts ...string) bool {
	found := p.at(texts...)
	if found {
		p.pos += len(texts)
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.fail("expected " + text)
	}
}

func (p *parser) name() string {
	if p.peek().kind != word || keywords[p.peek().text] {
		p.fail("expected a name")
	}
	p.pos++
	return p.tokens[p.pos-1].text
}

func (p *parser) enter() {
	if p.nesting++; p.nesting > maxNesting {
		p.fail("too deeply nested")
	}
}

func (p *parser) leave() { p.nesting-- }

func (p *parser) block() (body []Stmt) {
	p.expect(":")
	if p.peek().kind != newline {
		return p.simpleLine(nil)
	}
	if p.pos++; p.peek().kind != indent {
		p.fail("expected an indented block")
	}
	for p.pos++; p.peek().kind != dedent; {
		body = p.statement(body)
	}
	p.pos++
	return body
}

func (p *parser) optionalBlock(keyword string) []Stmt {
	if p.take(keyword) {
		return p.block()
	}
	return nil
}

// statement appends the statements of one line, or one compound statement.
func (p *parser) statement(body []Stmt) []Stmt {
	p.enter()
	defer p.leave()
	var decorators []Decorator
	for p.at("@") {
		line := p.peek().line
		p.pos++
		decorators = append(decorators, Decorator{p.named(), line})
		p.endLine()
	}
	p.take("async")
	line := p.peek().line
	switch {
	case p.take("def"):
		def := &Def{Name: p.name(), Decorators: decorators, Line: line}
		p.skipTypeParameters()
		p.expect("(")
		def.Params = p.params(")")
		if p.expect(")"); p.take("->") {
			p.expression()
		}
		p.inside(def, func() { def.Body = p.block() })
		return append(body, def)
	case p.take("class"):
		class := &Class{Name: p.name(), Decorators: decorators, Line: line}
		if p.skipTypeParameters(); p.take("(") {
			class.Bases = p.arguments()
		}
		class.Body = p.block()
		return append(body, class)
	case p.take("if"):
		return append(body, p.ifStatement())
	case p.at("while") || p.at("for"):
		return append(body, p.loop())
	case p.take("try"):
		return append(body, p.try())
	case p.take("with"):
		return append(body, p.with(p.takeContextParenthesis()))
	case p.at("match") && p.opensBlock():
		return append(body, p.match())
	}
	return p.simpleLine(body)
}

func (p *parser) inside(def *Def, parse func()) {
	outerDef, outerNames := p.def, p.outer
	p.def, p.outer = def, nil
	parse()
	p.def, p.outer = outerDef, outerNames
}

// opensBlock tells the soft keyword match from a name: only a statement's line ends in a colon.
func (p *parser) opensBlock() bool {
	end := p.pos
	for p.tokens[end].kind != newline && p.tokens[end].kind != endOfFile {
		end++
	}
	return p.tokens[end-1].text == ":"
}

// closer finds the token that closes the bracket at the current one.
func (p *parser) closer() int {
	depth := 0
	for i := p.pos; p.tokens[i].kind != endOfFile; i++ {
		switch p.tokens[i].text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			if depth--; depth == 0 {
				return i
			}
		}
	}
	p.fail("a bracket is not closed")
	return 0
}

func (p *parser) skipTypeParameters() {
	if p.at("[") {
		p.pos = p.closer() + 1
	}
}

func (p *parser) params(end string) (params []Param) {
	for !p.at(end) {
		var param Param
		if p.at("*") || p.at("**") {
			param.Star = p.peek().text
			p.pos++
		}
		if !p.take("/") {
			if param.Star != "*" || !p.at(",") {
				param.Name = p.name()
			}
			if end == ")" && p.take(":") {
				param.Annotation = p.item()
			}
			if p.take("=") {
				param.Default = p.expression()
			}
			params = append(params, param)
		}
		if !p.take(",") {
			break
		}
	}
	return params
}

func (p *parser) ifStatement() Stmt {
	first := &If{Test: p.named(), Body: p.block()}
	last := first
	for p.take("elif") {
		next := &If{Test: p.named(), Body: p.block()}
		last.Else, last = []Stmt{next}, next
	}
	last.Else = p.optionalBlock("else")
	return first
}

func (p *parser) loop() Stmt {
	loop := &Loop{Line: p.peek().line}
	if p.take("for") {
		loop.Target = p.targets()
		p.expect("in")
	} else {
		p.expect("while")
	}
	loop.X = p.list()
	before := len(p.assigned)
	loop.Body = p.block()
	loop.Assigned = slices.Clip(p.assigned[before:])
	loop.Else = p.optionalBlock("else")
	return loop
}

func (p *parser) try() Stmt {
	try := &Try{Body: p.block()}
	for p.take("except") {
		p.take("*")
		handler := Handler{Words: map[string]bool{}}
		if !p.at(":") {
			handler.Type = p.list()
		}
		if p.take("as") {
			handler.Name = p.name()
		}
		start := p.pos
		handler.Body = p.block()
		for _, t := range p.tokens[start:p.pos] {
			if len(t.pieces) == 1 && len(t.pieces[0].text) < 20 {
				t.text = t.pieces[0].text
			}
			handler.Words[t.text] = true
		}
		try.Handlers = append(try.Handlers, handler)
	}
	try.Else, try.Finally = p.optionalBlock("else"), p.optionalBlock("finally")
	return try
}

// takeContextParenthesis takes a parenthesis that holds all the contexts of a with.
func (p *parser) takeContextParenthesis() bool {
	return p.at("(") && !p.at("(", ")") && !p.at("(", "yield") && p.tokens[p.closer()+1].text == ":" && p.take("(")
}

func (p *parser) with(parenthesised bool) Stmt {
	p.enter()
	defer p.leave()
	with := &With{Line: p.peek().line, Context: p.named()}
	if p.take("as") {
		with.Target = p.target()
	}
	if p.take(",") && !p.at(")") {
		with.Body = []Stmt{p.with(parenthesised)}
		return with
	}
	if parenthesised {
		p.expect(")")
	}
	with.Body = p.block()
	return with
}

func (p *parser) match() Stmt {
	p.pos++
	match := &Match{Subject: p.list()}
	p.expect(":")
	if p.endLine(); p.peek().kind != indent {
		p.fail("expected an indented block")
	}
	for p.pos++; p.peek().kind != dedent; {
		p.expect("case")
		p.inPattern = true
		c := Case{Pattern: p.list()}
		if p.inPattern = false; p.take("if") {
			c.Guard = p.named()
		}
		c.Body = p.block()
		match.Cases = append(match.Cases, c)
	}
	p.pos++
	return match
}

func (p *parser) endLine() {
	if p.peek().kind != newline {
		p.fail("expected the end of the line")
	}
	p.pos++
}
