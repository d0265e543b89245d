package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"time"
)

const (
	maxBackoff = 5 * time.Minute
	// settleTime bounds the bookkeeping that must happen even while shutting down.
	settleTime = 10 * time.Second
)

// ErrLeaseLost means that another worker may have the task, so this one must not write.
var ErrLeaseLost = errors.New("the lease on this task was lost")

// Run is one attempt at one generation of a task, under a lease.
type Run struct {
	Task
	// Attempt counts from 1.
	Attempt int
	// Last is true if a failure of this attempt ends the task.
	Last bool
	// Log names the task and its delivery.
	Log *slog.Logger

	queue      *Queue
	job        int64
	generation int64
}

// held matches the row of a task for as long as the run's job has it.
const held = " WHERE repo = $1 AND kind = $2 AND subject = $3 AND job_id = $4"

func (r *Run) args(more ...any) []any {
	return append([]any{r.Repo, r.Kind, r.Subject, r.job}, more...)
}

// Renew extends the lease, and returns the task's latest hint. A worker calls it before it writes.
func (r *Run) Renew(ctx context.Context) (hint string, err error) {
	q := r.queue
	hints, err := query(ctx, q.Store, q.db, column[string],
		"UPDATE task SET lease_until = NOW + $5"+held+" RETURNING hint", r.args(q.options.Lease.Milliseconds())...)
	if err != nil {
		return "", err
	}
	if len(hints) == 0 {
		return "", ErrLeaseLost
	}
	return hints[0], nil
}

func (q *Queue) takeTurn(ctx context.Context, key Key, job int64) error {
	claim := Run{Task: Task{Key: key}, queue: q, job: job}
	runs, err := query(ctx, q.Store, q.db, func(r *Run) []any {
		*r = claim
		return []any{&r.generation, &r.Attempt, &r.Delivery, &r.Hint, &r.Background}
	}, "UPDATE task SET lease_until = NOW + $5, attempts = attempts + 1"+held+
		" AND lease_until = 0 RETURNING generation, attempts, delivery, hint, background", claim.args(q.options.Lease.Milliseconds())...)
	if err != nil || len(runs) == 0 {
		return err
	}
	run := &runs[0]
	run.Last = run.Attempt >= q.options.Attempts
	run.Log = q.options.Log.With("repo", run.Repo, run.Kind, run.Subject, "delivery", run.Delivery, "attempt", run.Attempt)

	leased, release := run.keepLease(ctx)
	ended, cause := run.attempt(leased)
	release()

	interrupted := cause != nil && ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTime)
	defer cancel()
	return q.transact(ctx, func(tx *sql.Tx) error {
		return q.change(ctx, tx, run.Repo, func() error {
			switch {
			case interrupted:
				_, err := q.exec(ctx, tx, "UPDATE task SET job_id = 0, lease_until = 0, attempts = $5"+held, run.args(run.Attempt-1)...)
				return err
			case cause == nil:
				return run.succeed(ctx, tx)
			default:
				return run.fail(ctx, tx, ended, cause)
			}
		})
	})
}

// keepLease returns a context that ends before the lease can run out.
func (r *Run) keepLease(ctx context.Context) (leased context.Context, release func()) {
	leased, cancel := context.WithCancelCause(ctx)
	lease := r.queue.options.Lease
	safe := lease - lease/5
	expiry := time.AfterFunc(safe, func() { cancel(ErrLeaseLost) })
	stop := every(leased, lease/4, func(ctx context.Context) {
		asked := time.Now()
		if _, err := r.Renew(ctx); err == nil {
			expiry.Reset(safe - time.Since(asked))
		} else if errors.Is(err, ErrLeaseLost) {
			cancel(err)
		}
	})
	return leased, func() { stop(); expiry.Stop(); cancel(nil) }
}

// attempt works the task. It returns the state that the task has ended in, if it has.
func (r *Run) attempt(ctx context.Context) (ended State, cause error) {
	worker, limit := r.queue.worker, r.queue.options.Attempts
	if r.Attempt > limit {
		// No attempt came back, so this task may be what kills the process.
		cause = Lasting(fmt.Errorf("the service stopped during each of %d attempts", limit))
	} else {
		cause = r.guard(func() error { return worker.Work(ctx, r) })
	}
	if cause == nil || ctx.Err() != nil || errors.Is(cause, ErrLeaseLost) || !r.Last && !isLasting(cause) {
		return "", cause
	}
	if err := r.guard(func() error { return worker.GiveUp(ctx, r, cause) }); err != nil {
		r.Log.WarnContext(ctx, "cannot report the failure", "error", err)
		if !r.Last {
			return "", cause
		}
		return GaveUp, cause
	}
	if isLasting(cause) {
		return Failed, cause
	}
	return GaveUp, cause
}

func (r *Run) guard(do func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			r.Log.Error("task panicked", "panic", value, "stack", string(debug.Stack()))
			err = Lasting(fmt.Errorf("internal error: %v", value))
		}
	}()
	return do()
}

// succeed drops the task, unless an event came meanwhile: then it goes to the back of the queue.
func (r *Run) succeed(ctx context.Context, tx *sql.Tx) error {
	dropped, err := r.queue.exec(ctx, tx, "DELETE FROM task"+held+" AND generation = $5", r.args(r.generation)...)
	if err != nil || dropped > 0 {
		return err
	}
	return r.requeue(ctx, tx)
}

func (r *Run) requeue(ctx context.Context, tx *sql.Tx) error {
	_, err := r.queue.exec(ctx, tx,
		"UPDATE task SET job_id = 0, lease_until = 0, attempts = 0, last_error = '', queued_at = NOW"+held, r.args()...)
	return err
}

func (r *Run) fail(ctx context.Context, tx *sql.Tx, ended State, cause error) error {
	q := r.queue
	if throttled, ok := errors.AsType[throttledError](cause); ok {
		if _, err := q.exec(ctx, tx, "UPDATE repository SET paused_until = NOW + $2 WHERE name = $1", r.Repo, throttled.wait.Milliseconds()); err != nil {
			return err
		}
	}
	if ended == "" {
		wait := min(q.options.Backoff<<min(r.Attempt-1, 20), maxBackoff)
		wait += rand.N(wait/4 + 1) //nolint:gosec // Jitter needs no secrecy.
		r.Log.WarnContext(ctx, "task will be retried", "error", cause, "wait", wait.String())
		_, err := q.exec(ctx, tx, "UPDATE task SET job_id = 0, lease_until = 0, last_error = $5, not_before = NOW + $6"+held,
			r.args(text(cause.Error()), wait.Milliseconds())...)
		return err
	}
	r.Log.ErrorContext(ctx, "task ended", "state", ended, "error", cause)
	changed, err := q.exec(ctx, tx, "UPDATE task SET job_id = 0, lease_until = 0, last_error = $5, ended = $6"+held+" AND generation = $7",
		r.args(text(cause.Error()), string(ended), r.generation)...)
	if err != nil || changed > 0 {
		return err
	}
	return r.requeue(ctx, tx)
}
