package review

import (
	"context"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
)

// relocator carries positions from the merge, which nobody can open, to the head or the base.
type relocator struct {
	change *Change
	// fromHead leads from the head to the merge.
	fromHead *git.Diff
}

func relocate(ctx context.Context, change *Change, report *Report) error {
	if len(report.Findings)+len(report.Older)+len(report.Waived) == 0 {
		return nil
	}
	r := relocator{change: change, fromHead: &git.Diff{}}
	if change.Diff != change.OwnDiff {
		var err error
		if r.fromHead, err = change.Repo.Diff(ctx, change.HeadCommit, change.Merge.Tree.ID()); err != nil {
			return err
		}
	}
	for _, findings := range [][]finding.Finding{report.Findings, report.Older} {
		for i := range findings {
			r.finding(ctx, &findings[i])
		}
	}
	for i := range report.Waived {
		r.finding(ctx, &report.Waived[i].Finding)
		report.Waived[i].Comment = r.position(ctx, report.Waived[i].Comment)
	}
	return nil
}

func (r relocator) finding(ctx context.Context, f *finding.Finding) {
	var renumbered []string
	move := func(position *finding.Position) {
		moved := r.position(ctx, *position)
		renumbered = append(renumbered, finding.Code(position.String()), finding.Code(moved.String()))
		*position = moved
	}
	move(&f.Position)
	f.Related = slices.Clone(f.Related)
	for i := range f.Related {
		move(&f.Related[i].Position)
	}
	if f.Fix != nil && f.Fix.Edit != nil {
		fix, edit := *f.Fix, *f.Fix.Edit
		span := edit.EndLine - edit.Line
		end := edit.Position
		end.Line = edit.EndLine
		move(&edit.Position)
		edit.EndLine = edit.Line + span
		fix.Edit, f.Fix = &edit, &fix
		if edit.Commit == "" && r.position(ctx, end).Line != edit.EndLine {
			// The base has changed some of these lines, so the edit does not fit the head.
			edit.Commit = r.change.BaseCommit
		}
	}
	replacer := strings.NewReplacer(renumbered...)
	f.Message = replacer.Replace(f.Message)
	if f.Fix != nil {
		fix := *f.Fix
		fix.Advice = replacer.Replace(fix.Advice)
		f.Fix = &fix
	}
}

func (r relocator) position(ctx context.Context, position finding.Position) finding.Position {
	switch {
	case position.Repo != "":
		return position
	case position.Commit == r.change.HeadCommit:
		position.Commit = ""
		return position
	case position.Commit != "":
		return position
	}
	if inHead, ok := backward(ctx, r.fromHead, position); ok {
		return inHead
	}
	if inBase, ok := backward(ctx, r.change.Diff, position); ok {
		inBase.Commit = r.change.BaseCommit
		return inBase
	}
	return position
}

// backward maps a position on a diff's new side to its old side, if it is there.
func backward(ctx context.Context, diff *git.Diff, position finding.Position) (finding.Position, bool) {
	file, changed := diff.File(position.Path)
	if !changed {
		return position, true
	}
	patch, err := diff.Patch(ctx, position.Path)
	if err != nil || file.Status == git.Added {
		return position, false
	}
	position.Path = file.OldPath
	if position.Line == 0 {
		return position, true
	}
	position.Line = patch.OldLine(position.Line)
	return position, position.Line > 0
}
