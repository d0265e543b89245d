package pysyntax

import (
	"slices"
	"strings"
)

func (p *parser) simpleLine(body []Stmt) []Stmt {
	for body = p.simple(body); p.take(";") && p.peek().kind != newline; {
		body = p.simple(body)
	}
	p.endLine()
	return body
}

func (p *parser) simple(body []Stmt) []Stmt {
	switch keyword := p.peek().text; {
	case p.take("pass"):
		return body
	case p.take("return"), p.take("raise"), p.take("break"), p.take("continue"):
		jump := &Jump{Keyword: keyword}
		if p.startsExpression() {
			jump.X = p.list()
			if name, isName := jump.X.(*Name); keyword == "return" && p.def != nil && (!isName || name.ID != "None") {
				p.def.ReturnsValue = true
			}
		}
		if p.take("from") {
			p.expression()
		}
		return append(body, jump)
	case p.take("del"), p.take("assert"):
		return append(body, &Eval{p.list()})
	case p.take("global"), p.take("nonlocal"):
		outer := &Outer{Names: []string{p.name()}, Global: keyword == "global"}
		for p.take(",") {
			outer.Names = append(outer.Names, p.name())
		}
		p.outer = append(p.outer, outer.Names...)
		return append(body, outer)
	case p.at("import"), p.at("from"):
		return p.imports(body)
	case keyword == "type" && p.tokens[p.pos+1].kind == word && !keywords[p.tokens[p.pos+1].text]:
		p.pos += 2
		p.skipTypeParameters()
		p.expect("=")
		p.expression()
		return body
	}
	return append(body, p.assignment())
}

func (p *parser) imports(body []Stmt) []Stmt {
	from, isFrom := "", p.take("from")
	if isFrom {
		from = p.dotted()
	}
	p.expect("import")
	parenthesised := p.take("(")
	for !p.at(")") {
		imported := &Import{Module: from, Name: "*"}
		if !isFrom {
			imported = &Import{Module: p.dotted()}
		} else if !p.take("*") {
			imported.Name = p.name()
		}
		if p.take("as") {
			imported.Alias = p.name()
		}
		if body = append(body, imported); !p.take(",") {
			break
		}
	}
	if parenthesised {
		p.expect(")")
	}
	return body
}

func (p *parser) dotted() string {
	var name strings.Builder
	for {
		for p.at(".") || p.at("...") {
			name.WriteString(p.peek().text)
			p.pos++
		}
		if !p.at("import") {
			name.WriteString(p.name())
		}
		if !p.at(".") {
			return name.String()
		}
	}
}

func (p *parser) assignment() Stmt {
	assign := &Assign{Line: p.peek().line, Value: p.list()}
	switch op := p.peek().text; {
	case p.take(":"):
		assign.Targets, assign.Value, assign.Annotation = []Expr{assign.Value}, nil, p.expression()
		if p.take("=") {
			assign.Value = p.list()
		}
	case p.peek().kind == operator && len(op) > 1 && strings.HasSuffix(op, "="):
		p.pos++
		assign.Targets, assign.Op, assign.Value = []Expr{assign.Value}, strings.TrimSuffix(op, "="), p.list()
	case op != "=":
		return &Eval{assign.Value}
	}
	for p.take("=") {
		assign.Targets, assign.Value = append(assign.Targets, assign.Value), p.list()
	}
	for _, target := range assign.Targets {
		p.noteAssigned(target, assign.Op != "" || isConstant(assign.Value))
	}
	return assign
}

func isConstant(x Expr) bool {
	name, isName := x.(*Name)
	_, isNumber := x.(*Number)
	return isNumber || isName && (name.ID == "True" || name.ID == "False")
}

func (p *parser) noteAssigned(target Expr, toggles bool) {
	switch target := target.(type) {
	case *Name:
		if p.assigned = append(p.assigned, target.ID); slices.Contains(p.outer, target.ID) {
			p.file.Rebound[target.ID] = p.file.Rebound[target.ID] || toggles
		}
	case *Attribute:
		if p.def != nil && p.def.Name != "__init__" && p.def.Name != "__post_init__" {
			p.file.Rebound[target.Name] = p.file.Rebound[target.Name] || toggles
		}
	case *Sequence:
		for _, item := range target.Items {
			p.noteAssigned(item, toggles)
		}
	}
}
