package review

import (
	"context"
	"slices"
	"strings"

	"crosscheck/internal/finding"
)

// subtractBase keeps of the merge's result what the change brought, and returns the older faults apart.
func subtractBase(ctx context.Context, rule Rule, change *Change, merge Result) (Result, []finding.Finding) {
	if len(merge.Findings)+len(merge.NotCovered) == 0 {
		return merge, nil
	}
	base, baseErr := recovering(func() (Result, error) { return rule.Tree(ctx, change.Base) })
	byKey := map[string][]finding.Finding{}
	for _, f := range base.Findings {
		byKey[f.Identity.Key] = append(byKey[f.Identity.Key], f)
	}
	blindSpots := slices.Concat(base.NotCovered, base.Undetermined)
	seesMore := len(blindSpots) > len(merge.NotCovered)+len(merge.Undetermined)

	var brought, older []finding.Finding
	for _, f := range merge.Findings {
		before := finding.Off
		for _, candidate := range byKey[f.Identity.Key] {
			if candidate.Severity > before && change.descends(ctx, f, candidate) {
				before = candidate.Severity
			}
		}
		// A fault that is only surer now, because the change mended what could not be read, is not its own.
		if before >= f.Severity || before != finding.Off && seesMore && !change.touches(ctx, f) {
			older = append(older, f)
			continue
		}
		unsure := baseErr != nil || before != finding.Off ||
			slices.ContainsFunc(blindSpots, func(gap finding.Gap) bool { return hides(gap, f) })
		if unsure && !change.touches(ctx, f) {
			f.Severity = min(f.Severity, finding.Warning)
		}
		brought = append(brought, f)
	}
	merge.Findings = brought
	return withLostCoverage(merge, base), older
}

// hides reports whether a gap in the base's coverage could have hidden the finding there.
func hides(gap finding.Gap, f finding.Finding) bool {
	return f.Subject != "" && gap.Subject == f.Subject || slices.Contains(f.Identity.Paths, gap.Path)
}

// withLostCoverage makes undetermined what the base had covered and the merge has not.
func withLostCoverage(merge, base Result) Result {
	had := map[string]bool{}
	for _, subject := range base.Covered {
		had[subject] = true
	}
	// A subject that was only partly covered before has lost nothing.
	for _, gap := range base.NotCovered {
		delete(had, gap.Subject)
	}
	gaps := merge.NotCovered
	merge.NotCovered, merge.Undetermined = nil, slices.Clone(merge.Undetermined)
	for _, gap := range gaps {
		if had[gap.Subject] {
			gap.Reason = "it was checked on the base and no longer can be: " + gap.Reason
			merge.Undetermined = append(merge.Undetermined, gap)
		} else {
			merge.NotCovered = append(merge.NotCovered, gap)
		}
	}
	return merge
}

// descends reports whether a finding of the merge is the base's one with the same key: in the
// same files, or in files that the change made by moving or copying those.
func (c *Change) descends(ctx context.Context, f, ancestor finding.Finding) bool {
	if len(f.Identity.Paths) != len(ancestor.Identity.Paths) {
		return false
	}
	for i, path := range f.Identity.Paths {
		old := ancestor.Identity.Paths[i]
		if path == old {
			continue
		}
		if c.Base.Tree.Has(path) || !c.Merge.Tree.Has(path) {
			return false
		}
		// A new file that only reaches the old fault, as a new overlay does, did not bring it.
		if !c.derivedFrom(path, old) && c.touches(ctx, f) {
			return false
		}
	}
	return true
}

// derivedFrom reports whether a new file or folder is a move or a copy of an old one.
func (c *Change) derivedFrom(path, old string) bool {
	if file, changed := c.Diff.File(path); changed {
		return file.OldPath == old || c.resembles(path, old)
	}
	for _, entry := range c.Merge.Tree.Under(path) {
		if c.resembles(entry.Path, old+strings.TrimPrefix(entry.Path, path)) {
			return true
		}
	}
	return false
}

// minCopiedShare is above git's own half, because unrelated manifests share much boilerplate.
const minCopiedShare = 0.7

func (c *Change) resembles(path, old string) bool {
	text, err := c.Merge.Tree.ReadText(path)
	oldText, oldErr := c.Base.Tree.ReadText(old)
	if err != nil || oldErr != nil {
		return false
	}
	unused := map[string]int{}
	for line := range strings.Lines(oldText) {
		unused[strings.TrimSpace(line)]++
	}
	shared, total := 0, 0
	for line := range strings.Lines(text) {
		total++
		if line = strings.TrimSpace(line); unused[line] > 0 {
			unused[line]--
			shared++
		}
	}
	return float64(shared) >= minCopiedShare*float64(total)
}
