package bot

import (
	"context"
	"errors"
	"slices"
	"strings"

	"crosscheck/internal/forge"
	"crosscheck/internal/review"
)

const blockingMarker = "<!-- crosscheck:blocking v1 -->\n"

// writeBlockingReview keeps a request for changes standing for as long as there is an error, where
// the configuration asks for one.
func (p *pass) writeBlockingReview(ctx context.Context) error {
	wanted := p.config.BlockingReview && p.report.Verdict == review.Fail && !p.report.Waiting && !p.hushed()
	var standing []forge.Review
	dismissed := false
	for _, r := range p.reviews {
		if r.Author.Is(p.self) && strings.HasPrefix(r.Body, blockingMarker) {
			dismissed = dismissed || r.State == forge.ReviewDismissed && r.Commit == p.head
			if r.State == forge.ReviewChangesRequested {
				standing = append(standing, r)
			}
		}
	}
	// A person who dismisses the review is not argued with until the next push.
	if wanted && len(standing) == 0 && !dismissed {
		return p.requestChanges(ctx)
	}
	if wanted && len(standing) > 0 {
		standing = standing[:len(standing)-1]
	}
	for _, r := range standing {
		if err := p.Forge.WithdrawReview(ctx, p.repo, p.number, r.ID, "No error stands any more."); err != nil && !errors.Is(err, forge.ErrNotFound) {
			return err
		}
	}
	if fallback := p.blockingComment(); fallback != 0 && !wanted {
		return p.Forge.DeleteComment(ctx, p.repo, fallback)
	}
	return nil
}

func (p *pass) requestChanges(ctx context.Context) error {
	if p.blockingComment() != 0 {
		return nil
	}
	body := blockingMarker + "crosscheck requests changes: see [the summary](" + p.detailsURL() + "). This is withdrawn once no error stands."
	err := p.Forge.RequestChanges(ctx, p.repo, p.number, p.head, body)
	if errors.Is(err, forge.ErrRefused) {
		_, err = p.Forge.AddComment(ctx, p.repo, p.number, body)
	}
	return err
}

// blockingComment is the id of the comment that stands in for a review which the forge refused, or 0.
func (p *pass) blockingComment() int64 {
	i := slices.IndexFunc(p.comments, func(comment forge.Comment) bool {
		return comment.Author.Is(p.self) && strings.HasPrefix(comment.Body, blockingMarker)
	})
	if i < 0 {
		return 0
	}
	return p.comments[i].ID
}
