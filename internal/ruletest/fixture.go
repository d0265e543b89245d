package ruletest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/git"
	"crosscheck/internal/git/author"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/review"
)

// Fixture is a repository and a change to it.
type Fixture struct {
	// Files holds the archive's files by their names in it.
	Files map[string]string
	// World, if set, stands in for the forge.
	World review.World
	// Adjust, if set, edits the request before the review.
	Adjust func(*review.Request)
}

// Edit makes the pull request replace the first occurrence of old in a file.
func (f *Fixture) Edit(tb testing.TB, path, old, replacement string) {
	tb.Helper()
	text := cmp.Or(f.Files["head/"+path], f.Files["base/"+path])
	if !strings.Contains(text, old) {
		tb.Fatalf("%s does not hold %q", path, old)
	}
	f.Files["head/"+path] = strings.Replace(text, old, replacement, 1)
}

func (f *Fixture) under(dir string) gittest.Files {
	files := gittest.Files{}
	for name, content := range f.Files {
		path, ok := strings.CutPrefix(name, dir+"/")
		if !ok {
			continue
		}
		if target, isLink := strings.CutPrefix(content, "<link "); isLink {
			content = author.Link(strings.TrimSuffix(target, ">\n"))
		} else if strings.TrimSpace(content) == "<deleted>" {
			content = author.Delete
		}
		files[path] = content
	}
	return files
}

// Request builds the fixture in a real repository. With no change, HeadCommit is empty.
func (f *Fixture) Request(tb testing.TB) review.Request {
	tb.Helper()
	repo := gittest.New(tb)
	fork := repo.Commit("main", "Start", f.under("base"))
	request := review.Request{
		BaseCommit:  fork,
		PullRequest: review.PullRequest{Title: strings.TrimSpace(f.Files["title"]), Body: f.Files["body"]},
		World:       f.world(tb),
	}
	_, hasBody := f.Files["body"]
	if head := f.under("head"); len(head) > 0 || hasBody {
		request.HeadCommit = repo.Commit("change", cmp.Or(f.Files["message"], "Change"), head, fork)
	}
	for n := 2; len(f.under(fmt.Sprint("head-", n))) > 0; n++ {
		request.HeadCommit = repo.Commit("change", "Change more", f.under(fmt.Sprint("head-", n)), request.HeadCommit)
	}
	if moved := f.under("moved"); len(moved) > 0 {
		request.BaseCommit = repo.Commit("main", "Move on", moved, fork)
	}
	for _, dir := range f.folders("") {
		var number int
		if _, err := fmt.Sscanf(dir, "sibling-%d", &number); err == nil {
			request.Siblings = append(request.Siblings, review.Sibling{Number: number, Commit: repo.Commit(dir, dir, f.under(dir), fork)})
		}
	}
	request.Repo = repo.Open()
	if f.Adjust != nil {
		f.Adjust(&request)
	}
	return request
}

func (f *Fixture) folders(prefix string) []string {
	found := map[string]bool{}
	for name := range f.Files {
		rest, ok := strings.CutPrefix(name, prefix)
		if dir, _, isFolder := strings.Cut(rest, "/"); ok && isFolder {
			found[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// Report reviews the fixture, or audits it if it holds no change.
func (f *Fixture) Report(tb testing.TB, rules ...review.Rule) *review.Report {
	tb.Helper()
	report, err := judge(tb.Context(), review.Engine{Rules: rules}, f.Request(tb))
	if err != nil {
		tb.Fatal(err)
	}
	return report
}

func judge(ctx context.Context, engine review.Engine, request review.Request) (*review.Report, error) {
	if request.HeadCommit != "" {
		return engine.Review(ctx, request)
	}
	tree, err := request.Repo.Tree(ctx, request.BaseCommit)
	if err != nil {
		return nil, err
	}
	side, err := engine.Open(tree, request.World)
	if err != nil {
		return nil, err
	}
	defer side.Close()
	return engine.Audit(ctx, side, request.BaseCommit)
}

// Side opens a tree of the files for facts to be asked of it.
func Side(tb testing.TB, files gittest.Files, paths ...string) *review.Side {
	tb.Helper()
	side, err := review.Engine{}.Open(gittest.Tree(tb, files), nil, paths...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(side.Close)
	return side
}

type linkedWorld struct {
	review.World
	repositories map[string]review.Linked
}

func (f *Fixture) world(tb testing.TB) review.World {
	tb.Helper()
	world := linkedWorld{World: f.World, repositories: map[string]review.Linked{}}
	if f.World == nil {
		world.World = review.Offline{}
	}
	for _, name := range f.folders("linked/") {
		tree := gittest.Tree(tb, f.under("linked/"+name))
		world.repositories["example/"+name] = review.Linked{Tree: tree, Commit: tree.ID()}
	}
	return world
}

// Linked gives linked/NAME@REF where the fixture has it, and otherwise linked/NAME.
func (w linkedWorld) Linked(ctx context.Context, repository, ref string) (review.Linked, error) {
	for _, name := range []string{repository + "@" + ref, repository} {
		if linked, ok := w.repositories[name]; ok {
			return linked, nil
		}
	}
	for name := range w.repositories {
		if strings.HasPrefix(name, repository+"@") {
			return review.Linked{}, git.ErrUnknownRevision
		}
	}
	return w.World.Linked(ctx, repository, ref)
}
