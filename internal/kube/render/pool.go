package render

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"crosscheck/internal/kube/render/wire"
)

// LimitError is a child that was stopped, or that crashed, before it had answered.
type LimitError struct {
	// Reason is prose.
	Reason string
}

func (e *LimitError) Error() string { return e.Reason }

// pool starts children as they are needed and keeps them for the rest of the review.
type pool struct {
	limits wire.Limits
	slots  chan struct{}
	// received sees each output of an exploration while the child works on the next.
	received func(*wire.Output)

	mu     sync.Mutex
	idle   []*child
	closed bool
}

type child struct {
	cmd       *exec.Cmd
	requests  *gob.Encoder
	responses *gob.Decoder
	stderr    headBuffer
	// chart is the key of the last chart that it loaded.
	chart string
}

// patience is how many times the limit on processor time a child may take by the clock. The
// child watches itself; this is for one that cannot.
const patience = 12

// ask returns the outputs that the child gave, even when it did not finish.
func (p *pool) ask(ctx context.Context, request wire.Request) ([]*wire.Output, error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	request.Limits = p.limits
	c, err := p.take(request.Chart)
	if err != nil {
		return nil, err
	}
	deadline, cancel := context.WithTimeout(ctx, patience*p.limits.Time)
	defer cancel()
	spare := context.AfterFunc(deadline, func() { _ = c.cmd.Process.Kill() })
	outputs, err := c.exchange(request, p.received)
	if spared := spare(); spared && err == nil {
		p.put(c)
		return outputs, nil
	}
	c.stop()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return outputs, p.explain(c, deadline.Err() != nil)
}

func (c *child) exchange(request wire.Request, received func(*wire.Output)) ([]*wire.Output, error) {
	if err := c.requests.Encode(request); err != nil {
		return nil, err
	}
	var outputs []*wire.Output
	for {
		var response wire.Response
		if err := c.responses.Decode(&response); err != nil || response.Output == nil {
			return outputs, err
		}
		outputs = append(outputs, response.Output)
		if request.Explore != nil {
			received(response.Output)
		}
	}
}

func (p *pool) explain(c *child, overdue bool) error {
	status, stderr := c.cmd.ProcessState.ExitCode(), string(c.stderr)
	switch {
	case overdue || status == wire.ExitTime:
		return &LimitError{fmt.Sprintf("rendering took more than %s, and was stopped", p.limits.Time.Round(time.Millisecond))}
	case status == wire.ExitMemory || strings.Contains(stderr, "out of memory") || strings.Contains(stderr, "cannot allocate memory"):
		return &LimitError{fmt.Sprintf("rendering needed more than %d MiB of memory, and was stopped", p.limits.Memory>>20)}
	case status == wire.ExitOutput:
		return &LimitError{fmt.Sprintf("rendering gave more than %d MiB of output, and was stopped", p.limits.Output>>20)}
	case strings.Contains(stderr, "stack overflow"):
		return &LimitError{"rendering nested too deeply, and was stopped"}
	case strings.Contains(stderr, "flag provided but not defined"):
		return errors.New("this program cannot render: its main or TestMain must call worker.ServeIfChild")
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	return &LimitError{fmt.Sprintf("the renderer crashed (%s): %s", c.cmd.ProcessState, firstLine)}
}

// take prefers a child that has the chart loaded.
func (p *pool) take(chart *wire.Chart) (*child, error) {
	key := ""
	if chart != nil {
		key = chart.Key
	}
	var c *child
	p.mu.Lock()
	if len(p.idle) > 0 {
		i := max(0, slices.IndexFunc(p.idle, func(idle *child) bool { return idle.chart == key }))
		c = p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	p.mu.Unlock()
	if c == nil {
		var err error
		if c, err = startChild(); err != nil {
			return nil, fmt.Errorf("cannot start the renderer: %w", err)
		}
	}
	c.chart = key
	return c, nil
}

// warm starts children ahead of their requests. One that cannot start is reported when it is needed.
func (p *pool) warm(count int) {
	for range count {
		if c, err := startChild(); err == nil {
			p.put(c)
		}
	}
}

func (p *pool) put(c *child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		c.stop()
	} else {
		p.idle = append(p.idle, c)
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var stopping sync.WaitGroup
	for _, c := range p.idle {
		stopping.Go(c.stop)
	}
	stopping.Wait()
	p.idle, p.closed = nil, true
}

func startChild() (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Linux keeps the running program here even after an upgrade has replaced its file.
	if _, err := os.Stat("/proc/self/exe"); err == nil {
		self = "/proc/self/exe"
	}
	c := &child{cmd: exec.Command(self, wire.ChildFlag)}
	// Nothing is inherited: no token, no proxy and no PATH. One thread renders, and one watches it.
	c.cmd.Env, c.cmd.Dir, c.cmd.Stderr = []string{"GOMAXPROCS=2", "GOGC=400"}, string(os.PathSeparator), &c.stderr
	stdin, inErr := c.cmd.StdinPipe()
	stdout, outErr := c.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, c.cmd.Start()); err != nil {
		return nil, err
	}
	c.requests, c.responses = gob.NewEncoder(stdin), gob.NewDecoder(bufio.NewReaderSize(stdout, 1<<16))
	return c, nil
}

func (c *child) stop() {
	// Both fail for a child that has exited by itself, whose status is what matters then.
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait()
}

// headBuffer keeps the start of a crash report, and drops the warnings that libraries print.
type headBuffer []byte

func (b *headBuffer) Write(data []byte) (int, error) {
	const kept = 4 << 10
	if len(*b) < kept && !strings.HasPrefix(string(data), "# Warning") {
		*b = append(*b, data[:min(len(data), kept)]...)
	}
	return len(data), nil
}
