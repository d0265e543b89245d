package kubectl

import (
	"strings"

	"crosscheck/internal/source"
)

// line is a parsed command line.
type line struct {
	// action is the subcommand, with its own if it has one: "get", "rollout status".
	action   string
	operands []source.Value
	flags    map[string][]source.Value
	// vague is true when an argument before the subcommand is unknown.
	vague bool
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// valued lists the flags whose value may be the next argument.
var valued = set(`namespace filename kustomize selector output container patch patch-file type field-selector for timeout
	kubeconfig context cluster user server token as as-group as-uid certificate-authority client-certificate client-key
	request-timeout cache-dir tls-server-name v loglevel subresource template sort-by label-columns chunk-size raw
	grace-period field-manager replicas current-replicas resource-version revision to-revision since since-time tail
	limit-bytes max-log-requests pod-running-timeout pod-selector skip-wait-for-delete-timeout image env port target-port
	name labels annotations restart overrides image-pull-policy protocol from from-file from-literal from-env-file cert key
	docker-server docker-username docker-password docker-email schedule verb resource resource-name role clusterrole group
	serviceaccount duration audience bound-object-kind bound-object-name min max cpu-percent limits requests containers
	prefix keys prune-allowlist prune-whitelist retries address tcp rule class hard min-available max-unavailable types`)

var shorthands = map[byte]string{
	'n': "namespace", 'f': "filename", 'k': "kustomize", 'l': "selector", 'o': "output", 'c': "container", 'p': "patch",
	's': "server", 'v': "v", 'L': "label-columns", 'e': "env", 'A': "all-namespaces", 'w': "watch", 'h': "help", 'i': "stdin",
}

// groups are the subcommands that have subcommands.
var groups = set("rollout set top auth certificate config")

func parseLine(args []source.Value) line {
	l := line{flags: map[string][]source.Value{}}
	for i := 0; i < len(args); i++ {
		text := args[i].Pattern()
		if text == "--" {
			break
		}
		if len(text) < 2 || text[0] != '-' {
			l.addOperand(args[i])
			continue
		}
		name, value, hasValue := l.splitFlag(text)
		switch {
		case hasValue:
			l.flags[name] = append(l.flags[name], source.Partial(value))
		case valued[name] && i+1 < len(args):
			i++
			l.flags[name] = append(l.flags[name], args[i])
		default:
			l.flags[name] = append(l.flags[name], source.Literal("true"))
		}
	}
	return l
}

func (l *line) addOperand(arg source.Value) {
	switch {
	case l.action == "" && !arg.Known:
		l.vague = true
	case l.action == "" && arg.Text == "adm": // oc's prefix for drain, cordon and taint
	case l.action == "":
		l.action = arg.Text
	case groups[l.action]:
		l.action += " " + arg.Text
	default:
		l.operands = append(l.operands, arg)
	}
}

func (l *line) splitFlag(text string) (name, value string, hasValue bool) {
	if long, isLong := strings.CutPrefix(text, "--"); isLong {
		return strings.Cut(long, "=")
	}
	for i := 1; i < len(text); i++ {
		name = shorthands[text[i]]
		if l.action == "logs" && (text[i] == 'f' || text[i] == 'p') { // --follow and --previous
			name = ""
		}
		if valued[name] {
			return name, strings.TrimPrefix(text[i+1:], "="), i+1 < len(text)
		}
		if i+1 < len(text) {
			l.flags[name] = source.Literals("true")
		}
	}
	return name, "", false
}

// flag gives the last value of a flag, and the zero Value if it is absent.
func (l *line) flag(name string) source.Value {
	values := l.flags[name]
	if len(values) == 0 {
		return source.Value{}
	}
	return values[len(values)-1]
}

func (l *line) has(name string) bool { return len(l.flags[name]) > 0 }

// is reports whether a switch is on.
func (l *line) is(name string) bool { return l.has(name) && l.flag(name).Text != "false" }

// offline reports whether the command changes nothing on the server.
func (l *line) offline() bool {
	dryRun := l.flag("dry-run").Text
	return dryRun == "true" || dryRun == "client" || l.is("local")
}
