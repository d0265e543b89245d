package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosscheck/internal/store/storetest"
)

var postgres storetest.Postgres

func TestMain(m *testing.M) {
	defer postgres.Stop()
	m.Run()
}

func onBoth(t *testing.T, test func(t *testing.T, at Location)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, Location{Dir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { test(t, Location{URL: postgres.Database(t)}) })
}

func open(t *testing.T, at Location) *Store {
	t.Helper()
	s, err := Open(t.Context(), at)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newQueue(t *testing.T, at Location) *Queue {
	t.Helper()
	q, err := NewQueue(open(t, at), Options{
		Workers: 3, RepoWorkers: 2, Lease: 20 * time.Second, Backoff: 20 * time.Millisecond, Attempts: 3, Log: slog.New(slog.DiscardHandler),
	})
	must(t, err)
	return q
}

type worker struct {
	work    func(context.Context, *Run) error
	givenUp atomic.Int32
}

func (w *worker) Work(ctx context.Context, run *Run) error { return w.work(ctx, run) }

func (w *worker) GiveUp(context.Context, *Run, error) error {
	w.givenUp.Add(1)
	return nil
}

func start(t *testing.T, q *Queue, work func(context.Context, *Run) error) *worker {
	t.Helper()
	w := &worker{work: work}
	must(t, q.Start(t.Context(), w))
	t.Cleanup(func() { must(t, q.Stop(t.Context())) })
	return w
}

func pull(repo string, number int) Task { return Task{Key: Key{repo, "pull", fmt.Sprint(number)}} }

// settled waits until nothing is waiting or running, and returns what has ended.
func settled(t *testing.T, q *Queue) []Status {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		tasks, err := q.Tasks(t.Context(), "")
		must(t, err)
		if !slices.ContainsFunc(tasks, func(s Status) bool { return s.State == Waiting || s.State == Running }) {
			return tasks
		}
		if time.Now().After(deadline) {
			t.Fatalf("the queue did not settle: %+v", tasks)
		}
	}
}

func TestBurstCoalescesAndLateEventIsKept(t *testing.T) {
	onBoth(t, func(t *testing.T, at Location) {
		q := newQueue(t, at)
		add := func(hint string) {
			task := pull("shop", 1)
			task.Hint = hint
			must(t, q.Add(t.Context(), task))
		}
		for i := range 20 {
			add(fmt.Sprint("head", i))
		}
		add("")
		seen, proceed := make(chan string, 30), make(chan struct{})
		start(t, q, func(_ context.Context, run *Run) error {
			seen <- run.Hint
			<-proceed
			return nil
		})
		if hint := <-seen; hint != "head19" {
			t.Errorf("first run saw %q", hint)
		}
		add("late1")
		add("late2")
		close(proceed)
		settled(t, q)
		if len(seen) != 1 || <-seen != "late2" {
			t.Errorf("events during a run must cause exactly one more, with the latest hint")
		}
	})
}

func TestFailures(t *testing.T) {
	onBoth(t, func(t *testing.T, at Location) {
		q := newQueue(t, at)
		var cured atomic.Bool
		w := start(t, q, func(_ context.Context, run *Run) error {
			switch {
			case cured.Load(), run.Subject == "1" && run.Attempt == 3:
				return nil
			case run.Subject == "3":
				return Lasting(errors.New("no permission \x00\xff"))
			case run.Subject == "4":
				panic("bug")
			}
			return errors.New("bad gateway")
		})
		must(t, q.Add(t.Context(), pull("shop", 1), pull("shop", 2), pull("shop", 3), pull("shop", 4)))
		ended := settled(t, q)
		var got []string
		for _, s := range ended {
			got = append(got, fmt.Sprint(s.Subject, " ", s.State, " ", s.Attempts, " ", s.Error))
		}
		slices.Sort(got)
		want := []string{"2 gave-up 3 bad gateway", "3 failed 1 no permission \uFFFD", "4 failed 1 internal error: bug"}
		if !slices.Equal(got, want) || w.givenUp.Load() != 3 {
			t.Errorf("ended as %q with %d given up, want %q", got, w.givenUp.Load(), want)
		}
		backlog, err := q.Backlog(t.Context())
		must(t, err)
		if !slices.ContainsFunc(backlog, func(b Backlog) bool { return b.State == Failed && b.Count == 2 }) {
			t.Errorf("backlog = %+v", backlog)
		}

		cured.Store(true)
		must(t, q.Add(t.Context(), Task{Key: ended[0].Key}))
		for _, s := range ended[1:] {
			must(t, open(t, at).Retry(t.Context(), s.Key))
		}
		if left := settled(t, q); len(left) > 0 {
			t.Errorf("after a new event and a retry: %+v", left)
		}
	})
}

func TestThrottlePausesOnlyThatRepository(t *testing.T) {
	onBoth(t, func(t *testing.T, at Location) {
		q := newQueue(t, at)
		ran := make(chan string, 10)
		start(t, q, func(_ context.Context, run *Run) error {
			ran <- run.Repo
			return Throttled(errors.New("rate limit"), time.Hour)
		})
		must(t, q.Add(t.Context(), pull("busy", 1)))
		<-ran
		for tasks := []Status{{}}; tasks[0].Error == ""; time.Sleep(10 * time.Millisecond) {
			tasks, _ = q.Tasks(t.Context(), "busy")
		}
		must(t, q.Add(t.Context(), pull("busy", 1), pull("busy", 2), pull("calm", 1)))
		time.Sleep(300 * time.Millisecond)
		if repo := <-ran; repo != "calm" || len(ran) > 0 {
			t.Errorf("a paused repository ran")
		}
	})
}

func TestBusyRepositoryStarvesNobody(t *testing.T) {
	onBoth(t, func(t *testing.T, at Location) {
		q := newQueue(t, at)
		for i := range 30 {
			task := pull("busy", i)
			task.Background = i < 29
			must(t, q.Add(t.Context(), task))
		}
		must(t, q.Add(t.Context(), pull("calm", 1)))
		calmRan, order := make(chan struct{}), make(chan string, 30)
		start(t, q, func(_ context.Context, run *Run) error {
			if run.Repo == "calm" {
				close(calmRan)
				return nil
			}
			order <- run.Subject
			<-calmRan
			return nil
		})
		settled(t, q)
		if first := []string{<-order, <-order, <-order, <-order}; !slices.Contains(first, "29") {
			t.Errorf("the task that somebody waits for is not among the first: %v", first)
		}
	})
}

// abandon leaves a task as a process does that is killed while it works.
func abandon(t *testing.T, q *Queue, lease time.Duration, attempts int) {
	t.Helper()
	must(t, q.Add(t.Context(), pull("shop", 1)))
	_, err := q.exec(t.Context(), q.db, "UPDATE river_job SET state = 'running' WHERE state = 'available'")
	must(t, err)
	_, err = q.exec(t.Context(), q.db, "UPDATE task SET lease_until = NOW + $1, attempts = $2", lease.Milliseconds(), attempts)
	must(t, err)
}

func TestAbandonedTaskResumes(t *testing.T) {
	onBoth(t, func(t *testing.T, at Location) {
		q := newQueue(t, at)
		lease := time.Hour // A lone process does not wait for it.
		if q.shared() {
			lease = 300 * time.Millisecond
		}
		abandon(t, q, lease, 1)
		stale := Run{Task: pull("shop", 1), queue: q, job: 1}
		var attempt int
		var renewal error
		start(t, q, func(ctx context.Context, run *Run) error {
			attempt = run.Attempt
			_, renewal = stale.Renew(ctx)
			return nil
		})
		if left := settled(t, q); len(left) > 0 || attempt != 2 || !errors.Is(renewal, ErrLeaseLost) {
			t.Errorf("left %v, attempt %d, the old holder's renewal: %v", left, attempt, renewal)
		}
	})
}

func TestTaskThatKillsTheProcessEnds(t *testing.T) {
	onBoth(t, func(t *testing.T, at Location) {
		q := newQueue(t, at)
		abandon(t, q, 0, q.options.Attempts)
		w := start(t, q, func(context.Context, *Run) error {
			t.Error("it was tried again")
			return nil
		})
		if ended := settled(t, q); len(ended) != 1 || ended[0].State != Failed || w.givenUp.Load() != 1 {
			t.Errorf("ended = %+v", ended)
		}
	})
}

func TestStopPutsInterruptedWorkBack(t *testing.T) {
	onBoth(t, func(t *testing.T, at Location) {
		q := newQueue(t, at)
		if q.Ready(t.Context()) == nil {
			t.Error("ready before it started")
		}
		started := make(chan struct{})
		must(t, q.Start(t.Context(), &worker{work: func(ctx context.Context, _ *Run) error {
			close(started)
			<-ctx.Done()
			return ctx.Err()
		}}))
		must(t, q.Ready(t.Context()))
		must(t, q.Add(t.Context(), pull("shop", 1)))
		<-started
		expired, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		must(t, q.Stop(expired))
		tasks, err := q.Tasks(t.Context(), "")
		must(t, err)
		if len(tasks) != 1 || tasks[0].State != Waiting || tasks[0].Attempts != 0 {
			t.Errorf("tasks = %+v", tasks)
		}
	})
}

func TestReplicasShareWorkWithOneWriterEach(t *testing.T) {
	t.Parallel()
	at := Location{URL: postgres.Database(t)}
	var opening sync.WaitGroup
	for range 3 {
		opening.Go(func() {
			s, err := Open(t.Context(), at)
			if err != nil {
				t.Errorf("replicas that migrate at once: %v", err)
				return
			}
			s.Close()
		})
	}
	opening.Wait()

	const repos, pulls, events = 3, 2, 150
	var writers, wanted, published [repos * pulls]atomic.Int32
	work := func(_ context.Context, run *Run) error {
		var i int
		_, _ = fmt.Sscan(run.Subject, &i)
		if writers[i].Add(1) > 1 {
			t.Errorf("two writers for %v", run.Key)
		}
		state := wanted[i].Load()
		time.Sleep(5 * time.Millisecond)
		published[i].Store(state)
		writers[i].Add(-1)
		return nil
	}
	replicas := []*Queue{newQueue(t, at), newQueue(t, at)}
	var senders sync.WaitGroup
	for _, q := range replicas {
		start(t, q, work)
		senders.Go(func() {
			for event := range events {
				i := event % len(wanted)
				wanted[i].Add(1)
				if err := q.Add(t.Context(), pull(fmt.Sprint("repo", i%repos), i)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	senders.Wait()
	settled(t, replicas[0])
	for i := range wanted {
		if got, want := published[i].Load(), wanted[i].Load(); got != want {
			t.Errorf("pull request %d shows state %d of %d", i, got, want)
		}
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, at Location) {
		s := open(t, at)
		_, err := s.exec(t.Context(), s.db, "INSERT INTO schema_version VALUES (999)")
		must(t, err)
		if _, err := Open(t.Context(), at); err == nil || !strings.Contains(err.Error(), "schema is version 999") {
			t.Errorf("Open = %v", err)
		}
	})
}

func TestBadDatabaseURLIsNotEchoed(t *testing.T) {
	_, err := Open(t.Context(), Location{URL: "postgres://bot:hunter2@127.0.0.1:port/db"})
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("Open = %v", err)
	}
}
