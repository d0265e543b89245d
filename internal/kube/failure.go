package kube

import "crosscheck/internal/finding"

// FailureKind says what kept a configuration from rendering as it stands.
type FailureKind string

// The kinds of failure. They are published in reports.
const (
	// InvalidYAML is output, or a file, that does not parse.
	InvalidYAML FailureKind = "invalid-yaml"
	// BrokenTemplate is a template that does not parse or fails as it runs.
	BrokenTemplate FailureKind = "template"
	// UnsetValue is a template that fails on a value that nothing sets.
	UnsetValue FailureKind = "unset-value"
	// Refused is a chart's own `required` or `fail`.
	Refused FailureKind = "refused"
	// BrokenRoute is a chart that does not load, or a kustomization that does not build.
	BrokenRoute FailureKind = "build"
)

// Failure is one reason that the real tool would reject a route in a configuration.
// What could be rendered in spite of it is still in the Rendering.
type Failure struct {
	Kind          FailureKind
	Route         *Route
	Configuration Configuration
	// Position is the responsible line.
	finding.Position
	// Message is the tool's own, as plain text on one line.
	Message string
	// Doubtful is set when a placeholder or a missing part may be the cause.
	Doubtful bool
}
