// Package localgitea runs a real Gitea on loopback, for the tests and the playground, and acts on it as people do.
package localgitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Password is that of every account on the throwaway server.
const Password = "not-a-secret"

const (
	admin        = "site-admin"
	startTimeout = 3 * time.Minute
)

// The weak password hash and the unsynced database make it quick, and fit for nothing that is kept.
const settings = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$2$32
[service]
DISABLE_REGISTRATION = true
[webhook]
ALLOWED_HOST_LIST = loopback
[migrations]
ALLOWED_DOMAINS = none.invalid
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = true
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[log]
LEVEL = Warn
`

// Server is a running Gitea.
type Server struct {
	URL     string
	program string
	dir     string
	process *os.Process
	exited  chan struct{}
}

// Start runs the gitea program on a port of 127.0.0.1, with its data in a new temporary folder.
func Start(ctx context.Context, program string, port int) (*Server, error) {
	dir, err := os.MkdirTemp("", "crosscheck-gitea-")
	if err != nil {
		return nil, err
	}
	server := &Server{URL: fmt.Sprintf("http://127.0.0.1:%d", port), program: program, dir: dir}
	if err := server.start(ctx, port); err != nil {
		log, _ := os.ReadFile(filepath.Join(dir, "output.log"))
		server.Stop()
		return nil, fmt.Errorf("starting Gitea: %w\n%s", err, log)
	}
	return server, nil
}

func (s *Server) start(ctx context.Context, port int) error {
	if err := os.WriteFile(filepath.Join(s.dir, "app.ini"), fmt.Appendf(nil, settings, port), 0o600); err != nil {
		return err
	}
	if err := s.leaveRoot(); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "output.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	web := s.command(context.WithoutCancel(ctx), "web")
	web.Stdout, web.Stderr = log, log
	if err := web.Start(); err != nil {
		return err
	}
	s.process, s.exited = web.Process, make(chan struct{})
	go func() {
		_ = web.Wait() // it ends by being killed
		close(s.exited)
	}()
	if err := s.awaitHealth(ctx); err != nil {
		return err
	}
	create := s.command(ctx, "admin", "user", "create", "--admin", "--username", admin, "--password", Password,
		"--email", admin+"@example.test", "--must-change-password=false")
	if output, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("creating the administrator: %w: %s", err, output)
	}
	return nil
}

func (s *Server) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.program, append([]string{"--work-path", s.dir, "--config", filepath.Join(s.dir, "app.ini")}, args...)...)
	command.Dir = s.dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "USER=gitea"}
	command.SysProcAttr = processAttributes()
	return command
}

func (s *Server) awaitHealth(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if s.send(ctx, "", http.MethodGet, "/api/healthz", nil, nil) == nil {
			return nil
		}
		select {
		case <-s.exited:
			return errors.New("it ended at once")
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Stop ends the server and removes its data.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Kill() // fails only when it has ended already
		<-s.exited
	}
	os.RemoveAll(s.dir)
}
