// Package kubectl says which requests a kubectl or oc command line makes.
package kubectl

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
)

// Is reports whether a command's name is kubectl's or oc's.
func Is(command string) bool {
	name := path.Base(command)
	return name == "kubectl" || name == "oc" || strings.HasPrefix(name, "kubectl-1.") || strings.HasPrefix(name, "kubectl1.")
}

// Client is kubectl in one container. It remembers what "kubectl config" has set up.
type Client struct {
	// Namespace is the pod's.
	Namespace string
	// Resources is asked for only when a command names something that is not built in.
	Resources func() *resources.Table

	// configured holds, by the path of its kubeconfig, the default namespace of each context that
	// was made for the pod's own cluster.
	configured map[string]source.Value
}

// Run returns what the process asks of the pod's own cluster, and what it prints as far as a later
// kubectl could use that.
func (client *Client) Run(process source.Process) (*source.Behavior, source.Value) {
	c := &command{line: parseLine(process.Args[1:]), process: process, table: client.Resources, output: source.Unknown()}
	kubeconfig := cmp.Or(c.flag("kubeconfig"), process.Env["KUBECONFIG"])
	client.configure(c, kubeconfig)
	namespace, isOwn := client.contextOf(kubeconfig, process)
	if c.namespace = cmp.Or(c.flag("namespace"), namespace); c.namespace.Known && c.namespace.Text == "" {
		c.namespace = namespace
	}
	if c.vague {
		// An unknown argument may be another namespace, or another cluster.
		c.process.Confidence = min(c.process.Confidence, finding.Warning)
		c.namespace = cmp.Or(c.flag("namespace"), source.Unknown())
	}
	if c.is("all-namespaces") {
		c.namespace = source.Literal("")
	}
	if isOwn && !c.elsewhere() && !c.is("help") {
		c.run()
	}
	return &c.behavior, c.output
}

func inCluster(text string) bool {
	return strings.Contains(text, "kubernetes.default") || strings.Contains(text, "kubernetes.io/serviceaccount")
}

func (client *Client) configure(c *command, kubeconfig source.Value) {
	if client.configured == nil {
		client.configured = map[string]source.Value{"": source.Literal(client.Namespace)}
	}
	_, isOwn := client.configured[kubeconfig.Text]
	switch {
	case c.action == "config set-cluster" && inCluster(c.flag("server").Text+c.flag("certificate-authority").Text):
		client.configured[kubeconfig.Text] = source.Unknown()
	case c.action == "config set-cluster" && c.has("server"):
		delete(client.configured, kubeconfig.Text)
	case c.action == "config set-context" && c.has("namespace") && isOwn:
		client.configured[kubeconfig.Text] = c.flag("namespace")
	}
}

// contextOf tells whether a kubeconfig is for the pod's own cluster, and its default namespace.
func (client *Client) contextOf(kubeconfig source.Value, process source.Process) (namespace source.Value, isOwn bool) {
	if kubeconfig.Env != "" && !kubeconfig.Known {
		return namespace, false
	}
	if namespace, isOwn = client.configured[kubeconfig.Text]; isOwn || process.ReadFile == nil {
		return namespace, isOwn
	}
	written, _ := process.ReadFile(kubeconfig.Text)
	return source.Unknown(), inCluster(written.Text)
}

type command struct {
	line
	process   source.Process
	table     func() *resources.Table
	namespace source.Value
	behavior  source.Behavior
	output    source.Value
}

// elsewhere reports whether the command speaks to another cluster, or as somebody else.
func (c *command) elsewhere() bool {
	set := func(value source.Value) bool { return value.Text != "" || value.Env != "" && !value.Known }
	if set(c.flag("context")) || set(c.flag("as")) {
		return true
	}
	server := c.flag("server")
	if !server.Known && set(server) {
		c.process.Confidence = min(c.process.Confidence, finding.Warning)
	}
	return server.Known && !inCluster(server.Text) && server.Text != "https://kubernetes"
}

// object is something that a command acts on.
type object struct {
	resource resources.Resource
	// name is known and empty for a collection.
	name      source.Value
	namespace source.Value
	keys      []source.Value
	// guessed is true when the resource's name is only Kubernetes' usual plural.
	guessed bool
	// groupInferred is true when another add-on could own the same word.
	groupInferred bool
}

func (o object) isCollection() bool { return o.name.Known && o.name.Text == "" }

// anyOne is one member of a collection, or the object itself.
func (o object) anyOne() object {
	if o.isCollection() {
		o.name = source.Unknown()
		if o.namespace.Known && o.namespace.Text == "" {
			o.namespace = source.Unknown()
		}
	}
	return o
}

func (o object) all() object {
	o.name = source.Literal("")
	return o
}

// need records a request. The verb may carry a subresource: "patch scale".
func (c *command) need(o object, request string) *source.Call {
	verb, subresource, _ := strings.Cut(request, " ")
	call := source.Call{
		Position: c.process.Position, Group: o.resource.Group, Resource: path.Join(o.resource.Plural, subresource), Verb: verb,
		Name: o.name.Settled(), Namespace: o.namespace.Settled(), When: c.process.When, Confidence: c.process.Confidence,
		GroupInferred: o.groupInferred,
	}
	if verb != c.action {
		call.Via = finding.Code(path.Base(c.process.Args[0].Text) + " " + c.action)
	}
	if verb == "create" || verb == "patch" || verb == "update" {
		call.Keys = o.keys
	}
	if o.guessed {
		call.Confidence = min(call.Confidence, finding.Warning)
	}
	c.behavior.Calls = append(c.behavior.Calls, call)
	return &c.behavior.Calls[len(c.behavior.Calls)-1]
}

// soft records a request that some releases of kubectl do without, or make only at times.
func (c *command) soft(o object, request, when string) {
	call := c.need(o, request)
	call.Confidence = min(call.Confidence, finding.Warning)
	call.When = cmp.Or(call.When, when)
}

func (c *command) builtin(group, plural string, name, namespace source.Value) object {
	resource, _ := resources.Known().ByPlural(group, plural)
	return object{resource: resource, name: name, namespace: namespace}
}

func (c *command) unresolved(why string) {
	c.behavior.Unresolved = append(c.behavior.Unresolved, finding.Gap{
		Position: c.process.Position,
		Reason:   fmt.Sprintf("%s %s", finding.Code(strings.TrimSpace("kubectl "+c.action)), why),
	})
}
