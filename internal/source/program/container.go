package program

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
)

// Container is what a manifest says about how a container starts.
type Container struct {
	Image         string
	Command, Args []source.Value
	Dir           string
	// Invocation has no Args.
	source.Invocation
	// Resources is the table of kinds that the container's cluster is known to have.
	Resources func() *resources.Table
	// Declared is set when the configuration says that the index's repository builds the image.
	Declared *Declared

	manifest  *kube.Container
	templates *Templates
	// mounts holds the ConfigMap entries that are mounted, by path.
	mounts map[string]kube.Field
}

// Declared is a link that the configuration makes.
type Declared struct {
	finding.Position
	// Dockerfile and Entry are paths of the repository; either may be empty.
	Dockerfile, Entry string
}

// Describe reads a rendered container.
func Describe(manifest *kube.Container, templates *Templates) Container {
	c := Container{
		Image: manifest.Image, Dir: manifest.Field.Get("workingDir").Text(), Resources: resources.Known,
		Invocation: source.Invocation{Env: map[string]source.Value{}, Namespace: manifest.Workload.Namespace},
		manifest:   manifest, templates: templates, mounts: map[string]kube.Field{},
	}
	for _, from := range manifest.Field.Get("envFrom").Items() {
		c.inherit(from)
	}
	for _, variable := range manifest.Env {
		if value, isSet := c.valueOf(variable); isSet {
			c.setEnv(variable.Name, value)
		}
	}
	for _, text := range manifest.Command {
		c.Command = append(c.Command, c.expand(text))
	}
	for _, text := range manifest.Args {
		c.Args = append(c.Args, c.expand(text))
	}
	for _, mount := range manifest.Field.Get("volumeMounts").Items() {
		c.mount(mount)
	}
	return c
}

// Digest is equal for containers that start alike and are declared in the same file.
func (c Container) Digest() [sha256.Size]byte {
	workload := c.manifest.Workload
	text := fmt.Appendf(nil, "%q %#v %#v %q %#v %q %q %q", c.Image, c.Command, c.Args, c.Dir, c.Invocation, c.manifest.Name, workload.File, workload.Rendering.Route.Subject())
	for _, name := range slices.Sorted(maps.Keys(c.mounts)) {
		text = fmt.Appendf(text, "\x00%s\x00%s", name, c.mounts[name].Text())
	}
	return sha256.Sum256(text)
}

func (c *Container) setEnv(name string, value source.Value) {
	if kube.IsPlaceholder(value.Text) {
		value = source.Value{}
	}
	value.Env = name
	c.Env[name] = value
}

func (c *Container) find(kind, name string) *kube.Object {
	return c.manifest.Workload.Rendering.Find(kind, c.Namespace, name)
}

func (c *Container) inherit(from kube.Field) {
	object := cmp.Or(c.find("ConfigMap", from.Get("configMapRef", "name").Text()), c.find("Secret", from.Get("secretRef", "name").Text()))
	if object == nil {
		c.EnvOpen = true
		return
	}
	for _, section := range []string{"data", "stringData"} {
		for key, entry := range object.Root().Get(section).Entries() {
			value := source.Value{} // What a Secret holds is never looked at.
			if object.Kind == "ConfigMap" {
				value = source.Literal(entry.Text())
			}
			c.setEnv(from.Get("prefix").Text()+key, value)
		}
	}
}

func (c *Container) valueOf(variable kube.EnvVar) (value source.Value, isSet bool) {
	from := variable.ValueFrom
	if !from.Exists() {
		return c.expand(variable.Value), true
	}
	switch from.Get("fieldRef", "fieldPath").Text() {
	case "metadata.namespace":
		return source.Literal(c.Namespace), true
	case "spec.serviceAccountName":
		return source.Literal(c.manifest.Workload.ServiceAccount), true
	}
	ref := from.Get("configMapKeyRef")
	if object := c.find("ConfigMap", ref.Get("name").Text()); object != nil && ref.Exists() {
		if entry := object.Root().Get("data", ref.Get("key").Text()); entry.Exists() {
			return source.Literal(entry.Text()), true
		}
		return value, ref.Get("optional").Text() != "true"
	}
	return value, true
}

var expansion = regexp.MustCompile(`\$\$|\$\(([A-Za-z_][\w.-]*)\)`)

// expand replaces $(NAME) as the kubelet does, leaving it as it is for a variable that is not set.
func (c *Container) expand(text string) source.Value {
	var parts []source.Value
	done := 0
	for _, match := range expansion.FindAllStringSubmatchIndex(text, -1) {
		value, isSet := source.Literal("$"), true
		if match[2] >= 0 {
			value, isSet = c.Env[text[match[2]:match[3]]]
		}
		if isSet {
			parts = append(parts, source.Literal(text[done:match[0]]), value)
			done = match[1]
		}
	}
	if done == 0 {
		return source.Literal(text)
	}
	return source.Concat(append(parts, source.Literal(text[done:]))...)
}

func (c *Container) mount(mount kube.Field) {
	for _, volume := range c.manifest.Workload.Pod.Get("volumes").Items() {
		if volume.Get("name").Text() != mount.Get("name").Text() {
			continue
		}
		for _, from := range append(volume.Get("projected", "sources").Items(), volume) {
			for name, entry := range c.files(from.Get("configMap")) {
				if below, inside := strings.CutPrefix(path.Join("/", name)+"/", strings.TrimSuffix(path.Join("/", mount.Get("subPath").Text()), "/")+"/"); inside {
					c.mounts[path.Join(mount.Get("mountPath").Text(), below)] = entry
				}
			}
		}
	}
}

// files gives the entries of a ConfigMap volume by their paths within it.
func (c *Container) files(volume kube.Field) map[string]kube.Field {
	object := c.find("ConfigMap", volume.Get("name").Text())
	if object == nil || !volume.Exists() {
		return nil
	}
	data := object.Root().Get("data")
	if !volume.Get("items").Exists() {
		return maps.Collect(data.Entries())
	}
	files := map[string]kube.Field{}
	for _, item := range volume.Get("items").Items() {
		files[item.Get("path").Text()] = data.Get(item.Get("key").Text())
	}
	return files
}

// mounted finds a file that a ConfigMap supplies, by its absolute path.
func (c Container) mounted(name string) (source.Script, bool) {
	entry := c.mounts[name]
	if !entry.Exists() {
		return source.Script{}, false
	}
	return source.Script{Text: entry.Text(), Locate: func(line int) finding.Position { return c.position(entry, line) }}, true
}

// locate finds a line, counted from 1, of the one of the command and args that has the text.
func (c Container) locate(text string, line int) finding.Position {
	fields := slices.Concat(c.manifest.Field.Get("command").Items(), c.manifest.Field.Get("args").Items())
	for i, value := range slices.Concat(c.Command, c.Args) {
		if value.Pattern() == text {
			return c.position(fields[i], line)
		}
	}
	return c.manifest.Field.Position()
}

func (c Container) position(field kube.Field, line int) finding.Position {
	return c.templates.locate(field, c.manifest.Workload.Rendering.Route.Dir, line)
}
