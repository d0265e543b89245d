package permissions

import (
	"regexp"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/review"
)

// EditLine starts an edit of a field's source line and returns the line's submatches. The edit is
// nil unless the line has the expected form; the caller fills in New.
func EditLine(side *review.Side, field kube.Field, form *regexp.Regexp) (edit *finding.Edit, parts []string) {
	position := field.Position()
	text, err := side.Tree.ReadText(position.Path)
	lines := strings.Split(text, "\n")
	if err != nil || position.Repo != "" || position.Line < 1 || position.Line > len(lines) {
		return nil, nil
	}
	line := lines[position.Line-1]
	if parts = form.FindStringSubmatch(line); parts == nil {
		return nil, nil
	}
	return &finding.Edit{Position: position, EndLine: position.Line, Old: line}, parts
}
