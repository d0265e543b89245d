package store

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
)

// Options tune a Queue. All are required.
type Options struct {
	// Workers is how many tasks this process runs at once.
	Workers int
	// RepoWorkers is how many tasks of one repository run at once, over all replicas.
	RepoWorkers int
	// Lease is how long a silent worker keeps its task.
	Lease time.Duration
	// Backoff is the wait after a first failure. It doubles with each further one.
	Backoff time.Duration
	// Attempts is how often a task is tried before it is given up.
	Attempts int
	Log      *slog.Logger
}

// Worker does the tasks.
type Worker interface {
	// Work is repeated with backoff while it fails, unless the error is Lasting.
	Work(ctx context.Context, run *Run) error
	// GiveUp makes the end of a task visible. It returns an error if that is worth trying again.
	GiveUp(ctx context.Context, run *Run, cause error) error
}

// Queue hands tasks to workers. The task table says what is owed; a River job is one task's turn
// on some replica, and only counts while the task still names it.
type Queue struct {
	*Store
	options Options
	river   *river.Client[*sql.Tx]
	worker  Worker
	// tended is when the queue last wrote to the database unprompted, in Unix milliseconds.
	tended      atomic.Int64
	stopTending func()

	// writing is held while a batch is written, and gathering while the next one grows.
	writing, gathering sync.Mutex
	next               *batch
}

// turn is the River job.
type turn struct {
	Repo     string `json:"repo"`
	TaskKind string `json:"kind"`
	Subject  string `json:"subject"`
}

func (turn) Kind() string { return "turn" }

// NewQueue returns a queue that accepts tasks at once and works them after Start.
func NewQueue(s *Store, options Options) (*Queue, error) {
	q := &Queue{Store: s, options: options}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[turn]) error {
		return q.takeTurn(ctx, Key{job.Args.Repo, job.Args.TaskKind, job.Args.Subject}, job.ID)
	}))
	var err error
	q.river, err = river.NewClient(s.driver, &river.Config{
		Workers: workers,
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: options.Workers}},
		Logger:  slog.New(warningsOnly{options.Log.Handler()}),
		// The default cooldown of 100 ms would cap the queue at a few dozen tasks a second.
		FetchCooldown:     2 * time.Millisecond,
		FetchPollInterval: 250 * time.Millisecond,
		// Time limits, retries and the record of failures belong to the task.
		JobTimeout:                  -1,
		MaxAttempts:                 1,
		CompletedJobRetentionPeriod: time.Minute,
		DiscardedJobRetentionPeriod: time.Hour,
	})
	return q, err
}

// warningsOnly keeps River's routine messages out of the log.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Start begins to work. With SQLite the caller must be the only process that does.
func (q *Queue) Start(ctx context.Context, worker Worker) error {
	q.worker = worker
	if !q.shared() {
		// Whoever held these leases is dead, so there is no need to wait for them to run out.
		if _, err := q.exec(ctx, q.db, "UPDATE task SET lease_until = 0, job_id = 0 WHERE job_id <> 0"); err != nil {
			return err
		}
	}
	if err := q.tend(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := q.river.Start(ctx); err != nil {
		return err
	}
	q.stopTending = every(ctx, min(time.Second, q.options.Backoff, q.options.Lease/2), func(ctx context.Context) {
		if err := q.tend(ctx); err != nil && ctx.Err() == nil {
			q.options.Log.ErrorContext(ctx, "cannot tend the queue", "error", err)
		}
	})
	return nil
}

// Stop lets running tasks finish until ctx ends, then interrupts them and puts them back.
func (q *Queue) Stop(ctx context.Context) error {
	q.stopTending()
	if q.river.Stop(ctx) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTime)
	defer cancel()
	return q.river.StopAndCancel(ctx)
}

// Ready reports whether the queue is being worked and the database has answered lately.
func (q *Queue) Ready(ctx context.Context) error {
	if silence := time.Since(time.UnixMilli(q.tended.Load())); silence > settleTime {
		return fmt.Errorf("the queue has not been tended for over %s", settleTime)
	}
	// A write, to a row that no repository has, so that a full or read-only disk shows.
	_, err := q.exec(ctx, q.db, "INSERT INTO repository VALUES ('', NOW) ON CONFLICT (name) DO UPDATE SET paused_until = NOW")
	return err
}

// change edits a repository's tasks under its lock, then gives turns to those that are next.
// Since a repository has only RepoWorkers turns in River at once, a busy one cannot crowd out the rest.
func (q *Queue) change(ctx context.Context, tx *sql.Tx, repo string, edit func() error) error {
	pause, err := query(ctx, q.Store, tx, column[int64], `
		INSERT INTO repository (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET paused_until = repository.paused_until
		RETURNING paused_until - NOW`, repo)
	if err != nil {
		return err
	}
	if err := edit(); err != nil || pause[0] > 0 {
		return err
	}
	busy, err := query(ctx, q.Store, tx, column[int], "SELECT count(*) FROM task WHERE repo = $1 AND ended = '' AND job_id > 0", repo)
	if err != nil || busy[0] >= q.options.RepoWorkers {
		return err
	}
	next, err := query(ctx, q.Store, tx, func(t *turn) []any { return []any{&t.Repo, &t.TaskKind, &t.Subject} }, `
		SELECT repo, kind, subject FROM task JOIN repository ON name = repo
		WHERE repo = $1 AND ended = '' AND job_id = 0 AND not_before <= NOW AND paused_until <= NOW
		ORDER BY background, queued_at LIMIT $2`, repo, q.options.RepoWorkers-busy[0])
	if err != nil {
		return err
	}
	for _, t := range next {
		inserted, err := q.river.InsertTx(ctx, tx, t, nil)
		if err != nil {
			return err
		}
		_, err = q.exec(ctx, tx, "UPDATE task SET job_id = $4 WHERE repo = $1 AND kind = $2 AND subject = $3",
			t.Repo, t.TaskKind, t.Subject, inserted.Job.ID)
		if err != nil {
			return err
		}
	}
	return nil
}

// orphaned matches a task whose turn nobody will finish: its lease ran out, or its job left
// River's queue without one. Matching a job that is just about to start only replaces that job.
const orphaned = `ended = '' AND job_id > 0 AND lease_until < NOW
	AND NOT EXISTS (SELECT 1 FROM river_job WHERE id = task.job_id AND state = 'available')`

// tend takes tasks away from dead workers, and starts those whose wait is over.
func (q *Queue) tend(ctx context.Context) error {
	repos, err := query(ctx, q.Store, q.db, column[string], `
		SELECT DISTINCT repo FROM task WHERE (ended = '' AND job_id = 0 AND not_before <= NOW) OR (`+orphaned+`)`)
	if err != nil {
		return err
	}
	for _, repo := range repos {
		err := q.transact(ctx, func(tx *sql.Tx) error {
			return q.change(ctx, tx, repo, func() error {
				_, err := q.exec(ctx, tx, "UPDATE task SET job_id = 0, lease_until = 0 WHERE repo = $1 AND "+orphaned, repo)
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	q.tended.Store(time.Now().UnixMilli())
	return nil
}

// every calls do on an interval. The function it returns stops that and waits.
func every(ctx context.Context, interval time.Duration, do func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				do(ctx)
			}
		}
	}()
	return func() { cancel(); <-done }
}
