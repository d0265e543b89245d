package kustomize

import (
	"io/fs"
	"path"
	"path/filepath"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"crosscheck/internal/kube/render/wire"
)

// files is what a build reads. Kustomize's own file system in memory takes only ASCII names
// without blanks; an empty one stands behind this for the methods that a build does not call.
type files struct {
	filesys.FileSystem
	data    map[string][]byte
	folders map[string]bool
}

func newFiles(list []wire.File) files {
	f := files{FileSystem: filesys.MakeFsInMemory(), data: map[string][]byte{}, folders: map[string]bool{}}
	for _, file := range list {
		name := absolute(file.Name)
		f.data[name] = file.Data
		for dir := path.Dir(name); !f.folders[dir]; dir = path.Dir(dir) {
			f.folders[dir] = true
		}
	}
	return f
}

func absolute(name string) string { return path.Join("/", filepath.ToSlash(name)) }

func (f files) ReadFile(name string) ([]byte, error) {
	if data, found := f.data[absolute(name)]; found {
		return data, nil
	}
	return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
}

func (f files) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	if name = absolute(name); f.folders[name] {
		return filesys.ConfirmedDir(name), "", nil
	}
	_, err := f.ReadFile(name)
	return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), err
}
