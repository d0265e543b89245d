// Package listing shows what was rendered, for the render command.
package listing

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/report"
)

// Listing is the routes of a tree and what became of them.
type Listing struct {
	Routes                   []*kube.Route
	Renderings               []*kube.Rendering
	Failures                 []kube.Failure
	NotCovered, Undetermined []finding.Gap
	WithObjects              bool
}

type document struct {
	Schema       int     `json:"schema"`
	Routes       []route `json:"routes"`
	NotCovered   []gap   `json:"not_covered"`
	Undetermined []gap   `json:"undetermined"`
}

type route struct {
	ID             string          `json:"id"`
	Packaging      kube.Packaging  `json:"packaging"`
	Path           string          `json:"path"`
	Configurations []configuration `json:"configurations"`
	Failures       []failure       `json:"failures"`
	subject        string
}

type configuration struct {
	Name      string   `json:"name"`
	Namespace string   `json:"namespace"`
	Objects   []object `json:"objects"`
}

type object struct {
	APIVersion string `json:"api_version"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Path       string `json:"path"`
	Lines      []line `json:"lines,omitempty"`
}

type place struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

func placeOf(position finding.Position) place { return place{position.Path, position.Line} }

func (p place) String() string { return finding.Position{Path: p.Path, Line: p.Line}.String() }

type failure struct {
	Kind          kube.FailureKind `json:"kind"`
	Configuration string           `json:"configuration"`
	place
	Message string `json:"message"`
}

type gap struct {
	Subject string `json:"subject"`
	place
	Reason string `json:"reason"`
}

func (l Listing) document() document {
	result := document{Schema: 1, Routes: []route{}, NotCovered: gapsOf(l.NotCovered), Undetermined: gapsOf(l.Undetermined)}
	index := map[*kube.Route]int{}
	for i, r := range l.Routes {
		index[r] = i
		result.Routes = append(result.Routes, route{r.ID, r.Packaging, r.Dir, []configuration{}, []failure{}, report.Plain(r.Subject())})
	}
	for _, rendering := range l.Renderings {
		shown := configuration{rendering.Configuration.String(), rendering.Namespace, []object{}}
		for _, o := range rendering.Objects {
			shown.Objects = append(shown.Objects, object{o.APIVersion, o.Kind, o.Namespace, o.Name, o.File, nil})
			if l.WithObjects {
				shown.Objects[len(shown.Objects)-1].Lines = linesOf(o)
			}
		}
		owner := &result.Routes[index[rendering.Route]]
		owner.Configurations = append(owner.Configurations, shown)
	}
	for _, f := range l.Failures {
		owner, shown := &result.Routes[index[f.Route]], failure{f.Kind, f.Configuration.String(), placeOf(f.Position), f.Message}
		if !slices.ContainsFunc(owner.Failures, func(known failure) bool { return known.place == shown.place && known.Kind == shown.Kind }) {
			owner.Failures = append(owner.Failures, shown)
		}
	}
	return result
}

func gapsOf(gaps []finding.Gap) []gap {
	shown := []gap{}
	for _, g := range gaps {
		shown = append(shown, gap{report.Plain(g.Subject), placeOf(g.Position), report.Plain(g.Reason)})
	}
	return shown
}

// JSON writes the listing for scripts.
func (l Listing) JSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(l.document())
}

// maxName cuts the configurations that turn on every feature. JSON has them whole.
const maxName = 160

// Text writes the listing for people.
func (l Listing) Text(out io.Writer) error {
	var text strings.Builder
	write := func(format string, args ...any) {
		text.WriteString(report.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	listed := l.document()
	if len(listed.Routes) == 0 {
		write("No chart, kustomization or manifest was found.")
	}
	for _, r := range listed.Routes {
		write("%s", r.subject)
		for _, c := range r.Configurations {
			write("  %-12s  %s", finding.Count(len(c.Objects), "object"), finding.Truncate(c.Name, maxName))
			for _, o := range c.Objects {
				writeLines(o.Lines, write)
			}
		}
		for _, f := range r.Failures {
			if f.Configuration != (kube.Configuration{}).String() {
				f.Message += ", with " + finding.Truncate(f.Configuration, maxName)
			}
			write("  %-12s  %s: %s", f.Kind, f.place, f.Message)
		}
	}
	for _, section := range []struct {
		title string
		gaps  []gap
	}{{"Not covered", listed.NotCovered}, {"Undetermined", listed.Undetermined}} {
		for i, g := range section.gaps {
			if i == 0 {
				text.WriteString("\n" + section.title + "\n")
			}
			write("  %s: %s", g.Subject, g.Reason)
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func writeLines(lines []line, write func(string, ...any)) {
	width := 0
	for _, l := range lines {
		width = max(width, len(l.String()))
	}
	for i, l := range lines {
		if i == 0 {
			write("")
		}
		write("    %-*s  %s", width, l.place, l.Text)
	}
}
