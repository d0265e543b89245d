package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// Chart says how a Helm chart of the repository is installed.
type Chart struct {
	Path      TreePath `yaml:"path"`
	Release   string   `yaml:"release"`
	Namespace string   `yaml:"namespace"`
	// Values apply in every configuration, in place of placeholders for what the chart requires.
	Values `yaml:",inline"`
	// Configurations are rendered besides those that are found.
	Configurations []Values `yaml:"configurations"`
}

// Validate refuses an entry that names no chart.
func (c Chart) Validate() error {
	if c.Path == "" {
		return errors.New(`"path" must name the chart's folder`)
	}
	return nil
}

// Values overrides a chart's defaults, as helm's -f and --set do.
type Values struct {
	Files []TreePath   `yaml:"values"`
	Set   []Assignment `yaml:"set"`
}

// TreePath is a path from the top of the repository.
type TreePath string

// Clean is the path as trees list it.
func (p TreePath) Clean() string { return path.Clean(string(p)) }

// Validate refuses a path that leaves the repository.
func (p TreePath) Validate() error {
	if p == "" || !fs.ValidPath(p.Clean()) {
		return fmt.Errorf("%q is not a path from the top of the repository", p)
	}
	return nil
}

// Assignment is key=value, as helm's --set takes it.
type Assignment string

// Validate refuses a text without a key.
func (a Assignment) Validate() error {
	if strings.Index(string(a), "=") < 1 {
		return fmt.Errorf("%q is not of the form key=value", a)
	}
	return nil
}
