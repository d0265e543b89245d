package program

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/source"
)

// Reference is an image's name, taken apart.
type Reference struct {
	// Repository is all but the tag and the digest: registry.example.com/team/app.
	Repository string
	Tag        string
}

// ParseReference splits an image's name. It accepts anything, since a chart may render anything.
func ParseReference(image string) Reference {
	image, _, _ = strings.Cut(strings.TrimSpace(image), "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return Reference{Repository: image[:colon], Tag: image[colon+1:]}
	}
	return Reference{Repository: image}
}

// name is the last segment.
func (r Reference) name() string { return r.Repository[strings.LastIndex(r.Repository, "/")+1:] }

// owners are the segments between the registry and the name.
func (r Reference) owners() []string {
	segments := strings.Split(path.Dir(r.Repository), "/")
	if strings.ContainsAny(segments[0], ".:") || segments[0] == "localhost" {
		segments = segments[1:]
	}
	return slices.DeleteFunc(segments, func(segment string) bool { return segment == "" || strings.Contains(segment, source.Hole) })
}

var (
	platform    = regexp.MustCompile(`[._-](?:linux|amd64|arm64|aarch64|x86_64|arm|arm32|armv7|ppc64le|s390x|static|ubi|fips|distroless)\b`)
	punctuation = regexp.MustCompile(`[^a-z0-9]+`)
)

// plain reduces the name of an image, a binary or a project to its words, so that Widget_Operator
// and widget-operator-linux-amd64 compare equal.
func plain(name string) string {
	name = punctuation.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(platform.ReplaceAllString(strings.ReplaceAll(name, "x86-64", "amd64"), ""), "-")
}

func sameName(a, b string) bool {
	a, b = strings.ReplaceAll(plain(a), "-", ""), strings.ReplaceAll(plain(b), "-", "")
	return a != "" && a == b
}

// without removes the words of part from a name, if the name has them at either end.
func without(name, part string) (rest string, had bool) {
	name, part = plain(name), plain(part)
	if rest, had = strings.CutPrefix(name, part+"-"); !had {
		rest, had = strings.CutSuffix(name, "-"+part)
	}
	return rest, had && part != ""
}

// generic reports whether many unrelated projects give an image or a binary this name.
func generic(name string) bool {
	return slices.Contains([]string{
		"", "app", "api", "agent", "backend", "cli", "client", "cmd", "controller", "controller-manager", "core", "docs",
		"exporter", "frontend", "gateway", "init", "main", "manager", "operator", "proxy", "runner", "scheduler", "server",
		"service", "sidecar", "src", "test", "tools", "ui", "web", "webhook", "worker", "kubernetes", "k8s", "kubectl",
	}, plain(name))
}
