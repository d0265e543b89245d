// Package survey looks for faults in every rendering and reports each once, however many
// configurations and overlays show it.
package survey

import (
	"context"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/review"
)

// Fault is a finding before its lines are traced. Tracing is slow, and most faults are repeats.
type Fault struct {
	// Key tells the fault from others of its workload. It becomes part of the identity.
	Key      string
	Workload *kube.Workload
	Severity finding.Severity
	// Describe writes the finding. Its severity, subject and identity are filled in afterwards.
	Describe func() finding.Finding
}

// Key joins the parts of a Fault's key.
func Key(parts ...string) string { return strings.Join(parts, "|") }

func (f Fault) identityKey() string { return Key(f.Workload.Kind, f.Workload.Name, f.Key) }

// Finder lists the faults of one rendering.
type Finder func(*kube.Rendering) []Fault

// maxNarrowed bounds the lines whose findings have their configuration narrowed, since that renders again.
const maxNarrowed = 12

// Findings reports each fault from the first rendering that shows it at its worst, and names the
// fewest values that bring it out.
func Findings(ctx context.Context, side *review.Side, renderings []*kube.Rendering, find Finder) ([]finding.Finding, error) {
	sightings, err := sight(ctx, renderings, find)
	if err != nil {
		return nil, err
	}
	type line struct {
		finding.Position
		key string
	}
	narrow := side.Change == nil || side != side.Change.Base // the base's findings are never shown
	var findings []finding.Finding
	lines, identities, narrowed := map[line]bool{}, map[string]bool{}, map[finding.Position]bool{}
	for _, seen := range sightings {
		found := seen.Describe()
		found.Severity, found.Subject = seen.Severity, seen.rendering.Route.Subject()
		if found.Identity.Paths == nil {
			found.Identity.Paths = []string{found.Path}
		}
		found.Identity.Key = seen.identityKey()
		at, identity := line{found.Position, seen.Key}, Key(append([]string{found.Identity.Key}, found.Identity.Paths...)...)
		if lines[at] || identities[identity] {
			continue
		}
		lines[at], identities[identity] = true, true

		rendering := seen.rendering
		if narrow && rendering.Configuration.Size() > 1 && (len(narrowed) < maxNarrowed || narrowed[found.Position]) {
			narrowed[found.Position] = true
			rendering = rendering.Smallest(ctx, func(other *kube.Rendering) bool {
				return slices.ContainsFunc(find(other), func(f Fault) bool { return f.Key == seen.Key && f.Workload.File == seen.Workload.File })
			})
		}
		if !rendering.Configuration.IsDefault() {
			found.Message += " Seen with " + finding.Code(rendering.Configuration.String()) + "."
		}
		findings = append(findings, found)
	}
	return findings, ctx.Err()
}

type sighting struct {
	Fault
	rendering *kube.Rendering
}

// sight returns one sighting of each fault of each route, the most severe first.
func sight(ctx context.Context, renderings []*kube.Rendering, find Finder) ([]sighting, error) {
	var sightings []sighting
	index := map[string]int{}
	for _, rendering := range renderings {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, fault := range find(rendering) {
			key := Key(rendering.Route.ID, fault.Workload.File, fault.identityKey())
			if i, known := index[key]; !known {
				index[key] = len(sightings)
				sightings = append(sightings, sighting{fault, rendering})
			} else if fault.Severity > sightings[i].Severity {
				sightings[i] = sighting{fault, rendering}
			}
		}
	}
	slices.SortStableFunc(sightings, func(a, b sighting) int { return int(b.Severity - a.Severity) })
	return sightings, nil
}

// Note makes a field a link of a finding's evidence.
func Note(field kube.Field, message string) finding.Related {
	return finding.Related{Position: field.Position(), Message: message}
}

// Line is the source line of a field, as prose.
func Line(field kube.Field) string { return finding.Code(field.Position().String()) }

// Respell advises replacing one spelling by another, and offers the edit where the field's source
// line holds the old one exactly once.
func Respell(tree *git.Tree, field kube.Field, old, replacement, advice string) *finding.Fix {
	return Rewrite(tree, field, advice, func(line string) string {
		label, value, _ := strings.Cut(line, ": ")
		if strings.Count(value, old) != 1 || strings.Contains(value, "{{") {
			return line
		}
		return label + ": " + strings.Replace(value, old, replacement, 1)
	})
}

// Rewrite gives advice, with an edit if rewrite changes the field's source line.
func Rewrite(tree *git.Tree, field kube.Field, advice string, rewrite func(line string) string) *finding.Fix {
	fix, position := &finding.Fix{Advice: advice}, field.Position()
	text, err := tree.ReadText(position.Path)
	lines := strings.Split(text, "\n")
	if err != nil || position.Repo != "" || position.Line < 1 || position.Line > len(lines) {
		return fix
	}
	old := lines[position.Line-1]
	if changed := rewrite(old); changed != old {
		fix.Edit = &finding.Edit{Position: position, EndLine: position.Line, Old: old, New: changed}
	}
	return fix
}
