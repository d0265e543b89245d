package report

import (
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

// detail is how much a summary shows: so many findings in full, and so many lines of each list.
type detail struct{ findings, lines int }

// Summary is the whole review in Markdown. Where the page has a limit it shows less until it fits.
func Summary(r *review.Report, page Page) string {
	if page.Limit == 0 {
		return summary{r, page, detail{len(r.Findings), 1000}}.String()
	}
	var text string
	for _, level := range []detail{{15, 60}, {10, 30}, {5, 15}, {2, 5}, {0, 5}, {0, 0}} {
		if text = (summary{r, page, level}).String(); len(text) <= page.Limit {
			break
		}
	}
	return text
}

type summary struct {
	report *review.Report
	page   Page
	detail detail
}

func (s summary) String() string {
	r := s.report
	risk := riskOf(r)
	blocks := []string{
		"### " + verdictIcon(r) + " crosscheck · " + Inert(headline(r)),
		"**Risk: " + risk.Level + "** — " + Inert(finding.Truncate(risk.Reason, maxMessage/2)),
	}
	if r.Override != nil {
		blocks = append(blocks, "> This commit passes by "+link("override", r.Override.URL)+" of "+codeSpan(r.Override.By)+": "+reason(*r.Override))
	}
	for _, note := range r.Notes {
		blocks = append(blocks, "> "+Inert(finding.Truncate(note, maxMessage)))
	}
	blocks = append(blocks, s.findings()...)
	blocks = append(blocks, s.undetermined(), s.signoffs(), s.cluster(), s.coverage(), s.waived(), s.fixed(), s.older(), s.footer())
	return paragraphs(blocks...) + "\n"
}

func verdictIcon(r *review.Report) string {
	switch {
	case r.Waiting:
		return "⏳"
	case r.Verdict == review.Fail:
		return "❌"
	case r.Verdict == review.Undetermined:
		return "❔"
	case r.Override != nil || r.Count(finding.Error)+r.Count(finding.Warning) > 0:
		return "⚠️"
	}
	return "✅"
}

func (s summary) findings() []string {
	var blocks []string
	shown := min(len(s.report.Findings), s.detail.findings)
	for _, f := range s.report.Findings[:shown] {
		icon := icons[f.Severity]
		if waits(s.report, f) {
			icon = "⏳"
		}
		blocks = append(blocks, "---", s.page.finding(f, icon, false, true))
	}
	if shown > 0 {
		blocks = append(blocks, "---")
	}
	if rest := s.report.Findings[shown:]; len(rest) > 0 {
		blocks = append(blocks, folded(finding.Count(len(rest), "more finding"), s.brief(rest)))
	}
	return blocks
}

func (s summary) brief(findings []finding.Finding) string {
	return list(findings, s.detail.lines, s.line)
}

func (s summary) line(f finding.Finding) string {
	line := fmt.Sprintf("%s %s · `%s` · `%s`", icons[f.Severity], Inert(f.Title), f.Rule, f.Fingerprint().Short())
	if f.Path != "" {
		line += " · " + s.page.place(f.Position)
	}
	return line
}

// list writes at most limit items, and counts the rest.
func list[T any](items []T, limit int, line func(T) string) string {
	lines := make([]string, len(items))
	for i, item := range items[:min(len(items), limit)] {
		lines[i] = "- " + line(item)
	}
	return strings.Join(capped(lines, limit, "- "), "\n")
}

// folded takes a label that is the program's own text.
func folded(label, body string) string {
	if body == "" {
		return ""
	}
	return "<details><summary>" + label + "</summary>\n\n" + body + "\n\n</details>"
}

func titled(title, body string) string {
	if body == "" {
		return ""
	}
	return "**" + title + "**\n\n" + body
}

func (s summary) gaps(gaps []review.RuleGap) string {
	return list(gaps, s.detail.lines, func(gap review.RuleGap) string {
		line := Inert(finding.Truncate(review.Describe(gap.Gap), maxMessage/4))
		if gap.Path != "" {
			line += " · " + s.page.place(gap.Position)
		}
		return line
	})
}

func (s summary) undetermined() string {
	var groups []string
	for rest := unfinishedRules(s.report); len(rest) > 0; {
		var ids []string
		shared := rest[0].Fingerprint
		rest = slices.DeleteFunc(rest, func(outcome review.Outcome) bool {
			if outcome.Fingerprint == shared {
				ids = append(ids, outcome.ID)
			}
			return outcome.Fingerprint == shared
		})
		groups = append(groups, fmt.Sprintf("%s · `%s`", finding.Codes(ids...), shared.Short()))
	}
	if len(groups) == 0 {
		return ""
	}
	advice := "Undetermined: " + strings.Join(groups, "; ") + "."
	if s.page.Commands && s.report.Verdict != review.Pass {
		advice += " Try again with `/crosscheck run`, or accept it with `/crosscheck waive ID REASON`."
	}
	return titled("❔ Could not be checked", paragraphs(s.gaps(s.report.Undetermined), advice))
}

func (s summary) signoffs() string {
	return titled("Signed off", list(s.report.Signoffs, s.detail.lines, func(signoff review.Excused) string {
		return "✅ " + Inert(signoff.Finding.Subject) + ", " + link("given", signoff.URL) + " by " + Inert(decided(signoff.Decision))
	}))
}

func (s summary) cluster() string {
	var blocks []string
	for _, table := range slices.Concat(s.report.Overview.Tables, s.report.Tables) {
		if len(table.Rows) > 0 && s.detail.lines > 0 {
			blocks = append(blocks, titled(Inert(table.Title), s.table(table)))
		}
	}
	return folded("What changes in the cluster", paragraphs(capped(blocks, s.detail.lines, "")...))
}

func (s summary) table(table finding.Table) string {
	row := func(cells []string) string {
		inert := make([]string, len(cells))
		for i, text := range cells {
			inert[i] = cell(Inert(finding.Truncate(text, maxMessage/4)))
		}
		return "| " + strings.Join(inert, " | ") + " |"
	}
	rows := make([]string, len(table.Rows))
	for i, cells := range table.Rows[:min(len(rows), s.detail.lines)] {
		rows[i] = row(cells)
	}
	header := []string{row(table.Columns), strings.Repeat("|---", len(table.Columns)) + "|"}
	return strings.Join(append(header, capped(rows, s.detail.lines, "| ")...), "\n")
}

func (s summary) coverage() string {
	r := s.report
	byStatus := map[review.Status][]string{}
	for _, outcome := range r.Rules {
		byStatus[outcome.Status] = append(byStatus[outcome.Status], outcome.ID)
	}
	var rules []string
	for _, status := range []review.Status{review.StatusFailed, review.StatusUndetermined, review.StatusPassed, review.StatusNotApplicable} {
		if ids := byStatus[status]; len(ids) > 0 {
			rules = append(rules, "- "+strings.ReplaceAll(string(status), "-", " ")+": "+finding.Codes(ids...))
		}
	}
	label := "What was checked"
	if changed := r.Overview.ChangedFiles; changed > 0 {
		label += fmt.Sprintf(": %d of %s", r.Overview.CheckedFiles, finding.Count(changed, "changed deployment file"))
	}
	if gaps := len(r.NotCovered); gaps > 0 {
		label += fmt.Sprintf(" (%s not covered)", finding.Count(gaps, "part"))
	}
	return folded(label, paragraphs(
		titled("Rules", strings.Join(rules, "\n")),
		titled("Not covered", s.gaps(r.NotCovered)),
		titled("Not verified", s.gaps(r.NotVerified))))
}

func reason(decision review.Decision) string {
	return Inert("“" + finding.Truncate(decision.Reason, maxMessage/4) + "”")
}

func (s summary) waived() string {
	return folded(fmt.Sprintf("%d waived", len(s.report.Waived)), list(s.report.Waived, s.detail.lines, func(waived review.Excused) string {
		return fmt.Sprintf("%s · `%s` · `%s` · %s by %s: %s", Inert(waived.Finding.Title), waived.Finding.Rule, waived.Fingerprint.Short(),
			link("waived", waived.URL), Inert(decided(waived.Decision)), reason(waived.Decision))
	}))
}

func (s summary) fixed() string {
	return folded(fmt.Sprintf("%d fixed", len(s.page.Fixed)), list(s.page.Fixed, s.detail.lines, func(title string) string {
		return "✅ " + Inert(title)
	}))
}

func (s summary) older() string {
	return folded(finding.Count(len(s.report.Older), "older finding")+" that this change did not bring", s.brief(s.report.Older))
}

func (s summary) footer() string {
	text := "Reviewed " + link(codeSpan(shortCommit(s.report.HeadCommit)), s.page.CommitURL)
	if s.report.BaseCommit == "" {
		text = "Audited " + codeSpan(shortCommit(s.report.HeadCommit))
	}
	if s.report.Advisory {
		text += " in advisory mode, in which nothing blocks"
	}
	if s.page.Commands {
		text += " · comment `/crosscheck run` to review again, or `/crosscheck help`"
	}
	return "<sub>" + text + "</sub>"
}
