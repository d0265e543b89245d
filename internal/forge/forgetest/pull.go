package forgetest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"crosscheck/internal/forge"
)

// Proposal describes a pull request to open. Every field has a default.
type Proposal struct {
	Author  string
	Title   string
	Body    string
	Draft   bool
	Fork    bool   // from the author's fork, which anyone can do on a public repository
	Base    string // main
	Branch  string // a new one; with no Files, a branch that exists is proposed as it is
	From    string // the branch that a new one starts at: the base
	Message string // of the commit: the title
	Files   Files
}

// Pull is a pull request that was opened.
type Pull struct {
	Number int
	Branch string
	Head   string // kept up to date by this type's methods
	Author string

	repo *Repo
	from forge.Repo
	h    *Harness
}

// Open pushes a branch and opens a pull request for it.
func (r *Repo) Open(proposal Proposal) *Pull {
	h := r.h
	h.tb.Helper()
	r.pulls++
	base := cmp.Or(proposal.Base, Main)
	title := cmp.Or(proposal.Title, fmt.Sprintf("Change %d", r.pulls))
	p := &Pull{Branch: cmp.Or(proposal.Branch, fmt.Sprintf("change-%d", r.pulls)), Author: h.person(cmp.Or(proposal.Author, Author)), repo: r, from: r.Repo, h: h}
	if proposal.Fork {
		p.from = r.fork(p.Author)
	} else if proposal.Files == nil {
		p.Head = r.Commit(p.Branch)
	}
	if p.Head == "" {
		r.checkout(r.Repo, cmp.Or(proposal.From, base))
		r.commit(p.Author, cmp.Or(proposal.Message, title), proposal.Files)
		p.Head = r.push(p.from, p.Author, "refs/heads/"+p.Branch)
	}
	p.Number = must(h.stage.OpenPull(forge.PullRequest{
		Repository: forge.Repository{Repo: r.Repo}, Author: forge.User{Login: p.Author},
		Title: title, Body: proposal.Body, Draft: proposal.Draft, BaseBranch: base, HeadBranch: p.Branch,
	}, p.from))(h.tb)
	return p
}

func (r *Repo) fork(login string) forge.Repo {
	r.h.tb.Helper()
	fork, exists := r.forks[login]
	if !exists {
		fork = forge.Repo{Owner: login, Name: r.Owner + "-" + r.Name}
		r.h.check(r.h.stage.Fork(r.Repo, fork))
		r.forks[login] = fork
	}
	return fork
}

// URL is the pull request's page, at the address that the bot is configured with.
func (p *Pull) URL() string { return p.h.Site().PullRequestURL(p.repo.Repo, p.Number) }

// Push adds a commit as the author.
func (p *Pull) Push(message string, files Files) {
	p.h.tb.Helper()
	p.repo.checkout(p.from, p.Branch)
	p.repo.commit(p.Author, message, files)
	p.publish()
}

// Rebase rebases the branch on its base, and force-pushes it.
func (p *Pull) Rebase() {
	p.h.tb.Helper()
	p.repo.checkout(p.from, p.Branch)
	p.repo.fetch(p.repo.Repo, p.Read().BaseBranch)
	p.repo.git(p.Author, "rebase", "--quiet", "FETCH_HEAD")
	p.publish()
}

// UpdateBranch presses the button that merges the base into the head.
func (p *Pull) UpdateBranch() {
	p.h.tb.Helper()
	p.h.check(p.h.stage.UpdatePull(p.repo.Repo, p.Number, p.Author))
	p.repo.checkout(p.from, p.Branch)
	p.await(p.repo.git(p.Author, "rev-parse", "HEAD"))
}

func (p *Pull) publish() {
	p.h.tb.Helper()
	p.await(p.repo.push(p.from, p.Author, "refs/heads/"+p.Branch))
}

// await gives Gitea the moment that it takes to move a pull request's ref.
func (p *Pull) await(head string) {
	p.h.tb.Helper()
	p.Head = head
	p.h.Await("the pull request to show its new head", func() bool { return p.repo.Commit(forge.HeadRef(p.Number)) == head })
}

// Edit changes Title, Body, Draft, BaseBranch or Open as the author.
func (p *Pull) Edit(change func(*forge.PullRequest)) {
	p.h.tb.Helper()
	pull := p.Read()
	change(&pull)
	p.h.check(p.h.stage.EditPull(pull, p.Author))
}

// Close closes the pull request unmerged.
func (p *Pull) Close() {
	p.h.tb.Helper()
	p.Edit(func(pull *forge.PullRequest) { pull.Open = false })
}

// TryMerge presses the merge button as Author, who cannot override a protection, and returns the refusal.
func (p *Pull) TryMerge() error { return p.h.stage.MergePull(p.repo.Repo, p.Number, Author, false) }

// Merge makes a merge commit.
func (p *Pull) Merge() {
	p.h.tb.Helper()
	p.h.check(p.TryMerge())
}

// Squash merges as one new commit.
func (p *Pull) Squash() {
	p.h.tb.Helper()
	p.h.check(p.h.stage.MergePull(p.repo.Repo, p.Number, Author, true))
}

// Approve submits an approving review of the present head.
func (p *Pull) Approve(login string) {
	p.h.tb.Helper()
	p.h.check(p.h.stage.Review(p.repo.Repo, p.Number, p.h.person(login), true))
}

// RequestChanges submits a review that asks for changes.
func (p *Pull) RequestChanges(login string) {
	p.h.tb.Helper()
	p.h.check(p.h.stage.Review(p.repo.Repo, p.Number, p.h.person(login), false))
}

// Comment adds to the conversation, and returns the comment's id. A login that ends in "-bot" is a bot.
func (p *Pull) Comment(login, body string) int64 {
	p.h.tb.Helper()
	return must(p.h.stage.Comment(p.repo.Repo, p.Number, p.h.person(login), body))(p.h.tb)
}

// EditComment changes anyone's comment. It first lets the comment's second pass, so that the edit shows.
func (p *Pull) EditComment(login string, id int64, body string) {
	p.h.tb.Helper()
	for _, comment := range p.Comments() {
		if comment.ID == id {
			time.Sleep(time.Until(comment.Created.Add(time.Second)))
		}
	}
	p.h.check(p.h.stage.EditComment(p.repo.Repo, id, p.h.person(login), body))
}

// DeleteComment removes anyone's comment.
func (p *Pull) DeleteComment(login string, id int64) {
	p.h.tb.Helper()
	p.h.check(p.h.stage.DeleteComment(p.repo.Repo, id, p.h.person(login)))
}

// React adds a person's reaction to a comment.
func (p *Pull) React(login string, id int64, reaction forge.Reaction) {
	p.h.tb.Helper()
	p.h.check(p.h.stage.React(p.repo.Repo, id, p.h.person(login), reaction))
}

// Read is the pull request as it is now.
func (p *Pull) Read() forge.PullRequest {
	p.h.tb.Helper()
	return must(p.h.observer.PullRequest(p.h.tb.Context(), p.repo.Repo, p.Number))(p.h.tb)
}

// Comments is everyone's conversation.
func (p *Pull) Comments() []forge.Comment {
	p.h.tb.Helper()
	return must(p.h.observer.Comments(p.h.tb.Context(), p.repo.Repo, p.Number))(p.h.tb)
}

// BotComments is the bot's part of the conversation.
func (p *Pull) BotComments() []forge.Comment {
	p.h.tb.Helper()
	return slices.DeleteFunc(p.Comments(), func(comment forge.Comment) bool { return !comment.Author.Is(p.h.Bot) })
}

// Receipts is the bot's reactions to a comment.
func (p *Pull) Receipts(id int64) []forge.Reaction {
	p.h.tb.Helper()
	return must(p.h.observer.Receipts(p.h.tb.Context(), p.repo.Repo, forge.Comment{ID: id}))(p.h.tb)
}

// BotReviews is the bot's reviews.
func (p *Pull) BotReviews() []forge.Review {
	p.h.tb.Helper()
	reviews := must(p.h.observer.Reviews(p.h.tb.Context(), p.repo.Repo, p.Number))(p.h.tb)
	return slices.DeleteFunc(reviews, func(review forge.Review) bool { return !review.Author.Is(p.h.Bot) })
}

// InlineComments is the bot's comments on the diff.
func (p *Pull) InlineComments() []forge.InlineComment {
	p.h.tb.Helper()
	var comments []forge.InlineComment
	for _, review := range p.BotReviews() {
		comments = append(comments, review.Comments...)
	}
	return comments
}

// Gate is the bot's gate on the head.
func (p *Pull) Gate() forge.Gate {
	p.h.tb.Helper()
	return p.repo.Gate(p.Head)
}

// AwaitGate waits until the head's gate is in a state.
func (p *Pull) AwaitGate(state forge.GateState) forge.Gate {
	p.h.tb.Helper()
	var gate forge.Gate
	if !p.h.poll(func() bool { gate = p.Gate(); return gate.State == state }) {
		p.h.tb.Fatalf("the gate of #%d is %q (%s), want %q", p.Number, gate.State, gate.Title, state)
	}
	return gate
}
