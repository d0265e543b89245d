package store

import (
	"context"
	"errors"
	"time"
)

// Key names something to look at. Events for one key coalesce, and one worker has it at a time.
type Key struct {
	Repo    string
	Kind    string
	Subject string
}

// Task asks for a key to be looked at again.
type Task struct {
	Key
	// Delivery is the webhook that caused the task, for the logs.
	Delivery string
	// Hint is what the event claimed, such as a head commit. The latest one that is not empty is kept.
	Hint string
	// Background work, which nobody is waiting for, yields to the repository's other tasks.
	Background bool
}

// State is where a task stands.
type State string

const (
	// Waiting is in the queue, or between two attempts.
	Waiting State = "waiting"
	// Running has a worker.
	Running State = "running"
	// Failed met a lasting fault, and stays until a new event or a retry.
	Failed State = "failed"
	// GaveUp met a passing fault on every attempt.
	GaveUp State = "gave-up"
)

// Status describes a task that is not done.
type Status struct {
	Key
	State    State
	Delivery string
	Attempts int
	Error    string
	Age      time.Duration
}

// Tasks lists the unfinished tasks of a repository, or of all if repo is empty, oldest first.
func (s *Store) Tasks(ctx context.Context, repo string) ([]Status, error) {
	fields := func(t *Status) []any {
		return []any{&t.Repo, &t.Kind, &t.Subject, &t.State, &t.Delivery, &t.Attempts, &t.Error, &t.Age}
	}
	return query(ctx, s, s.db, fields, `
		SELECT repo, kind, subject, `+stateColumn+`, delivery, attempts, last_error, (NOW - queued_at) * 1000000
		FROM task WHERE repo = $1 OR $1 = '' ORDER BY queued_at, repo, kind, subject`, repo)
}

const stateColumn = `CASE WHEN ended <> '' THEN ended WHEN lease_until > 0 THEN 'running' ELSE 'waiting' END`

// Backlog sums up the tasks in one state.
type Backlog struct {
	State  State
	Count  int
	Oldest time.Duration
}

// Backlog has an entry for each state that a task is in.
func (s *Store) Backlog(ctx context.Context) ([]Backlog, error) {
	return query(ctx, s, s.db, func(b *Backlog) []any { return []any{&b.State, &b.Count, &b.Oldest} },
		`SELECT `+stateColumn+`, count(*), (NOW - min(queued_at)) * 1000000 FROM task GROUP BY 1`)
}

// Retry puts a task that has ended back in the queue, where any running service finds it.
func (s *Store) Retry(ctx context.Context, key Key) error {
	_, err := s.exec(ctx, s.db, `
		UPDATE task SET ended = '', attempts = 0, not_before = 0, queued_at = NOW
		WHERE repo = $1 AND kind = $2 AND subject = $3 AND ended <> ''`, key.Repo, key.Kind, key.Subject)
	return err
}

// Expire removes the tasks that ended long ago, such as those of a deleted repository.
func (s *Store) Expire(ctx context.Context, age time.Duration) error {
	_, err := s.exec(ctx, s.db, "DELETE FROM task WHERE ended <> '' AND queued_at < NOW - $1", age.Milliseconds())
	return err
}

// Lasting marks an error that another attempt cannot cure.
func Lasting(err error) error { return lastingError{err} }

type lastingError struct{ error }

func (e lastingError) Unwrap() error { return e.error }

func isLasting(err error) bool { return errors.As(err, new(lastingError)) }

// Throttled marks an error after which none of the repository's tasks may start for a while.
func Throttled(err error, wait time.Duration) error { return throttledError{err, wait} }

type throttledError struct {
	error
	wait time.Duration
}

func (e throttledError) Unwrap() error { return e.error }
