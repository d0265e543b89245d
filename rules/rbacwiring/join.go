package rbacwiring

import (
	"regexp"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/permissions"
	"crosscheck/internal/review"
)

// join makes one finding of the same fault in several files, as in a chart and a bundle made from
// it, and of the verbs that one twin rule lacks.
func join(findings []finding.Finding) []finding.Finding {
	var joined []finding.Finding
	for _, f := range findings {
		i := slices.IndexFunc(joined, func(first finding.Finding) bool {
			return first.Severity == f.Severity && first.Title == f.Title && (first.Identity.Key == f.Identity.Key || first.Position == f.Position)
		})
		switch {
		case i < 0:
			joined = append(joined, f)
		case joined[i].Position != f.Position:
			joined[i].Related = append(slices.Clip(joined[i].Related), finding.Related{Position: f.Position, Message: "the same fault"})
		}
	}
	return joined
}

// replaceWord corrects a misspelt word, if its line holds it exactly once.
func replaceWord(side *review.Side, f fault) *finding.Edit {
	if f.replacement == "" {
		return nil
	}
	word := regexp.MustCompile(`^(.*[-\[, ]["']?)` + regexp.QuoteMeta(f.field.Text()) + `(["']? *(?:[],#].*)?)$`)
	edit, parts := permissions.EditLine(side, f.field, word)
	if edit == nil || word.MatchString(parts[1]) {
		return nil
	}
	edit.New = parts[1] + f.replacement + parts[2]
	return edit
}
