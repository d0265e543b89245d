package workflowsecret

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
	"crosscheck/internal/workflow"
)

// A use is a job's read of a name that somebody has to set.
type use struct {
	job  job
	read workflow.Read
}

// scopes is nil when the forge was not asked, or would not say.
type scopes []review.ActionsScope

// sets reports whether the name is set in the environment, or outside all environments for "".
// An environment that an expression chooses may be any.
func (s scopes) sets(environment string, read workflow.Read) bool {
	return slices.ContainsFunc(s, func(scope review.ActionsScope) bool {
		names := scope.Secrets
		if read.Context == workflow.Variables {
			names = scope.Variables
		}
		return (strings.EqualFold(scope.Environment, environment) || scope.Environment != "" && workflow.Expression.MatchString(environment)) &&
			slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, read.Name) })
	})
}

type scopesKey struct{}

func checkScopes(ctx context.Context, side *review.Side, jobs []job, result *review.Result) error {
	var uses []use
	for _, j := range jobs {
		for _, read := range j.Reads {
			if !j.isBuiltIn(read) && j.refusal(read) == "" {
				uses = append(uses, use{j, read})
			}
		}
	}
	if len(uses) == 0 {
		return nil
	}
	known, err := review.Memo(side, scopesKey{}, func() (scopes, error) { return side.World.ActionsScopes(ctx) })
	if errors.Is(err, review.ErrOutOfReach) {
		result.NotCovered = append(result.NotCovered, finding.Gap{
			Subject: "whether the workflows' secrets and variables are set", Reason: "that needs a forge, and permission to list their names",
		})
	} else if err != nil {
		return fmt.Errorf("list the names of secrets: %w", err)
	}
	for _, u := range uses {
		here := known
		// A mirror's workflows run on the other forge, with that one's secrets.
		if onGitea(side) == (u.job.forge == workflow.GitHub) {
			here = nil
		}
		result.Findings = append(result.Findings, twoScopes(u, uses, here)...)
		result.Findings = append(result.Findings, unset(u, here)...)
	}
	return nil
}

// twoScopes reports a secret that a job reads outside any environment, and another inside one.
// Only GitHub has environments.
func twoScopes(outside use, uses []use, known scopes) []finding.Finding {
	if outside.read.Context != workflow.Secrets || outside.job.Environment != "" || outside.job.forge != workflow.GitHub {
		return nil
	}
	i := slices.IndexFunc(uses, func(u use) bool {
		return u.read.Context == workflow.Secrets && u.read.Name == outside.read.Name && u.job.Environment != "" && u.job.forge == workflow.GitHub &&
			(known == nil || known.sets("", u.read) && known.sets(u.job.Environment, u.read))
	})
	// A job that only calls another workflow has no steps, and hands the secret on.
	if i < 0 || len(outside.job.Steps) == 0 {
		return nil
	}
	inside := uses[i]
	severity, effect := finding.Warning, "Both scopes define it, so these are two credentials, and"
	if known == nil {
		severity, effect = finding.Notice, "If the environment has a secret of that name, these are two credentials, and"
	}
	return []finding.Finding{{
		Severity: severity,
		Position: inside.read.Position,
		Title:    "The " + noun(inside.read) + " is read in two scopes",
		Message: fmt.Sprintf("The %s reads it in the environment %s, and the %s reads it with no environment (%s). %s a green check proves nothing about the one that deploys.",
			inside.job, finding.Code(inside.job.Environment), outside.job, finding.Code(outside.read.String()), effect),
		Related:  []finding.Related{{Position: outside.read.Position, Message: "read with no environment"}},
		Fix:      &finding.Fix{Advice: "Give two credentials two names, or keep one and delete the other."},
		Facts:    facts{"two-scopes", inside.read.Name},
		Identity: finding.Identity{Key: "two-scopes " + inside.read.Name},
	}}
}

func unset(u use, known scopes) []finding.Finding {
	if known == nil || u.read.Optional || u.job.Reusable || known.sets("", u.read) || known.sets(u.job.Environment, u.read) {
		return nil
	}
	advice := "Set it in the repository's settings, or correct the name."
	if i := slices.IndexFunc(known, func(scope review.ActionsScope) bool { return known.sets(scope.Environment, u.read) }); i >= 0 {
		advice = "The environment " + finding.Code(known[i].Environment) + " has it. Name that environment in the job, or set it for the repository."
	}
	return []finding.Finding{{
		Severity: finding.Warning,
		Position: u.read.Position,
		Title:    "The " + noun(u.read) + " is not set",
		Message:  "The " + u.job.String() + " reads it, and no scope that the job can see sets it. It will be empty, with no error.",
		Fix:      &finding.Fix{Advice: advice},
		Facts:    facts{"unset", u.read.Name},
		Identity: finding.Identity{Paths: []string{u.read.Path}, Key: "unset " + string(u.read.Context) + "." + u.read.Name + " " + u.job.Environment},
	}}
}
