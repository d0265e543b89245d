package ruletest

import (
	"context"
	"fmt"
	"strings"

	"crosscheck/internal/review"
)

// Issues is a World that knows issues by "owner/name#number". A repository with none is out of reach.
type Issues struct {
	review.Offline
	Known map[string]review.Issue
}

// Issue looks one up.
func (w Issues) Issue(_ context.Context, reference review.Reference) (review.Issue, error) {
	repository := reference.Owner + "/" + reference.Name + "#"
	if issue, ok := w.Known[fmt.Sprint(repository, reference.Number)]; ok {
		issue.Reference = reference
		return issue, nil
	}
	for name := range w.Known {
		if strings.HasPrefix(name, repository) {
			return review.Issue{Reference: reference, State: review.Absent}, nil
		}
	}
	return review.Issue{}, review.ErrOutOfReach
}
