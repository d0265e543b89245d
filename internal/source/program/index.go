// Package program ties a container to its source. It works out which image the container runs,
// how the repository builds that image, and which programs its command then starts.
package program

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/source/golang"
)

// Index is what a tree says about how its programs are built. Beyond the names of files it reads
// nothing until asked. It is safe for concurrent use.
type Index struct {
	tree *git.Tree
	// repo names a linked repository in positions.
	repo        string
	dockerfiles []string
	// buildFiles may hold the commands that build binaries and images.
	buildFiles []string
	// manifests are go.mod, pyproject.toml and their like.
	manifests []string
	charts    []string

	// productCharts are the charts of a repository that has only one or two.
	productCharts func() []namedChart
	projects      func() []project
	recipes       func() *recipes
	mains         func() []string
	images        sync.Map
}

// NewIndex lists a tree's build files. The name of its repository is empty for the one under review.
func NewIndex(ctx context.Context, tree *git.Tree, repo string) *Index {
	x := &Index{tree: tree, repo: repo}
	hasGo := false
	for _, entry := range tree.Files() {
		switch name := entry.Path; {
		case vendored(name):
		case isDockerfile(name):
			x.dockerfiles = append(x.dockerfiles, name)
		case isManifest(name):
			x.manifests = append(x.manifests, name)
		case path.Base(name) == "Chart.yaml":
			x.charts = append(x.charts, name)
		case recipeKind(name) != noRecipe:
			x.buildFiles = append(x.buildFiles, name)
		case strings.HasSuffix(name, ".go"):
			hasGo = true
		}
	}
	for _, paths := range [][]string{x.dockerfiles, x.manifests, x.buildFiles} {
		slices.SortStableFunc(paths, func(a, b string) int { return remoteness(a) - remoteness(b) })
	}
	x.productCharts = sync.OnceValue(x.readProductCharts)
	x.projects = sync.OnceValue(x.readProjects)
	x.recipes = sync.OnceValue(func() *recipes { return x.readRecipes(ctx) })
	x.mains = sync.OnceValue(func() []string {
		if !hasGo {
			return nil
		}
		mains := golang.Mains(tree) // What cannot be read is not linked, and so not covered.
		return mains
	})
	return x
}

const maxBuildFileSize = 1 << 20

func (x *Index) read(name string) string {
	text, _ := x.tree.ReadText(name) // A build file that cannot be read links nothing.
	if len(text) > maxBuildFileSize {
		return ""
	}
	return text
}

func (x *Index) at(name string, line int) finding.Position {
	return finding.Position{Repo: x.repo, Path: name, Line: line}
}

func (x *Index) isFile(name string) bool {
	entry, err := x.tree.Lookup(name)
	return err == nil && !entry.Mode.IsDir()
}

func (x *Index) isDir(name string) bool {
	entry, err := x.tree.Lookup(name)
	return name == "." || err == nil && entry.Mode.IsDir()
}

func inFolder(name string, folders ...string) bool {
	for segment := range strings.SplitSeq(path.Dir(name), "/") {
		if slices.Contains(folders, segment) {
			return true
		}
	}
	return false
}

func vendored(name string) bool {
	return inFolder(name, "vendor", "node_modules", "site-packages", "third_party", "testdata", ".venv")
}

// auxiliary reports whether a file serves tests, examples or development, and so is not what ships.
func auxiliary(name string) bool {
	return inFolder(name, "test", "tests", "testing", "e2e", "example", "examples", "samples", "docs", "hack", "tools",
		"codegen", "ci", "dev", ".devcontainer", "fixtures", "benchmarks")
}

// remoteness ranks the files that most likely describe the shipped product first.
func remoteness(name string) int {
	rank := 2 * strings.Count(name, "/")
	if base := path.Base(name); isDockerfile(name) && base != "Dockerfile" && base != "Containerfile" {
		rank++
	}
	if auxiliary(name) {
		rank += 100
	}
	return rank
}

var dockerfileName = regexp.MustCompile(`(?i)^(?:(.+)[._-])?(?:dockerfile|containerfile)(?:[._-](.+))?$`)

func isDockerfile(name string) bool {
	base := path.Base(name)
	if !strings.Contains(base, "erfile") {
		return false
	}
	switch path.Ext(base) {
	case ".dockerignore", ".md", ".go", ".py", ".sh", ".yaml", ".yml", ".json", ".js", ".ts":
		return false
	}
	return dockerfileName.MatchString(base)
}

func isManifest(name string) bool {
	switch path.Base(name) {
	case "go.mod", "pyproject.toml", "setup.py", "setup.cfg", "package.json":
		return true
	}
	return false
}

// IsBuildFile reports whether a file can change which program an image runs.
func IsBuildFile(name string) bool {
	kind := recipeKind(name)
	return !vendored(name) && (isDockerfile(name) || isManifest(name) || kind != noRecipe && kind != scriptRecipe && kind != workflowRecipe)
}

// IsSource reports, by its name alone, whether a file can be part of a program that is analysed.
func IsSource(name string) bool {
	if vendored(name) || strings.HasSuffix(name, "_test.go") {
		return false
	}
	switch base := path.Base(name); path.Ext(base) {
	case ".go", ".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts":
		return true
	case "":
		// A script may have no extension; LICENSE, OWNERS and their like are in capitals.
		return base != strings.ToUpper(base)
	}
	return false
}
