// Package source is the vocabulary for what a program does: the API calls it makes and the
// variables it reads. The packages below it each read one language, without running anything.
package source

import "crosscheck/internal/finding"

// Invocation is how a container starts its program. A language's analyser takes one and returns
// the Behavior that the program has when started that way.
type Invocation struct {
	// Name is what the program is started as, which may be a link to it. It is empty if not known.
	Name string
	// Args follow the program's own name, with $(VAR) expanded where its value is known.
	Args []string
	// Env holds each variable that is set, by the container or by its image.
	Env map[string]Value
	// EnvOpen is true when more variables may be set than Env shows, as with envFrom of an
	// object that is not in the route.
	EnvOpen bool
	// Namespace is the pod's own.
	Namespace string
}

// Value is a string as far as it is known without running the program.
type Value struct {
	Text  string
	Known bool
	// Env names the variable that the value came from, if it did.
	Env string
}

// Literal is a known Value.
func Literal(text string) Value { return Value{Text: text, Known: true} }

// Behavior is what a program does in one Invocation. Code that the invocation provably switches
// off, or that another subcommand owns, adds nothing to it.
type Behavior struct {
	Calls    []Call
	EnvReads []EnvRead
	// EnvOpen is true when the program may read variables that EnvReads does not list: it computes
	// a name, takes the whole environment, or starts a process that was not analysed.
	EnvOpen bool
	// Unresolved lists API calls whose resource or verb could not be worked out.
	Unresolved []finding.Gap
}

// Call is one permission that a line of code needs.
type Call struct {
	finding.Position
	Group string
	// GroupInferred is true when the line names no group, and a well-known add-on's was taken.
	GroupInferred bool
	// Resource is plural, with any subresource: pods/exec.
	Resource string
	Verb     string
	// AnyOf lists other verbs that serve as well as Verb.
	AnyOf []string
	// Name is the object's. Known and empty means a request on the collection.
	Name Value
	// Namespace is known and empty for a request across the cluster. It is ignored for
	// cluster-scoped resources.
	Namespace Value
	// Keys are the data keys that the call writes to, or reads from, a Secret or ConfigMap.
	Keys []Value
	// Apply marks server-side apply, whose create is authorised with the object's name.
	Apply bool
	// Via is prose that names the idiom when the verb is not written on the line: "leader election".
	Via string
	// When is prose that names the path on which the call is made, if not the usual one:
	// "when the create at line 37 answers 409".
	When string
	// Confidence is the highest severity that a gap for this call deserves: Error when the call is
	// proven reachable, on this cluster, with this resource; Warning when a link is inferred or a
	// switch is unknown; Notice when the error is tolerated or the need is optional.
	Confidence finding.Severity
}

// EnvRead is one line that reads a variable.
type EnvRead struct {
	finding.Position
	Name string
	// Prefix is true when every variable that starts with Name is read.
	Prefix bool
	// Required is true when the program provably fails without the variable.
	Required bool
	// Defaulted is true when the code supplies a value to use in its absence, as ${NAME:-x} does.
	Defaulted bool
	// AnyCase is true when the name is matched without regard to case.
	AnyCase bool
}
