package gitea

import (
	"context"

	sdk "code.gitea.io/sdk/gitea"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// Comments implements forge.Comments.
func (c *Client) Comments(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error) {
	comments, err := wire.Fetch(c.api(ctx).ListIssueComments(repo.Owner, repo.Name, int64(number), sdk.ListIssueCommentOptions{ListOptions: unpaged()}))
	return wire.Map(comments, func(comment *sdk.Comment) forge.Comment { return c.comment(repo, number, comment) }), err
}

// AddComment implements forge.Comments.
func (c *Client) AddComment(ctx context.Context, repo forge.Repo, number int, body string) (forge.Comment, error) {
	comment, err := wire.Fetch(c.api(ctx).CreateIssueComment(repo.Owner, repo.Name, int64(number), sdk.CreateIssueCommentOption{Body: body}))
	if err != nil {
		return forge.Comment{}, err
	}
	return c.comment(repo, number, comment), nil
}

// EditComment implements forge.Comments.
func (c *Client) EditComment(ctx context.Context, repo forge.Repo, id int64, body string) error {
	return wire.Done(c.api(ctx).EditIssueComment(repo.Owner, repo.Name, id, sdk.EditIssueCommentOption{Body: body}))
}

// DeleteComment implements forge.Comments.
func (c *Client) DeleteComment(ctx context.Context, repo forge.Repo, id int64) error {
	_, err := c.api(ctx).DeleteIssueComment(repo.Owner, repo.Name, id)
	return wire.Cause(err)
}

// Receipts implements forge.Comments.
func (c *Client) Receipts(ctx context.Context, repo forge.Repo, comment forge.Comment) ([]forge.Reaction, error) {
	self, err := c.Self(ctx)
	if err != nil {
		return nil, err
	}
	reactions, err := wire.Fetch(c.api(ctx).GetIssueCommentReactions(repo.Owner, repo.Name, comment.ID))
	var own []forge.Reaction
	for _, reaction := range reactions {
		if user(reaction.User).Is(self) {
			own = append(own, forge.Reaction(reaction.Reaction))
		}
	}
	return own, err
}

// React implements forge.Comments.
func (c *Client) React(ctx context.Context, repo forge.Repo, commentID int64, reaction forge.Reaction) error {
	return wire.Done(c.api(ctx).PostIssueCommentReaction(repo.Owner, repo.Name, commentID, string(reaction)))
}

func (c *Client) comment(repo forge.Repo, number int, comment *sdk.Comment) forge.Comment {
	author := user(comment.Poster)
	if comment.OriginalAuthor != "" {
		// A migrated comment is stored under whoever ran the migration, who did not write it.
		author = forge.User{}
	}
	return forge.Comment{
		ID: comment.ID, Author: author, Body: comment.Body, URL: wire.CommentURL(c.site, repo, number, comment.ID),
		Created: comment.Created, Edited: comment.Updated.After(comment.Created),
	}
}
