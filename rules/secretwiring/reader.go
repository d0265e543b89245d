package secretwiring

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/podenv"
	"crosscheck/internal/kube/stores"
)

// reader is a pod's reference to a Secret.
type reader struct {
	stores.Reference
	// mounts are left out for a projected volume with several sources, where any of them may supply a file.
	mounts []mount
}

// mount is a place where a container sees the reader's volume.
type mount struct {
	container *kube.Container
	dir       term
	// files are those of the volume that the container is told to open, by their paths within it.
	files []term
	// strays are the other paths that it is told of, where no volume is mounted.
	strays []term
}

func readersOf(workload *kube.Workload, produced stores.Set) []*reader {
	var readers []*reader
	for _, reference := range stores.References(workload) {
		if name := reference.Name.Text(); reference.Kind != stores.Secret || name == "" || kube.IsPlaceholder(name) {
			continue
		}
		r := &reader{Reference: reference}
		readers = append(readers, r)
		if reference.Container != nil || sharesVolume(reference) {
			continue
		}
		for _, container := range workload.Containers {
			for _, field := range container.Field.Get("volumeMounts").Items() {
				if field.Get("name").Text() == reference.Volume && !field.Get("subPathExpr").Exists() {
					r.mounts = append(r.mounts, newMount(container, field, produced))
				}
			}
		}
	}
	return readers
}

func sharesVolume(reference stores.Reference) bool {
	return slices.ContainsFunc(reference.Workload.Pod.Get("volumes").Items(), func(volume kube.Field) bool {
		return volume.Get("name").Text() == reference.Volume && len(volume.Get("projected", "sources").Items()) > 1
	})
}

func newMount(container *kube.Container, field kube.Field, produced stores.Set) mount {
	m := mount{container: container, dir: termOf(field.Get("mountPath"))}
	m.dir.text = path.Clean(m.dir.text)
	if subPath := field.Get("subPath"); subPath.Text() != "" {
		m.files = []term{termOf(subPath)}
		return m
	}
	for _, named := range namedPaths(container, produced) {
		switch mountOver(container, named.text) {
		case "":
			m.strays = append(m.strays, named)
		case m.dir.text:
			// The kubelet keeps its own files under names that start with two dots.
			if file, inside := strings.CutPrefix(named.text, m.dir.text+"/"); inside && !strings.HasPrefix(file, "..") {
				named.text = file
				m.files = append(m.files, named)
			}
		}
	}
	return m
}

// mountOver returns the innermost mount path that covers a file, or "".
func mountOver(container *kube.Container, file string) string {
	innermost := ""
	for _, field := range container.Field.Get("volumeMounts").Items() {
		if dir := path.Clean(field.Get("mountPath").Text()); len(dir) > len(innermost) && strings.HasPrefix(file+"/", dir+"/") {
			innermost = dir
		}
	}
	return innermost
}

// absolutePath also takes in what follows the path, to tell a whole one from the start of a pattern.
var absolutePath = regexp.MustCompile(`(?:^|[\s"'=:,(\[@<])(/[-\w./]+)([$*{%<?\[]?)`)

// namedPaths lists the files that a container's command line, variables and mounted ConfigMaps name.
func namedPaths(container *kube.Container, produced stores.Set) []term {
	fields := podenv.CommandLine(container)
	for _, entry := range container.Env {
		fields = append(fields, entry.Field.Get("value"))
	}
	for _, store := range produced.Mounted(container) {
		for _, key := range store.Keys {
			fields = append(fields, key.Field)
		}
	}
	var paths []term
	for _, field := range fields {
		for line := range strings.Lines(field.Text()) {
			if line = strings.TrimSpace(line); !strings.Contains(line, "/") || strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") {
				continue
			}
			for _, match := range absolutePath.FindAllStringSubmatch(line, -1) {
				if file := path.Clean(strings.TrimRight(match[1], ".")); match[2] == "" && !kube.IsPlaceholder(file) {
					paths = append(paths, term{text: file, field: field, needle: file})
				}
			}
		}
	}
	return paths
}

// keys lists the keys that the reader depends on. Without items, each key is a file of that name.
func (r *reader) keys() []term {
	var keys []term
	for _, field := range r.Keys {
		keys = append(keys, termOf(field))
	}
	if len(r.Items) == 0 {
		for _, m := range r.mounts {
			keys = append(keys, m.files...)
		}
	}
	return slices.DeleteFunc(keys, func(key term) bool { return kube.IsPlaceholder(key.text) })
}
