package claims

import (
	"encoding/json"
	"encoding/xml"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"
)

// A release is what a version file says of its own package. Dependencies are never read.
type release struct{ name, version string }

type versionFormat struct {
	read func(text string) (release, error)
	// manifest marks a file that a registry publishes from, where a version is used only once.
	manifest bool
}

var versionFormats = map[string]versionFormat{
	"Chart.yaml":        {readChart, true},
	"package.json":      {readPackageJSON, true},
	"Cargo.toml":        {readCargo, true},
	"pyproject.toml":    {readPyproject, true},
	"setup.cfg":         {readSetupCfg, true},
	"pom.xml":           {readPOM, true},
	"gradle.properties": {readGradle, true},
	"VERSION":           {read: readBare},
	"VERSION.txt":       {read: readBare},
	"version.txt":       {read: readBare},
	"version.py":        {read: readPython},
	"_version.py":       {read: readPython},
	"__version__.py":    {read: readPython},
	"__about__.py":      {read: readPython},
	"__init__.py":       {read: readPython},
	"version.go":        {read: readGo},
}

func (patterns Patterns) versionFormat(file string) (versionFormat, bool) {
	for _, p := range patterns {
		if p.Version != nil && p.covers(file) {
			return versionFormat{read: func(text string) (release, error) {
				return release{version: firstGroup(p.Version.Regexp, text)}, nil
			}}, true
		}
	}
	format, ok := versionFormats[path.Base(file)]
	return format, ok && !isBorrowed(file)
}

// isBorrowed reports whether a file is somebody else's, or a sample.
func isBorrowed(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return slices.Contains([]string{"vendor", "node_modules", "third_party", "testdata", "fixtures", "__fixtures__"}, folder)
	})
}

// maxLineTrials bounds the work on a file that repeats its version very often.
const maxLineTrials = 20

// line finds where the version is written: the line whose alteration alters what is read.
// That is exact for every format, though most of the parsers keep no positions.
func (f versionFormat) line(text, version string) int {
	for from, trials := 0, 0; trials < maxLineTrials; trials++ {
		at := strings.Index(text[from:], version)
		if at < 0 {
			break
		}
		from += at + len(version)
		if altered, err := f.read(text[:from] + "1" + text[from:]); err == nil && altered.version != version {
			return 1 + strings.Count(text[:from], "\n")
		}
	}
	return 0
}

func readChart(text string) (release, error) {
	// Nodes keep 1.10 from becoming the number 1.1.
	var chart struct{ Name, Version yaml.Node }
	err := yaml.Unmarshal([]byte(text), &chart)
	for _, node := range []*yaml.Node{&chart.Name, &chart.Version} {
		if node.Alias != nil {
			*node = *node.Alias
		}
	}
	return release{chart.Name.Value, chart.Version.Value}, err
}

func readPackageJSON(text string) (release, error) {
	var manifest struct{ Name, Version string }
	err := json.Unmarshal([]byte(text), &manifest)
	return release{manifest.Name, manifest.Version}, err
}

// tomlPackage has a version of any type because Cargo may inherit it: version.workspace = true.
type tomlPackage struct {
	Name    string
	Version any
}

func firstVersioned(tables ...tomlPackage) release {
	for _, table := range tables {
		if version, ok := table.Version.(string); ok {
			return release{table.Name, version}
		}
	}
	return release{}
}

func readCargo(text string) (release, error) {
	var manifest struct {
		Package   tomlPackage
		Workspace struct{ Package tomlPackage }
	}
	_, err := toml.Decode(text, &manifest)
	return firstVersioned(manifest.Package, manifest.Workspace.Package), err
}

func readPyproject(text string) (release, error) {
	var manifest struct {
		Project tomlPackage
		Tool    struct{ Poetry tomlPackage }
	}
	_, err := toml.Decode(text, &manifest)
	return firstVersioned(manifest.Project, manifest.Tool.Poetry), err
}

// settings reads the keys of one section of an INI or properties file; "" is before any section.
func settings(text, section string) map[string]string {
	values, current := map[string]string{}, ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			current = strings.Trim(line, "[] ")
		} else if at := strings.IndexAny(line, "=:"); at > 0 && current == section {
			values[strings.TrimSpace(line[:at])] = strings.TrimSpace(line[at+1:])
		}
	}
	return values
}

func readSetupCfg(text string) (release, error) {
	metadata := settings(text, "metadata")
	return release{metadata["name"], metadata["version"]}, nil
}

func readGradle(text string) (release, error) {
	properties := settings(text, "")
	for _, key := range []string{"version", "VERSION_NAME", "projectVersion"} {
		if version := properties[key]; version != "" {
			return release{version: version}, nil
		}
	}
	return release{}, nil
}

func readPOM(text string) (release, error) {
	var project struct {
		ArtifactID string `xml:"artifactId"`
		Version    string `xml:"version"`
		Properties struct {
			All []struct {
				XMLName xml.Name
				Value   string `xml:",chardata"`
			} `xml:",any"`
		} `xml:"properties"`
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Entity = xml.HTMLEntity
	// The text is decoded already, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	err := decoder.Decode(&project)
	var expansions []string
	for _, property := range project.Properties.All {
		expansions = append(expansions, "${"+property.XMLName.Local+"}", strings.TrimSpace(property.Value))
	}
	version := strings.TrimSpace(project.Version)
	if len(version) <= maxVersionLength {
		version = strings.NewReplacer(expansions...).Replace(version)
	}
	return release{strings.TrimSpace(project.ArtifactID), version}, err
}

func readBare(text string) (release, error) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return release{version: line}, nil
		}
	}
	return release{}, nil
}

var (
	pythonDocstring = regexp.MustCompile(`(?s)""".*?"""|'''.*?'''`)
	pythonVersion   = regexp.MustCompile(`(?m)^(?:\w+ *= *)?(?:__version__|VERSION|version) *(?::[^=\n]+)?= *(?:\w+ *= *)?["']([^"'\n]+)["']`)
)

func readPython(text string) (release, error) {
	return release{version: firstGroup(pythonVersion, pythonCode(text))}, nil
}

func readGo(text string) (release, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return release{}, err
	}
	for _, decl := range file.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			if version := goVersion(spec); version != "" {
				return release{version: version}, nil
			}
		}
	}
	return release{}, nil
}

func goVersion(spec ast.Spec) string {
	values, ok := spec.(*ast.ValueSpec)
	if !ok || len(values.Names) != len(values.Values) {
		return ""
	}
	for i, name := range values.Names {
		literal, ok := values.Values[i].(*ast.BasicLit)
		if ok && slices.Contains([]string{"version", "appversion", "semver"}, strings.ToLower(name.Name)) {
			version, _ := strconv.Unquote(literal.Value)
			return version
		}
	}
	return ""
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
