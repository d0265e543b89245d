package envwiring

import (
	"slices"

	"crosscheck/internal/finding"
)

// join makes one finding of a faulty line that a shared template gives to many containers.
func join(findings []finding.Finding) []finding.Finding {
	type fault struct {
		finding.Position
		check, name, key string
	}
	var joined []finding.Finding
	index, others := map[fault]int{}, map[int][]string{}
	for _, f := range findings {
		about, _ := f.Facts.(Facts)
		key := fault{f.Position, about.Check, about.Name, about.Key}
		i, seen := index[key]
		if !seen || about.Container == "" || f.Severity > joined[i].Severity {
			index[key], joined = len(joined), append(joined, f)
			continue
		}
		others[i] = append(others[i], about.Container)
	}
	for i, containers := range others {
		const maxNamed = 3
		containers = slices.Compact(slices.Sorted(slices.Values(containers)))
		joined[i].Message += " The same line reaches " + finding.Codes(containers[:min(len(containers), maxNamed)]...)
		if len(containers) > maxNamed {
			joined[i].Message += ", among " + finding.Count(len(containers), "other container")
		}
		joined[i].Message += "."
	}
	return joined
}
