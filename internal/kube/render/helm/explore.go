package helm

import (
	"slices"
	"sort"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/logic"
	"crosscheck/internal/kube/render/wire"
)

// Render renders one configuration. One that runs into a fail which the defaults do not is withheld.
func (c *Chart) Render(configuration kube.Configuration) *wire.Output {
	for _, name := range configuration.ValuesFiles {
		if !slices.ContainsFunc(c.spec.ValuesFiles, func(file wire.File) bool { return file.Name == name }) {
			return &wire.Output{Configuration: configuration, Withheld: true}
		}
	}
	r := c.render(configuration)
	output := r.output()
	if slices.ContainsFunc(r.setbacks(), isRefusal) {
		output.Withheld, output.Files = true, nil
	}
	return output
}

func isRefusal(p problem) bool { return p.Kind == kube.Refused }

// setbacks are the problems that the defaults do not have, and that no placeholder got past.
func (r *run) setbacks() []problem {
	known := r.render(kube.Configuration{}).all()
	return slices.DeleteFunc(r.all(), func(p problem) bool { return p.lenient || slices.ContainsFunc(known, p.sameAs) })
}

// explorer renders the trials of a plan, taking out of each what breaks it.
type explorer struct {
	*Chart
	emit func(*wire.Output)
	// spare counts the renders left for finding out what breaks a trial.
	spare int
	// culprits names the goals that broke a trial, by their own configurations.
	culprits map[string]bool
	emitted  map[string]bool
}

// Explore emits the configurations that the chart's own conditions call for, while more allows.
func (c *Chart) Explore(request *wire.Explore, more func() bool, emit func(*wire.Output)) {
	defaults := c.render(kube.Configuration{})
	if defaults.installed == nil {
		return
	}
	e := &explorer{
		Chart: c, emit: emit, spare: 2 * request.Cap,
		culprits: map[string]bool{}, emitted: map[string]bool{},
	}
	trials := c.analysis.Plan(c.allDefaults(defaults.made), request.Changed, request.Cap)
	for _, trial := range trials {
		if !more() {
			emit(&wire.Output{Note: true, Missing: []wire.Missing{{
				Part:   "further configurations",
				Reason: "the chart takes too long to render",
			}}})
			return
		}
		e.try(trial, more)
	}
}

func (e *explorer) run(trial *logic.Trial) *run { return e.render(trial.Configuration()) }

func single(trial *logic.Trial, index int) *logic.Trial {
	return trial.Only(func(i int) bool { return i == index })
}

func (e *explorer) try(trial *logic.Trial, more func() bool) {
	for trial != nil && trial.Len() > 1 {
		whole := trial
		if trial = whole.Only(func(i int) bool { return !e.culprits[single(whole, i).Configuration().String()] }); trial == nil {
			return
		}
		setbacks := e.run(trial).setbacks()
		if len(setbacks) == 0 || e.spare <= 0 || !more() {
			break
		}
		for _, index := range e.suspects(trial, setbacks) {
			e.spare--
			culprit := single(trial, index)
			e.culprits[culprit.Configuration().String()] = true
			e.report(culprit)
		}
	}
	if trial != nil {
		e.report(trial)
	}
}

// suspects names a goal for each setback, from the line that fails or else by bisection.
func (e *explorer) suspects(trial *logic.Trial, setbacks []problem) []int {
	var suspects []int
	for _, setback := range setbacks {
		if index, found := trial.Suspect(setback.file, setback.line); found && !slices.Contains(suspects, index) {
			suspects = append(suspects, index)
		}
	}
	if suspects != nil {
		return suspects
	}
	return []int{sort.Search(trial.Len()-1, func(last int) bool {
		e.spare--
		return len(e.run(trial.Only(func(i int) bool { return i <= last })).setbacks()) > 0
	})}
}

// report emits a trial, unless the chart refuses it or it was only a probe that held.
func (e *explorer) report(trial *logic.Trial) {
	r := e.run(trial)
	setbacks := r.setbacks()
	name := r.configuration.String()
	if e.emitted[name] || r.installed == nil || slices.ContainsFunc(setbacks, isRefusal) || trial.Probe && len(setbacks) == 0 {
		return
	}
	e.emitted[name] = true
	output := r.output()
	output.ForChange, output.Leading = trial.ForChange(), trial.Leading()
	madeUp, proven := kube.IsPlaceholder(name), false
	for i, failure := range output.Failures {
		if at := slices.IndexFunc(setbacks, problem{Failure: failure}.sameAs); at >= 0 {
			doubtful := !setbacks[at].certain &&
				(failure.Doubtful || trial.Guessed() || trial.Len() > 1 || madeUp && failure.Kind != kube.InvalidYAML)
			output.Failures[i].Doubtful, proven = doubtful, proven || !doubtful
		}
	}
	switch isAlone := trial.Len() == 1; {
	case len(setbacks) == 0, !isAlone && !trial.Probe:
	case proven:
		output.Withheld, output.Files, output.Missing = true, nil, nil
	case output.ForChange && isAlone:
		// Lines that the change wrote were never seen to work, which Missing says.
		output.Withheld, output.Files = true, nil
	default:
		return
	}
	e.emit(output)
}
