package policy

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"crosscheck/internal/config"
	"crosscheck/internal/expression"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
)

func (j *judgement) matchingFiles(tree *git.Tree) []string {
	var names []string
	for _, entry := range tree.Files() {
		// A glob that names a folder means the documents in it, not its README.
		isDocument := slices.Contains([]string{".yaml", ".yml", ".json", ".hujson", ".jsonc"}, path.Ext(entry.Path))
		if j.Files.Match(entry.Path) && (isDocument || !j.Files.Match(path.Dir(entry.Path))) {
			names = append(names, entry.Path)
		}
	}
	return names
}

// fileUnits returns every named file if any of them is in scope, since each may be compared with the others.
func (j *judgement) fileUnits(context.Context) ([]unit, error) {
	tree, earlier := j.side.Tree, j.side.Tree
	names := j.matchingFiles(tree)
	for _, glob := range j.Files {
		if !slices.ContainsFunc(names, glob.Match) {
			j.unmatched(glob, "file")
		}
	}
	j.side.DependsOn(names...)
	inScope := slices.ContainsFunc(names, j.side.InScope)
	if change := j.side.Change; change != nil {
		earlier, inScope = change.Base.Tree, slices.ContainsFunc(change.Diff.Paths(), j.Files.Match)
	}
	if !inScope {
		return nil, nil
	}
	files := sync.OnceValue(func() expression.Value { return firstDocuments(tree, names, j.reader.Document) })
	pastFiles := sync.OnceValue(func() expression.Value {
		return firstDocuments(earlier, j.matchingFiles(earlier), j.reader.PastDocument)
	})

	var units []unit
	for _, name := range names {
		u := unit{name: finding.Code(name), Position: finding.Position{Path: name}}
		documents, err := readDocuments(tree, name)
		if err != nil {
			if syntax, isSyntax := errors.AsType[*syntaxError](err); isSyntax {
				u.Line = syntax.line
			}
			j.dead = j.add(j.dead, u, view{}, nil, config.ExpectError, "Reading fails with "+finding.Code(err.Error()))
			continue
		}
		past := sync.OnceValues(func() ([]*kube.Object, error) { return j.pastDocuments(earlier, name) })
		for i, document := range documents {
			u.views = append(u.views, view{root: document, variables: expression.Variables{
				"path": constant(expression.Of(name)), "files": files, "before.files": pastFiles,
				"file":        constant(j.reader.Document(document)),
				"before.file": sync.OnceValue(func() expression.Value { return j.counterpart(past, document, i) }),
			}})
		}
		units = append(units, u)
	}
	return units, nil
}

// pastDocuments follows a file that the change moved, and gives none for one that it added.
func (j *judgement) pastDocuments(earlier *git.Tree, name string) ([]*kube.Object, error) {
	if !earlier.Has(name) {
		if change, changed := j.side.Change.Diff.File(name); changed && change.OldPath != "" {
			name = change.OldPath
		}
	}
	if !earlier.Has(name) {
		return nil, nil
	}
	return readDocuments(earlier, name)
}

// counterpart is the document as it was: in a file of several objects the one of that kind and name,
// and otherwise the one in that place. It is null for a new one.
func (j *judgement) counterpart(past func() ([]*kube.Object, error), document *kube.Object, index int) expression.Value {
	documents, err := past()
	if err != nil {
		return expression.Failure(fmt.Errorf("the file before the change: %w", err))
	}
	if document.Kind != "" && len(documents) > 1 {
		index = slices.IndexFunc(documents, func(old *kube.Object) bool { return old.Kind == document.Kind && old.Name == document.Name })
	}
	if index < 0 || index >= len(documents) {
		return expression.Of(nil)
	}
	return j.reader.PastDocument(documents[index])
}

func firstDocuments(tree *git.Tree, names []string, value func(*kube.Object) expression.Value) expression.Value {
	files := map[string]any{}
	for _, name := range names {
		documents, err := readDocuments(tree, name)
		if err != nil {
			return expression.Failure(fmt.Errorf("%s: %w", name, err))
		}
		files[name] = value(documents[0])
	}
	return expression.Of(files)
}

type syntaxError struct {
	line    int
	problem string
}

func (e *syntaxError) Error() string { return e.problem }

// readDocuments gives at least one document, or an error.
func readDocuments(tree *git.Tree, name string) ([]*kube.Object, error) {
	text, err := tree.ReadText(name)
	if err != nil {
		return nil, err
	}
	if extension := path.Ext(name); extension != ".yaml" && extension != ".yml" {
		node, err := parseJSON(text)
		if err == nil {
			return []*kube.Object{kube.Verbatim(name, node, 0)}, nil
		}
		if strings.Contains(extension, "json") {
			return nil, err
		}
	}
	var documents []*kube.Object
	for _, document := range new(manifest.Reader).File(text) {
		if document.Err != nil {
			return nil, &syntaxError{document.Offset + document.Err.Line, document.Err.Message}
		}
		documents = append(documents, kube.Verbatim(name, document.Node, document.Offset))
	}
	if len(documents) == 0 {
		return nil, errors.New("the file is empty")
	}
	return documents, nil
}
