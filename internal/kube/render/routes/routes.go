// Package routes finds the ways that a repository's manifests are installed, and what each is
// rendered from. It renders nothing, and parses as little as it can.
package routes

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
	"crosscheck/internal/kube/render/overlay"
	"crosscheck/internal/kube/render/wire"
)

// Route is a route with what it takes to render it.
type Route struct {
	kube.Route
	// Files are the manifests of a plain route.
	Files []string
	// Release says how a chart is installed.
	Release Release
	// Unreachable, if set, is why the route cannot be rendered at all. It is prose.
	Unreachable string
}

// Release is one installation of a chart.
type Release struct {
	Name string
	// Values apply in every configuration. One without Data is still to be read from its Source.
	Values []wire.File
	Set    kube.Configuration
	// Configurations are the named ones, the defaults first.
	Configurations []kube.Configuration
	// Configured counts those of them that .crosscheck.yml names.
	Configured int
	// Fixed is set when the values are those of a real installation, so that no others matter.
	Fixed   bool
	Missing []wire.Missing
}

// Catalog is the routes of a tree.
type Catalog struct {
	Tree     *git.Tree
	Overlays *overlay.Graph
	// Routes are sorted by ID.
	Routes []*Route

	reader *manifest.Reader
	config *config.Config
	paths  []string
	// charts maps each chart's folder to its Chart.yaml, or to the file that it is generated from.
	charts map[string]string
}

// Find lists the routes of a tree, or of some paths of it.
func Find(tree *git.Tree, settings *config.Config, paths []string, reader *manifest.Reader) *Catalog {
	c := &Catalog{
		Tree: tree, Overlays: overlay.NewGraph(tree, reader),
		reader: reader, config: settings, paths: paths, charts: findCharts(tree),
	}
	var kustomizations, loose []string
	for _, entry := range tree.Files() {
		switch dir, name := path.Dir(entry.Path), path.Base(entry.Path); {
		case slices.Contains(overlay.FileNames, name) && !c.inChartProper(entry.Path) && c.Overlays.At(dir) != nil:
			kustomizations = append(kustomizations, dir)
		case (isManifestName(name) || isHelmfile(entry.Path)) && c.chartAround(entry.Path) == "" && c.judges(entry.Path):
			loose = append(loose, entry.Path)
		}
	}
	deliveries, manifests := c.scan(loose)
	c.addCharts()
	c.addOverlays(kustomizations, deliveries)
	c.addPlain(manifests, kustomizations)
	c.addDeliveries(deliveries)

	c.Routes = slices.DeleteFunc(c.Routes, func(route *Route) bool { return !c.withinPaths(route) })
	slices.SortStableFunc(c.Routes, func(a, b *Route) int { return cmp.Compare(a.ID, b.ID) })
	for i := 1; i < len(c.Routes); i++ {
		// One folder may hold a chart and a kustomization.
		if route := c.Routes[i]; route.ID == c.Routes[i-1].ID {
			route.ID += "#" + string(route.Packaging)
		}
	}
	return c
}

func isManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// withinPaths keeps a route that is under one of the paths, or that a path is a part of.
func (c *Catalog) withinPaths(route *Route) bool {
	return len(c.paths) == 0 || slices.ContainsFunc(c.paths, func(dir string) bool {
		if git.Within(route.File, dir) || git.Within(route.Dir, dir) {
			return true
		}
		_, isChart := c.charts[dir]
		return !isChart && c.Overlays.At(dir) == nil && route.Reads(dir)
	})
}

// Reads reports whether the route is rendered from a file, or from anything in a folder.
func (r *Route) Reads(name string) bool {
	return slices.ContainsFunc(r.Inputs, func(input string) bool { return git.Within(name, input) || git.Within(input, name) })
}

// Affected lists the routes that read any of the files.
func (c *Catalog) Affected(files []string) []*Route {
	touched := map[string]bool{}
	for _, file := range files {
		for name := file; !touched[name]; name = path.Dir(name) {
			touched[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Routes), func(route *Route) bool {
		return !slices.ContainsFunc(route.Inputs, func(input string) bool { return touched[input] })
	})
}

// IsDocumentation reports whether a file is prose or a picture, which no route is taken to read.
func IsDocumentation(file string) bool {
	name := strings.ToLower(path.Base(file))
	return slices.Contains([]string{".md", ".mdx", ".markdown", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf"}, path.Ext(name)) ||
		slices.Contains([]string{"license", "license.txt", "notice", "owners", "codeowners", "readme", "readme.txt", "readme.md.gotmpl"}, name)
}

// asideFolders hold what is not deployed.
var asideFolders = []string{
	"testdata", "test", "tests", "e2e", "fixtures", "__fixtures__", "__tests__", "test-data", "test_data", "testing",
	"snapshots", "__snapshot__", "__snapshots__", "golden", "goldens",
	"example", "examples", "sample", "samples", "docs", "doc",
	"vendor", "node_modules", "third_party", "third-party", ".github", ".gitea",
}

// asideName matches compound names. The singular is left out: app-test is often an environment.
var asideName = regexp.MustCompile(`^e2e[-_]|[-_](e2e|tests|testdata|fixtures|examples)$`)

func isAside(folder string) bool {
	return slices.Contains(asideFolders, folder) || asideName.MatchString(folder)
}

// judges reports whether a file or folder may be a route. Naming a path overrides the defaults.
func (c *Catalog) judges(name string) bool {
	if c.config.Ignore.Match(name) {
		return false
	}
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if slices.Contains(c.paths, dir) {
			break
		}
		if isAside(strings.ToLower(path.Base(dir))) && !c.isDeployedAnyway(dir) {
			return false
		}
	}
	return true
}

// isDeployedAnyway recognises an environment called test, and a chart called docs or example.
func (c *Catalog) isDeployedAnyway(dir string) bool {
	parent := path.Dir(dir)
	if _, isChart := c.charts[dir]; isChart || path.Base(parent) == "overlays" {
		return true
	}
	return strings.HasPrefix(path.Base(dir), "test") && slices.ContainsFunc([]string{"prod", "production", "staging"}, func(sibling string) bool {
		return c.Tree.Has(path.Join(parent, sibling))
	})
}

// addOverlays adds each kustomization that no other builds on, and each that is deployed by name.
func (c *Catalog) addOverlays(dirs []string, deliveries []delivery) {
	isBase := map[string]bool{}
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !c.judges(dir) })
	for _, dir := range dirs {
		for _, base := range c.Overlays.At(dir).Bases() {
			isBase[base] = isBase[base] || base != dir
		}
	}
	for _, dir := range c.paths {
		delete(isBase, dir)
	}
	for _, d := range deliveries {
		delete(isBase, d.dir)
	}
	for _, dir := range slices.Compact(dirs) {
		k := c.Overlays.At(dir)
		if isBase[dir] && !c.buildsOnItself(k) || k.IsComponent {
			continue
		}
		inputs := map[string]bool{}
		for _, member := range c.Overlays.Closure(dir) {
			for _, input := range member.Inputs() {
				inputs[input], inputs[c.realPath(input)] = true, true
			}
		}
		c.Routes = append(c.Routes, &Route{Route: kube.Route{
			ID: dir, Packaging: kube.Kustomize, Dir: dir, File: k.File, Inputs: slices.Sorted(maps.Keys(inputs)),
		}})
	}
}

// buildsOnItself finds a cycle, which has no leaf and would otherwise vanish unjudged.
func (c *Catalog) buildsOnItself(k *overlay.Kustomization) bool {
	return slices.ContainsFunc(c.Overlays.Closure(k.Dir), func(member *overlay.Kustomization) bool {
		return slices.Contains(member.Bases(), k.Dir)
	})
}

// realPath follows symbolic links where they lead anywhere.
func (c *Catalog) realPath(name string) string {
	if entry, err := c.Tree.Lookup(name); err == nil {
		return entry.Path
	}
	return name
}
