package github

import (
	"go.yaml.in/yaml/v3"

	"crosscheck"
)

// Permissions maps GitHub's name of a permission to "read" or "write".
type Permissions map[string]string

// Allow reports whether a permission is held at least at a level.
func (p Permissions) Allow(name, level string) bool { return p[name] == level || p[name] == "write" }

// SecretPermissions is what SecretNames needs besides the manifest's. GitHub never shows a secret's value.
func SecretPermissions() Permissions {
	return Permissions{"secrets": "read", "actions_variables": "read", "environments": "read", "actions": "read"}
}

// Manifest is what GitHub takes to register an App.
type Manifest struct {
	Name        string      `json:"name" yaml:"name"`
	Description string      `json:"description" yaml:"description"`
	Public      bool        `json:"public" yaml:"public"`
	Permissions Permissions `json:"default_permissions" yaml:"default_permissions"`
	Events      []string    `json:"default_events" yaml:"default_events"`

	URL         string `json:"url" yaml:"-"`
	RedirectURL string `json:"redirect_url" yaml:"-"`
	Hook        struct {
		URL string `json:"url"`
	} `json:"hook_attributes" yaml:"-"`
}

// DefaultManifest is app.yml, which has no addresses.
func DefaultManifest() Manifest {
	var manifest Manifest
	if err := yaml.Unmarshal([]byte(crosscheck.AppManifest), &manifest); err != nil {
		panic("the embedded app.yml is broken: " + err.Error())
	}
	return manifest
}
