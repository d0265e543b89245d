package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

var reviewStates = map[string]forge.ReviewState{
	"APPROVED":          forge.ReviewApproved,
	"CHANGES_REQUESTED": forge.ReviewChangesRequested,
	"COMMENTED":         forge.ReviewCommented,
	"DISMISSED":         forge.ReviewDismissed,
}

// Reviews implements forge.Reviews.
func (c *Client) Reviews(ctx context.Context, repo forge.Repo, number int) ([]forge.Review, error) {
	self, err := c.Self(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := all(func(page rest.ListOptions) ([]*rest.PullRequestReview, *rest.Response, error) {
		return c.api(repo).PullRequests.ListReviews(ctx, repo.Owner, repo.Name, number, &page)
	})
	var inline map[int64][]forge.InlineComment
	if slices.ContainsFunc(listed, func(review *rest.PullRequestReview) bool { return user(review.User).Is(self) }) {
		inline, err = c.inlineComments(ctx, repo, number, self)
	}
	if err != nil {
		return nil, err
	}
	var reviews []forge.Review
	for _, found := range listed {
		if state, submitted := reviewStates[found.GetState()]; submitted {
			reviews = append(reviews, forge.Review{
				ID: found.GetID(), Author: user(found.User), State: state, Commit: found.GetCommitID(), Body: found.GetBody(),
				URL:       fmt.Sprintf("%s#pullrequestreview-%d", c.site.PullRequestURL(repo, number), found.GetID()),
				Submitted: found.GetSubmittedAt().Time, Comments: inline[found.GetID()],
			})
		}
	}
	slices.SortStableFunc(reviews, func(a, b forge.Review) int { return a.Submitted.Compare(b.Submitted) })
	return reviews, nil
}

// inlineComments gives one author's, by review.
func (c *Client) inlineComments(ctx context.Context, repo forge.Repo, number int, author forge.User) (map[int64][]forge.InlineComment, error) {
	listed, err := all(func(page rest.ListOptions) ([]*rest.PullRequestComment, *rest.Response, error) {
		return c.api(repo).PullRequests.ListComments(ctx, repo.Owner, repo.Name, number, &rest.PullRequestListCommentsOptions{ListOptions: page})
	})
	byReview := map[int64][]forge.InlineComment{}
	for _, comment := range listed {
		if review := comment.GetPullRequestReviewID(); user(comment.User).Is(author) {
			byReview[review] = append(byReview[review], forge.InlineComment{
				ID: comment.GetID(), Path: comment.GetPath(), Line: comment.GetOriginalLine(), StartLine: comment.GetOriginalStartLine(),
				Removed: comment.GetSide() == "LEFT", Body: comment.GetBody(),
				URL: fmt.Sprintf("%s#discussion_r%d", c.site.PullRequestURL(repo, number), comment.GetID()),
			})
		}
	}
	return byReview, err
}

// AddInlineComments implements forge.Reviews.
func (c *Client) AddInlineComments(ctx context.Context, repo forge.Repo, number int, commit string, comments []forge.InlineComment) error {
	if len(comments) == 0 {
		return nil
	}
	// GitHub wants a text for the review itself.
	review := rest.PullRequestReviewRequest{CommitID: &commit, Event: new("COMMENT"), Body: new("Found in this change:"), Comments: wire.Map(comments, draft)}
	return wire.Done(c.api(repo).PullRequests.CreateReview(ctx, repo.Owner, repo.Name, number, &review))
}

func draft(comment forge.InlineComment) *rest.DraftReviewComment {
	side := "RIGHT"
	if comment.Removed {
		side = "LEFT"
	}
	draft := &rest.DraftReviewComment{Path: &comment.Path, Body: &comment.Body, Line: &comment.Line, Side: &side}
	if comment.StartLine > 0 && comment.StartLine < comment.Line { // a range of one line is refused
		draft.StartLine, draft.StartSide = &comment.StartLine, &side
	}
	return draft
}

// EditInlineComment implements forge.Reviews.
func (c *Client) EditInlineComment(ctx context.Context, repo forge.Repo, id int64, body string) error {
	return wire.Done(c.api(repo).PullRequests.EditComment(ctx, repo.Owner, repo.Name, id, &rest.PullRequestComment{Body: &body}))
}

// RequestChanges implements forge.Reviews.
func (c *Client) RequestChanges(ctx context.Context, repo forge.Repo, number int, commit, body string) error {
	review := rest.PullRequestReviewRequest{CommitID: &commit, Event: new("REQUEST_CHANGES"), Body: &body}
	return wire.Done(c.api(repo).PullRequests.CreateReview(ctx, repo.Owner, repo.Name, number, &review))
}

// WithdrawReview implements forge.Reviews.
func (c *Client) WithdrawReview(ctx context.Context, repo forge.Repo, number int, id int64, reason string) error {
	dismissal := rest.PullRequestReviewDismissalRequest{Message: new(cmp.Or(reason, "Withdrawn."))}
	return wire.Done(c.api(repo).PullRequests.DismissReview(ctx, repo.Owner, repo.Name, number, id, &dismissal))
}
