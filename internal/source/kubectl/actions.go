package kubectl

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
)

// local lists the subcommands that ask for nothing, or only for what every account may.
var local = set("version config completion help options api-resources api-versions explain kustomize plugin auth whoami")

// editors fetch each object and patch it.
var editors = set("patch label annotate taint edit set rollout")

func (c *command) run() {
	first, _, _ := strings.Cut(c.action, " ")
	switch c.action {
	case "get", "describe":
		c.get()
	case "create":
		c.create()
	case "apply", "diff":
		c.apply()
	case "replace":
		c.replace()
	case "delete":
		c.each(c.operands, c.delete)
	case "wait":
		c.each(c.operands, c.wait)
	case "rollout status":
		c.each(c.operands, func(o object) {
			if c.fetch(o); !c.has("watch") || c.is("watch") {
				c.need(o.anyOne(), "list")
				c.soft(o.anyOne(), "watch", "")
			}
		})
	case "rollout history", "rollout undo":
		c.each(c.operands, c.revisions)
	case "scale":
		c.each(c.operands, c.scale)
	case "logs", "exec", "attach", "port-forward", "cp", "rsh":
		c.connect()
	case "cordon", "uncordon", "drain":
		c.each(append(source.Literals("nodes"), c.operands...), c.drain)
	case "run":
		c.createObject(c.builtin("", "pods", c.operand(0), c.namespace))
	case "expose", "autoscale":
		c.each(c.operands, c.fetch)
		created := map[string]string{"expose": "services", "autoscale": "horizontalpodautoscalers"}[c.action]
		c.createObject(c.named(created, source.Unknown())[0])
	case "events":
		c.need(c.builtin("", "events", source.Literal(""), c.namespace), "list")
	case "top pod", "top pods", "top po", "top node", "top nodes", "top no":
		metrics := c.named(strings.TrimPrefix(c.action, "top "), source.Literal(c.operand(0).Text))[0]
		metrics.resource.Group = "metrics.k8s.io"
		c.fetch(metrics)
	case "certificate approve", "certificate deny":
		c.each(append(source.Literals("certificatesigningrequests"), c.operands...), func(o object) {
			c.fetch(o)
			c.need(o.anyOne(), "update approval")
		})
	default:
		if editors[first] {
			c.edit()
		} else if !local[first] && (c.action != "" || c.vague) {
			c.unresolved("is not a command whose requests are known")
		}
	}
}

func (c *command) each(operands []source.Value, act func(object)) {
	for _, o := range c.objects(operands) {
		act(o)
	}
}

func (c *command) operand(i int) source.Value {
	if i < len(c.operands) {
		return c.operands[i]
	}
	return source.Value{}
}

// fetch reads an object, or lists a collection.
func (c *command) fetch(o object) {
	if o.isCollection() {
		c.need(c.selected(o), "list")
	} else {
		c.need(o, "get")
	}
}

// selected names the one object that a field selector picks, as the authorizer does.
func (c *command) selected(o object) object {
	for term := range strings.SplitSeq(c.flag("field-selector").Text, ",") {
		if name, ok := strings.CutPrefix(term, "metadata.name="); ok {
			o.name = source.Partial(strings.TrimPrefix(name, "="))
		}
	}
	return o
}

// on adds the subresource that --subresource names to a verb.
func (c *command) on(verb string) string { return verb + " " + c.flag("subresource").Text }

func (c *command) get() {
	if c.has("raw") {
		return
	}
	objects := c.objects(c.operands)
	for _, o := range objects {
		if c.has("subresource") && !o.isCollection() {
			c.need(o, c.on("get"))
		} else {
			c.fetch(o)
		}
		if c.is("watch") || c.is("watch-only") {
			c.need(c.selected(o), "watch")
		}
		if c.action == "describe" && o.isCollection() {
			c.need(o.anyOne(), "get")
		}
	}
	c.print(objects)
}

func (c *command) create() {
	if c.has("filename") || c.has("kustomize") {
		c.each(nil, c.createObject)
		return
	}
	word, name := c.operand(0).Pattern(), c.operand(1)
	switch word {
	case "token":
		c.need(c.builtin("", "serviceaccounts", name, c.namespace), "create token")
		return
	case "secret", "service", "svc":
		name = c.operand(2)
	case "job":
		if from := c.flag("from"); c.has("from") {
			c.each([]source.Value{from}, c.fetch)
		}
	}
	objects := c.named(word, cmp.Or(name, source.Unknown()))
	for i := range objects {
		objects[i].keys = c.generatedKeys()
		c.createObject(objects[i])
	}
	c.print(objects)
}

func (c *command) generatedKeys() (keys []source.Value) {
	if c.operand(0).Text == "secret" {
		keys = map[string][]source.Value{
			"tls": source.Literals("tls.crt", "tls.key"), "docker-registry": source.Literals(".dockerconfigjson"),
		}[c.operand(1).Text]
	}
	for _, entry := range slices.Concat(c.flags["from-literal"], c.flags["from-file"]) {
		key, _, _ := strings.Cut(entry.Pattern(), "=")
		keys = append(keys, c.traced(path.Base(key)).Settled())
	}
	if c.has("from-env-file") {
		keys = append(keys, source.Value{})
	}
	return keys
}

func (c *command) createObject(o object) {
	if !c.offline() {
		c.need(o, "create")
	}
}

func (c *command) apply() {
	for _, o := range c.objects(nil) {
		if !c.is("server-side") {
			c.need(o, "get")
		}
		if c.offline() {
			continue
		}
		create := c.need(o, "create")
		create.Apply = c.is("server-side")
		// An object that is installed by other means is only ever patched.
		create.When, create.Confidence = cmp.Or(create.When, "when the object does not exist yet"), min(create.Confidence, finding.Warning)
		patch := c.need(o, "patch")
		if patch.Apply = c.is("server-side"); !patch.Apply {
			patch.When = cmp.Or(patch.When, "when the object already exists and differs")
		}
	}
}

func (c *command) replace() {
	for _, o := range c.objects(nil) {
		if c.offline() {
			continue
		}
		if c.is("force") {
			c.need(o, "delete")
			c.need(o, "get")
			c.need(o, "create")
			continue
		}
		c.soft(o, "get", "when the manifest has no resourceVersion")
		c.need(o, c.on("update"))
	}
}

func (c *command) delete(o object) {
	if o.isCollection() {
		c.fetch(o)
	}
	if c.offline() {
		return
	}
	c.need(o.anyOne(), "delete")
	if c.has("wait") && !c.is("wait") {
		return
	}
	// Without get, kubectl gives up waiting and succeeds. The list and watch follow only for an
	// object that lingers, as one with finalizers or a grace period does.
	limit := finding.Notice
	if c.has("wait") || c.has("timeout") || !resources.IsBuiltinGroup(o.resource.Group) || o.resource.Plural == "pods" || o.resource.Plural == "namespaces" {
		limit = finding.Warning
	}
	for _, verb := range []string{"list", "watch"} {
		call := c.need(o.anyOne(), verb)
		call.Confidence, call.When = min(call.Confidence, limit), "while it waits for the object to go"
	}
}

func (c *command) wait(o object) {
	c.fetch(o)
	if c.flag("for").Text != "create" {
		c.need(o.anyOne(), "list")
		c.soft(o.anyOne(), "watch", "")
	}
}

func (c *command) edit() {
	// key=value, key- and container=image are changes, not names.
	operands := slices.DeleteFunc(slices.Clone(c.operands), func(operand source.Value) bool {
		return strings.Contains(operand.Text, "=") || strings.HasSuffix(operand.Text, "-") || c.action == "taint" && strings.Contains(operand.Text, ":")
	})
	if c.action == "set serviceaccount" || c.action == "set sa" || c.action == "set selector" && len(operands) > 2 {
		operands = operands[:max(len(operands)-1, 0)]
	}
	if c.is("local") {
		return
	}
	var patch manifest
	_ = yaml.Unmarshal([]byte(c.flag("patch").Text), &patch) // A patch that does not parse names no keys.
	for _, o := range c.objects(operands) {
		if c.has("subresource") {
			c.need(o, c.on("get"))
		} else {
			c.fetch(o)
		}
		if o.keys = c.dataKeys(patch); !c.offline() && !c.is("list") {
			c.need(o.anyOne(), c.on("patch"))
		}
	}
}

func (c *command) revisions(o object) {
	c.fetch(o)
	history := "controllerrevisions"
	if o.resource.Plural == "deployments" {
		history = "replicasets"
	}
	c.need(c.builtin("apps", history, source.Literal(""), o.namespace), "list")
	if c.action == "rollout undo" {
		c.need(o.anyOne(), "patch")
	}
}

func (c *command) scale(o object) {
	c.fetch(o)
	if c.has("current-replicas") || c.has("resource-version") {
		c.need(o.anyOne(), "get scale")
		c.need(o.anyOne(), "update scale")
	} else {
		c.need(o.anyOne(), "patch scale")
	}
}

// connect covers the commands that reach into a pod, given by name or by what owns it.
func (c *command) connect() {
	target := c.operand(0)
	namespace := c.namespace
	if c.action == "cp" {
		if !strings.Contains(target.Text, ":") {
			target = c.operand(1)
		}
		name, _, _ := strings.Cut(target.Pattern(), ":")
		if space, pod, qualified := strings.Cut(name, "/"); qualified {
			namespace, name = source.Partial(space), pod
		}
		target = source.Partial(name)
	}
	pod := c.builtin("", "pods", target, namespace)
	if strings.Contains(target.Text, "/") {
		owners := c.objects([]source.Value{target})
		if len(owners) == 0 {
			return
		}
		if pod.name = owners[0].name; owners[0].resource.Plural != "pods" {
			c.fetch(owners[0])
			pod = pod.all()
		}
	} else if c.has("selector") {
		pod = pod.all()
	}
	c.fetch(pod)
	switch c.action {
	case "logs":
		c.need(pod.anyOne(), "get log")
	case "port-forward":
		c.need(pod.anyOne(), "create portforward")
	case "attach":
		c.need(pod.anyOne(), "create attach")
	default:
		c.need(pod.anyOne(), "create exec")
	}
}

func (c *command) drain(node object) {
	c.fetch(node)
	c.need(node.anyOne(), "patch")
	if c.action != "drain" {
		return
	}
	pods := c.builtin("", "pods", source.Literal(""), source.Literal(""))
	c.need(pods, "list")
	c.soft(c.builtin("apps", "daemonsets", source.Unknown(), source.Unknown()), "get", "when a DaemonSet has a pod on the node")
	if c.is("disable-eviction") {
		c.need(pods.anyOne(), "delete")
	} else {
		c.need(pods.anyOne(), "create eviction")
	}
	c.need(pods.anyOne(), "get")
}
