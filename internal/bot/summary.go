package bot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/report"
	"crosscheck/internal/review"
)

// These keep the marker to a quarter of GitHub's limit on a comment.
const (
	maxRemembered = 20
	maxTitle      = 120
)

// summary finds the bot's summary, which is the zero Comment if there is none.
func (p *pass) summary() (forge.Comment, memory) {
	return p.summaryIn(p.comments)
}

func (p *pass) summaryIn(comments []forge.Comment) (forge.Comment, memory) {
	for _, comment := range comments {
		if m, ok := readSummary(comment.Body); ok && comment.Author.Is(p.self) {
			return comment, m
		}
	}
	return forge.Comment{}, memory{}
}

// hushed reports whether the pull request is to get no new comments, unless someone asks: it is a
// draft, or nobody is there to read them and nothing stands in its way.
func (p *pass) hushed() bool {
	if p.settled.Asked {
		return false
	}
	if p.pull.Draft && !p.config.CommentOnDrafts {
		return true
	}
	author := p.pull.Author
	unattended := p.record.idle() || author.Bot || slices.Contains([]string{"renovate", "dependabot"}, strings.ToLower(author.Login))
	return unattended && p.report.Count(finding.Error) == 0 && p.report.Verdict == review.Pass
}

func (p *pass) page(limit int) report.Page {
	return report.Page{
		Limit: limit, CommitURL: p.site.CommitURL(p.repo, p.head), Commands: p.run != nil && !p.mergeGroup,
		Link: func(position finding.Position) string {
			if position.Repo == "" {
				return p.site.FileURL(p.repo, cmp.Or(position.Commit, p.head), position.Path, position.Line)
			}
			repo, err := forge.ParseRepo(position.Repo)
			commit := cmp.Or(position.Commit, p.world.commitOf(repo))
			if err != nil || commit == "" {
				return ""
			}
			return p.site.FileURL(repo, commit, position.Path, position.Line)
		},
	}
}

// writeSummary keeps one summary, edited in place. A pull request with nothing to tell gets none.
func (p *pass) writeSummary(ctx context.Context) error {
	existing, earlier := p.summary()
	if existing.ID == 0 && (p.report.Quiet() || p.hushed()) {
		return nil
	}
	now := p.remember(earlier)
	now.Ledger = p.settled.Seal("")
	page := p.page(p.site.Comment - len(now.marker()))
	for _, fixed := range now.Fixed {
		page.Fixed = append(page.Fixed, fixed.Title)
	}
	text := report.Summary(p.report, page)
	now.Ledger = p.settled.Seal(text)
	return p.putSummary(ctx, now.marker()+text)
}

func (p *pass) remember(earlier memory) memory {
	now := memory{Heads: append(slices.Clone(p.record.EarlierHeads), p.head)}
	for _, f := range p.report.Findings {
		if p.report.Outcome(f.Rule).Waits {
			continue // A wait that ends is no fault that was fixed.
		}
		now.Open = append(now.Open, remembered{f.Fingerprint(), f.Rule, forge.Clip(report.Plain(f.Title), maxTitle)})
	}
	standing := standingFindings(p.report)
	for _, entry := range earlier.Open {
		switch {
		case standing[entry.Fingerprint]:
		case p.report.Outcome(entry.Rule).Unfinished():
			now.Open = append(now.Open, entry) // Unchecked is not fixed.
		default:
			now.Fixed = append(now.Fixed, entry)
		}
	}
	for _, entry := range earlier.Fixed {
		if !standing[entry.Fingerprint] {
			now.Fixed = append(now.Fixed, entry)
		}
	}
	now.Open, now.Fixed = now.Open[:min(len(now.Open), maxRemembered)], now.Fixed[:min(len(now.Fixed), maxRemembered)]
	return now
}

// standingFindings holds what is still there, whether or not a person has excused it.
func standingFindings(r *review.Report) map[finding.Fingerprint]bool {
	standing := map[finding.Fingerprint]bool{}
	for _, f := range r.Findings {
		standing[f.Fingerprint()] = true
	}
	for _, excused := range slices.Concat(r.Waived, r.Signoffs) {
		standing[excused.Fingerprint] = true
	}
	return standing
}

func (p *pass) putSummary(ctx context.Context, body string) error {
	existing, _ := p.summary()
	body = strings.TrimSpace(body)
	if existing.ID == 0 {
		added, err := p.Forge.AddComment(ctx, p.repo, p.number, body)
		p.comments = append(p.comments, added)
		return err
	}
	// A request that was cut off can land after the next attempt has listed the comments.
	for _, comment := range p.comments {
		if _, ok := readSummary(comment.Body); ok && comment.Author.Is(p.self) && comment.ID != existing.ID {
			if err := p.Forge.DeleteComment(ctx, p.repo, comment.ID); err != nil && !errors.Is(err, forge.ErrNotFound) {
				return err
			}
		}
	}
	if strings.TrimSpace(existing.Body) == body {
		return nil
	}
	err := p.Forge.EditComment(ctx, p.repo, existing.ID, body)
	if errors.Is(err, forge.ErrNotFound) {
		return errors.New("the summary was deleted during the review")
	}
	return err
}
