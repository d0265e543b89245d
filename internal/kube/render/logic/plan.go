package logic

import (
	"cmp"
	"slices"

	"crosscheck/internal/kube"
)

// goal is some lines that the defaults do not render, and that the same settings bring out.
type goal struct {
	branches []*branch
	alone    state
	rank     rank
	changed  bool
}

// Trial is a configuration that is meant to render some lines.
type Trial struct {
	planner *planner
	goals   []*goal
	state   state
	// Probe is set when only the failures are of interest, not the objects.
	Probe bool
}

type planner struct {
	*Analysis
	defaults state
	// refusals leaves out those that the defaults already run into.
	refusals []*branch
}

// The shares of the cap. Goals that find no room alone are still rendered together with others.
const (
	changedShare = 4
	modeShare    = 6
	maxPacks     = 3
	maxGoals     = 600
)

// Plan chooses at most limit configurations, most telling first:
//   - one for each guard of changed lines;
//   - a few that turn on all that can be on together;
//   - for each mode, which replaces default grants or workloads, one with all features on;
//   - one for each guard of grants or workloads, since a neighbour's grant can hide a gap;
//   - one that fills the lists and maps that the templates only copy.
func (a *Analysis) Plan(values map[string]any, changed map[string][]int, limit int) []*Trial {
	p := &planner{Analysis: a, defaults: state{values: values}}
	for _, refusal := range a.refusals {
		if refusal.runs(values) != yes {
			p.refusals = append(p.refusals, refusal)
		}
	}
	var probes, modes, features, structural, touched []*goal
	for _, goal := range p.goals(changed) {
		switch {
		case goal.rank == rankProbe:
			probes = append(probes, goal)
			continue
		case p.isMode(goal):
			modes = append(modes, goal)
		default:
			features = append(features, goal)
		}
		if goal.changed {
			touched = append(touched, goal)
		} else if goal.rank == rankStructure {
			structural = append(structural, goal)
		}
	}

	trials := p.singles(touched, limit/changedShare)
	trials = append(trials, p.packs(features, maxPacks)...)
	for _, trial := range p.packs(probes, 2) {
		trial.Probe = true
		trials = append(trials, trial)
	}
	for _, mode := range modes[:min(len(modes), max(1, limit/modeShare))] {
		trial, _ := p.pack(append([]*goal{mode}, features...))
		trials = append(trials, trial)
	}
	trials = append(trials, p.singles(slices.Concat(modes, touched, structural), limit)...)
	seen := map[string]bool{}
	trials = slices.DeleteFunc(trials, func(trial *Trial) bool {
		name := trial.Configuration().String()
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
	return trials[:min(len(trials), limit)]
}

// goals lists what is worth rendering: changed lines first, then by rank, then the simplest.
func (p *planner) goals(changed map[string][]int) []*goal {
	var goals []*goal
	bySettings := map[string]*goal{}
	for _, branch := range p.branches {
		touched := branch.touches(changed)
		if branch.packed || branch.rank == rankNone && !touched || len(goals) >= maxGoals && !touched {
			continue
		}
		alone, ok := p.attain(branch, p.defaults)
		if !ok || len(alone.settings) == 0 {
			continue
		}
		name := alone.configuration().String()
		if bySettings[name] == nil {
			bySettings[name] = &goal{alone: alone}
			goals = append(goals, bySettings[name])
		}
		goal := bySettings[name]
		goal.rank, goal.changed = max(goal.rank, branch.rank), goal.changed || touched
		if len(goal.branches) < maxLineFacts {
			goal.branches = append(goal.branches, branch)
		}
	}
	slices.SortStableFunc(goals, func(a, b *goal) int {
		return cmp.Or(
			cmp.Compare(verdictOf(b.changed), verdictOf(a.changed)),
			cmp.Compare(b.rank, a.rank),
			cmp.Compare(len(a.alone.settings), len(b.alone.settings)),
		)
	})
	return goals
}

// attain reaches a branch and then gives the chart what it would otherwise fail for.
func (p *planner) attain(target *branch, from state) (state, bool) {
	s, ok := p.reach(target, from)
	if !ok || len(s.settings) == len(from.settings) {
		return s, ok
	}
	for _, refusal := range p.refusals {
		if refusal.runs(s.values) != yes {
			continue
		}
		avoided := false
		for around := refusal; around != nil && !avoided; around = around.parent {
			if solved, ok := p.solve(around.condition, false, s); ok && target.runs(solved.values) != no {
				s, avoided = solved, true
			}
		}
		if !avoided {
			return s, false
		}
	}
	return s, true
}

// isMode reports whether the goal takes away grants or workloads that the defaults have.
func (p *planner) isMode(goal *goal) bool {
	return slices.ContainsFunc(p.branches, func(b *branch) bool {
		return b.rank == rankStructure && !b.packed && b.runs(goal.alone.values) == no && b.runs(p.defaults.values) != no
	})
}

func (p *planner) singles(goals []*goal, limit int) []*Trial {
	var trials []*Trial
	for _, single := range goals[:min(len(goals), limit)] {
		trials = append(trials, &Trial{planner: p, goals: []*goal{single}, state: single.alone})
	}
	return trials
}

func (p *planner) packs(goals []*goal, limit int) []*Trial {
	var trials []*Trial
	for len(goals) > 0 && len(trials) < limit {
		var trial *Trial
		trial, goals = p.pack(goals)
		trials = append(trials, trial)
	}
	return trials
}

// pack takes each goal that does not undo an earlier one, and returns the others.
func (p *planner) pack(goals []*goal) (trial *Trial, rest []*goal) {
	trial = &Trial{planner: p, goals: goals[:1:1], state: goals[0].alone}
	for _, next := range goals[1:] {
		s, ok := p.attain(next.branches[0], trial.state)
		if ok && next.holds(s) && !slices.ContainsFunc(trial.goals, func(taken *goal) bool { return !taken.holds(s) }) {
			trial.goals, trial.state = append(trial.goals, next), s
		} else {
			rest = append(rest, next)
		}
	}
	return trial, rest
}

func (g *goal) holds(s state) bool {
	return !slices.ContainsFunc(g.branches, func(b *branch) bool { return b.runs(s.values) == no })
}

// Configuration is the trial's settings, as helm takes them.
func (t *Trial) Configuration() kube.Configuration { return t.state.configuration() }

// Leading names the values that the trial sets, in the order of its goals.
func (t *Trial) Leading() []string {
	var names []string
	for _, setting := range t.state.settings {
		names = append(names, setting.Path.String())
	}
	return names
}

// Guessed reports whether the shape of some value is a guess, so that a failure proves nothing.
func (t *Trial) Guessed() bool { return t.state.guessed }

// ForChange reports whether the trial starts from changed lines.
func (t *Trial) ForChange() bool { return t.goals[0].changed }

// Len counts the trial's goals.
func (t *Trial) Len() int { return len(t.goals) }

// Only returns the trial of the goals that keep accepts, by index, or nil if there are none.
func (t *Trial) Only(keep func(index int) bool) *Trial {
	var goals []*goal
	for i, goal := range t.goals {
		if keep(i) {
			goals = append(goals, goal)
		}
	}
	if goals == nil {
		return nil
	}
	trial, _ := t.planner.pack(goals)
	trial.Probe = t.Probe
	return trial
}

// Suspect names the goal that most likely made a line fail: the first to set a value that the
// line reads, or else the innermost of the values that guard it.
func (t *Trial) Suspect(file *File, line int) (index int, found bool) {
	facts := t.planner.lines[fileLine{file, line}]
	if facts == nil {
		return 0, false
	}
	paths := slices.Clone(facts.reads)
	for _, branch := range facts.branches {
		for ; branch != nil && branch.runs(t.state.values) != no; branch = branch.parent {
			paths = append(paths, branch.condition.paths()...)
		}
	}
	for _, path := range paths {
		if index := slices.IndexFunc(t.goals, func(g *goal) bool { return g.alone.sets(path) }); index >= 0 {
			return index, true
		}
	}
	return 0, false
}
