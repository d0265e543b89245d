package python

import (
	"maps"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
	"crosscheck/internal/source/kubectl"
	"crosscheck/internal/source/shell"
)

// startProcess follows a subprocess as far as it is kubectl. That the image has one is not proven:
// such code is often a fallback for running outside the cluster.
func (in *interpreter) startProcess(name symbol, args *arguments) value {
	in.consulted[everyVariable] = true
	process := source.Process{Position: in.position(args.line), Env: maps.Clone(in.Env), Stdin: asText(join(args.get(-1, "input"))), Confidence: finding.Warning}
	if field(args.get(-1, "env"), "KUBECONFIG") != nil {
		return unknown{}
	}
	command := join(args.get(0, "args"))
	if name.last() == "create_subprocess_exec" {
		command = tuple(args.positional...)
	}
	for _, option := range options(command) {
		if words, isList := option.(*list); isList && len(words.items) > 0 {
			process.Args = nil
			for _, word := range words.items {
				process.Args = append(process.Args, asText(word))
			}
			subprocesses{in}.Start(process)
		} else if _, err := shell.Run(in.ctx, source.ScriptAt(process.Position, asText(option).Pattern()), process, true, subprocesses{in}); err != nil {
			in.behavior.EnvOpen = true
		}
	}
	return unknown{}
}

// subprocesses is the host of the commands that a program starts.
type subprocesses struct{ *interpreter }

// Open implements shell.Host.
func (subprocesses) Open(string) (source.Script, bool) { return source.Script{}, false }

// Start implements shell.Host.
func (in subprocesses) Start(process source.Process) source.Value {
	if !kubectl.Is(process.Args[0].Text) {
		in.behavior.EnvOpen = true
		return source.Unknown()
	}
	behavior, output := (&kubectl.Client{Namespace: in.Namespace, Resources: in.Resources}).Run(process)
	in.apply(effects{calls: behavior.Calls})
	for _, gap := range behavior.Unresolved {
		in.unresolved(gap.Position, gap.Reason)
	}
	return output
}
