package shell

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"crosscheck/internal/source"
)

// filter gives the output of the utilities that scripts build names and manifests with.
func (sh *shell) filter(name string, args []source.Value, at syntax.Node) (output source.Value, isFilter bool) {
	files := operands(args, false)
	switch name {
	case "echo":
		text := joinWords(operands(args, true))
		if len(args) > 0 && args[0].Text == "-e" {
			text.Text = controlCharacters.Replace(text.Text)
		}
		text.Text = text.Pattern() + "\n"
		return text, true
	case "printf":
		if len(args) > 2 && args[0].Text == "-v" {
			sh.set(args[1].Text, format(args[2:]))
			return source.Literal(""), true
		}
		return format(args), true
	case "cat":
		return sh.input(files), true
	case "tee":
		for _, file := range files {
			sh.write(file.Pattern(), sh.stdin, len(files) < len(args))
		}
		return sh.stdin, true
	case "head", "tail", "sort", "uniq":
		return someNames(sh.stdin), true
	case "sed", "jq", "yq", "grep":
		return sh.edit(name, args), true
	case "envsubst":
		return sh.substitute(at), true
	case "printenv", "env":
		if name == "env" && len(args) > 0 {
			return output, false
		}
		if len(files) == 1 && files[0].Known {
			value, _ := sh.lookup(files[0].Text, at, guarded)
			return value, true
		}
		sh.behavior.EnvOpen = true
		return source.Unknown(), true
	case "mktemp":
		return source.Partial(fmt.Sprintf("/tmp/tmp.%d%s", sh.steps, source.Hole)), true
	case "pwd":
		return source.Partial(sh.dir), true
	case "dirname", "basename", "realpath", "readlink", "which":
		if len(files) != 1 || !files[0].Known {
			return source.Unknown(), true
		}
		change := map[string]func(string) string{"dirname": path.Dir, "basename": path.Base, "which": path.Clean}[name]
		if change == nil {
			change = sh.absolute
		}
		return source.Literal(change(files[0].Text)), true
	}
	return output, false
}

func (sh *shell) input(files []source.Value) source.Value {
	if len(files) == 0 {
		return sh.stdin
	}
	texts := make([]source.Value, len(files))
	for i, file := range files {
		if texts[i], _ = sh.readFile(file.Pattern()); file.Text == "-" {
			texts[i] = sh.stdin
		}
	}
	return source.Concat(texts...)
}

var directive = regexp.MustCompile(`%[-+ #0-9.]*[a-zA-Z%]`)

func format(args []source.Value) source.Value {
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return source.Literal("")
	}
	layout, args := controlCharacters.Replace(args[0].Pattern()), args[1:]
	if layout == "%s" && len(args) == 1 {
		return args[0]
	}
	var rounds []source.Value
	for {
		left := len(args)
		rounds = append(rounds, source.Partial(directive.ReplaceAllStringFunc(layout, func(verb string) string {
			if verb == "%%" {
				return "%"
			}
			if len(args) == 0 {
				return ""
			}
			next := args[0]
			args = args[1:]
			return next.Pattern()
		})))
		if len(args) == 0 || len(args) == left {
			return source.Concat(rounds...)
		}
	}
}

var nameList = regexp.MustCompile(`^(?:[\w.-]+/` + source.Hole + `\s*)+$`)

// someNames is what is left when lines are picked from the output of "kubectl get -o name".
func someNames(text source.Value) source.Value {
	if nameList.MatchString(text.Text) {
		return text
	}
	return source.Unknown()
}

func isDocument(text source.Value) bool { return strings.Contains(text.Text, "apiVersion") }

var (
	objectName = regexp.MustCompile(`(?m)((?:^|[\s{,])"?name(?:space)?"?\s*:\s*)("[^"]*"|[^\s,}]+)`)
	readsEnv   = regexp.MustCompile(`\b(?:env\.|strenv\(|env\(|ENV\.)(\w+)`)
)

// edit passes a manifest through an editor: it keeps its kinds, but its names may have changed.
func (sh *shell) edit(name string, args []source.Value) source.Value {
	if slices.ContainsFunc(args, func(arg source.Value) bool { return readsEnv.MatchString(arg.Text) }) {
		sh.behavior.EnvOpen = true
	}
	text, file := sh.stdin, ""
	if files := operands(args, false); len(files) > 1 {
		if content, found := sh.readFile(files[len(files)-1].Pattern()); found {
			text, file = content, files[len(files)-1].Pattern()
		}
	}
	edited := source.Unknown()
	if name == "grep" && !slices.Contains(source.Patterns(args), "-o") {
		edited = someNames(text)
	}
	if isDocument(text) && (name == "sed" || !slices.Contains(source.Patterns(args), "-r")) {
		edited = source.Partial(objectName.ReplaceAllString(text.Text, `$1"`+source.Hole+`"`) + "\n#" + source.Hole + "\n")
	}
	if file != "" && name != "grep" && slices.Contains(source.Patterns(args), "-i") {
		sh.write(file, edited, false)
		return source.Literal("")
	}
	return edited
}

func (sh *shell) substitute(at syntax.Node) source.Value {
	if sh.stdin.Pattern() == source.Hole {
		sh.behavior.EnvOpen = true
	}
	return source.Partial(os.Expand(sh.stdin.Pattern(), func(name string) string {
		if !syntax.ValidName(name) {
			return source.Hole
		}
		value, _ := sh.lookup(name, at, guarded)
		if len(value.Text) > maxTrimmed {
			return source.Hole
		}
		return value.Pattern()
	}))
}
