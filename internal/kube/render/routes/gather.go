package routes

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

// Key stands for all that a route is rendered from: routes with equal keys render the same.
func (c *Catalog) Key(route *Route) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%#v", *route)
	for _, input := range route.Inputs {
		fmt.Fprintf(hash, " %s", c.Tree.Hash(input))
	}
	return string(hash.Sum(nil))
}

const (
	maxChartBytes = 32 << 20
	maxChartFiles = 20_000
)

// ErrChartTooLarge is returned for a chart that is larger than any real one.
var ErrChartTooLarge = fmt.Errorf("the chart has more than %d MiB or %d files", maxChartBytes>>20, maxChartFiles)

// gatherer reads a chart's files as Helm would find them after `helm dependency build`.
type gatherer struct {
	*Catalog
	// listed holds files whose Data is not read yet.
	listed  []wire.File
	missing []wire.Missing
	// visited counts entries, of which links to folders can make any number.
	visited int
	// open holds the folders being listed, to notice a link or a dependency that leads back.
	open []string
}

// Chart reads a Helm route for the child, and lists the files that it had to do without.
func (c *Catalog) Chart(route *Route) (*wire.Chart, []wire.Missing, error) {
	g := &gatherer{Catalog: c, missing: slices.Clone(route.Release.Missing)}
	if g.list(route.Dir, ""); g.visited > maxChartFiles {
		return nil, nil, ErrChartTooLarge
	}
	chart := &wire.Chart{Key: c.Key(route), Namespace: route.Namespace, Set: route.Release.Set}
	// Other files matter only to templates that read them, and can be many.
	readsFiles, size := false, 0
	for _, essential := range []bool{true, false} {
		for _, file := range g.listed {
			if isEssential(file.Name) != essential || !essential && !readsFiles || !g.read(&file) {
				continue
			}
			if size += len(file.Data); size > maxChartBytes {
				return nil, nil, ErrChartTooLarge
			}
			readsFiles = readsFiles || strings.Contains(string(file.Data), ".Files")
			chart.Files = append(chart.Files, file)
		}
	}
	for _, file := range route.Release.Values {
		if file.Data != nil || g.read(&file) {
			chart.Values = append(chart.Values, file)
		}
	}
	for _, configuration := range route.Release.Configurations {
		for _, name := range configuration.ValuesFiles {
			if file := (wire.File{Name: name, Source: c.realPath(name)}); g.read(&file) {
				chart.ValuesFiles = append(chart.ValuesFiles, file)
			}
		}
	}
	text, _ := c.Tree.ReadText(c.charts[route.Dir])
	chart.Release = cmp.Or(route.Release.Name, c.metadata(c.charts[route.Dir], text).Get("name").Text())
	return chart, g.missing, nil
}

// AppVersion is that of a Helm route's chart.
func (c *Catalog) AppVersion(route *Route) string {
	file := c.charts[route.Dir]
	if route.Packaging != kube.Helm || file == "" {
		return ""
	}
	text, _ := c.Tree.ReadText(file)
	return c.metadata(file, text).Get("appVersion").Text()
}

func isEssential(name string) bool {
	for strings.HasPrefix(name, "charts/") && strings.Count(name, "/") > 1 {
		name = strings.SplitN(name, "/", 3)[2]
	}
	return strings.HasPrefix(name, "templates/") || strings.HasPrefix(name, "charts/") ||
		slices.Contains([]string{"Chart.yaml", "values.yaml", "requirements.yaml", ".helmignore"}, name)
}

// list adds a folder of the tree under a prefix of the chart.
func (g *gatherer) list(dir, prefix string) {
	if slices.Contains(g.open, dir) {
		g.skip(dir, git.ErrLinkLoop)
		return
	}
	g.open = append(g.open, dir)
	defer func() { g.open = g.open[:len(g.open)-1] }()
	for _, entry := range g.Tree.Under(dir) {
		if g.visited++; g.visited > maxChartFiles {
			return
		}
		name, folder := prefix+strings.TrimPrefix(entry.Path, dir+"/"), path.Dir(entry.Path)
		real, err := g.Tree.Lookup(entry.Path)
		switch {
		case err != nil && isEssential(name):
			g.skip(entry.Path, err)
		case err != nil:
		case real.Mode.IsDir():
			g.list(real.Path, name+"/")
		case g.charts[folder] == entry.Path:
			g.listed = append(g.listed, wire.File{Name: path.Join(path.Dir(name), "Chart.yaml"), Source: real.Path})
			g.listDependencies(folder, path.Dir(name))
		case g.charts[folder] != "" && entry.Path == g.generatedValues(folder):
			g.listed = append(g.listed, wire.File{Name: path.Join(path.Dir(name), "values.yaml"), Source: real.Path})
		default:
			g.listed = append(g.listed, wire.File{Name: name, Source: real.Path})
		}
	}
}

// listDependencies adds the file:// dependencies that the chart's own charts folder lacks.
func (g *gatherer) listDependencies(dir, name string) {
	for _, dependency := range slices.Compact(slices.Sorted(slices.Values(g.localDependencies(dir)))) {
		vendored := path.Join(dir, "charts", path.Base(dependency))
		if g.charts[dependency] == "" || git.Within(dependency, path.Join(dir, "charts")) || g.Tree.Has(vendored) {
			continue
		}
		packed := slices.ContainsFunc(g.Tree.Under(path.Dir(vendored)), func(entry git.Entry) bool {
			version, isNamed := strings.CutPrefix(entry.Path, vendored+"-")
			return isNamed && versionNumber.MatchString(strings.TrimSuffix(version, ".tgz"))
		})
		if !packed {
			g.list(dependency, path.Join(name, "charts", "file-"+strings.ReplaceAll(dependency, "/", "-"))+"/")
		}
	}
}

func (g *gatherer) read(file *wire.File) bool {
	var err error
	if path.Ext(file.Source) == ".tgz" {
		file.Data, err = g.Tree.ReadFile(file.Source)
	} else {
		var text string
		text, err = g.Tree.ReadText(file.Source)
		if path.Base(file.Name) == "Chart.yaml" || file.Source == g.generatedValues(path.Dir(file.Source)) {
			text = stamped(file.Source, text)
		}
		file.Data = []byte(text)
	}
	if err != nil {
		g.skip(file.Source, err)
	}
	return err == nil
}

func (g *gatherer) skip(file string, err error) {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	lost := ""
	if errors.Is(err, fs.ErrNotExist) {
		lost = file
	}
	g.missing = append(g.missing, wire.Missing{
		Lost:     lost,
		Position: finding.Position{Path: file}, Part: "file " + finding.Code(file), Reason: err.Error(),
		Limit: errors.Is(err, git.ErrEscapes) || errors.Is(err, git.ErrLinkLoop) || errors.Is(err, git.ErrTooLarge),
	})
}
