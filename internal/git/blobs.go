package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxBlobSize is the size of the largest file that is read.
	MaxBlobSize = 16 << 20
	// cacheBudget bounds the blobs kept in memory, where both sides of a change share them.
	cacheBudget = 128 << 20
)

var (
	// ErrTooLarge is wrapped by a read of a file larger than MaxBlobSize.
	ErrTooLarge = fmt.Errorf("the file is larger than %d MiB", MaxBlobSize>>20)
	// ErrMissingBlob is wrapped by a read of a file that a partial clone lists but does not hold.
	ErrMissingBlob = errors.New("the repository does not hold the file's content")
)

// blobReader reads objects through one long-lived cat-file.
type blobReader struct {
	git runner

	mu       sync.Mutex
	requests io.Writer
	answers  *bufio.Reader
	stop     func()
	closed   bool
	cache    map[string]string
	cached   int
	// failure is the first read of a listed file that git could not serve.
	failure error
}

type objectHeader struct {
	id, kind string
	size     int
}

func (b *blobReader) start() error {
	ctx, cancel := context.WithCancel(context.Background())
	cmd := b.git.command(ctx, "cat-file", "--batch-command")
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		cancel()
		return fmt.Errorf("git cat-file: %w", err)
	}
	b.requests, b.answers = stdin, bufio.NewReaderSize(stdout, 64<<10)
	b.stop = func() {
		cancel()
		_ = cmd.Wait() // It was killed on purpose.
		b.stop = nil
	}
	return nil
}

func (b *blobReader) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	if b.stop != nil {
		b.stop()
	}
}

func (b *blobReader) ask(verb, name string) (objectHeader, error) {
	if b.closed {
		return objectHeader{}, fs.ErrClosed
	}
	if strings.ContainsAny(name, "\r\n") {
		return objectHeader{}, fs.ErrInvalid
	}
	if b.stop == nil {
		if err := b.start(); err != nil {
			return objectHeader{}, err
		}
	}
	_, writeErr := io.WriteString(b.requests, verb+" "+name+"\n")
	line, readErr := b.answers.ReadString('\n')
	if err := errors.Join(writeErr, readErr); err != nil {
		b.stop()
		return objectHeader{}, fmt.Errorf("git cat-file: %w", err)
	}
	fields := strings.Fields(line)
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil {
		return objectHeader{}, ErrMissingBlob
	}
	return objectHeader{id: fields[0], kind: fields[1], size: size}, nil
}

func (b *blobReader) info(name string) (objectHeader, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ask("info", name)
}

func (b *blobReader) read(id string) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if content, ok := b.cache[id]; ok {
		return content, nil
	}
	header, err := b.ask("contents", id)
	if err != nil {
		b.failure = cmp.Or(b.failure, err)
		return "", err
	}
	if header.size > MaxBlobSize {
		b.stop() // Cheaper than draining it.
		return "", ErrTooLarge
	}
	withNewline := make([]byte, header.size+1)
	if _, err := io.ReadFull(b.answers, withNewline); err != nil {
		b.stop()
		b.failure = cmp.Or(b.failure, err)
		return "", fmt.Errorf("git cat-file: %w", err)
	}
	content := string(withNewline[:header.size])
	if b.cached+len(content) <= cacheBudget {
		b.cache[id] = content
		b.cached += len(content)
	}
	return content, nil
}

// Intact wraps ErrMissingBlob once a file's content could not be read. That is usual in a partial
// clone; in a whole one it means damage, and that what was concluded cannot be trusted.
func (r *Repo) Intact() error {
	r.blobs.mu.Lock()
	defer r.blobs.mu.Unlock()
	if r.blobs.failure == nil || errors.Is(r.blobs.failure, ErrMissingBlob) {
		return r.blobs.failure
	}
	return fmt.Errorf("%w: %w", ErrMissingBlob, r.blobs.failure)
}

// ReadText reads one file of a commit without listing its tree, which suits a look at many
// commits. It does not follow symbolic links. A file that is absent gives fs.ErrNotExist.
func (r *Repo) ReadText(commit, path string) (string, error) {
	header, err := r.blobs.info(commit + ":" + path)
	if errors.Is(err, ErrMissingBlob) || err == nil && header.kind != "blob" {
		err = fs.ErrNotExist
	}
	var content string
	if err == nil {
		content, err = r.blobs.read(header.id)
	}
	if err != nil {
		return "", &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return Text(content), nil
}

// Text turns a file as it was saved into UTF-8 with plain newlines and no byte order mark.
func Text(content string) string {
	if content != "" && content[0] >= 0xEF {
		if decoded, _, err := transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), content); err == nil {
			content = decoded
		}
	}
	return strings.ReplaceAll(content, "\r\n", "\n")
}

// Hash is the id of the file at a path of a commit, and empty if there is none.
func (r *Repo) Hash(commit, path string) string {
	header, _ := r.blobs.info(commit + ":" + path)
	return header.id
}
