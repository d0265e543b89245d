package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/git/author"
	"crosscheck/internal/review"
)

// Status is how a trial ended.
type Status string

// The statuses are published by `crosscheck test`.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	// Unproven marks a policy with no example that makes it fail.
	Unproven Status = "unproven"
)

// Trial is the outcome of one example, or of a policy on the tree as it stands.
type Trial struct {
	Policy string `json:"policy"`
	// Example is empty for the tree as it stands.
	Example string `json:"example,omitempty"`
	Status  Status `json:"status"`
	// Detail is prose.
	Detail string `json:"detail,omitempty"`
}

// Bench runs the examples of a repository's policies as real changes, through the real engine.
type Bench struct {
	Engine review.Engine
	Repo   *git.Repo
	// Side is the tree of Commit.
	Side   *review.Side
	Commit string
}

// Run tries the policies with those ids, or all of them.
func (b Bench) Run(ctx context.Context, ids []string) ([]Trial, error) {
	policies, err := compileAll(b.Side.Config)
	if err != nil {
		return nil, err
	}
	b.Engine.Only = []string{Rule.ID}
	var trials []Trial
	for _, p := range policies {
		if len(ids) > 0 && !slices.Contains(ids, p.ID.Text) {
			continue
		}
		standing, err := b.standing(ctx, p)
		if err != nil {
			return nil, err
		}
		trials = append(trials, standing)
		for _, example := range p.Examples {
			trial, err := b.try(ctx, p, example)
			if err != nil {
				return nil, err
			}
			trials = append(trials, trial)
		}
	}
	return trials, nil
}

// standing checks that the policy has something to check. Older violations are allowed, as in a review.
func (b Bench) standing(ctx context.Context, p *policy) (Trial, error) {
	trial := Trial{Policy: p.ID.Text, Status: Passed}
	judged, err := p.judge(ctx, b.Side)
	switch {
	case err != nil:
		return trial, err
	case len(judged.dead) > 0:
		trial.Status, trial.Detail = Failed, judged.dead[0].Message
	case len(judged.Undetermined) > 0:
		trial.Status, trial.Detail = Failed, judged.Undetermined[0].Reason
	case !slices.ContainsFunc(p.Examples, func(e config.Example) bool { return e.Expect != config.ExpectPass }):
		trial.Status, trial.Detail = Unproven, "no example shows that it can fail"
	case len(judged.Findings) > 0:
		trial.Detail = "the tree has " + finding.Count(len(judged.Findings), "finding") + " already"
	}
	return trial, nil
}

func (b Bench) try(ctx context.Context, p *policy, example config.Example) (Trial, error) {
	trial := Trial{Policy: p.ID.Text, Example: example.Name, Status: Failed}
	files, err := applyEdits(b.Side.Tree, example.Edits)
	if err != nil {
		trial.Detail = err.Error()
		return trial, nil
	}
	head, err := b.Repo.CommitOver(ctx, b.Commit, files)
	if err != nil {
		return trial, fmt.Errorf("example %q: %w", example.Name, err)
	}
	report, err := b.Engine.Review(ctx, review.Request{Repo: b.Repo, BaseCommit: b.Commit, HeadCommit: head, World: b.Side.World})
	if err != nil {
		return trial, fmt.Errorf("example %q: %w", example.Name, err)
	}
	for _, gap := range report.Undetermined {
		if gap.Subject == "" || gap.Subject == p.subject() {
			trial.Detail = "undetermined: " + gap.Reason
			return trial, nil
		}
	}
	trial.Status, trial.Detail = compare(example, slices.DeleteFunc(report.Findings, func(f finding.Finding) bool {
		return f.Facts.(Facts).Policy != p.ID.Text
	}))
	return trial, nil
}

func compare(example config.Example, findings []finding.Finding) (Status, string) {
	expected := cmp.Or(example.Expect, config.ExpectViolation)
	var got []string
	for _, f := range findings {
		check := f.Facts.(Facts).Check
		got = append(got, fmt.Sprintf("%s at %s", check, finding.Code(f.String())))
		if check == expected && slices.Contains([]string{"", f.Path, f.String()}, example.At) {
			return Passed, got[len(got)-1]
		}
	}
	if expected == config.ExpectPass && len(got) == 0 {
		return Passed, ""
	}
	wanted := string(expected)
	if example.At != "" {
		wanted += " at " + finding.Code(example.At)
	}
	return Failed, fmt.Sprintf("expected %s, got %s", wanted, cmp.Or(finding.List(got...), "no finding"))
}

// applyEdits gives the new text of each edited file. An edit that no longer fits its file is an
// error, or the example would go on passing on a change that it does not make.
func applyEdits(tree *git.Tree, edits []config.Edit) (author.Files, error) {
	files := author.Files{}
	for _, edit := range edits {
		if edit.Write != nil {
			files[edit.File] = *edit.Write
			continue
		}
		text, edited := files[edit.File]
		if !edited {
			var err error
			if text, err = tree.ReadText(edit.File); err != nil {
				return nil, fmt.Errorf("cannot edit %s: %w", finding.Code(edit.File), err)
			}
		}
		switch found := strings.Count(text, edit.Replace); {
		case edit.Delete:
			files[edit.File] = author.Delete
		case found != 1:
			return nil, fmt.Errorf("%s holds the text to replace %s, not once", finding.Code(edit.File), finding.Count(found, "time"))
		default:
			files[edit.File] = strings.Replace(text, edit.Replace, edit.With, 1)
		}
	}
	return files, nil
}
