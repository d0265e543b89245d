// Package e2e tests the whole service, as a real process, on real Gitea and on the double of GitHub.
package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"crosscheck/internal/cli"
	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/server/servertest"
	"crosscheck/internal/store/storetest"
)

var postgres storetest.Postgres

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	status := servertest.Run(m, cli.Main)
	postgres.Stop()
	os.Exit(status)
}

type files = forgetest.Files

// onEach runs a test on both forges, beside the other tests.
func onEach(t *testing.T, test func(t *testing.T, h *forgetest.Harness)) {
	t.Helper()
	t.Parallel()
	forgetest.Each(t, test)
}

// onDouble is for a test of what does not depend on the forge, since the double is the faster.
func onDouble(t *testing.T) *forgetest.Harness {
	t.Helper()
	t.Parallel()
	return forgetest.New(t, forge.GitHub)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// version is a package at a version. Going back from the base's is an error that needs no rendering.
func version(name, number string) files {
	return files{name + "/package.json": fmt.Sprintf("{\n  \"name\": %q,\n  \"version\": %q\n}\n", name, number)}
}

func note(name string) files { return files{"notes/" + name + ".md": name + "\n"} }

// summaryOf is the bot's one comment.
func summaryOf(tb testing.TB, pull *forgetest.Pull) forge.Comment {
	tb.Helper()
	comments := pull.BotComments()
	if len(comments) != 1 {
		tb.Fatalf("#%d has %d comments by the bot, want one summary: %+v", pull.Number, len(comments), comments)
	}
	return comments[0]
}

// inlineOf is the bot's one inline comment.
func inlineOf(tb testing.TB, pull *forgetest.Pull) forge.InlineComment {
	tb.Helper()
	comments := pull.InlineComments()
	if len(comments) != 1 {
		tb.Fatalf("#%d has %d inline comments, want one: %+v", pull.Number, len(comments), comments)
	}
	return comments[0]
}

func awaitSummary(h *forgetest.Harness, pull *forgetest.Pull, text string) {
	h.Await(fmt.Sprintf("the summary of #%d to say %q", pull.Number, text), func() bool {
		return slices.ContainsFunc(pull.BotComments(), func(comment forge.Comment) bool { return strings.Contains(comment.Body, text) })
	})
}

func wantText(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantGate(tb testing.TB, pull *forgetest.Pull, state forge.GateState) {
	tb.Helper()
	if gate := pull.Gate(); gate.State != state {
		tb.Errorf("the gate of #%d is %q (%s), want %q", pull.Number, gate.State, gate.Title, state)
	}
}

func wantSilence(tb testing.TB, pull *forgetest.Pull) {
	tb.Helper()
	if comments, inline := pull.BotComments(), pull.InlineComments(); len(comments)+len(inline) > 0 {
		tb.Errorf("#%d got comments: %+v %+v", pull.Number, comments, inline)
	}
}

func wantNoWrites(tb testing.TB, h *forgetest.Harness) {
	tb.Helper()
	if writes := slices.DeleteFunc(h.Proxy.Take(), func(r forgetest.Request) bool { return !r.Write() }); len(writes) > 0 {
		tb.Errorf("nothing changed, and the bot wrote: %v", writes)
	}
}

// holdFirstWrite stops the bot in the middle of a review.
func holdFirstWrite(h *forgetest.Harness) (held <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var taken atomic.Bool
	h.Proxy.Inject(func(r forgetest.Request) forgetest.Fault {
		if r.Write() && !taken.Swap(true) {
			close(arrived)
			<-released
		}
		return forgetest.Fault{}
	})
	return arrived, func() { close(released) }
}

// reviewsOf counts the reviews of a pull request, in a service that has one repository.
func reviewsOf(service *servertest.Service, pull *forgetest.Pull) (count int) {
	for line := range strings.Lines(service.Log()) {
		if strings.Contains(line, "msg=reviewed ") && strings.Contains(line, fmt.Sprintf(" pull=%d ", pull.Number)) {
			count++
		}
	}
	return count
}
