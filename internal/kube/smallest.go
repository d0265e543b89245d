package kube

import (
	"context"
	"slices"
	"sort"
	"strings"
)

// maxVariations bounds the renders that Smallest may spend.
const maxVariations = 32

// Smallest returns the rendering with the fewest --set flags that still shows a fault which this
// one shows. It renders again, so call it once a finding, on the first rendering with the fault.
func (r *Rendering) Smallest(ctx context.Context, shows func(*Rendering) bool) *Rendering {
	best, spent := r, 0
	candidates := r.settings()
	if r.Vary == nil || len(candidates) < 2 {
		return best
	}
	var needed []string
	suffices := func(count int) bool {
		if spent++; spent > maxVariations {
			return false
		}
		smaller := r.Vary(ctx, r.Configuration.keeping(slices.Concat(needed, candidates[:count])))
		if smaller == nil || !shows(smaller) {
			return false
		}
		if smaller.Configuration.Size() < best.Configuration.Size() {
			best = smaller
		}
		return true
	}
	// The last of the shortest run of candidates that suffices is needed, and none after it is.
	for len(candidates) > 0 && !suffices(0) {
		low, high := 0, 1
		for high < len(candidates) && !suffices(high) {
			low, high = high, min(2*high, len(candidates))
		}
		last := low + sort.Search(high-low-1, func(i int) bool { return suffices(low + 1 + i) })
		needed, candidates = append(needed, candidates[last]), candidates[:last]
	}
	return best
}

// settings lists the values that the configuration sets. The fields of a list's item count as one.
func (r *Rendering) settings() []string {
	var settings []string
	for _, pair := range slices.Concat(r.Leading, r.Configuration.Set, r.Configuration.SetString) {
		if setting := settingOf(pair); !slices.Contains(settings, setting) {
			settings = append(settings, setting)
		}
	}
	return settings
}

func settingOf(pair string) string {
	if end := strings.IndexAny(pair, "[="); end >= 0 {
		return pair[:end]
	}
	return pair
}

func (c Configuration) keeping(settings []string) Configuration {
	dropped := func(pair string) bool { return !slices.Contains(settings, settingOf(pair)) }
	c.Set = slices.DeleteFunc(slices.Clone(c.Set), dropped)
	c.SetString = slices.DeleteFunc(slices.Clone(c.SetString), dropped)
	return c
}
