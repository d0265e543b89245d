package git

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// Open implements fs.FS.
func (t *Tree) Open(name string) (fs.File, error) {
	info, err := t.Stat(name)
	if err != nil {
		return nil, err
	}
	file := &openFile{info: info}
	if info.IsDir() {
		file.unread, err = t.ReadDir(name)
		return file, err
	}
	content, err := t.read(name)
	if err != nil {
		return nil, err
	}
	file.content = strings.NewReader(content)
	return file, nil
}

// ReadFile implements fs.ReadFileFS. It gives the bytes as they are; see ReadText.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	content, err := t.read(name)
	if err != nil {
		return nil, err
	}
	return []byte(content), nil
}

// Stat implements fs.StatFS.
func (t *Tree) Stat(name string) (fs.FileInfo, error) {
	entry, err := t.Lookup(name)
	if err != nil {
		return nil, err
	}
	return fileInfo{name: path.Base(name), entry: entry, blobs: t.blobs}, nil
}

// ReadDir implements fs.ReadDirFS.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	dir, err := t.Lookup(name)
	if err != nil {
		return nil, err
	}
	if !dir.Mode.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: errors.New("not a folder")}
	}
	var entries []fs.DirEntry
	for _, child := range slices.Sorted(slices.Values(t.children[dir.Path])) {
		entries = append(entries, fs.FileInfoToDirEntry(fileInfo{name: path.Base(child), entry: t.entries[child], blobs: t.blobs}))
	}
	return entries, nil
}

type fileInfo struct {
	name  string
	entry Entry
	blobs *blobReader
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Mode() fs.FileMode  { return i.entry.Mode }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) IsDir() bool        { return i.entry.Mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }

// Size is 0 for a blob that is missing; reading it says so.
func (i fileInfo) Size() int64 {
	if i.IsDir() {
		return 0
	}
	header, _ := i.blobs.info(i.entry.Hash)
	return int64(header.size)
}

type openFile struct {
	info    fs.FileInfo
	content *strings.Reader
	unread  []fs.DirEntry
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFile) Close() error               { return nil }

func (f *openFile) Read(buffer []byte) (int, error) {
	if f.content == nil {
		return 0, &fs.PathError{Op: "read", Path: f.info.Name(), Err: fs.ErrInvalid}
	}
	return f.content.Read(buffer)
}

func (f *openFile) ReadDir(limit int) ([]fs.DirEntry, error) {
	if limit > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if limit <= 0 || limit > len(f.unread) {
		limit = len(f.unread)
	}
	entries := f.unread[:limit]
	f.unread = f.unread[limit:]
	return entries, nil
}
