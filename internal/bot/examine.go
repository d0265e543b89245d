package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"crosscheck/internal/bot/conversation"
	"crosscheck/internal/forge"
	"crosscheck/internal/review"
	"crosscheck/internal/store"
)

// examine runs the rules, answers commands and applies what people have decided.
func (p *pass) examine(ctx context.Context) (err error) {
	p.world = &world{pass: p}
	p.settled, err = conversation.Settle(ctx, p.setting(), conversation.Thread{Pull: p.pull, Comments: p.comments, Reviews: p.reviews})
	p.report = p.settled.Report
	return cmp.Or(err, p.world.close(ctx))
}

func (p *pass) setting() conversation.Setting {
	return conversation.Setting{
		Forge: p.Forge, Self: p.self, Engine: p.Engine, Config: p.config, Repo: p.workspace.Repo, Log: p.log, Key: p.LedgerKey,
		Passive: p.run == nil || p.mergeGroup, Queued: p.mergeGroup, Base: p.base, Head: p.head, Review: p.runRules, Carried: p.carried,
		Summary: func(comments []forge.Comment) (conversation.Sealed, string) {
			summary, memory := p.summaryIn(comments)
			return memory.Ledger, summaryMarker.ReplaceAllString(summary.Body, "")
		},
	}
}

// runRules fails on a passing fault under a rule, where the engine would call that undetermined.
func (p *pass) runRules(ctx context.Context, head string, tracked conversation.Tracked) (*review.Report, error) {
	limited, cancel := context.WithTimeoutCause(ctx, p.ReviewTimeout, fmt.Errorf("the review took longer than its limit of %s", p.ReviewTimeout))
	defer cancel()
	request, err := p.request(ctx, head, tracked)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	report, err := p.Engine.Review(limited, request)
	p.Metrics.reviewTime.Observe(time.Since(started).Seconds())
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = store.Lasting(context.Cause(limited))
	}
	// Answers to commands follow, and only the lease's holder may write them.
	_, leaseErr := p.overtaken(ctx)
	return report, errors.Join(err, leaseErr, p.world.fault(), p.workspace.Intact(), context.Cause(ctx))
}

func (p *pass) request(ctx context.Context, head string, tracked conversation.Tracked) (_ review.Request, err error) {
	pull := review.PullRequest{
		Repository: p.pull.Repository.String(), Number: p.number, Title: p.pull.Title, Body: p.pull.Body, Author: p.pull.Author.Login,
		Created: p.pull.Created, EarlierHeads: p.record.EarlierHeads, MergeGroup: p.mergeGroup,
		OnGitea: p.site.Kind == forge.Gitea, Tracked: tracked,
	}
	for _, comment := range p.comments {
		if comment.Author.Is(p.pull.Author) && !comment.Author.Is(p.self) {
			pull.AuthorComments = append(pull.AuthorComments, comment.Body)
		}
	}
	pull.MergedCommits, err = p.mergedCommits(ctx)
	return review.Request{Repo: p.workspace.Repo, BaseCommit: p.base, HeadCommit: head, PullRequest: pull, Siblings: p.siblings, World: p.world}, err
}

// answerAfterMerge records a late sign-off, and answers any other command. The gate has done its work.
func (p *pass) answerAfterMerge(ctx context.Context) error {
	if p.lacksComment() && p.mayLag() {
		return errLag
	}
	// Events coalesce, so the hint cannot say what is new.
	late := func(author forge.User, at time.Time) bool {
		return p.run != nil && !author.Bot && !author.Is(p.self) && at.After(p.pull.MergedAt.Add(-time.Minute))
	}
	comments := slices.DeleteFunc(slices.Clone(p.comments), func(comment forge.Comment) bool { return !late(comment.Author, comment.Created) })
	approved := slices.ContainsFunc(p.reviews, func(r forge.Review) bool { return r.State == forge.ReviewApproved && late(r.Author, r.Submitted) })
	if len(comments) == 0 && !approved {
		return nil
	}
	if err := p.fetch(ctx); err != nil {
		return err
	}
	if (!approved || len(p.config.Signoffs) == 0) && !conversation.HasCommands(p.setting(), conversation.Thread{Comments: comments}) {
		return nil
	}
	if err := p.examine(ctx); err != nil {
		return err
	}
	return p.writeSummary(ctx)
}

// disown deals with an edit made in a comment's first second, of which only its webhook tells.
func (b *Bot) disown(ctx context.Context, repo forge.Repo, edit hint) error {
	if err := conversation.Disown(ctx, b.Forge, repo, edit.Comment); err != nil {
		return err
	}
	return b.Queue.Add(ctx, again(b.key(repo), edit.Number))
}
