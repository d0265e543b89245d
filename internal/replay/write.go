package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/report"
	"crosscheck/internal/review"
)

// Text lists what would have been said aloud, then a table by rule.
func Text(out io.Writer, changes []Change, terminal report.Terminal) error {
	var text strings.Builder
	full := terminal.Verbose
	terminal.Verbose = false
	for _, change := range changes {
		result := change.Report
		if loud := result.Count(finding.Error) + result.Count(finding.Warning) + len(result.Undetermined); loud == 0 && (!full || result.Quiet()) {
			continue
		}
		fmt.Fprintf(&text, "%.10s %s\n", change.Commit.ID, report.Plain(finding.Truncate(change.Commit.Subject, 85)))
		if full {
			_ = report.Text(&text, result, terminal) // A strings.Builder does not fail.
		} else {
			text.WriteString(report.Columns(alarms(result), "  "))
		}
		text.WriteString("\n")
	}
	totals := total(changes)
	table := finding.Table{Columns: []string{"RULE", "CHECKED", "ERRORS", "WARNINGS", "NOTICES", "UNDETERMINED"}}
	for _, rule := range totals.Rules {
		row := []string{rule.ID}
		for _, count := range []int{rule.Checked, rule.Errors, rule.Warnings, rule.Notices, rule.Undetermined} {
			row = append(row, strconv.Itoa(count))
		}
		table.Rows = append(table.Rows, row)
	}
	fmt.Fprintf(&text, "%s\n%s: %d blocked, %d undetermined, %d warned. %d of %s checked.\n",
		report.Columns(table, ""), finding.Count(totals.Changes, "change"), totals.Blocked, totals.Undetermined, totals.Warned,
		totals.CheckedFiles, finding.Count(totals.ChangedFiles, "changed deployment file"))
	_, err := io.WriteString(out, text.String())
	return err
}

func alarms(result *review.Report) finding.Table {
	var table finding.Table
	for _, f := range result.Findings {
		if f.Severity > finding.Notice {
			table.Rows = append(table.Rows, []string{f.Severity.String(), f.Rule, strings.TrimSpace(f.Title + " " + f.String())})
		}
	}
	for _, gap := range result.Undetermined {
		table.Rows = append(table.Rows, []string{"undetermined", gap.Rules[0], review.Describe(gap.Gap)})
	}
	return table
}

// JSON writes the totals, and each change with its report as "review --format json" gives it.
func JSON(out io.Writer, changes []Change) error {
	type jsonChange struct {
		Commit  string          `json:"commit"`
		Subject string          `json:"subject"`
		Report  json.RawMessage `json:"report"`
	}
	whole := struct {
		Schema  int          `json:"schema"`
		Totals  Totals       `json:"totals"`
		Changes []jsonChange `json:"changes"`
	}{1, total(changes), make([]jsonChange, len(changes))}
	for i, change := range changes {
		var encoded bytes.Buffer
		if err := report.JSON(&encoded, change.Report); err != nil {
			return err
		}
		whole.Changes[i] = jsonChange{change.Commit.ID, change.Commit.Subject, encoded.Bytes()}
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(whole)
}
