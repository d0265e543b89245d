package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/riverqueue/river/rivermigrate"
)

// A migration's number is its place in this folder. Released files are never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrationLock is an arbitrary key of PostgreSQL's advisory locks.
const migrationLock = 0x63726f7373

func (s *Store) migrate(ctx context.Context) error {
	if !s.shared() {
		return s.upgrade(ctx)
	}
	// Replicas start together. The transaction exists only to hold the lock.
	return s.transact(ctx, func(tx *sql.Tx) error {
		if _, err := s.exec(ctx, tx, "SELECT pg_advisory_xact_lock($1)", migrationLock); err != nil {
			return err
		}
		return s.upgrade(ctx)
	})
}

func (s *Store) upgrade(ctx context.Context) error {
	if err := s.transact(ctx, func(tx *sql.Tx) error { return s.applyMigrations(ctx, tx) }); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

func (s *Store) applyMigrations(ctx context.Context, tx *sql.Tx) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	if _, err := s.exec(ctx, tx, "CREATE TABLE IF NOT EXISTS schema_version (version INTEGER PRIMARY KEY)"); err != nil {
		return err
	}
	versions, err := query(ctx, s, tx, column[int], "SELECT coalesce(max(version), 0) FROM schema_version")
	if err != nil {
		return err
	}
	current := versions[0]
	if current > len(files) {
		return fmt.Errorf("its schema is version %d and this crosscheck knows only up to %d: run the newer release, or start with an empty database",
			current, len(files))
	}
	for i, file := range files[current:] {
		script, err := migrations.ReadFile(file)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if _, err := s.exec(ctx, tx, "INSERT INTO schema_version VALUES ($1)", current+i+1); err != nil {
			return err
		}
	}
	return nil
}
