package node_test

import (
	"testing"

	"crosscheck/internal/source"
	"crosscheck/internal/source/node"
	"crosscheck/internal/source/sourcetest"
)

func TestFixtures(t *testing.T) {
	sourcetest.Run(t, "testdata/*.txtar", func(t *testing.T, fixture sourcetest.Fixture) *source.Behavior {
		behavior, err := node.Analyze(t.Context(), fixture.Tree, source.Entry{Path: fixture.First})
		if err != nil {
			t.Fatal(err)
		}
		return behavior
	})
}
