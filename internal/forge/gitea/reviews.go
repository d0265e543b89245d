package gitea

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

var reviewStates = map[sdk.ReviewStateType]forge.ReviewState{
	sdk.ReviewStateApproved:       forge.ReviewApproved,
	sdk.ReviewStateRequestChanges: forge.ReviewChangesRequested,
	sdk.ReviewStateComment:        forge.ReviewCommented,
}

// Reviews implements forge.Reviews.
func (c *Client) Reviews(ctx context.Context, repo forge.Repo, number int) ([]forge.Review, error) {
	listed, self, err := c.listReviews(ctx, repo, number)
	if err != nil {
		return nil, err
	}
	var reviews []forge.Review
	for _, found := range listed {
		state, submitted := reviewStates[found.State]
		if !submitted {
			continue
		}
		if found.Dismissed && state != forge.ReviewCommented {
			state = forge.ReviewDismissed
		}
		review := forge.Review{
			ID: found.ID, Author: user(found.Reviewer), State: state, Commit: found.CommitID, Body: found.Body,
			URL: c.site.PullRequestURL(repo, number), Submitted: found.Submitted,
		}
		if _, anchor, ok := strings.Cut(found.HTMLURL, "#"); ok {
			review.URL += "#" + anchor
		}
		if review.Author.Is(self) && found.CodeCommentsCount > 0 {
			if review.Comments, err = c.inlineComments(ctx, repo, number, found.ID, self); err != nil {
				return nil, err
			}
		}
		reviews = append(reviews, review)
	}
	slices.SortFunc(reviews, func(a, b forge.Review) int { return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.ID, b.ID)) })
	return reviews, nil
}

func (c *Client) listReviews(ctx context.Context, repo forge.Repo, number int) (listed []*sdk.PullReview, self forge.User, err error) {
	if self, err = c.Self(ctx); err == nil {
		listed, err = wire.Fetch(c.api(ctx).ListPullReviews(repo.Owner, repo.Name, int64(number), sdk.ListPullReviewsOptions{ListOptions: unpaged()}))
	}
	return listed, self, err
}

// submit first clears the account's draft review, which Gitea would publish along with the new one.
// It stores a review comment by comment, so a request that was cut off leaves such a draft.
func (c *Client) submit(ctx context.Context, repo forge.Repo, number int, review sdk.CreatePullReviewOptions) error {
	listed, self, err := c.listReviews(ctx, repo, number)
	if err != nil {
		return err
	}
	for _, draft := range listed {
		if draft.State != sdk.ReviewStatePending || !user(draft.Reviewer).Is(self) {
			continue
		}
		comments, err := c.inlineComments(ctx, repo, number, draft.ID, self)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(comments, func(comment forge.InlineComment) bool { return !strings.Contains(comment.Body, forge.MarkerStart) }) {
			return &forge.Error{Request: "posting a review", Message: self.Login + " has a draft review of their own here: submit or discard it", Class: forge.ErrRefused}
		}
		if err := c.WithdrawReview(ctx, repo, number, draft.ID, ""); err != nil {
			return err
		}
	}
	return wire.Done(c.api(ctx).CreatePullReview(repo.Owner, repo.Name, int64(number), review))
}

func (c *Client) inlineComments(ctx context.Context, repo forge.Repo, number int, reviewID int64, self forge.User) ([]forge.InlineComment, error) {
	listed, err := wire.Fetch(c.api(ctx).ListPullReviewComments(repo.Owner, repo.Name, int64(number), reviewID))
	// People's replies are filed under the review that they answer.
	listed = slices.DeleteFunc(listed, func(comment *sdk.PullReviewComment) bool { return !user(comment.Reviewer).Is(self) })
	slices.SortFunc(listed, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	return wire.Map(listed, func(comment *sdk.PullReviewComment) forge.InlineComment {
		return forge.InlineComment{
			ID: comment.ID, Path: comment.Path, Line: int(max(comment.LineNum, comment.OldLineNum)), Removed: comment.OldLineNum > 0,
			Body: comment.Body, URL: wire.CommentURL(c.site, repo, number, comment.ID),
		}
	}), err
}

// AddInlineComments implements forge.Reviews.
func (c *Client) AddInlineComments(ctx context.Context, repo forge.Repo, number int, commit string, comments []forge.InlineComment) error {
	if len(comments) == 0 {
		return nil
	}
	review := sdk.CreatePullReviewOptions{State: sdk.ReviewStateComment, CommitID: commit}
	for _, comment := range comments {
		anchored := sdk.CreatePullReviewComment{Path: comment.Path, Body: comment.Body, NewLineNum: int64(comment.Line)}
		if comment.Removed {
			anchored.OldLineNum, anchored.NewLineNum = anchored.NewLineNum, 0
		}
		review.Comments = append(review.Comments, anchored)
	}
	return c.submit(ctx, repo, number, review)
}

// EditInlineComment implements forge.Reviews.
func (c *Client) EditInlineComment(ctx context.Context, repo forge.Repo, id int64, body string) error {
	return c.EditComment(ctx, repo, id, body)
}

// RequestChanges implements forge.Reviews.
func (c *Client) RequestChanges(ctx context.Context, repo forge.Repo, number int, commit, body string) error {
	review := sdk.CreatePullReviewOptions{State: sdk.ReviewStateRequestChanges, CommitID: commit, Body: body}
	return c.submit(ctx, repo, number, review)
}

// WithdrawReview implements forge.Reviews. Only an administrator may dismiss, and the bot must not approve.
func (c *Client) WithdrawReview(ctx context.Context, repo forge.Repo, number int, id int64, _ string) error {
	_, err := c.api(ctx).DeletePullReview(repo.Owner, repo.Name, int64(number), id)
	return wire.Cause(err)
}
