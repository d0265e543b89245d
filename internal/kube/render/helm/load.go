// Package helm renders charts with Helm's own engine, leniently: it makes up what users must
// supply, and keeps the templates that work when others do not. It runs in the child process.
package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/logic"
	"crosscheck/internal/kube/render/manifest"
	"crosscheck/internal/kube/render/wire"
)

// Chart is a loaded chart. It is not safe for concurrent use.
type Chart struct {
	spec *wire.Chart
	root *chart.Chart
	// broken is why the chart did not load; nothing else is set then.
	broken *kube.Failure
	// files holds the parsed form of each of Helm's templates.
	files map[*common.File]*logic.File
	// parts says where each chart and subchart came from.
	parts map[*chart.Metadata]part
	// defaultValues are the values.yaml files, outermost first.
	defaultValues []scopedValues
	absent        []absentChart
	// unparsed holds the templates with syntax errors.
	unparsed  map[*logic.File]kube.Failure
	templates map[string]*logic.Template
	analysis  *logic.Analysis
	sources   sources
	reader    manifest.Reader
	blamed    map[badLine]problem
	runs      map[string]*run
	// defaults is the run with no overrides, once it is known.
	defaults *run
	standing *standingEngine
	// standingEngines counts those that have been started.
	standingEngines int
}

type part struct {
	metadata string
	values   wire.File
}

type scopedValues struct {
	scope logic.Path
	file  wire.File
}

// absentChart is a dependency that the repository does not hold.
type absentChart struct {
	// owner is the full path of the chart that depends on it.
	owner, name string
	missing     wire.Missing
}

// fileError is a failure to load that one file is responsible for.
type fileError struct {
	finding.Position
	error
}

// Load reads a chart. One that does not load says why in each Output.
func Load(spec *wire.Chart) *Chart {
	c := &Chart{
		spec: spec, files: map[*common.File]*logic.File{}, parts: map[*chart.Metadata]part{},
		unparsed: map[*logic.File]kube.Failure{}, templates: map[string]*logic.Template{}, blamed: map[badLine]problem{},
		runs: map[string]*run{},
	}
	var err error
	if c.root, err = c.load(withoutIgnored(spec.Files), false); err != nil {
		c.broken = loadFailure(err)
		return c
	}
	c.place(c.root, c.root.Name(), nil, nil)
	// Helm parses the deepest first, so that a parent's define replaces a subchart's.
	ordered := slices.SortedFunc(maps.Values(c.templates), func(a, b *logic.Template) int {
		return cmp.Or(cmp.Compare(strings.Count(b.Name, "/"), strings.Count(a.Name, "/")), cmp.Compare(b.Name, a.Name))
	})
	c.analysis = logic.Analyze(ordered)
	c.sources.prepare(ordered, len(c.absent) > 0)
	return c
}

func loadFailure(err error) *kube.Failure {
	failure := &kube.Failure{Kind: kube.BrokenRoute, Message: err.Error()}
	if located, ok := errors.AsType[fileError](err); ok {
		failure.Position = located.Position
	}
	return failure
}

func (c *Chart) load(files []wire.File, packed bool) (*chart.Chart, error) {
	var own []*archive.BufferedFile
	byName, subcharts := map[string]wire.File{}, map[string][]wire.File{}
	for _, file := range files {
		if rest, inCharts := strings.CutPrefix(file.Name, "charts/"); inCharts {
			folder, name, _ := strings.Cut(rest, "/")
			file.Name = name
			subcharts[folder] = append(subcharts[folder], file)
			continue
		}
		byName[file.Name] = file
		own = append(own, &archive.BufferedFile{Name: file.Name, Data: file.Data})
	}
	loaded, err := loader.LoadFiles(own)
	if err != nil {
		return nil, blame(err, byName)
	}
	origin := part{metadata: byName["Chart.yaml"].Source}
	if !packed {
		origin.values = byName["values.yaml"]
	}
	c.parts[loaded.Metadata] = origin
	for _, template := range loaded.Templates {
		c.parse(template, byName[template.Name].Source, packed)
	}
	for _, folder := range slices.Sorted(maps.Keys(subcharts)) {
		subchart, err := c.loadSubchart(folder, subcharts[folder], packed)
		if err != nil {
			return nil, err
		}
		if subchart != nil {
			loaded.AddDependency(subchart)
		}
	}
	return loaded, nil
}

// blame finds the file that Helm's loader complains of.
func blame(err error, files map[string]wire.File) error {
	file := files["Chart.yaml"]
	for _, name := range []string{"values.yaml", "requirements.yaml"} {
		if strings.HasPrefix(err.Error(), "cannot load "+name) {
			file = files[name]
		}
	}
	return inFile(file, err)
}

func inFile(file wire.File, err error) error {
	for _, document := range new(manifest.Reader).File(string(file.Data)) {
		if document.Err != nil {
			position := finding.Position{Path: file.Source, Line: file.Offset + document.Offset + document.Err.Line}
			return fileError{position, errors.New(document.Err.Message)}
		}
	}
	return fileError{finding.Position{Path: file.Source}, err}
}

// loadSubchart returns nil for what lies in charts/ and is no chart.
func (c *Chart) loadSubchart(folder string, files []wire.File, packed bool) (*chart.Chart, error) {
	if path.Ext(folder) == ".tgz" {
		source := files[0].Source
		unpacked, err := archive.LoadArchiveFiles(bytes.NewReader(files[0].Data))
		if err != nil {
			// Git LFS leaves a pointer in its place, and the subchart is then just absent.
			if bytes.HasPrefix(files[0].Data, []byte("version https://git-lfs")) {
				return nil, nil
			}
			return nil, fileError{finding.Position{Path: source}, fmt.Errorf("cannot unpack the subchart: %w", err)}
		}
		files, packed = nil, true
		for _, file := range unpacked {
			files = append(files, wire.File{Name: file.Name, Source: source, Data: file.Data})
		}
	}
	isChart := slices.ContainsFunc(files, func(file wire.File) bool { return file.Name == "Chart.yaml" })
	if !isChart || strings.IndexAny(folder, "_.") == 0 {
		return nil, nil
	}
	return c.load(files, packed)
}

func (c *Chart) parse(template *common.File, source string, packed bool) {
	file := &logic.File{Index: len(c.files), Source: source, Packed: packed, Text: string(template.Data)}
	c.files[template] = file
	if err := file.Parse(); err != nil {
		line, message := parseError(err.Error())
		c.unparsed[file] = kube.Failure{Kind: kube.BrokenTemplate, Position: file.Position(line), Message: message}
		file.Text = ""
	}
}

// place names the templates of a chart and its subcharts as Helm will, under every alias.
func (c *Chart) place(current *chart.Chart, fullPath string, scope logic.Path, switches []logic.Path) {
	origin := c.parts[current.Metadata]
	c.defaultValues = append(c.defaultValues, scopedValues{scope, origin.values})
	for _, template := range current.Templates {
		if current.Metadata.Type != "library" || strings.HasPrefix(path.Base(template.Name), "_") {
			name := path.Join(fullPath, template.Name)
			c.templates[name] = &logic.Template{File: c.files[template], Name: name, Scope: scope, Switches: switches}
		}
	}
	unlisted := slices.Clone(current.Dependencies())
	for _, dependency := range current.Metadata.Dependencies {
		name := cmp.Or(dependency.Alias, dependency.Name)
		subchart := subchartFor(dependency, current.Dependencies())
		if subchart == nil {
			c.absent = append(c.absent, absentChart{fullPath, name, wire.Missing{
				Position: finding.Position{Path: origin.metadata},
				Part:     "subchart " + finding.Code(name), Reason: "it is not in the repository",
			}})
			continue
		}
		unlisted = slices.DeleteFunc(unlisted, func(other *chart.Chart) bool { return other == subchart })
		inner := slices.Clip(switches)
		if condition, _, _ := strings.Cut(dependency.Condition, ","); condition != "" {
			inner = append(inner, slices.Concat(scope, strings.Split(strings.TrimSpace(condition), ".")))
		} else if len(dependency.Tags) > 0 {
			inner = append(inner, logic.Path{"tags", dependency.Tags[0]})
		}
		c.place(subchart, fullPath+"/charts/"+name, append(slices.Clip(scope), name), inner)
	}
	for _, subchart := range unlisted {
		c.place(subchart, fullPath+"/charts/"+subchart.Name(), append(slices.Clip(scope), subchart.Name()), switches)
	}
}

// subchartFor finds a dependency. One of another version stands in for it, since versions in a
// repository are often stamped at release.
func subchartFor(dependency *chart.Dependency, subcharts []*chart.Chart) *chart.Chart {
	var found *chart.Chart
	for _, subchart := range subcharts {
		if subchart.Name() == dependency.Name {
			if found = subchart; chartutil.IsCompatibleRange(dependency.Version, subchart.Metadata.Version) {
				return found
			}
		}
	}
	if found != nil {
		dependency.Version = found.Metadata.Version
	}
	return found
}

// withoutIgnored applies the chart's .helmignore, as Helm does when it reads a folder.
func withoutIgnored(files []wire.File) []wire.File {
	rules := ignore.Empty()
	for _, file := range files {
		if file.Name != ignore.HelmIgnore {
			continue
		}
		if parsed, err := ignore.Parse(bytes.NewReader(file.Data)); err == nil {
			rules = parsed
		}
	}
	rules.AddDefaults()
	return slices.DeleteFunc(slices.Clone(files), func(file wire.File) bool {
		for name := file.Name; name != "." && file.Name != "Chart.yaml"; name = path.Dir(name) {
			if rules.Ignore(name, entryKind{isDir: name != file.Name}) {
				return true
			}
		}
		return false
	})
}

// entryKind is as much of a fs.FileInfo as the ignore rules read.
type entryKind struct {
	fs.FileInfo
	isDir bool
}

func (e entryKind) IsDir() bool { return e.isDir }

// fresh copies what Helm changes when it applies values to a chart's dependencies.
func fresh(original *chart.Chart) *chart.Chart {
	metadata := *original.Metadata
	metadata.Dependencies = nil
	for _, dependency := range original.Metadata.Dependencies {
		copied := *dependency
		metadata.Dependencies = append(metadata.Dependencies, &copied)
	}
	copied := &chart.Chart{Metadata: &metadata, Templates: original.Templates, Values: original.Values, Files: original.Files}
	for _, subchart := range original.Dependencies() {
		copied.AddDependency(fresh(subchart))
	}
	return copied
}
