package bot

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"crosscheck/internal/bot/conversation"
	"crosscheck/internal/config"
	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
	"crosscheck/internal/store"
)

// lagAttempts is how often a task looks for what its event announced, before it believes the API.
const lagAttempts = 4

var errLag = errors.New("the forge's API does not yet show what its webhook announced")

// pass is one look at one pull request. Each step fills in what the later ones read.
type pass struct {
	*Bot
	repo   forge.Repo
	number int
	hint   hint
	log    *slog.Logger
	// run is nil outside the service.
	run *store.Run
	// dry writes nothing to the forge.
	dry     bool
	started time.Time

	self     forge.User
	pull     forge.PullRequest
	comments []forge.Comment
	reviews  []forge.Review
	// carries is nil until carried has asked the forge.
	carries *[]forge.PullRequest

	// base and head are the commits under review; in a merge queue they are not the pull request's own.
	base, head string
	mergeGroup bool
	workspace  *workspace
	config     *config.Config

	record   record
	previous outcome
	// foreign is true if any verdict on the head was for another pull request or another base.
	foreign  bool
	siblings []review.Sibling
	gate     forge.Gate
	world    *world
	report   *review.Report
	settled  conversation.Outcome
}

func (b *Bot) newPass(run *store.Run) *pass {
	p := &pass{Bot: b, repo: repoOf(run.Repo), hint: decode[hint](run.Hint), log: run.Log, run: run, started: time.Now()}
	if run.Kind == kindMergeGroup {
		p.number, p.base, p.head, p.mergeGroup = p.hint.Number, p.hint.Base, run.Subject, true
	} else {
		p.number, _ = strconv.Atoi(run.Subject)
	}
	return p
}

// reviewPull brings one pull request up to date.
func (p *pass) reviewPull(ctx context.Context) error {
	err := p.readPull(ctx)
	switch {
	case errors.Is(err, forge.ErrNotFound) && p.hint.Head != "" && p.mayLag():
		return errLag
	case errors.Is(err, forge.ErrNotFound):
		return errors.Join(err, p.leaveIndex(ctx))
	case err != nil:
		return err
	case p.pull.Merged:
		return p.steps(ctx, p.leaveIndex, p.readConversation, p.answerAfterMerge)
	case !p.pull.Open:
		return p.steps(ctx, p.leaveIndex, p.checkLag)
	}
	return p.steps(ctx,
		p.readConversation,
		p.findRecord,
		p.fetch,
		p.recallHeads,
		p.enterIndex,
		p.showRunning,
		p.examine,
		p.publish,
		p.checkLag,
	)
}

// reviewMergeGroup judges a queue's commit against the entries ahead of it. It sets only the gate.
func (p *pass) reviewMergeGroup(ctx context.Context) error {
	return p.steps(ctx,
		p.readPull,
		p.readConversation,
		p.findRecord,
		p.fetch,
		p.recallHeads,
		p.showRunning,
		p.examine,
		p.publish,
	)
}

func (p *pass) steps(ctx context.Context, steps ...func(context.Context) error) (err error) {
	defer func() { err = p.workspace.close(ctx, err) }()
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) readPull(ctx context.Context) (err error) {
	if p.self, err = p.Forge.Self(ctx); err != nil {
		return err
	}
	p.account.Store(new(p.self))
	if p.pull, err = p.Forge.PullRequest(ctx, p.repo, p.number); err != nil {
		return err
	}
	if !p.mergeGroup {
		p.head = p.pull.HeadCommit
	}
	return nil
}

func (p *pass) readConversation(ctx context.Context) (err error) {
	if p.comments, err = p.Forge.Comments(ctx, p.repo, p.number); err != nil {
		return err
	}
	p.reviews, err = p.Forge.Reviews(ctx, p.repo, p.number)
	return err
}

// fetch updates the mirror, and reads the configuration from the base.
func (p *pass) fetch(ctx context.Context) (err error) {
	commits := []string{p.head}
	if p.mergeGroup {
		commits = append(commits, p.base)
	}
	if p.workspace, err = p.openWorkspace(ctx, p.repo, commits...); err != nil {
		return err
	}
	switch {
	case p.mergeGroup:
	case p.pull.Merged:
		p.base, err = p.workspace.Resolve(ctx, p.pull.MergeCommit+"^")
	default:
		p.base, err = p.workspace.branch(ctx, p.pull.BaseBranch)
	}
	if err != nil {
		return err
	}
	p.config, err = p.configAt(ctx, p.workspace.Repo, p.base)
	return err
}

// configAt gives the defaults for an invalid file: it is for the engine to say what follows from that.
func (b *Bot) configAt(ctx context.Context, repo *git.Repo, commit string) (*config.Config, error) {
	tree, err := repo.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	settings, err := b.Engine.LoadConfig(tree)
	if errors.As(err, new(*config.Error)) {
		return b.Engine.ParseConfig(config.File{})
	}
	return settings, err
}

// publish writes the gate last, so that whoever sees it also finds the comments that explain it.
func (p *pass) publish(ctx context.Context) error {
	if overtaken, err := p.overtaken(ctx); overtaken || err != nil {
		return err
	}
	if !p.mergeGroup && !p.dry {
		for _, write := range []func(context.Context) error{p.writeInline, p.writeSummary, p.writeBlockingReview} {
			if err := write(ctx); err != nil {
				return err
			}
		}
	}
	result, err := p.conclude(ctx)
	if err == nil {
		err = p.showOutcome(ctx, result)
	}
	if err != nil {
		return err
	}
	p.Metrics.count(p.previous, result)
	p.log.InfoContext(ctx, "reviewed", "head", p.head, "gate", result.Gate.State, "findings", len(p.report.Findings),
		"seconds", time.Since(p.started).Seconds())
	return nil
}

// overtaken reports whether a newer head has been announced, whose review will follow this one.
// It fails if another worker may have the pull request.
func (p *pass) overtaken(ctx context.Context) (bool, error) {
	if p.run == nil {
		return false, nil
	}
	latest, err := p.run.Renew(ctx)
	head := decode[hint](latest).Head
	return head != "" && head != p.head && head != p.hint.Head, err
}

// checkLag asks for another look if the event is ahead of the API, since no further event will come.
func (p *pass) checkLag(context.Context) error {
	behind := p.hint.Head != "" && (p.hint.Head != p.head || !p.pull.Open) || p.pull.Open && (p.hint.Closed || p.lacksComment())
	if behind && p.mayLag() {
		return errLag
	}
	return nil
}

func (p *pass) lacksComment() bool {
	return p.hint.Comment != 0 && !slices.ContainsFunc(p.comments, func(comment forge.Comment) bool { return comment.ID == p.hint.Comment })
}

func (p *pass) mayLag() bool { return p.run != nil && p.run.Attempt < lagAttempts && !p.run.Last }
