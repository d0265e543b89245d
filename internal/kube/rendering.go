// Package kube models manifests as they will be deployed: routes, their configurations, and the
// objects and workloads that each yields. It renders nothing itself and so stays light to import.
package kube

import (
	"context"
	"strings"
	"sync"

	"crosscheck/internal/finding"
)

// Packaging is the tool that turns a route's files into objects.
type Packaging string

// The packagings that can be rendered.
const (
	Helm      Packaging = "helm"
	Kustomize Packaging = "kustomize"
	Plain     Packaging = "plain"
)

// Route is one way to install something: a chart, a release of one, an overlay, a folder of YAML.
type Route struct {
	// ID is unique in a tree, readable, and the same on both sides of a change.
	ID string
	// Repo names the linked repository that holds it, and is empty for the one under review.
	Repo      string
	Packaging Packaging
	Dir       string
	// File defines the route: Chart.yaml, kustomization.yaml, an Argo CD Application and so on.
	// For plain YAML it is the folder.
	File string
	// AppVersion is a chart's appVersion.
	AppVersion string
	// Namespace is the one that the repository says it is installed in, and empty if none does.
	Namespace string
	// Substituted is set when Flux replaces ${NAME} in the objects before it applies them.
	Substituted bool
	// Inputs are the files and folders that it is rendered from.
	Inputs []string
}

// Subject names the route in prose, as coverage and findings refer to it.
func (r *Route) Subject() string {
	noun, where := "chart ", finding.Position{Repo: r.Repo, Path: r.Dir}
	switch {
	case r.Packaging == Plain:
		noun = "manifests in "
	case r.Packaging == Kustomize:
		noun = "kustomization "
	case r.IsRelease():
		noun, where.Path = "release ", r.ID
	}
	return noun + finding.Code(where.String())
}

// IsRelease reports whether the route is one installation of a chart, by Argo CD, Flux or Helmfile.
func (r *Route) IsRelease() bool { return r.Packaging == Helm && r.ID != r.Dir }

// Configuration is one choice of values for a route. The zero value is the defaults.
type Configuration struct {
	ValuesFiles []string
	// Set holds path=value pairs, as helm's --set takes them.
	Set []string
	// SetString holds the pairs that must stay strings, as --set-string takes them.
	SetString []string
}

// Size counts the overrides.
func (c Configuration) Size() int { return len(c.ValuesFiles) + len(c.Set) + len(c.SetString) }

// IsDefault reports whether nothing is overridden.
func (c Configuration) IsDefault() bool { return c.Size() == 0 }

// String gives the helm flags that select the configuration. It is the same on both sides of a change.
func (c Configuration) String() string {
	if c.IsDefault() {
		return "defaults"
	}
	var flags []string
	for _, file := range c.ValuesFiles {
		flags = append(flags, "-f "+file)
	}
	if len(c.Set) > 0 {
		flags = append(flags, "--set "+strings.Join(c.Set, ","))
	}
	if len(c.SetString) > 0 {
		flags = append(flags, "--set-string "+strings.Join(c.SetString, ","))
	}
	return strings.Join(flags, " ")
}

// Placeholder starts every text that the renderer makes up for a value that users must supply.
const Placeholder = "placeholder"

// IsPlaceholder reports whether a text is wholly or partly made up, and so proves nothing.
func IsPlaceholder(text string) bool { return strings.Contains(strings.ToLower(text), Placeholder) }

// Rendering is what one route yields in one configuration.
type Rendering struct {
	Route         *Route
	Configuration Configuration
	// Namespace is where objects that name none are installed.
	Namespace string
	Objects   []*Object
	// Missing lists the parts that could not be rendered. They could refute a finding about
	// something absent, which is then at most a warning.
	Missing []finding.Gap
	// Incomplete is set when what is missing may be a part of Objects, and not only further objects.
	Incomplete bool
	// Vary renders the same route in another configuration. It returns nil when that fails or the
	// chart refuses it, and is itself nil for a route that has no values.
	Vary func(context.Context, Configuration) *Rendering
	// Leading orders the values that the configuration sets, those likeliest to matter first.
	Leading []string

	readWorkloads sync.Once
	workloads     []*Workload
}

// Find returns the object of that kind and name, or nil. The namespace is empty for cluster-scoped kinds.
func (r *Rendering) Find(kind, namespace, name string) *Object {
	for _, object := range r.Objects {
		if object.Kind == kind && object.Name == name && object.Namespace == namespace {
			return object
		}
	}
	return nil
}
