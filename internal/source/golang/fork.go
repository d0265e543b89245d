package golang

import "slices"

// arm is one way through a statement whose condition is not decided.
type arm struct {
	// run is nil for the way that skips the statement.
	run  func() flow
	when string
	// fails is true for an arm that ends the program or returns an error. The other arms are the
	// normal way, so the condition casts no doubt on them.
	fails bool
}

type outcome struct {
	arm
	flow   flow
	writes map[*cell]value
}

// fork runs each arm from the same state, and leaves the state that may follow any of them.
func (m *machine) fork(switched bool, arms ...arm) flow {
	normal := 0
	for _, a := range arms {
		if !a.fails {
			normal++
		}
	}
	start, forkedAt := m.path, m.forkedAt
	outcomes := make([]outcome, len(arms))
	var written []*cell
	for i, a := range arms {
		if outcomes[i].arm = a; a.run == nil {
			continue
		}
		m.path = start.into(a, switched, normal)
		m.forkedAt = m.tick()
		mark, failing := len(m.trail), m.frame.failing
		m.frame.failing = a.fails
		outcomes[i].flow = a.run()
		m.frame.failing = failing
		for _, w := range slices.Backward(m.trail[mark:]) {
			if _, seen := outcomes[i].writes[w.cell]; !seen {
				if outcomes[i].writes == nil {
					outcomes[i].writes = map[*cell]value{}
				}
				outcomes[i].writes[w.cell] = w.cell.value
				if !slices.ContainsFunc(outcomes[:i], func(o outcome) bool { _, has := o.writes[w.cell]; return has }) {
					written = append(written, w.cell)
				}
			}
			w.cell.value = w.value
		}
		m.trail = m.trail[:mark]
	}
	m.path, m.forkedAt = start, forkedAt
	for _, c := range written {
		m.step()
		m.mergeWrites(c, outcomes, switched)
	}
	return m.afterFork(outcomes, switched)
}

func (p reach) into(a arm, switched bool, normal int) reach {
	if a.fails || normal > 1 {
		p.maybe = true
		if switched {
			p.switches++
		}
	}
	if a.when != "" {
		p.when = a.when
	}
	return p
}

func (m *machine) mergeWrites(c *cell, outcomes []outcome, switched bool) {
	var merged value
	differs := false
	for _, o := range outcomes {
		v, wrote := o.writes[c]
		if !wrote {
			v = c.value
		}
		endsVariable := o.flow == returned && c.local && c.born > m.frame.started
		if o.flow == exited || o.flow != next && (!wrote || endsVariable || o.fails) {
			continue
		}
		differs = differs || !merged.isNothing() && !merged.sameAs(v)
		merged = join(merged, v)
	}
	if !merged.isNothing() {
		merged.switched = merged.switched || switched && differs
		m.overwrite(c, merged)
	}
}

// afterFork makes the rest of the function, or of the turn of a loop, depend on the condition if
// an arm has left early.
func (m *machine) afterFork(outcomes []outcome, switched bool) flow {
	result := exited
	var going []outcome
	for _, o := range outcomes {
		if result = min(result, o.flow); o.flow == next {
			going = append(going, o)
		}
	}
	if result != next {
		return result
	}
	if len(going) == 1 && going[0].when != "" {
		m.path.when = going[0].when
	}
	for _, o := range outcomes {
		if o.flow != next && !o.fails {
			since := m.frame.turnStarted
			if o.flow >= returned {
				since = m.frame.started
			}
			if m.path.maybe = true; since > m.path.weakBefore {
				m.path.weakBefore, m.path.weakSwitches = since, m.path.switches
			}
			if switched {
				m.path.switches++
			}
		}
	}
	return next
}
