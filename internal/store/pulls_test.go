package store

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestIndex(t *testing.T) {
	onBoth(t, func(t *testing.T, at Location) {
		q, ctx := newQueue(t, at), t.Context()
		nobody := func([]Pull) []Task { return nil }
		one := Pull{Number: 1, Head: "a", Base: "main", BaseCommit: "m1", State: "own"}
		two := Pull{Number: 2, Head: "a", Base: "next", BaseCommit: "m1"}
		must(t, q.SavePull(ctx, "shop", one, nobody))
		must(t, q.AddPulls(ctx, "shop", []Pull{{Number: 1, Head: "stale"}, two}, nobody))
		must(t, q.SaveClaims(ctx, "shop", []Pull{{Number: 1, Head: "stale", Claims: "stale"}, {Number: 2, Head: "a", Claims: "2.0"}}))
		must(t, q.AdvanceBase(ctx, "shop", "main", "m1", "m2"))
		one.BaseCommit, two.Claims = "m2", "2.0"
		index, err := q.Pulls(ctx, "shop")
		must(t, err)
		if diff := cmp.Diff([]Pull{one, two}, index); diff != "" {
			t.Error(diff)
		}

		must(t, q.SaveOutcome(ctx, "shop", "a", Outcome{1, "pass"}))
		must(t, q.SaveOutcome(ctx, "shop", "a", Outcome{2, "pass"}))
		must(t, q.SaveOutcome(ctx, "shop", "older", Outcome{1, "fail"}))
		must(t, q.SavePull(ctx, "shop", one, nobody))
		two.Base = "main"
		must(t, q.SavePull(ctx, "shop", two, nobody))
		outcomes, err := q.Outcomes(ctx, "shop", "a")
		must(t, err)
		if want := []Outcome{{1, "pass"}, {2, ""}}; !slices.Equal(outcomes, want) {
			t.Errorf("outcomes = %v, want %v", outcomes, want)
		}

		for _, w := range []Watcher{{"shop", 1}, {"shop", 2}, {"shop", 2}, {"site", 1}, {"site", 2}} {
			must(t, q.Watch(ctx, w, "lib#7"))
		}
		must(t, q.KeepWatches(ctx, Watcher{"shop", 2}, []string{"lib#7"}))
		must(t, q.KeepWatches(ctx, Watcher{"site", 1}, nil))
		must(t, q.DropPull(ctx, "shop", 1, func(left []Pull) []Task { return []Task{pull("shop", left[0].Number)} }))
		watchers, err := q.Watchers(ctx, "lib#7")
		must(t, err)
		if len(watchers) != 2 || !slices.Contains(watchers, Watcher{"shop", 2}) || !slices.Contains(watchers, Watcher{"site", 2}) {
			t.Errorf("watchers = %v", watchers)
		}
		tasks, err := q.Tasks(ctx, "shop")
		must(t, err)
		if len(tasks) != 1 || tasks[0].Subject != "2" {
			t.Errorf("tasks = %+v", tasks)
		}
	})
}
