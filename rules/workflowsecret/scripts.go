package workflowsecret

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	sourcefacts "crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/review"
	"crosscheck/internal/source"
	"crosscheck/internal/source/shell"
	"crosscheck/internal/workflow"
)

const shellLanguage source.Language = "shell"

var languages = map[string]source.Language{
	".sh": shellLanguage, ".bash": shellLanguage, ".py": source.Python,
	".js": source.Node, ".mjs": source.Node, ".cjs": source.Node, ".ts": source.Node,
}

type call struct {
	workflow.Call
	job job
}

// notPassed reports a variable that a script reads, and that one job passes to it and another does not.
func notPassed(ctx context.Context, side *review.Side, jobs []job) []finding.Finding {
	var calls []call
	for _, j := range jobs {
		for _, c := range j.Calls(ctx, side.Tree) {
			calls = append(calls, call{c, j})
		}
	}
	var findings []finding.Finding
	for _, lacking := range calls {
		passedBy := map[string]call{}
		for _, other := range slices.Backward(calls) {
			if other.Script == lacking.Script && other.job.Position != lacking.job.Position {
				for name := range other.Process.Env {
					if _, has := lacking.Process.Env[name]; !has && !lacking.job.maySet(name) {
						passedBy[name] = other
					}
				}
			}
		}
		if len(passedBy) == 0 {
			continue
		}
		reads := envReads(ctx, side, lacking)
		for _, name := range slices.Sorted(maps.Keys(passedBy)) {
			for _, read := range reads {
				if read.Name == name && !read.Prefix && (read.Required || isStored(passedBy[name].Step.Env[name])) {
					findings = append(findings, notPassedFinding(lacking, passedBy[name], read))
				}
			}
		}
	}
	return findings
}

// isStored tells a credential or an address from a switch that one job flips on purpose.
func isStored(setting workflow.Setting) bool {
	return strings.Contains(setting.Value, "secrets.") || strings.Contains(setting.Value, "vars.")
}

var (
	runnerVariable = regexp.MustCompile(`^(?:CI|HOME|PATH|USER|LANG|RUNNER_\w+|GITHUB_\w+)$`)
	exportsAny     = regexp.MustCompile(`(?i)^\./|vault|env|secret|doppler|1password|mise`)
	exportsByName  = regexp.MustCompile(`(?m)^.*(?:GITHUB|GITEA|FORGEJO)_ENV.*$`)
)

// maySet reports whether the job may get a variable other than through env: from the runner, from
// an action, or from a step that writes to GITHUB_ENV.
func (j job) maySet(name string) bool {
	family, _, _ := strings.Cut(strings.ToLower(name), "_")
	return runnerVariable.MatchString(name) && name != "GITHUB_TOKEN" || slices.ContainsFunc(j.Steps, func(step workflow.Step) bool {
		// An action of the same family, as aws-actions is of AWS_REGION, may export it.
		fromAction := exportsAny.MatchString(step.Uses) || len(family) > 2 && family != "github" && strings.Contains(strings.ToLower(step.Uses), family)
		return fromAction || slices.ContainsFunc(exportsByName.FindAllString(step.Run, -1), func(line string) bool {
			return strings.Contains(step.Run, name) || !strings.Contains(line, "=")
		})
	})
}

// envReads gives what the script reads when it is started in this way. One that cannot be
// followed gives what was seen until then, which can only hide a finding.
func envReads(ctx context.Context, side *review.Side, c call) []source.EnvRead {
	text, _ := side.Tree.ReadText(c.Script)
	language := languages[path.Ext(c.Script)]
	if shebang, _, _ := strings.Cut(text, "\n"); language == "" && strings.HasPrefix(shebang, "#!") {
		for word, named := range map[string]source.Language{"sh": shellLanguage, "python": source.Python, "python3": source.Python, "node": source.Node} {
			if slices.ContainsFunc(strings.Fields(shebang), func(field string) bool { return strings.HasSuffix(field, word) }) {
				language = named
			}
		}
	}
	var behavior *source.Behavior
	switch language {
	case "":
	case shellLanguage:
		behavior, _ = shell.Run(ctx, source.ScriptFrom(finding.Position{Path: c.Script, Line: 1}, text), c.Process, false, &workflow.Checkout{Tree: side.Tree})
	default:
		behavior, _ = sourcefacts.Script(ctx, side, language, c.Script, c.Process)
	}
	if behavior == nil {
		return nil
	}
	return behavior.EnvReads
}

func notPassedFinding(lacking, passing call, read source.EnvRead) finding.Finding {
	severity, effect := finding.Notice, "The two jobs may not do the same thing."
	if read.Required {
		severity, effect = finding.Warning, "The script fails without it, however green the other job is."
	}
	setting, inEnv := passing.Step.Env[read.Name]
	if !inEnv {
		setting.Position = passing.Step.Position
	}
	return finding.Finding{
		Severity: severity,
		Position: lacking.Step.Position,
		Title:    fmt.Sprintf("The %s does not pass %s to %s", lacking.job, finding.Code(read.Name), finding.Code(lacking.Script)),
		Message: fmt.Sprintf("%s reads %s. The %s runs the same script and passes it (%s). %s",
			finding.Code(read.String()), finding.Code(read.Name), passing.job, finding.Code(setting.String()), effect),
		Related:  []finding.Related{{Position: read.Position, Message: "read here"}, {Position: setting.Position, Message: "passed here"}},
		Fix:      &finding.Fix{Advice: "Add " + finding.Code(read.Name) + " to the step's `env:`."},
		Facts:    facts{"not-passed", read.Name},
		Identity: finding.Identity{Paths: []string{lacking.job.Path, lacking.Script}, Key: "not-passed " + read.Name + " " + lacking.job.ID},
	}
}
