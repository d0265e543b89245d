package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
)

// Terminal says how text will be shown.
type Terminal struct {
	Color bool
	// Width is where paragraphs wrap; 0 is 100 columns.
	Width int
	// Verbose lists everything that is otherwise counted, and each rule's status.
	Verbose bool
}

// Select Graphic Rendition parameters.
const (
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
	blue   = "1;34"
	cyan   = "36"
)

// maxListed is how many lines of a list a terminal shows unless it is verbose.
const maxListed = 5

var severityColors = map[finding.Severity]string{finding.Error: red, finding.Warning: yellow, finding.Notice: blue}

type textWriter struct {
	strings.Builder
	Terminal
	report *review.Report
}

// Text writes the report for a person at a terminal.
func Text(out io.Writer, r *review.Report, terminal Terminal) error {
	w := &textWriter{Terminal: terminal, report: r}
	if w.Width <= 0 || w.Width > 100 {
		w.Width = 100
	}
	for _, f := range r.Findings {
		w.finding(f)
	}
	tables := r.Tables
	if w.Verbose {
		tables = slices.Concat(r.Overview.Tables, tables)
	}
	for _, table := range tables {
		if len(table.Rows) > 0 {
			w.WriteString(w.paint(bold, Plain(table.Title)) + "\n" + Columns(table, "  ") + "\n")
		}
	}
	w.gaps("Could not be checked", r.Undetermined)
	w.gaps("Not covered", r.NotCovered)
	w.gaps("Not verified", r.NotVerified)
	w.excused()
	for _, note := range r.Notes {
		w.paragraph("", note)
	}
	w.verdict()
	_, err := io.WriteString(out, w.String())
	return err
}

func (w *textWriter) paint(color, text string) string {
	if !w.Color {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

func (w *textWriter) finding(f finding.Finding) {
	fmt.Fprintf(w, "%s %s  %s\n", w.paint(severityColors[f.Severity], f.Severity.String()+":"), w.paint(bold, oneLine(f.Title)),
		w.paint(dim, "["+f.Rule+" "+f.Fingerprint().Short()+"]"))
	w.paragraph("  ", f.Message)
	w.source(f.Position, "")
	for _, related := range f.Related {
		w.source(related.Position, related.Message)
	}
	if fix := f.Fix; fix != nil {
		w.paragraph("  ", "Fix: "+fix.Advice)
		block := fix.Snippet
		if fix.Edit != nil {
			block = diffLines(*fix.Edit)
		}
		for line := range strings.Lines(Printable(block)) {
			line = strings.TrimSuffix(line, "\n")
			if color := map[string]string{"+": "32", "-": "31"}[line[:min(len(line), 1)]]; color != "" && fix.Edit != nil {
				line = w.paint(color, line)
			}
			w.WriteString("      " + line + "\n")
		}
	}
	w.WriteString("\n")
}

func (w *textWriter) source(position finding.Position, label string) {
	if position.Path == "" {
		return
	}
	if position.Commit != "" {
		label = "(at " + shortCommit(position.Commit) + ") " + label
	}
	w.WriteString(strings.TrimRight("  "+w.paint(cyan, oneLine(position.String()))+"  "+oneLine(label), " ") + "\n")
	if line, ok := w.report.Excerpts[position]; ok {
		w.WriteString(w.paint(dim, "    │ ") + oneLine(line) + "\n")
	}
}

// paragraph wraps prose. A bullet in the indent stands on the first line alone.
func (w *textWriter) paragraph(indent, prose string) {
	line, empty := indent, true
	for word := range strings.FieldsSeq(oneLine(prose)) {
		if !empty && utf8.RuneCountInString(line+word) >= w.Width {
			w.WriteString(line + "\n")
			line, empty = strings.Repeat(" ", len(indent)), true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	if !empty {
		w.WriteString(line + "\n")
	}
}

func (w *textWriter) list(title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	w.WriteString(w.paint(bold, title) + "\n")
	if more := len(lines) - maxListed; more > 1 && !w.Verbose {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d more: see --verbose", more))
	}
	for _, line := range lines {
		w.paragraph("  - ", line)
	}
	w.WriteString("\n")
}

func (w *textWriter) gaps(title string, gaps []review.RuleGap) {
	var lines []string
	for _, gap := range gaps {
		line := review.Describe(gap.Gap)
		if gap.Subject == "" {
			line = strings.Join(gap.Rules, ", ") + ": " + line
		}
		lines = append(lines, line)
	}
	w.list(title, lines)
}

func (w *textWriter) excused() {
	var waived, signed, older []string
	for _, excused := range w.report.Waived {
		waived = append(waived, fmt.Sprintf("%s, by %s: %s", excused.Finding.Title, decided(excused.Decision), excused.Reason))
	}
	for _, excused := range w.report.Signoffs {
		signed = append(signed, excused.Finding.Subject+", by "+decided(excused.Decision))
	}
	w.list("Waived", waived)
	w.list("Signed off", signed)
	for _, f := range w.report.Older {
		older = append(older, fmt.Sprintf("%s: %s (%s)", f.Severity, f.Title, f.Position))
	}
	if w.Verbose {
		w.list("Older than this change", older)
	} else if len(older) > 0 {
		w.paragraph("", finding.Count(len(older), "older finding")+" that this change did not bring: see --verbose.")
	}
}

func (w *textWriter) verdict() {
	if w.Verbose {
		var statuses finding.Table
		for _, outcome := range w.report.Rules {
			statuses.Rows = append(statuses.Rows, []string{outcome.ID, string(outcome.Status), outcome.Reason})
		}
		w.WriteString(w.paint(bold, "Rules") + "\n" + Columns(statuses, "  ") + "\n")
	}
	color := map[review.Verdict]string{review.Pass: green, review.Fail: red, review.Undetermined: yellow}[w.report.Verdict]
	w.WriteString(w.paint(color, Title(w.report)) + "\n")
}

// Columns lines a table up as plain text, without its title.
func Columns(table finding.Table, indent string) string {
	var aligned, text strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range slices.Concat([][]string{table.Columns}, table.Rows) {
		cells := make([]string, len(row))
		for i, prose := range row {
			cells[i] = Plain(prose)
		}
		if len(cells) > 0 {
			fmt.Fprintln(columns, strings.Join(cells, "\t"))
		}
	}
	_ = columns.Flush() // A strings.Builder does not fail.
	for line := range strings.Lines(aligned.String()) {
		text.WriteString(indent + strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}
