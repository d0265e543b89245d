package program

import (
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/source"
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var shells = wordSet("sh bash ash dash ksh zsh")

// utilities neither call the API nor read an application's variables.
var utilities = wordSet(`awk base64 basename cat chgrp chmod chown cmp cp cut date dd df diff dig dirname du echo expr false
	find getent grep gunzip gzip head hexdump host hostname id install jq kill ln logger ls md5sum mkdir mkfifo mktemp mv nc
	nproc nslookup od openssl paste ping pkill printf ps pwd readlink rev rm rmdir sed seq sha1sum sha256sum sha512sum shuf
	sleep sort stat sync sysctl tail tar tee test touch tr true type uname uniq unzip uuidgen wc which whoami xxd yq egrep
	comm fold curl wget ulimit umask update-ca-certificates`)

// wrapper is a command that starts the one after it.
type wrapper struct {
	// valued lists its flags that take the next argument, and operands counts its own.
	valued   string
	operands int
}

var wrappers = map[string]wrapper{
	"tini": {valued: "-p -e"}, "tini-static": {valued: "-p -e"}, "dumb-init": {valued: "-r --rewrite"}, "catatonit": {},
	"busybox": {}, "nohup": {}, "setsid": {}, "stdbuf": {}, "time": {}, "go-runner": {}, "exec": {},
	"env": {valued: "-u -C"}, "nice": {valued: "-n"}, "sudo": {valued: "-u -g"}, "watch": {valued: "-n"},
	"gosu": {operands: 1}, "su-exec": {operands: 1}, "timeout": {valued: "-s -k", operands: 1}, "flock": {valued: "-w", operands: 1},
	"xargs":      {valued: "-I -n -P -L -d"},
	"poetry run": {}, "pipenv run": {}, "pdm run": {}, "hatch run": {},
	"uv run":      {valued: "--project --directory --with --extra --group --python --package"},
	"ddtrace-run": {}, "opentelemetry-instrument": {}, "newrelic-admin run-program": {},
}

// unwrap takes init processes, env, timeout and their like off the front of a command.
func unwrap(process source.Process) source.Process {
	for len(process.Args) > 0 {
		name, args := path.Base(process.Args[0].Text), process.Args[1:]
		if len(args) > 0 {
			if _, isWrapper := wrappers[name+" "+args[0].Text]; isWrapper {
				name, args = name+" "+args[0].Text, args[1:]
			}
		}
		w, isWrapper := wrappers[name]
		if !isWrapper {
			break
		}
		replaced := ""
		for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
			flag := args[0].Text
			if args = args[1:]; slices.Contains(strings.Fields(w.valued), flag) && len(args) > 0 {
				flag, args = flag+args[0].Text, args[1:]
			}
			if text, ok := strings.CutPrefix(flag, "-I"); ok {
				replaced = text
			}
		}
		args = args[min(w.operands, len(args)):]
		for name == "env" && len(args) > 0 && strings.Contains(args[0].Text, "=") {
			variable, value, _ := strings.Cut(args[0].Text, "=")
			process.Env, args = maps.Clone(process.Env), args[1:]
			process.Env[variable] = source.Partial(value)
		}
		if name == "xargs" && len(args) > 0 {
			args = withInput(args, replaced, process.Stdin)
		}
		process.Args = args
	}
	return process
}

// withInput gives a command the words that xargs would, in place of a marker or at the end.
func withInput(args []source.Value, marker string, input source.Value) []source.Value {
	words := strings.Fields(input.Pattern())
	if len(words) == 0 {
		words = []string{source.Hole}
	}
	args = slices.Clone(args)
	if marker == "" {
		for _, word := range words {
			args = append(args, source.Partial(word))
		}
		return args
	}
	for i, arg := range args {
		if strings.Contains(arg.Text, marker) {
			args[i] = source.Partial(strings.Replace(arg.Text, marker, words[0], maxEntries))
		}
	}
	return args
}
