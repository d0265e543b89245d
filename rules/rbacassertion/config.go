package rbacassertion

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/suggest"
)

// The two lists of an assertion.
const (
	can    = "can"
	cannot = "cannot"
)

// checkConfig refuses misspelt words, with which a cannot would hold for ever.
func checkConfig(settings *config.Config) error {
	for i, a := range settings.Assertions {
		for _, list := range []string{can, cannot} {
			for j, ability := range abilities(a, list) {
				if err := checkAbility(ability); err != nil {
					return settings.ErrorAt(err, configKey, strconv.Itoa(i), list, strconv.Itoa(j))
				}
			}
		}
	}
	return nil
}

func abilities(a config.Assertion, list string) []config.Ability {
	if list == can {
		return a.Can
	}
	return a.Cannot
}

func checkAbility(ability config.Ability) error {
	known := slices.Concat(rbac.Verbs(), rbac.SpecialVerbs(), []string{rbac.All})
	for _, verb := range ability.Verbs {
		if _, isTypo := suggest.Typo(verb, known); isTypo && !slices.Contains(known, verb) {
			return suggest.Unknown("verb", verb, known)
		}
	}
	for _, word := range ability.Resources {
		if _, _, err := resolve(word); err != nil {
			return err
		}
	}
	return nil
}

// resolve turns a resource as kubectl takes it into a group and a resource as RBAC names them.
func resolve(word string) (group, resource string, err error) {
	if word == rbac.All {
		return rbac.All, rbac.All, nil
	}
	parent, _, _ := strings.Cut(word, "/")
	group, resource = rbac.Unqualify(word)
	_, listed := resources.Known().ByPlural(group, resource)
	if listed || resource == rbac.All || !resources.IsBuiltinGroup(group) && strings.Contains(group, ".") {
		return group, resource, nil
	}
	if known, found := resources.Known().ByWord(parent); found {
		return known.Group, known.Plural + strings.TrimPrefix(word, parent), nil
	}
	var names []string
	for _, known := range resources.Known().All() {
		names = append(names, known.Plural, rbac.Qualify(known.Group, known.Plural))
	}
	return "", "", fmt.Errorf("%w; write a custom one with its group", suggest.Unknown("resource", parent, names))
}
