// Package store keeps the service's queue and its index of open pull requests, in SQLite or
// PostgreSQL. Everything in it can be rebuilt from the forge.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // Registers the "sqlite" driver.
)

// FileName is the SQLite database inside the data folder.
const FileName = "crosscheck.db"

// postgresConnections leaves room for several replicas under PostgreSQL's default limit of 100.
const postgresConnections = 10

// Location says where the database is: PostgreSQL if URL is set, else SQLite in Dir.
type Location struct {
	Dir string
	URL string
}

// Store is an open database with an up-to-date schema.
type Store struct {
	db     *sql.DB
	driver riverdriver.Driver[*sql.Tx]
	// listeners is nil for SQLite.
	listeners *pgxpool.Pool
	// clock is the SQL that stands for NOW in a query.
	clock string
}

// Open connects, and creates or upgrades the schema.
func Open(ctx context.Context, at Location) (*Store, error) {
	s, err := connect(ctx, at)
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("prepare the database: %w", err)
	}
	return s, nil
}

func connect(ctx context.Context, at Location) (*Store, error) {
	if at.URL != "" {
		return connectPostgres(ctx, at.URL)
	}
	dir, err := filepath.Abs(at.Dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	file := url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir, FileName)), RawQuery: url.Values{
		// FULL, because an event that has been acknowledged must survive a power cut.
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)"},
		"_txlock": {"immediate"},
	}.Encode()}
	db, err := sql.Open("sqlite", file.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return &Store{db: db, driver: riversqlite.New(db), clock: "CAST(unixepoch('subsec') * 1000 AS INTEGER)"}, nil
}

func connectPostgres(ctx context.Context, address string) (*Store, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		// The parser's own message quotes the address, which may hold a password.
		return nil, errors.New("the database URL is not valid: expected postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	config.MinConns, config.MaxConns = 0, 1
	listeners, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDB(*config.ConnConfig)
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	return &Store{
		db:        db,
		driver:    riverdatabasesql.NewWithPgxListener(db, listeners),
		listeners: listeners,
		clock:     "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)",
	}, nil
}

// Close releases the connections.
func (s *Store) Close() {
	_ = s.db.Close()
	if s.shared() {
		s.listeners.Close()
	}
}

// shared reports whether other replicas may be working on the same database.
func (s *Store) shared() bool { return s.listeners != nil }

// executor is a database or a transaction.
type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// exec runs a statement and returns the number of rows it changed.
func (s *Store) exec(ctx context.Context, on executor, statement string, args ...any) (int64, error) {
	result, err := on.ExecContext(ctx, strings.ReplaceAll(statement, "NOW", s.clock), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// query reads every row into a T; fields says where the columns go.
func query[T any](ctx context.Context, s *Store, on executor, fields func(*T) []any, statement string, args ...any) ([]T, error) {
	rows, err := on.QueryContext(ctx, strings.ReplaceAll(statement, "NOW", s.clock), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// column is the fields argument of a query with one column.
func column[T any](value *T) []any { return []any{value} }

func (s *Store) transact(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// text makes any string storable: PostgreSQL refuses NUL and invalid UTF-8.
func text(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "\uFFFD")
}
