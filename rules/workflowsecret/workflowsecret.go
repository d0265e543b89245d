// Package workflowsecret checks that the secrets and variables which workflows read can reach them.
package workflowsecret

import (
	"context"
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
	"crosscheck/internal/workflow"
)

//go:embed README.md
var doc string

// Rule is workflow-secret.
var Rule = review.Rule{ID: "workflow-secret", Severity: finding.Error, Doc: doc, Tree: check}

type facts struct {
	// Problem is forbidden, two-scopes, not-passed or unset.
	Problem string `json:"problem"`
	Name    string `json:"name"`
}

// A job is a workflow's, with the forge that runs it.
type job struct {
	workflow.Job
	forge workflow.Forge
}

func (j job) String() string { return "job " + finding.Code(j.ID) }

func check(ctx context.Context, side *review.Side) (review.Result, error) {
	var result review.Result
	workflowsChange := side.Change == nil || slices.ContainsFunc(workflow.Forges, func(f workflow.Forge) bool { return side.Change.Diff.Touches(f.Folder()) })
	if !workflowsChange && !namesChangedScript(side) {
		return result, nil
	}
	jobs := readJobs(side, &result)
	if workflowsChange {
		for _, j := range jobs {
			result.Findings = append(result.Findings, forbiddenNames(j)...)
		}
		if err := checkScopes(ctx, side, jobs, &result); err != nil {
			return result, err
		}
	}
	result.Findings = append(result.Findings, notPassed(ctx, side, jobs)...)
	return result, context.Cause(ctx)
}

func workflowFiles(side *review.Side) []string {
	var files []string
	for _, forge := range workflow.Forges {
		for _, entry := range side.Tree.Under(forge.Folder()) {
			if _, isWorkflow := workflow.ForgeOf(entry.Path); isWorkflow && side.InScope(entry.Path) {
				files = append(files, entry.Path)
			}
		}
	}
	return files
}

// namesChangedScript reports whether a workflow mentions a script that the change edits.
func namesChangedScript(side *review.Side) bool {
	var scripts []string
	for _, file := range side.Change.Diff.Files {
		if ext := path.Ext(file.Path); ext == "" || languages[ext] != "" {
			scripts = append(scripts, path.Base(file.Path))
		}
	}
	return len(scripts) > 0 && slices.ContainsFunc(workflowFiles(side), func(file string) bool {
		text, _ := side.Tree.ReadText(file) // One that cannot be read names nothing.
		return slices.ContainsFunc(scripts, func(script string) bool { return strings.Contains(text, script) })
	})
}

func readJobs(side *review.Side, result *review.Result) []job {
	var jobs []job
	for _, file := range workflowFiles(side) {
		subject := "the workflow " + finding.Code(file)
		text, err := side.Tree.ReadText(file)
		var parsed []workflow.Job
		if err == nil {
			parsed, err = workflow.Parse(file, text)
		}
		if err != nil {
			result.NotCovered = append(result.NotCovered, finding.Gap{Subject: subject, Position: finding.Position{Path: file}, Reason: err.Error()})
			continue
		}
		result.Covered = append(result.Covered, subject)
		for _, j := range parsed {
			jobs = append(jobs, job{j, forgeOf(side, file)})
		}
	}
	return jobs
}

// forgeOf knows that Gitea and Forgejo run the workflows in .github when they have none of their own.
func forgeOf(side *review.Side, file string) workflow.Forge {
	forge, _ := workflow.ForgeOf(file)
	if onGitea(side) && !side.Tree.Has(workflow.Gitea.Folder()) && !side.Tree.Has(workflow.Forgejo.Folder()) {
		return workflow.Gitea
	}
	return forge
}

func onGitea(side *review.Side) bool { return side.Change != nil && side.Change.PullRequest.OnGitea }

var (
	wellFormed = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	reserved   = map[workflow.Forge][]string{
		workflow.GitHub:  {"GITHUB_"},
		workflow.Gitea:   {"GITHUB_", "GITEA_"},
		workflow.Forgejo: {"GITHUB_", "GITEA_", "FORGEJO_"},
	}
)

// isBuiltIn reports whether a read is of the token that the forge makes for each job.
func (j job) isBuiltIn(read workflow.Read) bool {
	prefix, isToken := strings.CutSuffix(read.Name, "TOKEN")
	// Forgejo runs Gitea's folder too.
	return read.Context == workflow.Secrets && isToken && (prefix == "GITHUB_" || j.forge != workflow.GitHub && slices.Contains(reserved[workflow.Forgejo], prefix))
}

// refusal says why the forge would not store a name, and is empty if it would.
func (j job) refusal(read workflow.Read) string {
	switch {
	case j.isBuiltIn(read):
		return ""
	case !wellFormed.MatchString(read.Name):
		return "allows only letters, digits and underscores, and no digit first"
	case j.forge != workflow.GitHub && read.Context == workflow.Variables && read.Name == "CI":
		return "reserves that name"
	}
	for _, prefix := range reserved[j.forge] {
		if strings.HasPrefix(read.Name, prefix) {
			return "reserves names that start with " + finding.Code(prefix)
		}
	}
	return ""
}

func noun(read workflow.Read) string {
	if read.Context == workflow.Secrets {
		return "secret " + finding.Code(read.Name)
	}
	return "variable " + finding.Code(read.Name)
}

func forbiddenNames(j job) []finding.Finding {
	var findings []finding.Finding
	for _, read := range j.Reads {
		refusal := j.refusal(read)
		if refusal == "" {
			continue
		}
		severity := finding.Error
		if read.Optional {
			severity = finding.Warning
		}
		findings = append(findings, finding.Finding{
			Severity: severity,
			Position: read.Position,
			Title:    "The " + noun(read) + " can never exist",
			Message:  "The " + j.String() + " reads it, and " + string(j.forge) + " " + refusal + ". It will always be empty.",
			Fix:      &finding.Fix{Advice: "Store it under another name. The environment variable that receives it can keep this one."},
			Facts:    facts{"forbidden", read.Name},
			Identity: finding.Identity{Paths: []string{read.Path}, Key: "forbidden " + string(read.Context) + "." + read.Name},
		})
	}
	return findings
}
