// Package storetest runs a real PostgreSQL for tests.
package storetest

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // Registers the "pgx" driver.

	"crosscheck/internal/testenv"
)

// nobody is who runs the server when the tests run as root, which PostgreSQL refuses.
const nobody = 65534

// Postgres is a server on loopback that starts when first used. TestMain calls Stop.
type Postgres struct {
	mu        sync.Mutex
	dir       string
	address   string
	process   *exec.Cmd
	databases int
}

// Database returns the URL of a new, empty database.
func (p *Postgres) Database(tb testing.TB) string {
	tb.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.process == nil {
		p.start(tb)
	}
	p.databases++
	name := fmt.Sprint("test", p.databases)
	admin, err := sql.Open("pgx", p.url("postgres"))
	if err != nil {
		tb.Fatal(err)
	}
	defer admin.Close()
	for deadline := time.Now().Add(time.Minute); admin.PingContext(tb.Context()) != nil && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	if _, err := admin.ExecContext(tb.Context(), "CREATE DATABASE "+name); err != nil {
		tb.Fatal(err)
	}
	return p.url(name)
}

func (p *Postgres) url(database string) string {
	return "postgres://crosscheck@" + p.address + "/" + database + "?sslmode=disable"
}

func (p *Postgres) start(tb testing.TB) {
	tb.Helper()
	initdb, postgres := testenv.Tool(tb, "initdb"), testenv.Tool(tb, "postgres")
	var err error
	if p.dir, err = os.MkdirTemp("", "crosscheck-postgres-"); err != nil { //nolint:usetesting // The server outlives the test.
		tb.Fatal(err)
	}
	attributes := new(syscall.SysProcAttr)
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(p.dir, nobody, nobody); err != nil {
			tb.Fatal(err)
		}
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(context.Background(), program, append([]string{"-D", filepath.Join(p.dir, "data")}, args...)...)
		cmd.Dir, cmd.SysProcAttr = p.dir, attributes
		return cmd
	}
	if out, err := command(initdb, "-U", "crosscheck", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, out)
	}
	p.address = testenv.FreeAddress(tb)
	host, port, _ := net.SplitHostPort(p.address)
	server := command(postgres, "-h", host, "-p", port, "-k", "", "-F")
	if err := server.Start(); err != nil {
		tb.Fatal(err)
	}
	p.process = server
}

// Stop ends the server, if it was started, and removes its files.
func (p *Postgres) Stop() {
	if p.process != nil {
		_ = p.process.Process.Signal(syscall.SIGQUIT)
		_ = p.process.Wait()
	}
	_ = os.RemoveAll(p.dir)
}
