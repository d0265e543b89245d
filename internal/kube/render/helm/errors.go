package helm

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/logic"
)

var (
	errorLocation   = regexp.MustCompile(`(?m)(?:^(?:parse error at \(|execution error at \()?(?:template: )?|template: )([^\n:]+):(\d+)`)
	unknownFunction = regexp.MustCompile(`^parse error at .*function "(\w+)" not defined`)
	syntaxError     = regexp.MustCompile(`(?s)^template: [^:]*:(\d+): (.*)`)
	// printedValue matches the error that quotes a value, which could be a secret.
	printedValue = regexp.MustCompile(`(range can't iterate over) .*`)
	// unsetSigns are how the engine and its functions complain of a nil.
	unsetSigns = regexp.MustCompile(`nil pointer|untyped nil|invalid value; expected|got interface \{\}|<nil>|zero Value|invalid type for comparison|incompatible types|missing argument for comparison|Cannot \w+ on type|range can't iterate`)
)

func parseError(text string) (line int, message string) {
	match := syntaxError.FindStringSubmatch(text)
	if match == nil {
		return 0, text
	}
	line, _ = strconv.Atoi(match[1])
	return line, strings.ReplaceAll(match[2], "\x00:", "line ")
}

// overcome arranges for the next attempt to get past an error: with a made-up value if an unset
// one caused it, and otherwise without the template.
func (r *run) overcome(err error, values map[string]any) {
	found := problem{Failure: kube.Failure{Kind: kube.BrokenTemplate, Message: lastClause(err)}}
	if r.defaults != nil && !r.whole && strings.Contains(found.Message, "no template") {
		// It may be one that was left out.
		r.whole = true
		return
	}
	found.certain = unknownFunction.MatchString(err.Error()) ||
		strings.Contains(found.Message, "no template") && len(r.absent) == 0 && !kube.IsPlaceholder(found.Message)
	var callers []problem
	for _, match := range errorLocation.FindAllStringSubmatch(err.Error(), -1) {
		if template := r.templates[match[1]]; template != nil {
			found.file = template.File
			found.line, _ = strconv.Atoi(match[2])
			found.Position = found.file.Position(found.line)
			callers = append(callers, found)
		}
	}
	if match := unknownFunction.FindStringSubmatch(err.Error()); match != nil {
		r.unknown, r.problems = append(r.unknown, match[1]), append(r.problems, found)
		return
	}
	// A placeholder from required is a text, which the line may have no use for.
	isRequired := slices.ContainsFunc(r.refusals, func(refusal problem) bool { return refusal.lenient && refusal.Position == found.Position })
	if isRequired && r.makeUp(found, values) {
		return
	}
	if unsetSigns.MatchString(found.Message) {
		// A helper may fail on what its caller passed it.
		for _, caller := range slices.Backward(callers) {
			if r.makeUp(caller, values) {
				return
			}
		}
		found.Kind = kube.UnsetValue
	}
	if template := r.templates[r.current]; template != nil && found.file == nil {
		found.file, found.Position = template.File, template.Position(0)
	}
	found.lost, r.dropped[r.current], r.troubled[r.current] = r.current, true, true
	r.problems = append(r.problems, found)
}

// makeUp supplies the unset values that a line reads, and reports whether there were any.
func (r *run) makeUp(found problem, values map[string]any) bool {
	before := len(r.made)
	for _, setting := range r.analysis.Repair(found.file, found.line, values) {
		if !slices.ContainsFunc(r.made, func(made logic.Setting) bool { return slices.Equal(made.Path, setting.Path) }) {
			r.made = append(r.made, setting)
		}
	}
	if len(r.made) == before {
		return false
	}
	found.Kind, found.lenient, found.lost = kube.UnsetValue, true, ""
	found.Message = "nothing sets " + withoutMadeUpKeys(r.made[before].Path).String() + ": " + found.Message
	r.problems = append(r.problems, found)
	return true
}

// withoutMadeUpKeys names the map in which a key was made up.
func withoutMadeUpKeys(path logic.Path) logic.Path {
	if at := slices.IndexFunc(path, kube.IsPlaceholder); at > 0 {
		return path[:at]
	}
	return path
}

// lastClause is the cause at the end of the engine's chain of locations.
func lastClause(err error) string {
	text := strings.TrimSpace(err.Error())
	if _, isExecution := errors.AsType[template.ExecError](err); isExecution {
		return text[max(0, strings.LastIndex(text, ">: ")+len(">: ")):]
	}
	if _, cause, found := strings.Cut(text, "): "); found && strings.HasPrefix(text, "parse error") {
		return cause
	}
	if at := strings.LastIndex(text, ">:\n"); at >= 0 {
		return strings.TrimSpace(text[at+len(">:\n"):])
	}
	return text
}
