package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"
)

// batchTime outlasts a forge's patience: an event is worth keeping even if the answer comes too late.
const batchTime = 30 * time.Second

// batch is the tasks of the calls that came while the disk was busy.
type batch struct {
	tasks   []Task
	written chan struct{}
	err     error
}

// Add raises the generation of each task. When it returns, they are on disk. Calls that overlap
// share a transaction, so a slow disk limits the latency of a burst and not its rate.
func (q *Queue) Add(ctx context.Context, tasks ...Task) error {
	if len(tasks) == 0 {
		return nil
	}
	q.gathering.Lock()
	first := q.next == nil
	if first {
		q.next = &batch{written: make(chan struct{})}
	}
	b := q.next
	b.tasks = append(b.tasks, tasks...)
	q.gathering.Unlock()
	if !first {
		<-b.written
		return b.err
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), batchTime)
	defer cancel()
	q.writing.Lock()
	defer q.writing.Unlock()
	q.gathering.Lock()
	q.next = nil
	q.gathering.Unlock()
	b.err = q.write(ctx, b.tasks)
	close(b.written)
	return b.err
}

func (q *Queue) write(ctx context.Context, tasks []Task) error {
	// Locks are taken in the order of the names, so that two replicas cannot deadlock.
	tasks = slices.SortedStableFunc(slices.Values(tasks), func(a, b Task) int { return cmp.Compare(a.Repo, b.Repo) })
	return q.transact(ctx, func(tx *sql.Tx) error {
		for len(tasks) > 0 {
			end := 1
			for end < len(tasks) && tasks[end].Repo == tasks[0].Repo {
				end++
			}
			if err := q.change(ctx, tx, tasks[0].Repo, func() error { return q.raise(ctx, tx, tasks[:end]) }); err != nil {
				return err
			}
			tasks = tasks[end:]
		}
		return nil
	})
}

func (q *Queue) raise(ctx context.Context, tx *sql.Tx, tasks []Task) error {
	for _, t := range tasks {
		background := 0
		if t.Background {
			background = 1
		}
		// Only an event cuts a backoff short: otherwise sweeps would keep a failing task from ending.
		_, err := q.exec(ctx, tx, `
			INSERT INTO task (repo, kind, subject, background, delivery, hint, queued_at) VALUES ($1, $2, $3, $4, $5, $6, NOW)
			ON CONFLICT (repo, kind, subject) DO UPDATE SET
				generation = task.generation + 1,
				background = task.background * excluded.background,
				delivery   = coalesce(nullif(excluded.delivery, ''), task.delivery),
				hint       = coalesce(nullif(excluded.hint, ''), task.hint),
				queued_at  = CASE WHEN task.ended = '' THEN task.queued_at ELSE excluded.queued_at END,
				attempts   = CASE WHEN task.ended = '' THEN task.attempts * excluded.background ELSE 0 END,
				not_before = task.not_before * excluded.background,
				ended      = ''`,
			t.Repo, t.Kind, text(t.Subject), background, text(t.Delivery), text(t.Hint))
		if err != nil {
			return err
		}
	}
	return nil
}
