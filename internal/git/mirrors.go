package git

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// ErrOverBudget is wrapped by a fetch of a repository that alone exceeds the budget of all mirrors.
var ErrOverBudget = errors.New("the repository is larger than the disk budget for mirrors")

// measureEvery spares a busy mirror a walk of its files after each fetch.
const measureEvery = time.Minute

// Mirrors keeps the mirrors in one folder within a budget, by removing those unused for longest.
// One process owns the folder.
type Mirrors struct {
	dir    string
	budget int64

	mu      sync.Mutex
	mirrors map[string]*Mirror
}

// OpenMirrors takes over a folder, with the mirrors that an earlier process left in it.
func OpenMirrors(dir string, budget int64) (*Mirrors, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the folder for mirrors: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	pool := &Mirrors{dir: dir, budget: budget, mirrors: map[string]*Mirror{}}
	for _, entry := range entries {
		m := pool.entry(entry.Name())
		if m.size, m.used = diskUse(m.Dir); m.size > budget {
			err = errors.Join(err, m.discard())
		}
	}
	return pool, errors.Join(err, pool.evict())
}

func (p *Mirrors) entry(folder string) *Mirror {
	if p.mirrors[folder] == nil {
		p.mirrors[folder] = &Mirror{Dir: filepath.Join(p.dir, folder), pool: p, turn: make(chan struct{}, 1), oversize: map[string]bool{}}
	}
	return p.mirrors[folder]
}

// Use returns the mirror of that name, which may be empty. It is not evicted before Release.
func (p *Mirrors) Use(name string) *Mirror {
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.entry(url.QueryEscape(name) + ".git")
	m.users++
	m.used = time.Now()
	return m
}

// Release ends one Use.
func (m *Mirror) Release() {
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	m.users--
}

// admit refuses a repository that is known to be too large, without fetching it again.
func (p *Mirrors) admit(m *Mirror) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.check(m.size)
}

func (p *Mirrors) check(size int64) error {
	if size > p.budget {
		return fmt.Errorf("%w: %d MiB against %d MiB", ErrOverBudget, size>>20, p.budget>>20)
	}
	return nil
}

// account measures a mirror after a fetch, and makes room for it. If commits that were just
// pinned break the budget, they are blamed, so that one pull request cannot stop the others.
func (p *Mirrors) account(m *Mirror, pinned []string) error {
	if len(pinned) == 0 && time.Since(m.measured) < measureEvery {
		return nil
	}
	m.measured = time.Now()
	size, _ := diskUse(m.Dir)
	excess := p.check(size)
	if excess != nil && len(pinned) > 0 {
		size = 0
		for _, commit := range pinned {
			m.oversize[commit] = true
		}
	}
	p.mu.Lock()
	m.size = size
	p.mu.Unlock()
	if excess != nil {
		return errors.Join(excess, m.discard())
	}
	return p.evict()
}

func (p *Mirrors) evict() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var total int64
	for _, m := range slices.SortedFunc(maps.Values(p.mirrors), func(a, b *Mirror) int { return b.used.Compare(a.used) }) {
		if m.size > p.budget {
			continue // Already removed; the entry remembers why.
		}
		if m.users > 0 || total+m.size <= p.budget {
			total += m.size
			continue
		}
		delete(p.mirrors, filepath.Base(m.Dir))
		if err := m.discard(); err != nil {
			return err
		}
	}
	return nil
}

func diskUse(dir string) (size int64, changed time.Time) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
			if info.ModTime().After(changed) {
				changed = info.ModTime()
			}
		}
		return nil
	})
	return size, changed
}
