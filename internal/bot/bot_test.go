package bot

import (
	"slices"
	"testing"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/review"
	"crosscheck/internal/store"
)

// The tests of whole reviews are in internal/e2e. These are of what a forge cannot act out.

func TestMarkersOfOtherReleasesAreRead(t *testing.T) {
	for body, heads := range map[string][]string{
		"<!-- crosscheck:summary v1 eyJoZWFkcyI6WyJhYmMiXX0= -->\r\ntext":    {"abc"},
		"<!-- crosscheck:summary v2 eyJoZWFkcyI6WyJhYmMiXX0= more -->\ntext": {"abc"},
		"<!-- crosscheck:summary v1 damaged! -->\ntext":                      nil,
	} {
		if m, ok := readSummary(body); !ok || !slices.Equal(m.Heads, heads) {
			t.Errorf("%q: %+v, %v", body, m, ok)
		}
	}
	if _, ok := readSummary("A reply that quotes\n<!-- crosscheck:summary v1 e30= -->"); ok {
		t.Error("a marker counts below the first line")
	}
	got, text, _ := readTag("<!-- crosscheck:finding v1 3f9a1c07 env-target fixed -->\ntext")
	if want := (tag{"3f9a1c07", "env-target", stateFixed}); got != want || text != "text" {
		t.Errorf("tag = %+v, %q", got, text)
	}
}

func TestIdlePullRequestGetsNoCommentUntilAnError(t *testing.T) {
	repo := gittest.New(t)
	// With the clock set back, the commit is dated in the future, and so does not count.
	p := &pass{
		self: forge.User{Login: "crosscheck"}, config: &config.Config{}, started: time.Unix(0, 0),
		head: repo.Commit("main", "Start", gittest.Files{"a": "a"}), workspace: &workspace{Repo: repo.Open()},
	}
	p.pull.Created = time.Now().Add(-2 * idleAfter)
	hushed := func(severity finding.Severity) bool {
		var err error
		if p.record.Active, err = p.lastActive(t.Context()); err != nil {
			t.Fatal(err)
		}
		p.report = &review.Report{Verdict: review.Pass, Findings: []finding.Finding{{Severity: severity}}}
		return p.hushed()
	}
	p.comments = []forge.Comment{{Author: p.self, Created: time.Now()}}
	if !hushed(finding.Warning) || hushed(finding.Error) {
		t.Error("an idle pull request should hear of errors alone, whatever the bot has written")
	}
	p.comments = append(p.comments, forge.Comment{Author: forge.User{Login: "alice"}, Created: time.Now()})
	if hushed(finding.Warning) {
		t.Error("a person's comment did not end its idleness")
	}
}

func TestWhatASweepReviews(t *testing.T) {
	b, now := &Bot{policy: "policy"}, time.Now()
	type state struct {
		pull   forge.PullRequest
		record record
		last   outcome
		task   store.Status
	}
	for name, c := range map[string]struct {
		change func(*state)
		want   bool
	}{
		"current":                   {func(*state) {}, false},
		"closed":                    {func(s *state) { s.pull = forge.PullRequest{} }, true},
		"pushed to":                 {func(s *state) { s.pull.HeadCommit = "b" }, true},
		"commented on":              {func(s *state) { s.pull.Updated = now }, true},
		"reviewed in its second":    {func(s *state) { s.last.At = s.last.Updated }, true},
		"gate never shown":          {func(s *state) { s.last.Shown = false }, true},
		"another release":           {func(s *state) { s.last.Policy = "older" }, true},
		"fallen idle":               {func(s *state) { s.record.Active = now.Add(-2 * idleAfter) }, true},
		"links to an issue":         {func(s *state) { s.last.Watches = true }, false},
		"waits on another":          {func(s *state) { s.last.Watches, s.last.Gate.State = true, forge.GateWaiting }, true},
		"in its backoff":            {func(s *state) { s.last.Shown, s.task.State = false, store.Waiting }, false},
		"given up in an outage":     {func(s *state) { s.task.State = store.GaveUp }, true},
		"failed for good":           {func(s *state) { s.last.Shown, s.task.State = false, store.Failed }, false},
		"failed, and changed since": {func(s *state) { s.task = store.Status{State: store.Failed, Age: 2 * time.Hour} }, true},
	} {
		changed := now.Add(-time.Hour)
		s := state{
			pull:   forge.PullRequest{Open: true, HeadCommit: "a", Updated: changed},
			record: record{Head: "a", standing: standing{Active: changed}},
			last:   outcome{Gate: forge.Gate{State: forge.GatePassed}, Shown: true, Policy: b.policy, Updated: changed, At: changed.Add(time.Minute)},
		}
		c.change(&s)
		if got := b.outdated(s.pull, s.record, s.last, s.task); got != c.want {
			t.Errorf("%s: reviewed again = %v", name, got)
		}
	}
}
