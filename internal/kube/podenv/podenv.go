// Package podenv knows how a container's environment comes about: what supplies a variable, what
// Kubernetes expands, and which variables need no reader in the program's own source.
package podenv

import (
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/stores"
)

// Inherited is what a container gets from envFrom, before its env list is read.
type Inherited struct {
	Names []string
	// Open is true when envFrom may bring other variables too.
	Open bool
}

// Inherit resolves the container's envFrom against what its rendering produces.
func Inherit(container *kube.Container, produced stores.Set) Inherited {
	var inherited Inherited
	for _, reference := range stores.EnvFrom(container) {
		store := produced.Resolve(reference)
		if store == nil {
			inherited.Open = true
			continue
		}
		inherited.Open = inherited.Open || store.Open
		for _, key := range store.Keys {
			inherited.Names = append(inherited.Names, reference.Prefix+key.Name)
		}
	}
	return inherited
}

// Names lists the variables of an env list, in order.
func Names(env []kube.EnvVar) []string {
	names := make([]string, len(env))
	for i, variable := range env {
		names[i] = variable.Name
	}
	return names
}

// Find returns the entry that sets a variable. Of duplicates the last wins.
func Find(env []kube.EnvVar, name string) (kube.EnvVar, bool) {
	for _, variable := range slices.Backward(env) {
		if variable.Name == name {
			return variable, true
		}
	}
	return kube.EnvVar{}, false
}

// CommandLine returns the fields of the container's command and args.
func CommandLine(container *kube.Container) []kube.Field {
	return append(container.Field.Get("command").Items(), container.Field.Get("args").Items()...)
}

// Both patterns match $$ first, so that an escaped reference is passed over.
var (
	kubernetesReference = regexp.MustCompile(`\$\$|\$\(([A-Za-z_][A-Za-z0-9_]*)\)`)
	shellReference      = regexp.MustCompile(`\$\$|\$\{([A-Za-z_][A-Za-z0-9_]*)\}|\$([A-Z_][A-Z0-9_]*)\b`)
)

// Expansions lists the variables that a text refers to as $(NAME), the form that Kubernetes expands.
func Expansions(text string) []string { return captures(kubernetesReference, text) }

// ShellExpansions lists the variables that a text refers to as ${NAME} or $NAME, with no default.
func ShellExpansions(text string) []string { return captures(shellReference, text) }

func captures(pattern *regexp.Regexp, text string) []string {
	if !strings.Contains(text, "$") {
		return nil
	}
	var names []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if name := strings.Join(match[1:], ""); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Mentions reports whether a text holds the variable's name as a word of its own.
func Mentions(text, name string) bool {
	for from := 0; name != ""; {
		at := strings.Index(text[from:], name)
		if at < 0 {
			break
		}
		start := from + at
		from = start + len(name)
		if (start == 0 || !isNameByte(text[start-1])) && (from == len(text) || !isNameByte(text[from])) {
			return true
		}
	}
	return false
}

func isNameByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
