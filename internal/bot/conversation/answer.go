package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/prose"
	"crosscheck/internal/report"
	"crosscheck/internal/suggest"
)

// The receipts. They are read back, so they never change.
const (
	accepted = forge.ThumbsUp
	refused  = forge.Confused
	// withdrawn is added to a comment of which a waiver was taken back.
	withdrawn = forge.ThumbsDown
)

// request is one command that is being considered.
type request struct {
	prose.Command
	comment forge.Comment
}

// plan is a command that has been understood and allowed.
type plan struct {
	binding
	// reply is Markdown.
	reply string
	// perform, if set, acts on the forge and completes the plan. It is safe to repeat.
	perform func(context.Context, *plan) error
}

func (t *talk) consider(ctx context.Context, r request) (plan, error) {
	switch r.Name {
	case "run":
		// Each pass reviews anew, so there is nothing more to do.
		return plan{}, t.mayAsk(ctx, r.comment.Author)
	case "help":
		return plan{reply: t.help()}, t.mayAsk(ctx, r.comment.Author)
	case "explain":
		return t.explain(ctx, r)
	case "waive":
		return t.waive(ctx, r)
	case "unwaive":
		return t.unwaive(ctx, r)
	case "signoff":
		return t.signOff(ctx, r)
	case "track":
		return t.track(ctx, r)
	case "override":
		return t.override(ctx, r)
	}
	return plan{}, refuse("%s is not a command. Did you mean %s?", finding.Code(r.Name), finding.Code(usage[suggest.Nearest(r.Name, config.Commands)].form))
}

func misused(command string) error {
	return refuse("Write it as %s.", finding.Code(usage[command].form))
}

func (t *talk) answerAll(ctx context.Context) error {
	for _, u := range t.utterances {
		// A decision's receipt is read on every pass, because Disown may have changed it.
		bindings, known := t.ledger.Accepted[u.ID]
		decides := slices.ContainsFunc(bindings, func(b binding) bool { return b.Target != "" })
		if known && !decides || slices.Contains(t.ledger.Refused, u.ID) {
			continue
		}
		receipts, err := t.Forge.Receipts(ctx, t.repo, u.Comment)
		switch {
		case errors.Is(err, forge.ErrNotFound):
			err = nil // It was deleted just now.
		case err != nil:
		case slices.Contains(receipts, refused):
			delete(t.ledger.Accepted, u.ID)
			t.ledger.Refused = append(t.ledger.Refused, u.ID)
		case known:
		case slices.Contains(receipts, accepted) || t.Passive:
			err = t.recall(ctx, u)
		default:
			err = t.answer(ctx, u)
		}
		if err != nil {
			return err
		}
		t.heed(u, receipts)
	}
	return nil
}

// heed ends all of a comment's waivers when its receipts say that one was taken back, and the ledger not which.
func (t *talk) heed(u utterance, receipts []forge.Reaction) {
	bindings := t.ledger.Accepted[u.ID]
	if slices.Contains(receipts, withdrawn) && !slices.ContainsFunc(bindings, func(b binding) bool { return b.Withdrawn }) {
		for i := range bindings {
			bindings[i].Withdrawn = i < len(u.commands) && u.commands[i].Name == "waive"
		}
	}
}

// answer writes the receipt last, so that a pass which is cut off is finished by the next.
func (t *talk) answer(ctx context.Context, u utterance) error {
	plans := make([]plan, len(u.commands))
	var err error
	for i, command := range u.commands {
		if plans[i], err = t.consider(ctx, request{command, u.Comment}); err != nil {
			return t.decline(ctx, u, err)
		}
	}
	var bindings []binding
	var replies []string
	for _, p := range plans {
		if p.perform != nil {
			if err := p.perform(ctx, &p); err != nil {
				return t.decline(ctx, u, err)
			}
		}
		if bindings = append(bindings, p.binding); p.reply != "" && !slices.Contains(replies, p.reply) {
			replies = append(replies, p.reply)
		}
	}
	t.ledger.Accepted[u.ID] = bindings
	for _, command := range u.commands {
		t.Log.InfoContext(ctx, "command accepted", "command", command.Name, "by", u.Author.Login, "comment", u.URL)
	}
	return t.respond(ctx, u, strings.Join(replies, "\n\n---\n\n"), accepted)
}

// decline answers a refusal, and passes any other error on.
func (t *talk) decline(ctx context.Context, u utterance, cause error) error {
	reason, isRefusal := errors.AsType[refusal](cause)
	if !isRefusal {
		return cause
	}
	if len(u.commands) > 1 {
		reason += " No command of that comment was obeyed."
	}
	t.ledger.Refused = append(t.ledger.Refused, u.ID)
	t.Log.InfoContext(ctx, "command refused", "by", u.Author.Login, "comment", u.URL, "reason", report.Plain(string(reason)))
	return t.respond(ctx, u, report.Inert(string(reason)), refused)
}

func (t *talk) respond(ctx context.Context, u utterance, reply string, receipt forge.Reaction) error {
	marker := fmt.Sprintf("<!-- crosscheck:reply v1 %d -->\n", u.ID)
	replied := slices.ContainsFunc(t.Comments, func(comment forge.Comment) bool {
		return comment.Author.Is(t.Self) && strings.HasPrefix(comment.Body, marker)
	})
	if reply != "" && !replied {
		if _, err := t.Forge.AddComment(ctx, t.repo, t.Pull.Number, forge.Clip(marker+reply, t.Forge.Site().Comment)); err != nil {
			return err
		}
	}
	if err := t.Forge.React(ctx, t.repo, u.ID, receipt); !errors.Is(err, forge.ErrNotFound) {
		return err
	}
	return nil
}

// recall works out again what a comment was about, without acting on it. It serves where the
// ledger lacks a comment that has its receipt, and where nothing may be written.
func (t *talk) recall(ctx context.Context, u utterance) error {
	bindings := make([]binding, len(u.commands))
	for i, command := range u.commands {
		var p plan
		var err error
		switch r := (request{command, u.Comment}); command.Name {
		case "waive", "unwaive":
			p.Target = t.recallWaiver(r)
		case "track":
			p, err = t.recallTrack(ctx, r)
		case "signoff", "override":
			p, err = t.consider(ctx, r)
		}
		if stands, err := granted(err); err != nil {
			return err
		} else if stands {
			bindings[i] = p.binding
		}
	}
	t.ledger.Accepted[u.ID] = bindings
	return nil
}

// Disown marks a comment so that no command in it counts, now or later.
func Disown(ctx context.Context, comments forge.Comments, repo forge.Repo, id int64) error {
	if err := comments.React(ctx, repo, id, refused); !errors.Is(err, forge.ErrNotFound) {
		return err
	}
	return nil
}
