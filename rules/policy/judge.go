package policy

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"crosscheck/internal/config"
	"crosscheck/internal/expression"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/review"
)

// unit is a route or a file that a policy names. The policy must find something to check in each.
type unit struct {
	// name is prose.
	name string
	// route keeps the faults of one overlay apart from another's. It is empty for a file.
	route string
	finding.Position
	views []view
}

// view is one configuration of a route, or one document of a file.
type view struct {
	variables     expression.Variables
	configuration kube.Configuration
	// root is the document, for a file.
	root *kube.Object
}

// judgement is one policy's work on one tree.
type judgement struct {
	*policy
	side   *review.Side
	reader expression.Reader
	review.Result
	// dead holds the findings that say that the policy checks nothing.
	dead []finding.Finding
	// reported holds the identities of the findings so far, since tracing a line is slow.
	reported map[string]bool
}

// maxSpent bounds all the evaluations of one policy on one tree.
const maxSpent = 20 * expression.MaxCost

func (p *policy) judge(ctx context.Context, side *review.Side) (*judgement, error) {
	j := &judgement{policy: p, side: side, reported: map[string]bool{}}
	units := j.routeUnits
	if len(p.Files) > 0 {
		units = j.fileUnits
	}
	found, err := units(ctx)
	for _, u := range found {
		if err = j.judgeUnit(ctx, u); err != nil {
			break
		}
	}
	if errors.Is(err, expression.ErrTooCostly) {
		j.undetermined(p.line(p.ID.Line), "it reached the cost limit: select less, or nest fewer loops")
		return j, nil
	}
	return j, err
}

func (p *policy) subject() string { return "policy " + finding.Code(p.ID.Text) }

func (j *judgement) undetermined(at finding.Position, reason string) {
	j.Undetermined = append(j.Undetermined, finding.Gap{Subject: j.subject(), Position: at, Reason: reason})
}

// mishap is an expression that failed as a whole, as opposed to failing on one item.
type mishap struct {
	view  view
	key   string
	cause error
	place *expression.Place
}

func (j *judgement) judgeUnit(ctx context.Context, u unit) error {
	var mishaps []mishap
	checked, applied := false, false
	for _, v := range u.views {
		progress, failed := j.judgeView(ctx, u, v)
		if failed != nil && (ctx.Err() != nil || errors.Is(failed.cause, expression.ErrTooCostly)) {
			return failed.cause
		}
		if failed != nil {
			mishaps = append(mishaps, *failed)
		}
		checked, applied = checked || progress == didCheck, applied || progress != didNotApply
	}
	switch {
	case checked:
		j.Covered = append(j.Covered, j.subject())
		for _, m := range mishaps {
			j.Findings = j.add(j.Findings, u, m.view, m.place, config.ExpectError, failure(m.key, m.cause))
		}
	case len(mishaps) > 0:
		m := mishaps[0]
		j.dead = j.add(j.dead, u, m.view, m.place, config.ExpectError, failure(m.key, m.cause))
	case applied:
		j.dead = j.add(j.dead, u, view{}, nil, config.ExpectNoMatch, "Its `select` matches nothing")
	default:
		j.dead = j.add(j.dead, u, view{}, nil, config.ExpectNoMatch, "Its `when` never holds")
	}
	return nil
}

func failure(key string, cause error) string {
	return fmt.Sprintf("Its %s fails with %s", finding.Code(key), finding.Code(cause.Error()))
}

// progress is how far a policy came in one view.
type progress int

const (
	didNotApply progress = iota
	didNotMatch
	didCheck
)

func (j *judgement) judgeView(ctx context.Context, u unit, v view) (progress, *mishap) {
	fail := func(key string, cause error) (progress, *mishap) {
		return didNotMatch, &mishap{view: v, key: key, cause: cause, place: j.reader.LastRead(nil)}
	}
	if j.when != nil {
		if applies, err := j.reader.Holds(ctx, j.when, v.variables); err != nil {
			return fail("when", err)
		} else if !applies {
			return didNotApply, nil
		}
	}
	items, variables := []expression.Item{{}}, maps.Clone(v.variables)
	if j.selector != nil {
		var err error
		if items, err = j.reader.Select(ctx, j.selector, v.variables); err != nil {
			return fail("select", err)
		} else if len(items) == 0 {
			return didNotMatch, nil
		}
		variables["selected"] = constant(listOf(items))
	}
	for _, item := range items {
		if j.reader.Spent > maxSpent {
			return fail("require", expression.ErrTooCostly)
		}
		variables["it"] = constant(item.Value)
		holds, err := j.reader.Holds(ctx, j.require, variables)
		switch blamed := j.reader.LastRead(item.Place); {
		case err != nil && (j.selector == nil || ctx.Err() != nil || errors.Is(err, expression.ErrTooCostly)):
			return fail("require", err)
		case err != nil:
			j.Findings = j.add(j.Findings, u, v, blamed, config.ExpectError, failure("require", err))
		case !holds && !madeUp(v, blamed):
			j.Findings = j.add(j.Findings, u, v, blamed, config.ExpectViolation, "It does not hold")
		}
	}
	return didCheck, nil
}

// madeUp reports whether the field holds a text that the renderer invented for a value that users supply.
func madeUp(v view, place *expression.Place) bool {
	return place != nil && kube.IsPlaceholder(place.Text()) && kube.IsPlaceholder(v.configuration.String())
}

func constant(value expression.Value) func() expression.Value {
	return func() expression.Value { return value }
}

func listOf(items []expression.Item) expression.Value {
	values := make([]expression.Value, len(items))
	for i, item := range items {
		values[i] = item.Value
	}
	return expression.ListOf(values)
}
