// Package servertest runs the service, as a real process, against a forge's harness.
//
//	func TestMain(m *testing.M) { os.Exit(servertest.Run(m, cli.Main)) }
//
//	forgetest.Each(t, func(t *testing.T, h *forgetest.Harness) {
//		service := servertest.Start(t, h)
//		pull := h.NewRepo("shop", files).Open(proposal)
//		pull.AwaitGate(forge.GatePassed)
//		service.Do(func() { pull.Comment(forgetest.Author, "/crosscheck run") })
//	})
package servertest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/testenv"
)

// programName is what the test binary is called when it is to be the program.
const programName = "crosscheck"

// Run is a TestMain. In a child that this package starts, the test binary runs main instead.
func Run(m *testing.M, main func() int) int {
	if os.Args[0] == programName {
		return main()
	}
	return forgetest.Run(m)
}

// Service is one "crosscheck serve".
type Service struct {
	URL     string
	DataDir string
	// Env is the whole environment. A change counts from the next Start; later entries win.
	Env []string

	tb testing.TB
	h  *forgetest.Harness

	mu      sync.Mutex
	process *exec.Cmd
	log     bytes.Buffer
}

// Start runs a service that gets the harness's webhooks. Each setting is NAME=VALUE.
func Start(tb testing.TB, h *forgetest.Harness, settings ...string) *Service {
	tb.Helper()
	s := New(tb, h, settings...)
	s.Start()
	s.Settle()
	h.AddWebhook(s.URL + "/webhook")
	return s
}

// New prepares a service that is not running and has no webhook. A test that fails prints its log.
func New(tb testing.TB, h *forgetest.Harness, settings ...string) *Service {
	tb.Helper()
	address := testenv.FreeAddress(tb)
	s := &Service{URL: "http://" + address, DataDir: filepath.Join(tb.TempDir(), "data"), tb: tb, h: h}
	s.Env = slices.Concat(h.Env(), []string{
		"PATH=" + os.Getenv("PATH"), "TMPDIR=" + tb.TempDir(), "CROSSCHECK_LISTEN=" + address, "CROSSCHECK_DATA_DIR=" + s.DataDir,
		"CROSSCHECK_BACKOFF=50ms", "CROSSCHECK_LOG_FORMAT=text",
	}, settings)
	tb.Cleanup(func() {
		s.Kill()
		if log := s.Log(); tb.Failed() {
			tb.Logf("the service's log ends:\n%s", log[max(0, len(log)-16<<10):])
		}
	})
	return s
}

func (s *Service) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		s.tb.Fatal(err)
	}
	cmd := exec.CommandContext(context.Background(), self, args...)
	cmd.Args[0], cmd.Env = programName, s.Env
	return cmd
}

// Command runs another command of the program with the service's settings.
func (s *Service) Command(args ...string) (output string, exitStatus int) {
	s.tb.Helper()
	cmd := s.command(args...)
	out, err := cmd.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		s.tb.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// Start starts the process unless it is running, and waits until it is ready or has been killed.
func (s *Service) Start() {
	s.tb.Helper()
	if s.Running() {
		return
	}
	cmd := s.command("serve")
	// In a group of its own, its git processes can die with it, as they do in a container.
	cmd.Stderr, cmd.SysProcAttr = logWriter{s}, &syscall.SysProcAttr{Setpgid: true}
	s.mu.Lock()
	err := cmd.Start()
	s.process = cmd
	s.mu.Unlock()
	if err != nil {
		s.tb.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.process = nil
		if status := cmd.ProcessState.ExitCode(); status > 0 {
			s.tb.Errorf("the service ended with status %d", status)
		}
	}()
	s.h.Await("the service to be ready", func() bool { status, _ := s.Get("/readyz"); return status == http.StatusOK || !s.Running() })
}

// Running reports whether the process is there.
func (s *Service) Running() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.process != nil
}

// Kill is kill -9, and waits for the end. Any goroutine may call it.
func (s *Service) Kill() { s.end(-1, syscall.SIGKILL) }

// Stop sends SIGTERM, and waits for the end.
func (s *Service) Stop() { s.end(1, syscall.SIGTERM) }

// end signals the process, or with a negative sign its group.
func (s *Service) end(sign int, signal syscall.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cmd := s.process
	if cmd == nil {
		return
	}
	_ = syscall.Kill(sign*cmd.Process.Pid, signal)
	for s.process == cmd {
		s.mu.Unlock()
		time.Sleep(5 * time.Millisecond)
		s.mu.Lock()
	}
}

type logWriter struct{ s *Service }

func (w logWriter) Write(text []byte) (int, error) {
	w.s.mu.Lock()
	defer w.s.mu.Unlock()
	return w.s.log.Write(text)
}

// Log is all that the service has logged, over its restarts.
func (s *Service) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// Get gives the status 0 when nothing answers.
func (s *Service) Get(path string) (status int, body string) {
	return s.Request(http.MethodGet, path, nil, nil)
}

// Request is Get for any method.
func (s *Service) Request(method, path string, header http.Header, content []byte) (status int, body string) {
	request, err := http.NewRequestWithContext(context.Background(), method, s.URL+path, bytes.NewReader(content))
	if err != nil {
		return 0, err.Error()
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// Metric sums the series that start with any of the prefixes, in one scrape. It is -1 when nothing answers.
func (s *Service) Metric(prefixes ...string) (sum float64) {
	status, page := s.Get("/metrics")
	if status != http.StatusOK {
		return -1
	}
	for line := range strings.Lines(page) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) }) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			sum += value
		}
	}
	return sum
}

// Idle reports whether the service answers, and no task is waiting or running.
func (s *Service) Idle() bool {
	return s.Metric(`crosscheck_tasks{state="waiting"}`, `crosscheck_tasks{state="running"}`) == 0
}

// Settle waits until the service is idle. It knows nothing of webhooks that are still on their way: see Do.
func (s *Service) Settle() {
	s.tb.Helper()
	s.h.Await("the queue to empty", s.Idle)
}

// Do runs an action, and waits until a review has ended since, and the service is idle.
func (s *Service) Do(action func()) {
	s.tb.Helper()
	s.Settle()
	before := s.Metric("crosscheck_verdicts_total")
	action()
	s.h.Await("a review", func() bool { return s.Metric("crosscheck_verdicts_total") > before })
	s.Settle()
}
