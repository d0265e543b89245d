package routes

import (
	"path"
	"slices"
	"strings"
)

// IsAside reports whether a file lies where test data, examples and vendored trees are kept.
func IsAside(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return slices.Contains(asideFolders, strings.ToLower(folder))
	})
}
