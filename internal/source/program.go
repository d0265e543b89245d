package source

import "crosscheck/internal/finding"

// Program is what a container runs: every part of it that has source, taken together.
type Program struct {
	// ID names the entry, such as "go cmd/manager" or "python -m app". Containers that start the
	// same code share it, on both sides of a change. It is empty when no source was found.
	ID string
	// Behavior is shared between callers: do not change it. The Confidence of each call already
	// allows for that of the link.
	Behavior
	Invocation Invocation
	// Link is the line that ties the container to its source, such as a Dockerfile's ENTRYPOINT.
	// It is zero when the container's own command is the source.
	Link finding.Related
	// Confidence is Error when the link is proven and Warning when it is inferred.
	Confidence finding.Severity
	// Uncovered is prose that says why the container's main process was not analysed, and is empty
	// when it was. An uncovered program has EnvOpen set, and may still hold the calls and reads of
	// a script around that process, or those that the configuration declares.
	Uncovered string
}

// Covered reports whether the container's main process was analysed.
func (p *Program) Covered() bool { return p.Uncovered == "" }
