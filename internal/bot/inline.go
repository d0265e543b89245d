package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/report"
	"crosscheck/internal/review"
)

// The summary has what these limits leave out.
const (
	maxOpenInline = 10
	maxInline     = 40
)

// writeInline gives each error and warning one comment, once, and keeps the earlier ones true.
func (p *pass) writeInline(ctx context.Context) error {
	commented := map[finding.Fingerprint]bool{}
	open := 0
	for _, r := range p.reviews {
		for _, comment := range r.Comments {
			t, text, ok := readTag(comment.Body)
			if !ok || !r.Author.Is(p.self) {
				continue
			}
			commented[t.fingerprint] = true
			now, body := p.revise(comment, t, text)
			if now.open() {
				open++
			}
			if now == t {
				continue
			}
			if err := p.Forge.EditInlineComment(ctx, p.repo, comment.ID, now.marker()+body); err != nil && !errors.Is(err, forge.ErrNotFound) {
				return err
			}
		}
	}
	fresh := slices.DeleteFunc(slices.Clone(p.report.Findings), func(f finding.Finding) bool {
		return f.Severity < finding.Warning || commented[f.Fingerprint()]
	})
	room := min(maxOpenInline-open, maxInline-len(commented))
	if len(fresh) == 0 || room <= 0 || p.hushed() {
		return nil
	}
	comments, err := p.anchorAll(ctx, fresh, room)
	if err != nil || len(comments) == 0 {
		return err
	}
	return p.addInline(ctx, comments)
}

// addInline posts one review. A forge that refuses it does not say for which anchor, so then each
// comment is tried alone; those that fail again are still in the summary.
func (p *pass) addInline(ctx context.Context, comments []forge.InlineComment) error {
	err := p.Forge.AddInlineComments(ctx, p.repo, p.number, p.head, comments)
	if !errors.Is(err, forge.ErrRefused) {
		return err
	}
	if len(comments) == 1 {
		p.log.WarnContext(ctx, "the forge refused an inline comment", "path", comments[0].Path, "line", comments[0].Line, "error", err)
		return nil
	}
	for single := range slices.Chunk(comments, 1) {
		if err := p.addInline(ctx, single); err != nil {
			return err
		}
	}
	return nil
}

// tagOf ignores the links in a comment, which change with every push.
func tagOf(f finding.Finding) tag {
	return tag{f.Fingerprint(), f.Rule, digest(f.Severity, f.Title, f.Message, f.Fix)}
}

// revise says what an existing comment should be now. It is left alone if the tag stays the same.
func (p *pass) revise(comment forge.InlineComment, t tag, text string) (tag, string) {
	if i := slices.IndexFunc(p.report.Findings, func(f finding.Finding) bool { return f.Fingerprint() == t.fingerprint }); i >= 0 {
		f := p.report.Findings[i]
		edit, suggest := p.suggestion(f)
		suggest = suggest && edit.Path == comment.Path && edit.Line == comment.Line && edit.StartLine == comment.StartLine
		return tagOf(f), report.Inline(f, p.page(0), suggest)
	}
	if slices.ContainsFunc(slices.Concat(p.report.Waived, p.report.Signoffs), func(e review.Excused) bool { return e.Fingerprint == t.fingerprint }) {
		return tag{t.fingerprint, t.rule, stateWaived}, foldAway("☑️ **Accepted**: the summary says by whom, and why.", text, t)
	}
	if p.report.Outcome(t.rule).Unfinished() {
		return t, text
	}
	headline := fmt.Sprintf("✅ **Fixed** as of [`%.7s`](%s).", p.head, p.site.CommitURL(p.repo, p.head))
	return tag{t.fingerprint, t.rule, stateFixed}, foldAway(headline, text, t)
}

// foldAway keeps a comment's text below a headline, for the sake of any replies to it.
func foldAway(headline, text string, was tag) string {
	const fold = "\n\n<details><summary>What was found</summary>\n\n"
	if _, folded, ok := strings.Cut(text, fold); ok && !was.open() {
		return headline + fold + folded
	}
	return headline + fold + strings.ReplaceAll(text, "```suggestion\n", "```\n") + "\n\n</details>"
}
