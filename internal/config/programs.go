package config

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Source says where the program of an image is.
type Source struct {
	Image ImagePattern `yaml:"image"`
	// Repository is owner/name on the same forge. Empty means this one.
	Repository string `yaml:"repository"`
	// Ref is a branch, tag or commit, in which {tag} and {appVersion} follow the manifests.
	Ref string `yaml:"ref"`
	// Dockerfile and Entry settle what the repository's own files leave open.
	Dockerfile string `yaml:"dockerfile"`
	Entry      string `yaml:"entry"`
}

var refVariable = regexp.MustCompile(`\{[^}]*\}`)

// Validate refuses an entry that could never link anything.
func (s Source) Validate() error {
	switch {
	case s.Image == "":
		return errors.New("each entry needs an image")
	case s.Repository == "" && s.Ref != "":
		return errors.New("ref needs a repository")
	}
	for _, variable := range refVariable.FindAllString(s.Ref, -1) {
		if variable != "{tag}" && variable != "{appVersion}" {
			return fmt.Errorf("ref can hold {tag} and {appVersion}, but not %s", variable)
		}
	}
	return insideRepository(s.Dockerfile, s.Entry)
}

// Manifests names a repository that deploys this one's programs.
type Manifests struct {
	Repository string `yaml:"repository"`
	Ref        string `yaml:"ref"`
	// Paths are its charts, kustomizations or folders. None means all.
	Paths []string `yaml:"paths"`
}

// Validate refuses an entry that names no repository.
func (m Manifests) Validate() error {
	if m.Repository == "" {
		return errors.New("each entry needs a repository")
	}
	return insideRepository(m.Paths...)
}

func insideRepository(paths ...string) error {
	for _, name := range paths {
		if clean := path.Clean(name); path.IsAbs(name) || clean == ".." || strings.HasPrefix(clean, "../") {
			return fmt.Errorf("%q is not a path inside the repository", name)
		}
	}
	return nil
}

// Need declares API calls by hand, for the containers that match all of its selectors.
type Need struct {
	Image     ImagePattern `yaml:"image"`
	Workload  Glob         `yaml:"workload"`
	Container Glob         `yaml:"container"`

	Group     string   `yaml:"group"`
	Resources []string `yaml:"resources"`
	Verbs     []string `yaml:"verbs"`
	Names     []string `yaml:"names"`
	// Namespace is the pod's own when empty, and every namespace when "*".
	Namespace string `yaml:"namespace"`
}

// Validate refuses an entry that applies to nothing or asks for nothing.
func (n Need) Validate() error {
	switch {
	case n.Image == "" && n.Workload == "" && n.Container == "":
		return errors.New("each entry needs an image, a workload or a container")
	case len(n.Resources) == 0 || len(n.Verbs) == 0:
		return errors.New("each entry needs resources and verbs")
	}
	return nil
}

// ImagePattern matches an image's name without its tag. The registry and the account may be left out.
type ImagePattern string

// Validate refuses a malformed pattern, and a tag, which would stop matching at the next release.
func (p ImagePattern) Validate() error {
	if strings.ContainsAny(path.Base(string(p)), ":@") {
		return fmt.Errorf("%q has a tag or a digest: give the name alone", p)
	}
	return Glob(p).Validate()
}

// Match reports whether the pattern matches the end of an image's name, from a slash on.
func (p ImagePattern) Match(repository string) bool {
	return doublestar.MatchUnvalidated("**/"+string(p), repository)
}
