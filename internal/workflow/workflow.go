// Package workflow reads the workflows of GitHub, Gitea and Forgejo Actions: their jobs, the
// secrets and variables that those read, and the scripts that they run.
package workflow

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
)

// Forge is the product that runs a workflow.
type Forge string

// The forges, by their names.
const (
	GitHub  Forge = "GitHub"
	Gitea   Forge = "Gitea"
	Forgejo Forge = "Forgejo"
)

// Folder is where the forge keeps its own workflows.
func (f Forge) Folder() string { return "." + strings.ToLower(string(f)) + "/workflows" }

// Forges lists them all.
var Forges = []Forge{GitHub, Gitea, Forgejo}

// ForgeOf gives the forge in whose folder a file is a workflow.
func ForgeOf(file string) (Forge, bool) {
	for _, forge := range Forges {
		if path.Dir(file) == forge.Folder() && (path.Ext(file) == ".yml" || path.Ext(file) == ".yaml") {
			return forge, true
		}
	}
	return "", false
}

// Job is one job, with what it inherits from its workflow.
type Job struct {
	finding.Position
	ID string
	// Environment is empty if the job has none, and may hold an expression.
	Environment string
	// Reusable is true when another workflow calls this one, and so decides its secrets.
	Reusable bool
	Reads    []Read
	Steps    []Step
}

// Context is where an expression finds a value.
type Context string

// The contexts, as expressions name them.
const (
	Secrets   Context = "secrets"
	Variables Context = "vars"
)

// Read is one use of a secret or a variable.
type Read struct {
	finding.Position
	Context Context
	// Name is in upper case, as the forges store it.
	Name string
	// Optional is true when the expression tests the value, or has another to fall back on.
	Optional bool
}

// Step is one step. It sets Run or Uses.
type Step struct {
	finding.Position
	Run, Uses string
	// Dir is the working directory, as written.
	Dir string
	// Env includes that of the job and of the workflow.
	Env map[string]Setting
}

// Setting is a variable's value as written.
type Setting struct {
	finding.Position
	Value string
}

// maxNodes stops aliases from multiplying the work.
const maxNodes = 200_000

type reader struct {
	path  string
	lines []string
	// declared holds the secrets that a reusable workflow takes as parameters.
	declared map[string]bool
	nodes    int
}

// Parse reads the jobs of a workflow.
func Parse(file, text string) ([]Job, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	r := &reader{path: file, lines: strings.Split(text, "\n"), declared: map[string]bool{}}
	root := document.Content[0]
	for name := range entries(child(root, "on", "workflow_call", "secrets")) {
		r.declared[strings.ToUpper(name.Value)] = true
	}
	reusable := false
	for _, event := range append(content(child(root, "on")), child(root, "on")) {
		reusable = reusable || value(event) == "workflow_call"
	}
	var jobs []Job
	for id, node := range entries(child(root, "jobs")) {
		job := Job{
			Position: r.at(id), ID: id.Value, Reusable: reusable,
			Environment: cmp.Or(value(child(node, "environment")), value(child(node, "environment", "name"))),
			Reads:       append(r.reads(child(root, "env"), false), r.reads(node, false)...),
		}
		dir := cmp.Or(value(child(node, "defaults", "run", "working-directory")), value(child(root, "defaults", "run", "working-directory")))
		env := r.env(r.env(r.env(nil, root), child(node, "container")), node)
		for _, step := range content(child(node, "steps")) {
			job.Steps = append(job.Steps, Step{
				Position: r.at(cmp.Or(child(step, "run"), step)), Run: value(child(step, "run")), Uses: value(child(step, "uses")),
				Dir: cmp.Or(value(child(step, "working-directory")), dir), Env: r.env(env, step),
			})
			if r.nodes += len(env); r.nodes > maxNodes {
				break
			}
		}
		if r.nodes > maxNodes {
			return nil, errors.New("the workflow is too large once its aliases are expanded")
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func (r *reader) at(node *yaml.Node) finding.Position {
	return finding.Position{Path: r.path, Line: node.Line}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Alias != nil {
		return node.Alias
	}
	return node
}

func content(node *yaml.Node) []*yaml.Node {
	if node == nil {
		return nil
	}
	return resolve(node).Content[:len(resolve(node).Content):len(resolve(node).Content)]
}

func value(node *yaml.Node) string {
	if node == nil || resolve(node).ShortTag() == "!!null" {
		return ""
	}
	return resolve(node).Value
}

func entries(node *yaml.Node) func(yield func(key, value *yaml.Node) bool) {
	return func(yield func(key, value *yaml.Node) bool) {
		all := content(node)
		for i := 0; i+1 < len(all) && resolve(node).Kind == yaml.MappingNode; i += 2 {
			if !yield(all[i], resolve(all[i+1])) {
				return
			}
		}
	}
}

func child(node *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return node
	}
	for key, next := range entries(node) {
		if key.Value == keys[0] {
			return child(next, keys[1:]...)
		}
	}
	return nil
}

func (r *reader) env(inherited map[string]Setting, owner *yaml.Node) map[string]Setting {
	env := map[string]Setting{}
	maps.Copy(env, inherited)
	for name, setting := range entries(child(owner, "env")) {
		env[name.Value] = Setting{r.at(name), value(setting)}
	}
	return env
}

var (
	// Expression matches what the runner replaces before it uses a value.
	Expression = regexp.MustCompile(`\$\{\{(?:'[^']*'|[^'])*?\}\}`)
	// A string comes first among the choices, so that words inside one are passed over.
	contextRead = regexp.MustCompile(`(?i)'[^']*'|(?:^|[^\w.'-])(secrets|vars)(?:\.([\w-]+)|\[\s*'([^']+)'\s*\])`)
	testsValue  = regexp.MustCompile(`\|\||&&|!|==`)
)

// reads finds the reads below a node. The whole of a condition is an expression.
func (r *reader) reads(node *yaml.Node, isCondition bool) []Read {
	if r.nodes++; node == nil || r.nodes > maxNodes {
		return nil
	}
	var found []Read
	switch node = resolve(node); node.Kind {
	case yaml.MappingNode:
		for key, next := range entries(node) {
			found = append(found, r.reads(next, key.Value == "if")...)
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			found = append(found, r.reads(item, false)...)
		}
	default:
		expressions := []string{node.Value}
		if !isCondition {
			expressions = Expression.FindAllString(node.Value, -1)
		}
		for _, expression := range expressions {
			found = append(found, r.readsIn(node, expression, isCondition || testsValue.MatchString(expression))...)
		}
	}
	return found
}

func (r *reader) readsIn(node *yaml.Node, expression string, optional bool) []Read {
	var found []Read
	for _, match := range contextRead.FindAllStringSubmatch(expression, -1) {
		read := Read{r.at(node), Context(strings.ToLower(match[1])), strings.ToUpper(match[2] + match[3]), optional}
		if read.Name == "" || read.Context == Secrets && r.declared[read.Name] {
			continue
		}
		// In a block of text the read is below the line that the value starts on.
		for line := node.Line; line <= len(r.lines); line++ {
			if strings.Contains(r.lines[line-1], match[0][strings.Index(match[0], match[1]):]) {
				read.Line = line
				break
			}
		}
		found = append(found, read)
	}
	return found
}
