package program

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"
)

// project is a Go module, a Python distribution or a Node package.
type project struct {
	file string
	// names are what it calls itself and its repository.
	names []string
	// owner is the account that its module path or URL names.
	owner string
	// commands maps each console script to its module:function, or each npm script to its command.
	commands map[string]string
}

func (p project) dir() string { return path.Dir(p.file) }

func (p project) isPython() bool {
	return path.Base(p.file) != "go.mod" && path.Base(p.file) != "package.json"
}

var (
	modulePath    = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
	majorVersion  = regexp.MustCompile(`/v\d+$`)
	pythonName    = regexp.MustCompile(`(?m)(?:^|setup\()\s*name\s*=\s*["']?([\w.-]+)`)
	consoleScript = regexp.MustCompile(`([\w.-]+)["']?\s*=\s*["']?\s*([\w.]+:[\w.]+)`)
	repositoryURL = regexp.MustCompile(`(?im)^\s*"?(?:repository|source|source code|url)"?\s*[=:]\s*["']?(?:git\+)?https?://[^/\s]+/([\w.-]+)/([\w-]+)`)
)

// maxProjects bounds the work in a repository that holds thousands of packages.
const maxProjects = 400

func (x *Index) readProjects() []project {
	var projects []project
	for _, file := range x.manifests[:min(len(x.manifests), maxProjects)] {
		p, text := project{file: file, commands: map[string]string{}}, x.read(file)
		switch path.Base(file) {
		case "go.mod":
			p.readModule(text)
		case "package.json":
			var manifest struct {
				Name    string
				Scripts map[string]string
			}
			_ = json.Unmarshal([]byte(text), &manifest) // A field of another type leaves the rest filled in.
			p.names, p.commands = []string{path.Base(manifest.Name)}, manifest.Scripts
		default:
			if match := pythonName.FindStringSubmatch(text); match != nil {
				p.names = []string{match[1]}
			}
			for _, match := range consoleScript.FindAllStringSubmatch(text, -1) {
				p.commands[match[1]] = match[2]
			}
		}
		if match := repositoryURL.FindStringSubmatch(text); match != nil {
			p.owner, p.names = match[1], append(p.names, match[2])
		}
		projects = append(projects, p)
	}
	return projects
}

func (p *project) readModule(text string) {
	match := modulePath.FindStringSubmatch(text)
	if match == nil {
		return
	}
	segments := strings.Split(majorVersion.ReplaceAllString(match[1], ""), "/")
	p.names = []string{segments[len(segments)-1]}
	if len(segments) >= 3 {
		p.owner = segments[1]
	}
}

// consoleScript finds the project that installs a command, and the module:function behind it.
func (x *Index) consoleScript(name string) (project, string, bool) {
	for _, p := range x.projects() {
		if target, installs := p.commands[name]; installs && p.isPython() {
			return p, target, true
		}
	}
	return project{}, "", false
}
