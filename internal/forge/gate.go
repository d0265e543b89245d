package forge

import (
	"strings"
	"time"
	"unicode/utf8"
)

// GateName is the name of the check run or commit status.
const GateName = "crosscheck"

// GateState is what a gate says. Only GatePassed and GateAdvisory let a merge through.
type GateState string

// The states of a gate, with GitHub's and Gitea's word for each.
const (
	GateAbsent       GateState = ""
	GateRunning      GateState = "running"      // in_progress; pending
	GateWaiting      GateState = "waiting"      // for a person or another merge: action_required; pending
	GatePassed       GateState = "passed"       // success
	GateAdvisory     GateState = "advisory"     // neutral; success
	GateFailed       GateState = "failed"       // failure
	GateUndetermined GateState = "undetermined" // action_required; error
)

// Gate is a check run or a commit status.
type Gate struct {
	ID          int64 // on GitHub, 0 once it has finished
	State       GateState
	Title       string // one line
	Summary     string // Markdown; only a check run keeps it
	URL         string // where "Details" leads
	Annotations []Annotation
	Updated     time.Time // set when read
}

// Annotation marks a line in a check run. It may lie outside the diff.
type Annotation struct {
	Path    string
	Line    int
	Level   string // "error", "warning" or "notice"
	Title   string
	Message string // plain text
}

// Fit cuts a gate to what the forge keeps. SetGate does so itself.
func (l Limits) Fit(gate Gate) Gate {
	gate.Title = Clip(strings.Join(strings.Fields(gate.Title), " "), l.GateTitle)
	gate.Summary = Clip(gate.Summary, l.GateSummary)
	gate.Annotations = gate.Annotations[:min(len(gate.Annotations), l.Annotations)]
	return gate
}

// Shows reports whether setting wanted would change nothing in a gate that was read from the forge.
func (l Limits) Shows(stored, wanted Gate) bool {
	wanted = l.Fit(wanted)
	return stored.State == wanted.State && stored.Title == wanted.Title &&
		(stored.Summary == "" || stored.Summary == wanted.Summary) &&
		(wanted.URL == "" || stored.URL == wanted.URL)
}

// Clip cuts text to at most limit bytes, between characters, and marks the cut.
func Clip(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	if limit < len(mark) {
		return ""
	}
	end := limit - len(mark)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + mark
}

// Requirement is what a branch's protection makes of the gate.
type Requirement struct {
	Required bool
	// OtherApp means that GitHub takes the check only from another App, so the bot's can never satisfy it.
	OtherApp bool
}
