package source

import (
	"slices"
	"strings"

	"crosscheck/internal/finding"
)

// Language is that of an Entry.
type Language string

// The languages that have an analyser of their own. Shell is followed while planning.
const (
	Go     Language = "go"
	Python Language = "python"
	Node   Language = "node"
)

// Entry is a program of the repository, or of the manifest, that a container starts.
type Entry struct {
	Language Language
	// Path is a Go main package or a file. It is empty for Modules and for Inline source.
	Path   string
	Inline *Script
	// Modules are imported or run in order, and Callable, if set, is then taken from the first and called.
	Modules  []string
	Callable string
	// Imported is true when a framework loads the code, so that it is not the main module.
	Imported bool
	// Kopf is true under "kopf run", whose own flags are then the Invocation's Args.
	Kopf bool
	// Roots are the folders of the repository that imports are found in.
	Roots      []string
	Invocation Invocation
	Confidence finding.Severity
}

// ID names the entry in the same words on both sides of a change.
func (e Entry) ID() string {
	if e.Inline != nil {
		return string(e.Language) + " inline"
	}
	return strings.Join(slices.DeleteFunc(append([]string{string(e.Language), e.Path}, e.Modules...), func(word string) bool { return word == "" }), " ")
}

// Script is source text and the way back to where it was written.
type Script struct {
	Text string
	// Locate gives the position of a line of Text, counted from 1.
	Locate func(line int) finding.Position
}

// ScriptFrom is text that starts at a position and keeps its lines.
func ScriptFrom(start finding.Position, text string) Script {
	return Script{Text: text, Locate: func(line int) finding.Position {
		at := start
		at.Line += line - 1
		return at
	}}
}

// ScriptAt is text that stands on one line of something else.
func ScriptAt(position finding.Position, text string) Script {
	return Script{Text: text, Locate: func(int) finding.Position { return position }}
}
