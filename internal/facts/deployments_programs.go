package facts

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/routes"
	"crosscheck/internal/source/program"
)

// fewRoutes is how many routes are simply all rendered when code changes.
const fewRoutes = 16

// runningChangedPrograms picks the routes that may run code which the change edits. Tying a
// container to its source needs the route rendered, so among many routes this goes by whether
// one names an image like something that the changed project builds.
func runningChangedPrograms(catalog *routes.Catalog, changed []string, sources []config.Source) []*routes.Route {
	projects := map[string]bool{}
	var buildFiles []string
	for _, file := range changed {
		if !program.IsSource(file) && !program.IsBuildFile(file) {
			continue
		}
		if buildFiles == nil {
			buildFiles = projectFiles(catalog.Tree)
		}
		// A script among a chart's files is an input of that chart, and of no image.
		if dir := projectOf(file, buildFiles); dir != "." || !catalog.InChart(file) || catalog.Tree.Has("Chart.yaml") {
			projects[dir] = true
		}
	}
	if len(projects) == 0 {
		return nil
	}
	reachable := slices.DeleteFunc(slices.Clone(catalog.Routes), func(route *routes.Route) bool { return route.Unreachable != "" })
	if len(reachable) <= fewRoutes {
		return reachable
	}
	search := imageSearch{tree: catalog.Tree, found: map[string]bool{}}
	for _, declared := range sources {
		if name := strings.Trim(path.Base(string(declared.Image)), "*"); declared.Repository == "" {
			search.names = append(search.names, strings.ReplaceAll(name, "_", "-"))
		}
	}
	for dir := range projects {
		search.names = append(search.names, builtNames(catalog.Tree, dir, buildFiles)...)
	}
	return slices.DeleteFunc(reachable, func(route *routes.Route) bool { return len(search.names) == 0 || !search.finds(route) })
}

// projectFiles lists the Dockerfiles, go.mod files and their like.
func projectFiles(tree *git.Tree) []string {
	files := []string{}
	for _, entry := range tree.Files() {
		if program.IsBuildFile(entry.Path) && !strings.Contains(strings.ToLower(path.Base(entry.Path)), "make") {
			files = append(files, entry.Path)
		}
	}
	return files
}

// projectOf is the nearest folder that the file may be built from. For Go that is its module, whose packages
// go into any of its binaries.
func projectOf(file string, buildFiles []string) string {
	project := ""
	for _, buildFile := range buildFiles {
		dir := path.Dir(buildFile)
		builds := path.Ext(file) != ".go" || path.Base(buildFile) == "go.mod"
		if builds && git.Within(file, dir) && (project == "" || git.Within(dir, project)) {
			project = dir
		}
	}
	if project == "" {
		return "."
	}
	return project
}

var (
	declaredName = regexp.MustCompile(`(?m)^\s*(?:module\s+|"?name"?\s*[=:]\s*["'])([^\s"']+)`)
	majorSuffix  = regexp.MustCompile(`/v\d+$`)
	dockerfile   = regexp.MustCompile(`(?i)[._-]?(docker|container)file[._-]?`)
)

// builtNames lists the names that a project's images are likely to have.
func builtNames(tree *git.Tree, project string, buildFiles []string) []string {
	var names []string
	for _, file := range buildFiles {
		if !git.Within(file, project) {
			continue
		}
		names = append(names, path.Base(path.Dir(file)))
		if base := path.Base(file); dockerfile.MatchString(base) {
			names = append(names, dockerfile.ReplaceAllString(base, ""))
			continue
		}
		text, _ := tree.ReadText(file)
		if match := declaredName.FindStringSubmatch(text); match != nil {
			names = append(names, path.Base(majorSuffix.ReplaceAllString(match[1], "")))
		}
		if path.Base(file) == "go.mod" {
			// Kubebuilder's placeholder, and ko's own scheme.
			names = append(names, " controller:latest", "ko://")
			commands, _ := tree.ReadDir(path.Join(path.Dir(file), "cmd"))
			for _, command := range commands {
				names = append(names, command.Name())
			}
		}
	}
	for i, name := range names {
		names[i] = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	}
	const shortest = 3
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return len(name) < shortest })
}

// imageSearch looks for names in the lines that say which image runs.
type imageSearch struct {
	tree  *git.Tree
	names []string
	found map[string]bool
}

func (s imageSearch) finds(route *routes.Route) bool {
	if route.Packaging != kube.Helm {
		return slices.ContainsFunc(route.Inputs, s.inFile)
	}
	return slices.Contains(s.names, path.Base(route.Dir)) || slices.ContainsFunc(route.Inputs, func(input string) bool {
		return s.inFile(input) || s.inFile(path.Join(input, "values.yaml"))
	})
}

func (s imageSearch) inFile(file string) bool {
	found, known := s.found[file]
	if known {
		return found
	}
	text, _ := s.tree.ReadText(file)
	for line := range strings.Lines(strings.ToLower(text)) {
		key, value, _ := strings.Cut(line, ":")
		if strings.Contains(key, "image") || strings.HasSuffix(key, "repository") || strings.HasSuffix(key, "newname") {
			value = strings.ReplaceAll(value, "_", "-")
			found = found || slices.ContainsFunc(s.names, func(name string) bool { return strings.Contains(value, name) })
		}
	}
	s.found[file] = found
	return found
}
