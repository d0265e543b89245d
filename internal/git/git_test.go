package git_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/git"
	"crosscheck/internal/git/author"
	"crosscheck/internal/git/gittest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func paths(entries []git.Entry) []string {
	var all []string
	for _, entry := range entries {
		all = append(all, entry.Path)
	}
	return all
}

func TestTreeIsAFileSystem(t *testing.T) {
	tree := gittest.Tree(t, gittest.Files{"a.txt": "1", "a/b.txt": "2", "a/c/d é.txt": "3", "a-b": "4", "a0": ""})
	if err := fstest.TestFS(tree, "a.txt", "a/b.txt", "a/c/d é.txt"); err != nil {
		t.Error(err)
	}
	if diff := cmp.Diff([]string{"a/b.txt", "a/c/d é.txt"}, paths(tree.Under("a"))); diff != "" {
		t.Error(diff)
	}
}

func TestLinksStayInsideTheTree(t *testing.T) {
	tree := gittest.Tree(t, gittest.Files{
		"shared/values.yaml": "inside",
		"chart/shared":       author.Link("../shared"),
		"chart/twice":        author.Link("./shared//values.yaml"),
		"chart/up":           author.Link("../../outside"),
		"chart/absolute":     author.Link("/outside"),
		"chart/loop":         author.Link("loop"),
		"chart/dangling":     author.Link("nowhere"),
	})
	for name, want := range map[string]error{
		"chart/shared/values.yaml": nil, "chart/twice": nil,
		"chart/up": git.ErrEscapes, "chart/absolute": git.ErrEscapes, "chart/loop": git.ErrLinkLoop,
		"chart/dangling": fs.ErrNotExist, "../outside": fs.ErrInvalid,
	} {
		if text, err := tree.ReadText(name); !errors.Is(err, want) || err == nil && text != "inside" {
			t.Errorf("ReadText(%s) = %q, %v; want %v", name, text, err, want)
		}
	}
}

func TestTextIgnoresHowAFileWasSaved(t *testing.T) {
	for _, saved := range []string{"é\n", "é\r\n", "\xef\xbb\xbfé\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if got := git.Text(saved); got != "é\n" {
			t.Errorf("Text(%q) = %q", saved, got)
		}
	}
}

func TestALargeFileIsRefusedAndTheNextIsRead(t *testing.T) {
	tree := gittest.Tree(t, gittest.Files{"large": strings.Repeat("x", git.MaxBlobSize+1), "small": "ok"})
	if _, err := tree.ReadText("large"); !errors.Is(err, git.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	if text, err := tree.ReadText("small"); text != "ok" {
		t.Errorf("got %q, %v", text, err)
	}
}

func numbered(from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		text.WriteString(strings.Repeat("line", n) + "\n")
	}
	return text.String()
}

func TestDiff(t *testing.T) {
	const odd = "we\"ird\tné w.yaml"
	repo := gittest.New(t)
	base := repo.Commit("main", "Start", gittest.Files{
		"old.txt": numbered(1, 20), "image.png": "\x00\x01", odd: "-- a\r\n", "gone": "bye\n", "link": "file\n",
	})
	head := repo.Commit("change", "Change", gittest.Files{
		"old.txt": author.Delete, "new.txt": "first\n" + numbered(1, 9) + numbered(12, 20),
		"image.png": "\x00\x02", odd: "-- a\r\n++ b", "gone": author.Delete, "link": author.Link("new.txt"),
		".gitattributes": "*.txt -diff\n",
	}, base)
	diff := must(repo.Open().Diff(t.Context(), base, head))
	patch := func(path string) *git.Patch { return must(diff.Patch(t.Context(), path)) }

	if file, _ := diff.File("new.txt"); file.Status != git.Renamed || file.OldPath != "old.txt" || !diff.Touches("old.txt") {
		t.Errorf("the rename is %+v", file)
	}
	for line, want := range map[int]int{1: 0, 2: 1, 6: 5, 10: 9, 11: 12, 19: 20} {
		if got := patch("new.txt").OldLine(line); got != want {
			t.Errorf("OldLine(%d) = %d, want %d", line, got, want)
		}
	}
	if p := patch("new.txt"); !p.Shows(1, 4) || p.Shows(6, 6) || p.Shows(4, 8) || !p.Shows(8, 13) {
		t.Errorf("wrong anchors in %+v", p.Hunks)
	}
	for name, pair := range map[string][2][]git.Line{
		"odd path": {patch(odd).Added(), {{New: 2, Text: "++ b"}}},
		"deleted":  {patch("gone").Removed(), {{Old: 1, Text: "bye"}}},
		"link":     {patch("link").Added(), {{New: 1, Text: "new.txt"}}},
		"binary":   {patch("image.png").Added(), nil},
	} {
		if !slices.Equal(pair[0], pair[1]) {
			t.Errorf("%s: got %+v, want %+v", name, pair[0], pair[1])
		}
	}
}

func TestAMissingBlobHidesOnlyItself(t *testing.T) {
	repo := gittest.New(t)
	base := repo.Commit("main", "Start", gittest.Files{"a.txt": "1\n", "old.bin": "old\n"})
	head := repo.Commit("main", "More", gittest.Files{"a.txt": "2\n", "old.bin": author.Delete, "new.bin": "large\n"}, base)
	blob := repo.Git("rev-parse", head+":new.bin")
	if err := os.Remove(filepath.Join(repo.Dir, "objects", blob[:2], blob[2:])); err != nil {
		t.Fatal(err)
	}
	open := repo.Open()
	if added := must(must(open.Diff(t.Context(), base, head)).Patch(t.Context(), "a.txt")).Added(); len(added) != 1 {
		t.Errorf("added %+v", added)
	}
	tree := must(open.Tree(t.Context(), head))
	if _, err := tree.ReadText("new.bin"); !errors.Is(err, git.ErrMissingBlob) {
		t.Errorf("got %v", err)
	}
	if found := must(tree.Holding(t.Context(), "2")); !slices.Equal(found, []string{"a.txt"}) {
		t.Errorf("found %q", found)
	}
}

func TestMergeWritesNothingToTheRepository(t *testing.T) {
	repo := gittest.New(t)
	fork := repo.Commit("main", "Start", gittest.Files{"a": "1\n", "b": "1\n"})
	ours := repo.Commit("main", "Ours", gittest.Files{"a": "2\n"}, fork)
	clean := repo.Commit("clean", "Clean", gittest.Files{"b": "2\n"}, fork)
	clashing := repo.Commit("clashing", "Clashing", gittest.Files{"a": "3\n"}, fork)
	before := repo.Git("count-objects")
	open := repo.Open()

	merge := must(open.Merge(t.Context(), ours, clean))
	tree := must(open.Tree(t.Context(), merge.Tree))
	if got := must(tree.ReadText("a")) + must(tree.ReadText("b")); got != "2\n2\n" || len(merge.Conflicts) > 0 {
		t.Errorf("merged %q with conflicts %q", got, merge.Conflicts)
	}
	if conflicts := must(open.Merge(t.Context(), ours, clashing)).Conflicts; !slices.Equal(conflicts, []string{"a"}) {
		t.Errorf("conflicts %q", conflicts)
	}
	if after := repo.Git("count-objects"); after != before {
		t.Errorf("objects went from %s to %s", before, after)
	}
}

func TestWorkingCommit(t *testing.T) {
	bare := gittest.New(t)
	head := bare.Commit("main", "Start", gittest.Files{"dir/kept": "1\n", "gone": "1\n", ".gitignore": "*.log\n"})
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "git", "clone", "-q", bare.Dir, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	repo := must(git.Open(t.Context(), filepath.Join(dir, "dir")))
	defer repo.Close()
	if clean := must(repo.WorkingCommit(t.Context())); clean != head {
		t.Errorf("a clean tree gave %s, not HEAD", clean)
	}
	index := must(os.ReadFile(filepath.Join(dir, ".git", "index")))
	if err := errors.Join(os.Remove(filepath.Join(dir, "gone")),
		os.WriteFile(filepath.Join(dir, "new"), nil, 0o600), os.WriteFile(filepath.Join(dir, "x.log"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	tree := must(repo.Tree(t.Context(), must(repo.WorkingCommit(t.Context()))))
	if diff := cmp.Diff([]string{".gitignore", "dir/kept", "new"}, paths(tree.Files())); diff != "" {
		t.Error(diff)
	}
	if !slices.Equal(index, must(os.ReadFile(filepath.Join(dir, ".git", "index")))) {
		t.Error("the user's index changed")
	}
}

func TestARevisionIsNeverAnOption(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("main", "Start", gittest.Files{"a": "1"})
	if _, err := repo.Open().Resolve(t.Context(), "--all"); !errors.Is(err, git.ErrUnknownRevision) {
		t.Errorf("got %v", err)
	}
}
