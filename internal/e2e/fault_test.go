package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/server/servertest"
)

// TestFaults changes a pull request while requests fail, answers are dropped and the process is
// killed. FAULT_ROUNDS and FAULT_SEED set the length and the choices, and FAULT_FORGE=gitea uses
// real Gitea.
func TestFaults(t *testing.T) {
	t.Parallel()
	t.Run("restart", func(t *testing.T) {
		c := newChaos(t)
		service := servertest.Start(t, c.h)
		c.play(func() (victim, survivor *servertest.Service) { return service, service }, func() {})
	})
	t.Run("data deleted", func(t *testing.T) {
		c := newChaos(t)
		service := servertest.Start(t, c.h)
		c.play(func() (victim, survivor *servertest.Service) { return service, service }, func() { must(t, os.RemoveAll(service.DataDir)) })
	})
	t.Run("two replicas", func(t *testing.T) {
		c := newChaos(t)
		replicas := replicas(t, c.h)
		var target atomic.Pointer[url.URL]
		balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target.Load()) }})
		t.Cleanup(balancer.Close)
		c.h.AddWebhook(balancer.URL + "/webhook")
		c.play(func() (victim, survivor *servertest.Service) {
			i := c.random.IntN(2)
			replicas[0].Start()
			replicas[1].Start()
			address, _ := url.Parse(replicas[1-i].URL)
			target.Store(address)
			return replicas[i], replicas[1-i]
		}, func() {})
	})
}

func replicas(t *testing.T, h *forgetest.Harness) [2]*servertest.Service {
	t.Helper()
	settings := []string{"CROSSCHECK_DATABASE_URL=" + postgres.Database(t), "CROSSCHECK_LEASE=2s"}
	return [2]*servertest.Service{servertest.New(t, h, settings...), servertest.New(t, h, settings...)}
}

func TestReplicaTakesOverMidReview(t *testing.T) {
	h := onDouble(t)
	repo := h.NewRepo("shop", version("web", "1.4.0"))
	pair := replicas(t, h)
	held, release := holdFirstWrite(h)
	pull := repo.Open(forgetest.Proposal{Files: version("web", "1.3.0")})
	pair[0].Start()
	<-held
	pair[1].Start()
	pair[0].Kill()
	release()
	pull.AwaitGate(forge.GateFailed)
	summaryOf(t, pull)
	inlineOf(t, pull)
}

// chaos is a repository whose right verdict is known at every moment.
type chaos struct {
	t      *testing.T
	h      *forgetest.Harness
	repo   *forgetest.Repo
	random *rand.Rand
	pull   *chat
	// command is the pull request's track command, once given, and tracked counts them all.
	command int64
	tracked int
	// released is the base's minor version, and claimed the pull request's.
	released, claimed int
}

func number(t *testing.T, variable string, otherwise int) int {
	t.Helper()
	value, err := strconv.Atoi(cmp.Or(os.Getenv(variable), strconv.Itoa(otherwise)))
	if err != nil {
		t.Fatalf("%s: %v", variable, err)
	}
	return value
}

func minor(n int) files { return version("web", fmt.Sprintf("1.%d.0", n)) }

func newChaos(t *testing.T) *chaos {
	t.Helper()
	t.Parallel()
	h := forgetest.New(t, cmp.Or(forge.Kind(os.Getenv("FAULT_FORGE")), forge.GitHub))
	random := rand.New(rand.NewPCG(uint64(number(t, "FAULT_SEED", 1)), uint64(len(t.Name()))))
	return &chaos{t: t, h: h, repo: h.NewRepo("shop", minor(10)), random: random, released: 10}
}

func (c *chaos) play(cast func() (victim, survivor *servertest.Service), whileDown func()) {
	for round := range number(c.t, "FAULT_ROUNDS", 5) {
		victim, survivor := cast()
		killed := c.inject(victim)
		c.t.Logf("round %d: %s", round, c.change(round))
		<-killed
		whileDown()
		survivor.Start()
		c.check(survivor)
		if c.t.Failed() {
			return
		}
	}
}

// inject spoils a few of the next requests, and kills the victim at one of them or between two.
func (c *chaos) inject(victim *servertest.Service) (killed <-chan struct{}) {
	kinds := []forgetest.Fault{
		{DropAnswer: true}, {DropAnswer: true}, {DropAnswer: true}, {Status: http.StatusInternalServerError}, {Status: http.StatusBadGateway},
		{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}},
	}
	faults := map[int64]forgetest.Fault{}
	for range c.random.IntN(5) {
		faults[c.random.Int64N(30)] = kinds[c.random.IntN(len(kinds))]
	}
	// Writes are few, and they are where a duplicate could come from.
	dropWrite, killAt, killAtWrite := c.random.Int64N(6), c.random.Int64N(24), c.random.Int64N(8)
	delay := time.Duration(c.random.IntN(2)*c.random.IntN(40)) * time.Millisecond

	done := make(chan struct{})
	kill := sync.OnceFunc(func() { victim.Kill(); close(done) })
	// A review may end before the request that was chosen.
	lull := time.AfterFunc(time.Second, kill)
	var requests, writes atomic.Int64
	c.h.Proxy.Inject(func(r forgetest.Request) forgetest.Fault {
		lull.Reset(700 * time.Millisecond)
		request, write := requests.Add(1)-1, int64(-1)
		if r.Write() {
			write = writes.Add(1) - 1
		}
		if request == killAt || write == killAtWrite {
			time.AfterFunc(delay, kill)
		}
		if write == dropWrite {
			return forgetest.Fault{DropAnswer: true}
		}
		return faults[request]
	})
	return done
}

func (c *chaos) change(round int) (story string) {
	if round%5 == 2 {
		c.command = c.pull.Comment(forgetest.Author, "/crosscheck track "+c.pull.id("follow-up-link"))
		c.tracked++
		return "an issue was asked for"
	}
	if round%5 != 0 && c.claimed > c.released && c.random.IntN(2) == 0 {
		c.released = c.claimed
		c.repo.Push(forgetest.Main, "Release", minor(c.released))
		return "the base took the version"
	}
	if c.claimed = c.released + 1 + c.random.IntN(3); c.random.IntN(2) == 0 {
		c.claimed = 1 + c.random.IntN(9)
	}
	change := merged(minor(c.claimed), files{fmt.Sprintf("web/%d.js", round): "\n"})
	if round%5 != 0 {
		c.pull.Push("Change", change)
		return fmt.Sprintf("version %d was pushed over %d", c.claimed, c.released)
	}
	if c.pull != nil {
		c.pull.Close()
	}
	proposal := forgetest.Proposal{Body: "The old endpoint will be removed in a separate pull request.", Files: change}
	c.pull, c.command = &chat{Pull: c.repo.Open(proposal), t: c.t}, 0
	return fmt.Sprintf("version %d was proposed over %d", c.claimed, c.released)
}

func (c *chaos) check(service *servertest.Service) {
	want, wantOpen := forge.GatePassed, 0
	if c.claimed <= c.released {
		want, wantOpen = forge.GateFailed, 1
	}
	c.pull.AwaitGate(want)
	wantComments := 1
	if c.command != 0 {
		wantComments++
		c.h.Await("the command's receipt", func() bool { return len(c.pull.Receipts(c.command)) > 0 })
	}
	service.Settle()
	c.pull.want(want)
	if comments, issues := c.pull.BotComments(), c.repo.BotIssues(); len(comments) != wantComments || len(issues) != c.tracked {
		c.t.Errorf("%d issues, want %d; %d comments, want %d: %+v", len(issues), c.tracked, len(comments), wantComments, comments)
	}
	if failed := service.Metric(`crosscheck_tasks{state="failed"}`, `crosscheck_tasks{state="gave-up"}`); failed != 0 {
		c.t.Errorf("%v tasks have failed", failed)
	}
	open, seen := 0, map[string]bool{}
	for _, comment := range c.pull.InlineComments() {
		marker := strings.Fields(comment.Body)
		if seen[marker[3]] {
			c.t.Errorf("a finding has two comments:\n%s", comment.Body)
		}
		if seen[marker[3]] = true; marker[5] != "fixed" {
			open++
		}
	}
	if open != wantOpen {
		c.t.Errorf("%d inline comments are open, want %d", open, wantOpen)
	}
	wantText(c.t, c.pull.summary(), c.pull.Head[:7], map[int]string{0: "Passed", 1: "Failed"}[wantOpen])
}
