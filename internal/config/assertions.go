package config

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

// Assertion states what a ServiceAccount must and must not be able to do.
type Assertion struct {
	// Account is a pattern for the ServiceAccount's name.
	Account string `yaml:"account"`
	// Paths, if set, narrows the assertion to the routes there.
	Paths Globs `yaml:"paths"`
	// Set holds path=value pairs that are laid over every configuration of a chart.
	Set    []string  `yaml:"set"`
	Can    []Ability `yaml:"can"`
	Cannot []Ability `yaml:"cannot"`
}

// Validate refuses an assertion that could not fail.
func (a Assertion) Validate() error {
	if _, err := path.Match(a.Account, ""); err != nil || a.Account == "" {
		return errors.New("an assertion needs an account: a ServiceAccount's name, or a pattern for one")
	}
	if len(a.Can)+len(a.Cannot) == 0 {
		return errors.New("an assertion needs can or cannot")
	}
	for _, pair := range a.Set {
		if strings.Index(pair, "=") < 1 {
			return fmt.Errorf("%q is not of the form path=value", pair)
		}
	}
	return nil
}

// Ability is each of some verbs on each of some resources.
type Ability struct {
	Verbs []string `yaml:"verbs"`
	// Resources are written as for kubectl: secrets, deployments.apps/scale.
	Resources []string `yaml:"resources"`
	Names     []string `yaml:"names"`
	// Namespace is * for the whole cluster.
	Namespace string `yaml:"namespace"`
}

// Validate refuses an ability that names nothing.
func (a Ability) Validate() error {
	if len(a.Verbs) == 0 || len(a.Resources) == 0 {
		return errors.New("both verbs and resources are needed")
	}
	return nil
}
