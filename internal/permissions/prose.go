package permissions

import (
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
)

// Overrides is prose for the values that select a configuration, beyond those that the route
// needs to render at all, which first has. It is empty when there are none.
func Overrides(configuration, first kube.Configuration) string {
	var flags []string
	for _, file := range configuration.ValuesFiles {
		flags = append(flags, "-f "+file)
	}
	needed := slices.Concat(first.Set, first.SetString)
	for _, pair := range slices.Concat(configuration.Set, configuration.SetString) {
		path, value, _ := strings.Cut(pair, "=")
		switch {
		case slices.Contains(needed, pair):
		case kube.IsPlaceholder(value):
			flags = append(flags, path+"=…")
		default:
			flags = append(flags, pair)
		}
	}
	const most = 4
	if len(flags) > most {
		return strings.Replace(finding.Codes(flags[:most]...), "` and `", "`, `", 1) + " and " + finding.Count(len(flags)-most, "more value")
	}
	return finding.Codes(flags...)
}

// VerbList marks verbs as one piece of code: `get, list`.
func VerbList(verbs []string) string { return finding.Code(strings.Join(verbs, ", ")) }
