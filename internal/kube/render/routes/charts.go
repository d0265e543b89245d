package routes

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

// generatedChartFile matches the files that a build turns into Chart.yaml.
var generatedChartFile = regexp.MustCompile(`^Chart([-._]\w+)?\.ya?ml(\.\w+)?$`)

func findCharts(tree *git.Tree) map[string]string {
	charts := map[string]string{}
	for _, entry := range tree.Files() {
		dir, name := path.Dir(entry.Path), path.Base(entry.Path)
		if name == "Chart.yaml" || strings.HasPrefix(name, "Chart") && charts[dir] == "" &&
			generatedChartFile.MatchString(name) && tree.Has(path.Join(dir, "templates")) {
			charts[dir] = entry.Path
		}
	}
	return charts
}

// chartAround is the folder of the nearest chart that holds a file. A chart at the top of the
// repository holds only what Helm reads: the rest is the repository's own.
func (c *Catalog) chartAround(file string) string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if _, isChart := c.charts[dir]; isChart {
			return dir
		}
	}
	if _, isChart := c.charts["."]; isChart && (path.Dir(file) == "." || isChartPart(file)) {
		return "."
	}
	return ""
}

// InChart reports whether a file lies in a chart's folder.
func (c *Catalog) InChart(file string) bool { return c.chartAround(file) != "" }

func isChartPart(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return top == "templates" || top == "charts" || top == "crds" || top == "ci"
}

// inChartProper reports whether a file is among a chart's templates or subcharts.
func (c *Catalog) inChartProper(file string) bool {
	dir := c.chartAround(file)
	return dir != "" && isChartPart(strings.TrimPrefix(file, dir+"/"))
}

var libraryType = regexp.MustCompile(`(?m)^type:\s*["']?library\b`)

func (c *Catalog) addCharts() {
	for _, dir := range slices.Sorted(maps.Keys(c.charts)) {
		entry := c.configured(dir)
		named := entry != nil || slices.Contains(c.paths, dir)
		if !named && (!c.judges(dir) || dir != "." && c.inChartProper(dir)) || c.config.Ignore.Match(dir) {
			continue
		}
		if text, _ := c.Tree.ReadText(c.charts[dir]); strings.Contains(text, "library") && libraryType.MatchString(text) {
			continue
		}
		route := &Route{Route: kube.Route{ID: dir, Packaging: kube.Helm, Dir: dir, File: c.charts[dir], Inputs: c.chartInputs(dir)}}
		route.Release.Configurations = append([]kube.Configuration{{}}, c.valuesFiles(dir)...)
		if entry != nil {
			route.configure(entry)
		}
		c.Routes = append(c.Routes, route)
	}
}

func (c *Catalog) configured(dir string) *config.Chart {
	for i, entry := range c.config.Charts {
		if entry.Path.Clean() == dir {
			return &c.config.Charts[i]
		}
	}
	return nil
}

func (r *Route) configure(entry *config.Chart) {
	r.Namespace, r.Release.Name = entry.Namespace, entry.Release
	always := configurationOf(entry.Values)
	for _, file := range always.ValuesFiles {
		r.addValuesFile(file)
	}
	r.Release.Set.Set = always.Set
	var named []kube.Configuration
	for _, values := range entry.Configurations {
		named = append(named, configurationOf(values))
		r.Inputs = append(r.Inputs, named[len(named)-1].ValuesFiles...)
	}
	r.Release.Configurations = slices.Insert(r.Release.Configurations, 1, named...)
	r.Release.Configured = len(named)
}

func (r *Route) addValuesFile(file string) {
	r.Release.Values = append(r.Release.Values, wire.File{Source: file})
	r.Inputs = append(r.Inputs, file)
}

func configurationOf(values config.Values) kube.Configuration {
	var configuration kube.Configuration
	for _, file := range values.Files {
		configuration.ValuesFiles = append(configuration.ValuesFiles, file.Clean())
	}
	for _, pair := range values.Set {
		configuration.Set = append(configuration.Set, string(pair))
	}
	return configuration
}

var valuesFileName = regexp.MustCompile(`^(ci/[^/]*values[^/]*|values[-._][^/]+|[^/]+[-._]values)\.ya?ml$`)

func (c *Catalog) valuesFiles(dir string) []kube.Configuration {
	var configurations []kube.Configuration
	for _, entry := range c.Tree.Under(dir) {
		name := strings.TrimPrefix(entry.Path, dir+"/")
		if strings.Contains(name, "values") && valuesFileName.MatchString(name) && !strings.Contains(name, "schema") &&
			!c.config.Ignore.Match(entry.Path) && entry.Path != c.generatedValues(dir) {
			configurations = append(configurations, kube.Configuration{ValuesFiles: []string{entry.Path}})
		}
	}
	return configurations
}

// generatedValues is the file that a build turns into the chart's values.yaml, if it has none.
func (c *Catalog) generatedValues(dir string) string {
	if c.Tree.Has(path.Join(dir, "values.yaml")) {
		return ""
	}
	for _, name := range []string{"values-template.yaml", "values.template.yaml", "values.yaml.tmpl", "values.yaml.tpl", "values.yaml.in", "values.yaml.template"} {
		if file := path.Join(dir, name); c.Tree.Has(file) {
			return file
		}
	}
	return ""
}

// chartInputs lists a chart's folder, and what its symbolic links and file:// dependencies lead to.
func (c *Catalog) chartInputs(dir string) []string {
	inputs := []string{dir}
	add := func(name string) {
		if !slices.ContainsFunc(inputs, func(input string) bool { return git.Within(name, input) }) {
			inputs = append(inputs, name)
		}
	}
	for i := 0; i < len(inputs); i++ {
		for _, entry := range c.Tree.Under(inputs[i]) {
			if entry.IsLink() {
				add(c.realPath(entry.Path))
			} else if folder := path.Dir(entry.Path); c.charts[folder] == entry.Path {
				for _, dependency := range c.localDependencies(folder) {
					add(dependency)
				}
			}
		}
	}
	return inputs
}

// localDependencies lists the folders of a chart's file:// dependencies.
func (c *Catalog) localDependencies(dir string) []string {
	var dirs []string
	for _, file := range []string{c.charts[dir], path.Join(dir, "requirements.yaml")} {
		if !c.Tree.Has(file) {
			continue
		}
		if text, _ := c.Tree.ReadText(file); strings.Contains(text, "file://") {
			for _, dependency := range c.metadata(file, text).Get("dependencies").Items() {
				if relative, isLocal := strings.CutPrefix(dependency.Get("repository").Text(), "file://"); isLocal {
					dirs = append(dirs, c.realPath(path.Join(dir, relative)))
				}
			}
		}
	}
	return dirs
}

func (c *Catalog) metadata(file, text string) kube.Field {
	for _, document := range c.reader.File(stamped(file, text)) {
		return kube.Field{Node: document.Node}
	}
	return kube.Field{}
}

var (
	buildVariable = regexp.MustCompile(`\$\{[^}\n]*\}|\{\{[^}\n]*\}\}|\$\(\w+\)|\$[A-Z_]{3,}|@[A-Z_]+@|%[A-Z_]+%|__[A-Z_]+__`)
	versionLine   = regexp.MustCompile(`(?m)^version:[ \t]*["']?([^\s"'#]*).*$`)
	versionNumber = regexp.MustCompile(`^v?\d+(\.\d+){0,2}([-+][\w.+-]+)?$`)
)

// stamped does what a release would to a chart's metadata: it fills in the variables of a
// template for Chart.yaml, and replaces a version that is only a marker.
func stamped(file, text string) string {
	if name := path.Base(file); name != "Chart.yaml" && name != "requirements.yaml" {
		text = buildVariable.ReplaceAllLiteralString(text, "0.0.0")
	}
	if match := versionLine.FindStringSubmatch(text); match != nil && strings.HasPrefix(path.Base(file), "Chart") && !versionNumber.MatchString(match[1]) {
		text = versionLine.ReplaceAllLiteralString(text, "version: 0.0.0")
	}
	return text
}
