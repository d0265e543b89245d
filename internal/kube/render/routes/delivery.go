package routes

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

// delivery is an Argo CD Application, a Flux HelmRelease or Kustomization, or a Helmfile release.
type delivery struct {
	file, name string
	// dir is the folder that it installs, which need not be in this repository.
	dir string
	// chart names a chart from elsewhere.
	chart       string
	namespace   string
	substituted bool
	release     Release
	// amends is set on a HelmRelease that only patches the values of another.
	amends bool
	// unreadable is why nothing is known about it. It is prose.
	unreadable string
}

// place is where a delivery is declared.
type place struct {
	file   string
	text   string
	offset int
}

func (c *Catalog) readDeliveries(file, text string) []delivery {
	if !strings.Contains(text, "Application") && !strings.Contains(text, "HelmRelease") && !strings.Contains(text, "Kustomization") {
		return nil
	}
	var deliveries []delivery
	for _, document := range c.reader.File(text) {
		root, at := kube.Field{Node: document.Node}, place{file, text, document.Offset}
		group, _, _ := strings.Cut(root.Get("apiVersion").Text(), "/")
		name, spec := root.Get("metadata", "name").Text(), root.Get("spec")
		switch group + " " + root.Get("kind").Text() {
		case "argoproj.io Application":
			deliveries = append(deliveries, c.readApplication(at, name, spec)...)
		case "argoproj.io ApplicationSet":
			deliveries = append(deliveries, c.readApplication(at, name, spec.Get("template", "spec"))...)
		case "helm.toolkit.fluxcd.io HelmRelease":
			deliveries = append(deliveries, readHelmRelease(at, root))
		case "kustomize.toolkit.fluxcd.io Kustomization":
			deliveries = append(deliveries, delivery{
				file: file, name: name, dir: fromTop(spec.Get("path").Text()),
				namespace: spec.Get("targetNamespace").Text(), substituted: spec.Get("postBuild").Exists(),
			})
		}
	}
	return deliveries
}

func fromTop(name string) string { return path.Clean(strings.TrimPrefix(name, "/")) }

func (c *Catalog) readApplication(at place, name string, spec kube.Field) []delivery {
	var deliveries []delivery
	for _, source := range append(spec.Get("sources").Items(), spec.Get("source")) {
		helm := source.Get("helm")
		d := delivery{
			file: at.file, name: name, chart: source.Get("chart").Text(),
			namespace: literal(spec.Get("destination", "namespace").Text()),
			release:   Release{Name: cmp.Or(literal(helm.Get("releaseName").Text()), name)},
		}
		if source.Get("path").Exists() {
			d.dir = fromTop(source.Get("path").Text())
		} else if d.chart == "" {
			continue
		}
		for _, file := range helm.Get("valueFiles").Texts() {
			if _, rest, _ := strings.Cut(file, "/"); strings.HasPrefix(file, "$") || strings.HasPrefix(file, "/") {
				file = path.Clean(rest)
			} else {
				file = path.Join(d.dir, file)
			}
			if c.Tree.Has(file) || strings.Contains(file, "{{") || helm.Get("ignoreMissingValueFiles").Text() != "true" {
				d.release.Values = append(d.release.Values, wire.File{Source: file})
			}
		}
		if inline := helm.Get("valuesObject"); inline.Exists() {
			d.release.addInline(at, inline)
		} else {
			d.release.addInline(at, helm.Get("values"))
		}
		for _, parameter := range helm.Get("parameters").Items() {
			d.release.addParameter(parameter, parameter.Get("forceString").Text() == "true")
		}
		deliveries = append(deliveries, c.generated(d)...)
	}
	return deliveries
}

var templateAction = regexp.MustCompile(`\{\{.*?\}\}`)

// literal is the text, unless it is filled in later.
func literal(text string) string {
	if strings.Contains(text, "{{") {
		return ""
	}
	return text
}

// generated stands in for an ApplicationSet's generator: a values file whose path has a variable
// gives one release for each file that the path could be.
func (c *Catalog) generated(d delivery) []delivery {
	isVariable := func(file wire.File) bool { return file.Data == nil && literal(file.Source) == "" }
	i := slices.IndexFunc(d.release.Values, isVariable)
	if i < 0 {
		return []delivery{d}
	}
	matches, _ := fs.Glob(c.Tree, templateAction.ReplaceAllLiteralString(d.release.Values[i].Source, "*"))
	var deliveries []delivery
	for _, match := range matches {
		one := d
		one.name += ":" + match
		one.release.Values = slices.Clone(d.release.Values)
		one.release.Values[i].Source = match
		deliveries = append(deliveries, one)
	}
	return deliveries
}

func readHelmRelease(at place, root kube.Field) delivery {
	spec, name := root.Get("spec"), root.Get("metadata", "name").Text()
	chart := spec.Get("chart", "spec")
	d := delivery{
		file: at.file, name: name, chart: cmp.Or(chart.Get("chart").Text(), spec.Get("chartRef", "name").Text()),
		namespace: cmp.Or(spec.Get("targetNamespace").Text(), root.Get("metadata", "namespace").Text()),
		release:   Release{Name: cmp.Or(spec.Get("releaseName").Text(), name)},
	}
	d.amends = d.chart == ""
	if target := spec.Get("targetNamespace").Text(); target != "" && !spec.Get("releaseName").Exists() {
		d.release.Name = target + "-" + name
	}
	if chart.Get("sourceRef", "kind").Text() == "GitRepository" {
		d.dir = fromTop(d.chart)
	}
	for _, file := range chart.Get("valuesFiles").Texts() {
		d.release.Values = append(d.release.Values, wire.File{Source: fromTop(file)})
	}
	for _, from := range spec.Get("valuesFrom").Items() {
		d.release.Missing = append(d.release.Missing, wire.Missing{
			Position: finding.Position{Path: at.file, Line: at.offset + from.Node.Line},
			Part:     "values from " + finding.Code(from.Get("name").Text()), Reason: "they are read from the cluster",
		})
	}
	d.release.addInline(at, spec.Get("values"))
	return d
}

func isHelmfile(file string) bool {
	name := strings.TrimSuffix(path.Base(file), ".gotmpl")
	return (strings.HasPrefix(name, "helmfile") || path.Base(path.Dir(file)) == "helmfile.d") &&
		(path.Ext(name) == ".yaml" || path.Ext(name) == ".yml")
}

func (c *Catalog) readHelmfile(file, text string) []delivery {
	templated := delivery{file: file, name: "releases", unreadable: "the Helmfile is a template, which is not run"}
	var deliveries []delivery
	for _, document := range c.reader.File(text) {
		if document.Err != nil {
			return []delivery{templated}
		}
		at := place{file, text, document.Offset}
		for _, release := range (kube.Field{Node: document.Node}).Get("releases").Items() {
			name, chart := literal(release.Get("name").Text()), literal(release.Get("chart").Text())
			switch {
			case release.Get("installed").Text() == "false":
			case name == "" || chart == "":
				deliveries = append(deliveries, templated)
			default:
				deliveries = append(deliveries, readHelmfileRelease(at, release))
			}
		}
	}
	return deliveries
}

func readHelmfileRelease(at place, release kube.Field) delivery {
	name, chart := release.Get("name").Text(), release.Get("chart").Text()
	d := delivery{
		file: at.file, name: name, chart: chart, dir: path.Join(path.Dir(at.file), chart),
		namespace: literal(release.Get("namespace").Text()), release: Release{Name: name},
	}
	for _, values := range release.Get("values").Items() {
		if file := values.Text(); file != "" {
			d.release.Values = append(d.release.Values, wire.File{Source: path.Join(path.Dir(at.file), file)})
		} else {
			d.release.addInline(at, values)
		}
	}
	for _, parameter := range release.Get("set").Items() {
		d.release.addParameter(parameter, false)
	}
	return d
}

func (r *Release) addParameter(parameter kube.Field, isText bool) {
	value := parameter.Get("value").Text()
	if strings.Contains(value, "{{") || strings.HasPrefix(value, "$ARGOCD") {
		value = kube.Placeholder
	}
	pair := parameter.Get("name").Text() + "=" + strings.ReplaceAll(value, ",", `\,`)
	if isText {
		r.Set.SetString = append(r.Set.SetString, pair)
	} else {
		r.Set.Set = append(r.Set.Set, pair)
	}
}

// addInline adds values that are written in the delivery itself, as text or as a mapping.
func (r *Release) addInline(at place, values kube.Field) {
	if !values.Exists() {
		return
	}
	file := wire.File{Source: at.file, Offset: at.offset + values.Node.Line, Data: []byte(values.Text())}
	if values.Node.Kind != yaml.ScalarNode {
		file.Offset--
		var text strings.Builder
		line := values.Node.Line
		writeFlow(&text, values.Node, &line)
		// Without the tag, Helm would take the text for JSON.
		file.Data = []byte("!!map " + text.String())
	}
	r.Values = append(r.Values, file)
}

// writeFlow prints a node in flow style with every key and item on the line that it came from,
// so that positions hold although aliases are expanded.
func writeFlow(text *strings.Builder, node *yaml.Node, line *int) {
	opening, closing := "[", "]"
	switch node.Kind {
	case yaml.ScalarNode:
		if node.ShortTag() == "!!str" && (node.Style != 0 || !yamlSwitch.MatchString(node.Value)) {
			text.WriteString(strconv.Quote(node.Value))
		} else {
			text.WriteString(cmp.Or(node.Value, "null"))
		}
		return
	case yaml.MappingNode:
		opening, closing = "{", "}"
	}
	text.WriteString(opening)
	for i, child := range node.Content {
		isValue := node.Kind == yaml.MappingNode && i%2 == 1
		if isValue {
			text.WriteString(": ")
		} else if i > 0 {
			text.WriteString(", ")
		}
		for ; !isValue && *line < child.Line; *line++ {
			text.WriteString("\n ")
		}
		writeFlow(text, child, line)
	}
	text.WriteString(closing)
}

// yamlSwitch matches the words that Helm's older YAML reads as booleans.
var yamlSwitch = regexp.MustCompile(`^(?i:yes|no|on|off)$`)

func (c *Catalog) addDeliveries(deliveries []delivery) {
	taken := map[string]bool{}
	for _, d := range deliveries {
		inputs := []string{d.file}
		if d.amends {
			var found bool
			if d, inputs, found = amended(d, deliveries); !found {
				continue
			}
		}
		_, isChart := c.charts[d.dir]
		if !isChart && d.chart == "" && d.unreadable == "" {
			c.applyTo(d)
			continue
		}
		route := &Route{
			Route: kube.Route{
				ID: d.file + "#" + d.name, Packaging: kube.Helm, Dir: path.Dir(d.file), File: d.file,
				Namespace: d.namespace, Inputs: inputs,
			},
			Unreachable: cmp.Or(d.unreadable, "its chart "+finding.Code(d.chart)+" is not in the repository"),
		}
		if taken[route.ID] {
			route.ID += "@" + cmp.Or(d.namespace, d.dir)
		}
		if taken[route.ID] || d.unreadable != "" && taken[d.file+"#"+d.name] {
			continue
		}
		taken[route.ID] = true
		route.setRelease(d.release)
		if isChart {
			route.Dir, route.Unreachable, route.Inputs = d.dir, "", append(route.Inputs, c.chartInputs(d.dir)...)
		}
		c.Routes = append(c.Routes, route)
	}
}

func (r *Route) setRelease(release Release) {
	r.Release = release
	r.Release.Values, r.Release.Fixed, r.Release.Configurations = nil, true, []kube.Configuration{{}}
	for _, file := range release.Values {
		switch {
		case file.Data != nil:
			r.Release.Values = append(r.Release.Values, file)
		case literal(file.Source) == "" || path.Ext(file.Source) == ".gotmpl":
			r.Inputs = append(r.Inputs, file.Source)
			r.Release.Missing = append(slices.Clip(r.Release.Missing), wire.Missing{
				Position: finding.Position{Path: r.File},
				Part:     "values " + finding.Code(file.Source), Reason: "they are a template, which is not run",
			})
		default:
			r.addValuesFile(file.Source)
		}
	}
}

// amended lays a HelmRelease that is a kustomize patch over the only whole one of its name.
func amended(patch delivery, deliveries []delivery) (whole delivery, inputs []string, found bool) {
	bases := slices.DeleteFunc(slices.Clone(deliveries), func(d delivery) bool { return d.chart == "" || d.name != patch.name })
	if len(bases) != 1 {
		return delivery{}, nil, false
	}
	whole = bases[0]
	whole.file = patch.file
	whole.release.Values = slices.Concat(whole.release.Values, patch.release.Values)
	whole.release.Missing = slices.Concat(whole.release.Missing, patch.release.Missing)
	return whole, []string{patch.file, bases[0].file}, true
}

// applyTo passes a delivery's namespace to the kustomization or folder that it installs.
func (c *Catalog) applyTo(d delivery) {
	for _, route := range c.Routes {
		if route.Dir != d.dir || route.Packaging == kube.Helm {
			continue
		}
		route.Substituted = route.Substituted || d.substituted
		if route.Namespace == "" && d.namespace != "" {
			route.Namespace, route.Inputs = d.namespace, append(route.Inputs, d.file)
		}
	}
}
