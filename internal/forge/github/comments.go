package github

import (
	"context"

	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// Comments implements forge.Comments.
func (c *Client) Comments(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error) {
	comments, err := all(func(page rest.ListOptions) ([]*rest.IssueComment, *rest.Response, error) {
		return c.api(repo).Issues.ListComments(ctx, repo.Owner, repo.Name, number, &rest.IssueListCommentsOptions{ListOptions: page})
	})
	return wire.Map(comments, func(comment *rest.IssueComment) forge.Comment { return c.comment(repo, number, comment) }), err
}

// AddComment implements forge.Comments.
func (c *Client) AddComment(ctx context.Context, repo forge.Repo, number int, body string) (forge.Comment, error) {
	comment, err := wire.Fetch(c.api(repo).Issues.CreateComment(ctx, repo.Owner, repo.Name, number, &rest.IssueComment{Body: &body}))
	if err != nil {
		return forge.Comment{}, err
	}
	return c.comment(repo, number, comment), nil
}

// EditComment implements forge.Comments.
func (c *Client) EditComment(ctx context.Context, repo forge.Repo, id int64, body string) error {
	return wire.Done(c.api(repo).Issues.EditComment(ctx, repo.Owner, repo.Name, id, &rest.IssueComment{Body: &body}))
}

// DeleteComment implements forge.Comments.
func (c *Client) DeleteComment(ctx context.Context, repo forge.Repo, id int64) error {
	_, err := c.api(repo).Issues.DeleteComment(ctx, repo.Owner, repo.Name, id)
	return wire.Cause(err)
}

// Receipts implements forge.Comments.
func (c *Client) Receipts(ctx context.Context, repo forge.Repo, comment forge.Comment) ([]forge.Reaction, error) {
	self, err := c.Self(ctx)
	if err != nil || comment.NoReactions {
		return nil, err
	}
	reactions, err := all(func(page rest.ListOptions) ([]*rest.Reaction, *rest.Response, error) {
		return c.api(repo).Reactions.ListIssueCommentReactions(ctx, repo.Owner, repo.Name, comment.ID, &page)
	})
	var own []forge.Reaction
	for _, reaction := range reactions {
		if user(reaction.User).Is(self) {
			own = append(own, forge.Reaction(reaction.GetContent()))
		}
	}
	return own, err
}

// React implements forge.Comments.
func (c *Client) React(ctx context.Context, repo forge.Repo, commentID int64, reaction forge.Reaction) error {
	return wire.Done(c.api(repo).Reactions.CreateIssueCommentReaction(ctx, repo.Owner, repo.Name, commentID, string(reaction)))
}

func (c *Client) comment(repo forge.Repo, number int, comment *rest.IssueComment) forge.Comment {
	created := comment.GetCreatedAt().Time
	return forge.Comment{
		ID: comment.GetID(), Author: user(comment.User), Body: comment.GetBody(), URL: wire.CommentURL(c.site, repo, number, comment.GetID()),
		Created: created, Edited: comment.GetUpdatedAt().After(created),
		NoReactions: comment.Reactions != nil && comment.Reactions.GetTotalCount() == 0,
	}
}
