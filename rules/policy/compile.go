package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"crosscheck/internal/config"
	"crosscheck/internal/expression"
	"crosscheck/internal/finding"
)

// policy is a config.Policy, compiled. Its when and selector may be nil.
type policy struct {
	config.Policy
	when, selector, require *expression.Program
}

// scopes are the variables of a policy's expressions. Only require, after a select, has an item.
type scopes struct {
	whole, item func() (*expression.Scope, error)
}

var (
	routeScopes = newScopes(map[string]expression.Type{
		"objects": expression.List, "before.objects": expression.List,
		"route": expression.Text, "configuration.files": expression.Texts, "configuration.set": expression.Texts,
	})
	fileScopes = newScopes(map[string]expression.Type{
		"file": expression.Any, "before.file": expression.Any,
		"files": expression.Mapping, "before.files": expression.Mapping, "path": expression.Text,
	})
)

func newScopes(variables map[string]expression.Type) scopes {
	withItem := maps.Clone(variables)
	withItem["it"], withItem["selected"] = expression.Any, expression.List
	return scopes{
		whole: sync.OnceValues(func() (*expression.Scope, error) { return expression.NewScope(variables) }),
		item:  sync.OnceValues(func() (*expression.Scope, error) { return expression.NewScope(withItem) }),
	}
}

// compileAll leaves out the policies that are switched off. A mistake is a *config.Error.
func compileAll(settings *config.Config) ([]*policy, error) {
	var policies []*policy
	for i, written := range settings.Policies {
		p := &policy{Policy: written}
		if slices.ContainsFunc(settings.Policies[:i], func(other config.Policy) bool { return other.ID.Text == p.ID.Text }) {
			return nil, &config.Error{Position: p.line(p.ID.Line), Problem: fmt.Sprintf("another policy has the id %q", p.ID.Text)}
		}
		if err := p.compile(); err != nil {
			return nil, err
		}
		if p.severity() != finding.Off {
			policies = append(policies, p)
		}
	}
	return policies, nil
}

func (p *policy) compile() (err error) {
	in := routeScopes
	if len(p.Files) > 0 {
		in = fileScopes
	}
	if p.when, err = p.compilePart("when", p.When, in.whole, expression.Bool); err != nil {
		return err
	}
	if p.selector, err = p.compilePart("select", p.Select, in.whole, expression.List); err != nil {
		return err
	}
	if p.selector == nil {
		in.item = in.whole
	}
	p.require, err = p.compilePart("require", p.Require, in.item, expression.Bool)
	return err
}

func (p *policy) compilePart(key string, text config.Located, scope func() (*expression.Scope, error), result expression.Type) (*expression.Program, error) {
	if text.Line == 0 {
		return nil, nil
	}
	variables, err := scope()
	if err != nil {
		return nil, err
	}
	program, err := variables.Compile(text.Text, result)
	if mistake, isMistake := errors.AsType[*expression.Error](err); isMistake {
		return nil, &config.Error{
			Position: p.line(text.LineOf(mistake.Line)),
			Problem:  fmt.Sprintf("%q of policy %q: %s", key, p.ID.Text, mistake.Problem),
		}
	}
	return program, err
}

func (p *policy) line(number int) finding.Position {
	return finding.Position{Path: p.File, Line: number}
}

func (p *policy) severity() finding.Severity {
	if p.Severity == nil {
		return finding.Error
	}
	return *p.Severity
}
