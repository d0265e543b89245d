package report

import (
	"encoding/json"
	"io"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

// Scripts depend on these types: add to them freely, and change nothing.

type jsonReport struct {
	Schema       int            `json:"schema"`
	Verdict      review.Verdict `json:"verdict"`
	Advisory     bool           `json:"advisory"`
	Risk         Risk           `json:"risk"`
	Base         string         `json:"base,omitempty"`
	Head         string         `json:"head"`
	Rules        []jsonRule     `json:"rules"`
	Findings     []jsonFinding  `json:"findings"`
	Older        []jsonFinding  `json:"older"`
	Waived       []jsonExcused  `json:"waived"`
	Signoffs     []jsonExcused  `json:"signoffs"`
	Undetermined []jsonGap      `json:"undetermined"`
	NotCovered   []jsonGap      `json:"not_covered"`
	NotVerified  []jsonGap      `json:"not_verified"`
	Files        jsonFiles      `json:"deployment_files"`
	Tables       []jsonTable    `json:"tables"`
	Notes        []string       `json:"notes"`
}

type jsonRule struct {
	ID     string        `json:"id"`
	Status review.Status `json:"status"`
	Reason string        `json:"reason"`
}

type jsonPosition struct {
	Repository string `json:"repository,omitempty"`
	Commit     string `json:"commit,omitempty"`
	Path       string `json:"path"`
	Line       int    `json:"line"`
}

type jsonFinding struct {
	Rule            string              `json:"rule"`
	Severity        finding.Severity    `json:"severity"`
	Fingerprint     string              `json:"fingerprint"`
	FullFingerprint finding.Fingerprint `json:"full_fingerprint"`
	jsonPosition
	Title   string        `json:"title"`
	Message string        `json:"message"`
	Related []jsonRelated `json:"related"`
	Facts   any           `json:"facts"`
	Fix     *jsonFix      `json:"fix,omitempty"`
}

type jsonRelated struct {
	jsonPosition
	Message string `json:"message"`
}

type jsonFix struct {
	Advice  string    `json:"advice"`
	Snippet string    `json:"snippet,omitempty"`
	Edit    *jsonEdit `json:"edit,omitempty"`
}

type jsonEdit struct {
	jsonPosition
	EndLine int    `json:"end_line"`
	Text    string `json:"text"`
}

type jsonExcused struct {
	jsonFinding
	By     string `json:"by"`
	Reason string `json:"reason"`
}

type jsonGap struct {
	Rules   []string `json:"rules"`
	Subject string   `json:"subject"`
	jsonPosition
	Reason string `json:"reason"`
}

type jsonFiles struct {
	Changed int `json:"changed"`
	Checked int `json:"checked"`
}

type jsonTable struct {
	Title   string     `json:"title"`
	Columns []string   `json:"columns"`
	Rows    [][]string `json:"rows"`
}

// JSON writes the report in schema 1. A list is never null.
func JSON(out io.Writer, r *review.Report) error {
	return encode(out, jsonReport{
		Schema: 1, Verdict: r.Verdict, Advisory: r.Advisory, Risk: riskOf(r), Base: r.BaseCommit, Head: r.HeadCommit,
		Rules:        convert(r.Rules, func(o review.Outcome) jsonRule { return jsonRule{o.ID, o.Status, o.Reason} }),
		Findings:     convert(r.Findings, toJSONFinding),
		Older:        convert(r.Older, toJSONFinding),
		Waived:       convert(r.Waived, toJSONExcused),
		Signoffs:     convert(r.Signoffs, toJSONExcused),
		Undetermined: convert(r.Undetermined, toJSONGap),
		NotCovered:   convert(r.NotCovered, toJSONGap),
		NotVerified:  convert(r.NotVerified, toJSONGap),
		Files:        jsonFiles{r.Overview.ChangedFiles, r.Overview.CheckedFiles},
		Tables: convert(slices.Concat(r.Overview.Tables, r.Tables), func(t finding.Table) jsonTable {
			return jsonTable{t.Title, t.Columns, append([][]string{}, t.Rows...)}
		}),
		Notes: append([]string{}, r.Notes...),
	})
}

func encode(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func convert[From, To any](items []From, one func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = one(item)
	}
	return converted
}

func toJSONPosition(p finding.Position) jsonPosition {
	return jsonPosition{p.Repo, p.Commit, p.Path, p.Line}
}

func toJSONFinding(f finding.Finding) jsonFinding {
	converted := jsonFinding{
		Rule: f.Rule, Severity: f.Severity, Fingerprint: f.Fingerprint().Short(), FullFingerprint: f.Fingerprint(),
		jsonPosition: toJSONPosition(f.Position), Title: f.Title, Message: f.Message, Facts: f.Facts,
		Related: convert(f.Related, func(r finding.Related) jsonRelated { return jsonRelated{toJSONPosition(r.Position), r.Message} }),
	}
	if f.Facts == nil {
		converted.Facts = struct{}{}
	}
	if f.Fix != nil {
		converted.Fix = &jsonFix{Advice: f.Fix.Advice, Snippet: f.Fix.Snippet}
		if edit := f.Fix.Edit; edit != nil {
			converted.Fix.Edit = &jsonEdit{toJSONPosition(edit.Position), edit.EndLine, edit.New}
		}
	}
	return converted
}

func toJSONExcused(excused review.Excused) jsonExcused {
	converted := jsonExcused{toJSONFinding(excused.Finding), excused.By, excused.Reason}
	converted.Fingerprint, converted.FullFingerprint = excused.Fingerprint.Short(), excused.Fingerprint
	return converted
}

func toJSONGap(gap review.RuleGap) jsonGap {
	return jsonGap{gap.Rules, gap.Subject, toJSONPosition(gap.Position), gap.Reason}
}
