package facts

import (
	"context"
	"path"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
	"crosscheck/internal/source"
)

// Script is what a Python or Node file of the tree does when a process starts it outside any container.
func Script(ctx context.Context, side *review.Side, language source.Language, file string, process source.Process) (*source.Behavior, error) {
	entry := source.Entry{Language: language, Path: file, Roots: []string{path.Dir(file), "."}, Confidence: finding.Error}
	entry.Invocation = source.Invocation{Args: source.Patterns(process.Args[1:]), Env: map[string]source.Value{}}
	for name, value := range process.Env {
		entry.Invocation.Env[name] = value.Settled()
	}
	return behaviorOf(ctx, side, side.Tree, entry)
}
