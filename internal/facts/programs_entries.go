package facts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/git"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/review"
	"crosscheck/internal/source"
	"crosscheck/internal/source/golang"
	"crosscheck/internal/source/node"
	"crosscheck/internal/source/program"
	"crosscheck/internal/source/python"
)

// entryKey names a program by its content, so that both sides and every configuration share it.
type entryKey struct {
	entry  string
	inputs digest
}

type digest [sha256.Size]byte

func identify(entry source.Entry) string {
	return fmt.Sprintf("%s %q %t %t %q", entry.ID(), entry.Callable, entry.Imported, entry.Kopf, entry.Roots)
}

// behaviorOf analyses an entry whose source is in the tree. The result is shared.
func behaviorOf(ctx context.Context, side *review.Side, tree *git.Tree, entry source.Entry) (*source.Behavior, error) {
	inputs, err := digestOf(side, tree, entry)
	if err != nil {
		return nil, err
	}
	key := entryKey{identify(entry), inputs}
	switch entry.Language {
	case source.Go:
		loaded, err := review.Memo(side, key, func() (*golang.Program, error) { return golang.Load(ctx, tree, entry.Path) })
		if err != nil {
			return nil, err
		}
		behavior, err := loaded.Behavior(ctx, entry.Invocation)
		return &behavior, err
	case source.Python:
		loaded, _ := shared(side, key, entry, func() (*python.Program, error) { return newPython(side, tree, entry), nil })
		return loaded.Behavior(ctx, entry.Invocation)
	}
	return shared(side, key, entry, func() (*source.Behavior, error) { return node.Analyze(ctx, tree, entry) })
}

// shared memoises, unless the entry's source is in a manifest, which the key does not cover.
func shared[T any](side *review.Side, key entryKey, entry source.Entry, compute func() (T, error)) (T, error) {
	if entry.Inline != nil {
		return compute()
	}
	return review.Memo(side, key, compute)
}

func newPython(side *review.Side, tree *git.Tree, entry source.Entry) *python.Program {
	cache, _ := review.Memo(side, struct{}{}, func() (*python.Cache, error) { return &python.Cache{}, nil })
	return &python.Program{Tree: tree, Cache: cache, Entry: entry, Resources: func() *resources.Table { return definedResources(side, tree) }}
}

type inputsKey struct{ tree, entry string }

// digestOf hashes the files that the analysis of an entry may read.
func digestOf(side *review.Side, tree *git.Tree, entry source.Entry) (digest, error) {
	return review.Memo(side, inputsKey{tree.ID(), identify(entry)}, func() (digest, error) {
		files, err := inputFiles(tree, entry)
		files = slices.Compact(slices.Sorted(slices.Values(files)))
		hash := sha256.New()
		for _, name := range files {
			target, _ := tree.Lookup(name) // A link that leads nowhere has no content to tell apart.
			fmt.Fprintf(hash, "%s\x00%s\x00", name, target.Hash)
			if folder := path.Dir(name); folder != "." {
				name = folder // A file that the base adds there may count too.
			}
			if tree == side.Tree {
				side.DependsOn(name)
			}
		}
		return digest(hash.Sum(nil)), err
	})
}

func inputFiles(tree *git.Tree, entry source.Entry) (files []string, err error) {
	roots, accepts := entry.Roots, func(name string) bool { return strings.HasSuffix(name, ".py") }
	switch {
	case entry.Language == source.Go:
		return golang.Inputs(tree, entry.Path)
	case entry.Language == source.Node && entry.Inline == nil:
		roots, accepts = []string{"."}, node.IsSource
	case entry.Language == source.Python && len(roots) > 0:
		files = definitionFiles(tree)
	}
	for _, root := range roots {
		for _, file := range tree.Under(root) {
			if accepts(file.Path) && program.IsSource(file.Path) {
				files = append(files, file.Path)
			}
		}
	}
	return append(files, entry.Path), nil
}
