package review

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
)

const (
	// IgnoreRule is the rule that answers for the ignore comments that a change adds.
	IgnoreRule = "ignore-comment"
	// IgnoreWord starts an ignore comment.
	IgnoreWord = "crosscheck:ignore"
)

// IgnoreComment is a lasting exception in a file: crosscheck:ignore RULE REASON.
type IgnoreComment struct {
	finding.Position
	Rule   string
	Reason string
	// Target is the line that it excuses: its own, or the next line of code when it stands alone.
	Target int
	// Code is the text of that line, without the comment.
	Code string
}

// Same reports whether two comments make the same exception, wherever they stand.
func (c IgnoreComment) Same(other IgnoreComment) bool {
	return c.Rule == other.Rule && c.Code == other.Code && (c.Reason == "") == (other.Reason == "")
}

var (
	ignorePattern = regexp.MustCompile(`(?:^|\s)(?:#|//|--|(?:\{\{-?\s*)?/\*)\s*` + IgnoreWord + `(?:\s+(\S+)(.*))?\s*$`)
	commentEnd    = regexp.MustCompile(`\s*\*/.*$`)
	commentLine   = regexp.MustCompile(`^\s*(#|//|-- |(\{\{-?\s*)?/\*|$)`)
)

// IgnoreComments reads a file's ignore comments. Documentation that shows one has none.
func (s *Side) IgnoreComments(file string) []IgnoreComment {
	if slices.Contains([]string{".md", ".rst", ".txt", ".adoc", ".txtar"}, path.Ext(file)) {
		return nil
	}
	type key struct{ file, hash string }
	comments, _ := Memo(s, key{file, s.Tree.Hash(file)}, func() ([]IgnoreComment, error) {
		text, err := s.Tree.ReadText(file) // A file that cannot be read excuses nothing.
		return parseIgnoreComments(file, text), err
	})
	return comments
}

func parseIgnoreComments(file, text string) []IgnoreComment {
	if !strings.Contains(text, IgnoreWord) {
		return nil
	}
	var comments []IgnoreComment
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		match := ignorePattern.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		target := i
		for target < len(lines)-1 && commentLine.MatchString(lines[target]) {
			target++
		}
		comments = append(comments, IgnoreComment{
			Position: finding.Position{Path: file, Line: i + 1},
			Rule:     commentEnd.ReplaceAllString(match[1], ""),
			Reason:   strings.TrimSpace(commentEnd.ReplaceAllString(match[2], "")),
			Target:   target + 1,
			Code:     strings.TrimSpace(ignorePattern.ReplaceAllString(lines[target], "")),
		})
	}
	return comments
}

// applyIgnoreComments sets aside the findings that have a comment on any line that they show.
func (r *ruleRun) applyIgnoreComments(side *Side) {
	if !r.waivable || r.rule.ID == IgnoreRule || r.rule.ID == SignoffRule {
		return
	}
	r.result.Findings = slices.DeleteFunc(r.result.Findings, func(f finding.Finding) bool {
		comment, ok := r.ignoreComment(side, f)
		if ok {
			r.ignored = append(r.ignored, Excused{f, Decision{Fingerprint: f.Fingerprint(), Reason: comment.Reason, Comment: comment.Position}})
		}
		return ok
	})
	r.older = slices.DeleteFunc(r.older, func(f finding.Finding) bool {
		_, ok := r.ignoreComment(side, f)
		return ok
	})
}

func (r *ruleRun) ignoreComment(side *Side, f finding.Finding) (IgnoreComment, bool) {
	for _, position := range f.Positions() {
		if position.Repo != "" || position.Commit != "" || position.Path == "" {
			continue
		}
		for _, comment := range side.IgnoreComments(position.Path) {
			if comment.Rule == f.Rule && comment.Reason != "" && comment.Target == position.Line &&
				(r.trustsAdded && !r.settings.Ignore.Match(comment.Path) || side.Change == nil || side.Change.inherits(comment)) {
				return comment, true
			}
		}
	}
	return IgnoreComment{}, false
}

func (c *Change) inherits(comment IgnoreComment) bool {
	file, changed := c.Diff.File(comment.Path)
	return !changed || slices.ContainsFunc(c.Base.IgnoreComments(file.OldPath), comment.Same)
}
