package store

import (
	"context"
	"database/sql"
	"slices"
)

// Pull is an open pull request in the index. Only its own task saves or drops it.
type Pull struct {
	Number int
	Head   string
	// Base is the target branch, and BaseCommit the latest of its commits that has been taken into account.
	Base       string
	BaseCommit string
	// State and Claims are JSON.
	State  string
	Claims string
}

// Pulls lists a repository's index, lowest number first.
func (s *Store) Pulls(ctx context.Context, repo string) ([]Pull, error) {
	return s.pulls(ctx, s.db, repo)
}

func (s *Store) pulls(ctx context.Context, on executor, repo string) ([]Pull, error) {
	return query(ctx, s, on, func(p *Pull) []any { return []any{&p.Number, &p.Head, &p.Base, &p.BaseCommit, &p.State, &p.Claims} },
		"SELECT number, head, base, base_commit, state, claims FROM pull WHERE repo = $1 ORDER BY number", repo)
}

const insertPull = `INSERT INTO pull (repo, number, head, base, base_commit, state, claims)
	VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (repo, number) `

func (p Pull) args(repo string) []any {
	return []any{repo, p.Number, p.Head, text(p.Base), p.BaseCommit, p.State, p.Claims}
}

// Notify chooses the tasks, in the same repository, that a change to the index causes. It sees the
// index after the change. Both are stored together, so no crash and no race can lose one.
type Notify func(index []Pull) []Task

func (q *Queue) changeIndex(ctx context.Context, repo string, notify Notify, edit func(*sql.Tx) error) error {
	return q.transact(ctx, func(tx *sql.Tx) error {
		return q.change(ctx, tx, repo, func() error {
			if err := edit(tx); err != nil {
				return err
			}
			index, err := q.pulls(ctx, tx, repo)
			if err != nil {
				return err
			}
			return q.raise(ctx, tx, notify(index))
		})
	})
}

// AddPulls enters the pull requests that the index lacks.
func (q *Queue) AddPulls(ctx context.Context, repo string, pulls []Pull, notify Notify) error {
	return q.changeIndex(ctx, repo, notify, func(tx *sql.Tx) error {
		for _, p := range pulls {
			if _, err := q.exec(ctx, tx, insertPull+"DO NOTHING", p.args(repo)...); err != nil {
				return err
			}
		}
		return nil
	})
}

// SavePull enters or replaces a pull request. A new head or base drops its outcome.
func (q *Queue) SavePull(ctx context.Context, repo string, p Pull, notify Notify) error {
	return q.changeIndex(ctx, repo, notify, func(tx *sql.Tx) error {
		_, err := q.exec(ctx, tx, insertPull+`DO UPDATE SET
			outcome = CASE WHEN pull.head = excluded.head AND pull.base = excluded.base THEN pull.outcome ELSE '' END,
			head = excluded.head, base = excluded.base, base_commit = excluded.base_commit,
			state = excluded.state, claims = excluded.claims`, p.args(repo)...)
		return err
	})
}

// DropPull removes a pull request and its watches.
func (q *Queue) DropPull(ctx context.Context, repo string, number int, notify Notify) error {
	return q.changeIndex(ctx, repo, notify, func(tx *sql.Tx) error {
		if _, err := q.exec(ctx, tx, "DELETE FROM watch WHERE repo = $1 AND number = $2", repo, number); err != nil {
			return err
		}
		_, err := q.exec(ctx, tx, "DELETE FROM pull WHERE repo = $1 AND number = $2", repo, number)
		return err
	})
}

// SaveClaims stores the claims of any pull requests, except where the head has moved on.
func (s *Store) SaveClaims(ctx context.Context, repo string, pulls []Pull) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, p := range pulls {
			_, err := s.exec(ctx, tx, "UPDATE pull SET claims = $4 WHERE repo = $1 AND number = $2 AND head = $3", repo, p.Number, p.Head, p.Claims)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// AdvanceBase notes that the move of a branch from one commit to another has been taken into account.
func (s *Store) AdvanceBase(ctx context.Context, repo, base, from, to string) error {
	_, err := s.exec(ctx, s.db, "UPDATE pull SET base_commit = $4 WHERE repo = $1 AND base = $2 AND base_commit = $3", repo, text(base), from, to)
	return err
}

// Outcome is the result of a pull request's latest review, as JSON, or empty if its head has none yet.
type Outcome struct {
	Number int
	JSON   string
}

// SaveOutcome stores the result for a head, unless the pull request has another by now.
func (s *Store) SaveOutcome(ctx context.Context, repo, head string, outcome Outcome) error {
	_, err := s.exec(ctx, s.db, "UPDATE pull SET outcome = $4 WHERE repo = $1 AND number = $2 AND head = $3", repo, outcome.Number, head, outcome.JSON)
	return err
}

// Outcomes has an entry for each pull request with that head, lowest number first.
func (s *Store) Outcomes(ctx context.Context, repo, head string) ([]Outcome, error) {
	return query(ctx, s, s.db, func(o *Outcome) []any { return []any{&o.Number, &o.JSON} },
		"SELECT number, outcome FROM pull WHERE repo = $1 AND head = $2 ORDER BY number", repo, head)
}

// Watcher is a pull request that watches a topic.
type Watcher struct {
	Repo   string
	Number int
}

// Watch subscribes to a topic. Do it before reading what the topic names, or a change can slip between.
func (s *Store) Watch(ctx context.Context, w Watcher, topic string) error {
	_, err := s.exec(ctx, s.db, "INSERT INTO watch VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", text(topic), w.Repo, w.Number)
	return err
}

// KeepWatches ends a watcher's subscriptions to all other topics.
func (s *Store) KeepWatches(ctx context.Context, w Watcher, topics []string) error {
	watched, err := query(ctx, s, s.db, column[string], "SELECT topic FROM watch WHERE repo = $1 AND number = $2", w.Repo, w.Number)
	if err != nil {
		return err
	}
	for _, topic := range watched {
		if slices.Contains(topics, topic) {
			continue
		}
		if _, err := s.exec(ctx, s.db, "DELETE FROM watch WHERE topic = $1 AND repo = $2 AND number = $3", topic, w.Repo, w.Number); err != nil {
			return err
		}
	}
	return nil
}

// Watchers lists who watches a topic.
func (s *Store) Watchers(ctx context.Context, topic string) ([]Watcher, error) {
	return query(ctx, s, s.db, func(w *Watcher) []any { return []any{&w.Repo, &w.Number} },
		"SELECT repo, number FROM watch WHERE topic = $1", text(topic))
}
