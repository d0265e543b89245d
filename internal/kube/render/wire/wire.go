// Package wire holds the messages between the renderer and its child processes, which exchange
// them as gob streams. A request carries every file it needs: the child reads nothing else.
package wire

import (
	"time"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
)

// ChildFlag is the only argument of a child. A binary without the hook rejects it and exits,
// where a variable in the environment would have it start children of its own.
const ChildFlag = "--render-worker"

// Exit statuses of a child that reached a limit.
const (
	ExitTime   = 70
	ExitMemory = 71
	ExitOutput = 72
)

// Limits bound one request.
type Limits struct {
	// Time is processor time, so that a busy machine gives the same result as an idle one.
	Time time.Duration
	// Memory is in bytes.
	Memory int64
	// Output bounds the text of one configuration, in bytes.
	Output int
}

// File is an input of a route.
type File struct {
	// Name is where the tool looks for the file: in the chart, or in the tree for kustomize.
	Name string
	// Source is where the repository keeps it.
	Source string
	// Offset counts the lines of Source above Data, for values inside another document.
	Offset int
	Data   []byte
}

// Request asks for one route. Either Chart or Overlay is set.
type Request struct {
	Limits  Limits
	Chart   *Chart
	Overlay *Overlay
	// Configurations are rendered first, in order.
	Configurations []kube.Configuration
	// Explore, if set, goes on to configurations that the child chooses.
	Explore *Explore
	// Trace, if set, asks for the source of each line in place of the text: of the template
	// with that Name, or of AllTemplates.
	Trace string
}

// AllTemplates is a Trace of every template.
const AllTemplates = "*"

// Chart is a Helm chart and how it is installed.
type Chart struct {
	// Key stands for everything below, so that a child can keep the chart loaded.
	Key       string
	Files     []File
	Release   string
	Namespace string
	// Values apply in every configuration, in order.
	Values []File
	// Set applies in every configuration, after Values.
	Set kube.Configuration
	// ValuesFiles holds the files that configurations name.
	ValuesFiles []File
}

// Overlay is a kustomization with every file that it reaches.
type Overlay struct {
	Dir   string
	Files []File
	// OwnSchema is set when a kustomization brings an OpenAPI schema.
	OwnSchema bool
}

// Explore steers the choice of configurations.
type Explore struct {
	// Changed lists the changed lines of each file.
	Changed map[string][]int
	// Cap is the most configurations to add.
	Cap int
}

// Response is one step of the answer. The last has no Output.
type Response struct {
	Output *Output
}

// Output is one configuration of the route.
type Output struct {
	Configuration kube.Configuration
	// Note is set when this is no configuration, and only Missing says why there are no more.
	Note bool
	// ForChange marks a configuration that was chosen to show changed lines.
	ForChange bool
	// Leading orders the values that it sets, those likeliest to matter first.
	Leading []string
	// Withheld is set when the files are of no use: the chart refuses the configuration, or it
	// only tried whether the templates hold.
	Withheld bool
	Files    []Rendered
	// Traces has an entry for each line of output, by the Name of its template.
	Traces map[string][]Line
	// Failures have no Route or Configuration yet.
	Failures []kube.Failure
	Missing  []Missing
}

// Missing is a part that could not be rendered.
type Missing struct {
	finding.Position
	// Part and Reason are prose.
	Part   string
	Reason string
	// Lost names the file whose objects a failure cost. It is empty for what is out of reach by nature.
	Lost string
	// Limit is set when the part was too large to read.
	Limit bool
	// WholeObjects is set when the objects that did render cannot depend on the part.
	WholeObjects bool
}

// Rendered is the text that one template, one file, or one object of a kustomization gave.
type Rendered struct {
	// Name tells apart the uses of one Source, as under a subchart's aliases.
	Name   string
	Source string
	Text   string
	// Offset counts the lines of Source above Text, for a file that is read as it is.
	Offset int
	// Partial marks a patch that stands in for its target.
	Partial bool
}

// Line is the origin of one rendered line.
type Line struct {
	Template finding.Position
	// Values is set when the line was copied from a values file.
	Values finding.Position
	// Dumped marks a line that toYaml wrote.
	Dumped bool
	Guards []string
}
