package bot

import (
	"cmp"
	"context"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/report"
)

// shownDiff is the diff that the forge shows, on which alone a comment can be anchored.
type shownDiff struct {
	*git.Diff
	repo       *git.Repo
	fork, head string
}

// anchorAll makes comments, up to a limit, for those findings that have a line in the diff.
func (p *pass) anchorAll(ctx context.Context, findings []finding.Finding, limit int) (comments []forge.InlineComment, err error) {
	diff := shownDiff{repo: p.workspace.Repo, head: p.head}
	if diff.fork, err = diff.repo.MergeBase(ctx, p.base, p.head); err != nil {
		return nil, err
	}
	if diff.Diff, err = diff.repo.Diff(ctx, diff.fork, p.head); err != nil {
		return nil, err
	}
	for _, f := range findings {
		comment, suggest := p.suggestion(f)
		anchored := false
		if suggest {
			patch, err := diff.Patch(ctx, comment.Path)
			anchored = err == nil && patch.Shows(f.Fix.Edit.Line, comment.Line)
			suggest = anchored
		}
		for _, position := range f.Positions() {
			if !anchored {
				comment, anchored = diff.anchor(ctx, position)
			}
		}
		if !anchored {
			continue
		}
		comment.Body = tagOf(f).marker() + report.Inline(f, p.page(0), suggest)
		if comments = append(comments, comment); len(comments) == limit {
			break
		}
	}
	return comments, nil
}

// suggestion gives the lines on which a comment must stand for the forge to offer the fix.
func (p *pass) suggestion(f finding.Finding) (forge.InlineComment, bool) {
	if !p.site.Suggestions || f.Fix == nil || f.Fix.Edit == nil || f.Fix.Edit.Repo != "" || cmp.Or(f.Fix.Edit.Commit, p.head) != p.head {
		return forge.InlineComment{}, false
	}
	edit := f.Fix.Edit
	comment := forge.InlineComment{Path: edit.Path, Line: edit.Line}
	if edit.EndLine > edit.Line {
		comment.StartLine, comment.Line = edit.Line, edit.EndLine
	}
	return comment, true
}

func (d shownDiff) anchor(ctx context.Context, position finding.Position) (forge.InlineComment, bool) {
	inHead := position.Commit == "" || position.Commit == d.head
	i := slices.IndexFunc(d.Files, func(file git.FileChange) bool {
		return inHead && file.Path == position.Path || !inHead && file.OldPath == position.Path
	})
	if position.Repo != "" || i < 0 {
		return forge.InlineComment{}, false
	}
	comment := forge.InlineComment{Path: d.Files[i].Path, Line: position.Line}
	patch, err := d.Patch(ctx, comment.Path)
	switch {
	case err != nil:
		return comment, false
	case inHead && position.Line > 0:
		return comment, patch.Shows(position.Line, position.Line)
	case inHead:
		added := patch.Added()
		if len(added) > 0 {
			comment.Line = added[0].New
		}
		return comment, len(added) > 0
	}
	// A line of the base has the same number in the diff only if the file has not changed since the fork.
	theirs, _ := d.repo.ReadText(position.Commit, position.Path)
	forked, err := d.repo.ReadText(d.fork, position.Path)
	comment.Removed = true
	return comment, err == nil && theirs == forked &&
		slices.ContainsFunc(patch.Removed(), func(line git.Line) bool { return line.Old == position.Line })
}
