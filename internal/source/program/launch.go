package program

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/source"
	"crosscheck/internal/source/kubectl"
	"crosscheck/internal/source/shell"
)

// launcher follows processes inside one container. It is the host of that container's scripts.
type launcher struct {
	ctx       context.Context
	index     *Index
	container Container
	// candidate is nil for somebody else's image.
	candidate *candidate
	image     *image
	plan      *Plan
	kubectl   kubectl.Client
	// opaque lists the commands whose source was not found, and scripts the files that were followed.
	opaque, scripts []string
	depth, started  int
}

// The limits keep scripts that start each other from running away.
const (
	maxNesting = 8
	maxScripts = 200
	maxEntries = 16
)

func (l *launcher) link(at finding.Position, confidence finding.Severity) {
	l.plan.Confidence = min(l.plan.Confidence, confidence)
	if l.plan.Link.Path == "" && at.Path != "" {
		l.plan.Link = finding.Related{Position: at, Message: "image " + finding.Code(ParseReference(l.container.Image).Repository) + " gets its program here"}
		if confidence < finding.Error {
			l.plan.Link.Message += ", going by its name"
		}
	}
}

// trust is how sure it is that the image is what the candidate says.
func (l *launcher) trust() finding.Severity {
	if l.candidate == nil {
		return finding.Warning
	}
	return l.candidate.confidence
}

// Start implements shell.Host.
func (l *launcher) Start(process source.Process) source.Value {
	if process = unwrap(process); len(process.Args) == 0 {
		return source.Unknown()
	}
	command := process.Args[0].Pattern()
	name := path.Base(command)
	switch {
	case kubectl.Is(name):
		if process.Path == "" {
			process.Position = l.locate(process, process.Args[min(1, len(process.Args)-1)].Pattern(), 1)
		}
		if process.ReadFile == nil {
			process.ReadFile = l.readFile
		}
		behavior, output := l.kubectl.Run(process)
		l.plan.Add(behavior, finding.Error)
		return output
	case shells[name]:
		l.startShell(process)
	case l.startPython(process, name), l.startNode(process, name), l.startFile(process, command):
	case utilities[name]:
	default:
		l.opaque = append(l.opaque, name)
	}
	return source.Unknown()
}

// locate finds a line of text that is one of a process's arguments.
func (l *launcher) locate(process source.Process, text string, line int) finding.Position {
	inManifest := func(arg source.Value) bool { return arg.Pattern() == text }
	if process.Path == "" || slices.ContainsFunc(l.container.Command, inManifest) || slices.ContainsFunc(l.container.Args, inManifest) {
		return l.container.locate(text, line)
	}
	return process.Position
}

func (l *launcher) inline(process source.Process, text source.Value) source.Script {
	return source.Script{Text: text.Pattern(), Locate: func(line int) finding.Position { return l.locate(process, text.Pattern(), line) }}
}

// Open implements shell.Host.
func (l *launcher) Open(name string) (source.Script, bool) {
	if script, found := l.container.mounted(name); found {
		return script, true
	}
	found, _ := l.image.lookup(name)
	return l.open(found)
}

func (l *launcher) open(found file) (source.Script, bool) {
	switch {
	case !found.exists || found.isDir || found.main != "":
		return source.Script{}, false
	case found.path == "":
		return source.ScriptFrom(found.at, found.text), true
	}
	text, err := l.index.tree.ReadText(found.path)
	return source.ScriptFrom(l.index.at(found.path, 1), text), err == nil
}

func (l *launcher) readFile(name string) (source.Value, bool) {
	script, found := l.Open(name)
	return source.Partial(script.Text), found
}

// resolve finds a file of the image in the repository: by what the Dockerfile copies or, in an image
// of ours, by the end of its path.
func (l *launcher) resolve(name, dir string) (file, finding.Severity) {
	if found, _ := l.image.lookup(absolute(name, dir)); found.exists {
		return found, l.trust()
	}
	if l.candidate == nil || strings.Contains(name, source.Hole) || l.candidate.build.dockerfile != "" && len(l.image.files) == 0 {
		return file{}, finding.Off
	}
	for tail := strings.TrimPrefix(path.Clean(name), "/"); tail != ""; _, tail, _ = strings.Cut(tail, "/") {
		var matches []string
		for _, entry := range l.index.tree.Files() {
			if strings.HasSuffix("/"+entry.Path, "/"+tail) && !vendored(entry.Path) && !auxiliary(entry.Path) {
				matches = append(matches, entry.Path)
			}
		}
		if len(matches) > 1 {
			matches = slices.DeleteFunc(matches, l.belongsToAnotherImage)
		}
		if len(matches) == 1 {
			return file{origin: origin{path: matches[0], at: l.index.at(matches[0], 0)}, exists: true}, finding.Warning
		}
	}
	return file{}, finding.Off
}

// belongsToAnotherImage reports whether a file lies beside or below a Dockerfile that is not above this image's own.
func (l *launcher) belongsToAnotherImage(name string) bool {
	return slices.ContainsFunc(l.index.dockerfiles, func(dockerfile string) bool {
		return git.Within(name, path.Dir(dockerfile)) && !git.Within(l.candidate.build.dockerfile, path.Dir(dockerfile))
	})
}

func (l *launcher) startShell(process source.Process) {
	args, options := process.Args[1:], ""
	for len(args) > 0 && len(args[0].Text) > 1 && strings.ContainsAny(args[0].Text[:1], "-+") && !strings.ContainsAny(args[0].Text, " \n") {
		option := args[0].Text
		if args = args[1:]; !strings.HasPrefix(option, "--") {
			options += option
		}
		if strings.HasSuffix(option, "o") && len(args) > 0 { // -o pipefail
			args = args[1:]
		}
	}
	var script source.Script
	switch {
	case len(args) > 0 && strings.Contains(options, "c"):
		script = l.inline(process, args[0])
		process.Args = args[1:]
	case len(args) == 0 || strings.Contains(options, "s"):
		script = source.ScriptAt(process.Position, process.Stdin.Pattern())
		process.Args = append(source.Literals("sh"), args...)
	default:
		process.Args = args
		if !l.startScriptFile(process, l.runScript) {
			l.opaque = append(l.opaque, path.Base(args[0].Pattern()))
		}
		return
	}
	if strings.Contains(options, "u") {
		script.Text = "set -u; " + script.Text
	}
	l.runScript(process, script, "")
}

// startScriptFile finds the file that a process's first argument names, and hands it on with its
// path in the repository, which is empty for one that is mounted or written.
func (l *launcher) startScriptFile(process source.Process, run func(source.Process, source.Script, string)) bool {
	name := absolute(process.Args[0].Pattern(), process.Dir)
	if script, found := l.container.mounted(name); found {
		run(process, script, "")
		return true
	}
	found, confidence := l.resolve(process.Args[0].Pattern(), process.Dir)
	if script, opened := l.open(found); opened {
		l.link(found.at, confidence)
		process.Confidence = min(process.Confidence, confidence)
		run(process, script, found.path)
		return true
	}
	if process.ReadFile != nil {
		if text, written := process.ReadFile(name); written && text.Pattern() != source.Hole {
			run(process, source.ScriptAt(process.Position, text.Pattern()), "")
			return true
		}
	}
	return false
}

func (l *launcher) runScript(process source.Process, script source.Script, name string) {
	if l.started++; l.depth >= maxNesting || l.started > maxScripts {
		l.opaque = append(l.opaque, name)
		return
	}
	if name != "" {
		l.scripts = append(l.scripts, name)
	}
	l.depth++
	behavior, err := shell.Run(l.ctx, script, process, l.container.EnvOpen, l)
	l.depth--
	if behavior != nil {
		l.plan.Add(behavior, finding.Error)
	}
	if err != nil {
		l.opaque, l.plan.Uncovered = append(l.opaque, name), err.Error()
	}
}

// runByContent picks the language of a script from its first line or its name.
func (l *launcher) runByContent(process source.Process, script source.Script, name string) {
	shebang, _, _ := strings.Cut(script.Text, "\n")
	if !strings.HasPrefix(shebang, "#!") {
		shebang = ""
	}
	switch ext := path.Ext(cmp.Or(name, process.Args[0].Text)); {
	case strings.Contains(shebang, "python") || shebang == "" && ext == ".py":
		l.runPython(process, script, name)
	case strings.Contains(shebang, "node") || shebang == "" && slices.Contains([]string{".js", ".mjs", ".cjs", ".ts"}, ext):
		l.runNode(process, script, name)
	case strings.Contains(shebang, "sh") || shebang == "" && !strings.Contains(script.Text, "\x00"):
		l.runScript(process, script, name)
	default:
		l.opaque = append(l.opaque, path.Base(process.Args[0].Text))
	}
}

// startFile starts a script or a Go binary, and reports whether the command was one.
func (l *launcher) startFile(process source.Process, command string) bool {
	found, placed := l.image.command(command, process.Dir, process.Env["PATH"].Text)
	if found.exists && found.main != "" {
		l.add(process, source.Entry{Language: source.Go, Path: found.main, Confidence: l.trust()}, found.at)
		return true
	}
	if script, opened := l.open(found); opened && !strings.Contains(command, "/") {
		l.link(found.at, l.trust())
		process.Confidence = min(process.Confidence, l.trust())
		l.runByContent(process, script, found.path)
		return true
	}
	if utilities[path.Base(command)] && !placed {
		return false
	}
	if _, mounted := l.container.mounted(absolute(command, process.Dir)); mounted || found.exists {
		return l.startScriptFile(process, l.runByContent)
	}
	return l.startBinary(process, command, found.path) || strings.Contains(command, "/") && l.startScriptFile(process, l.runByContent)
}

// startBinary goes by names, for a binary whose build the Dockerfile does not show. builtAs is its
// name before it was copied into the image, if it was.
func (l *launcher) startBinary(process source.Process, command, builtAs string) bool {
	c, x := l.candidate, l.index
	if c == nil {
		return false
	}
	start := func(main string, at finding.Position, confidence finding.Severity) bool {
		l.add(process, source.Entry{Language: source.Go, Path: main, Confidence: min(confidence, c.confidence)}, at)
		return true
	}
	for _, name := range []string{builtAs, command} {
		if main, at, found := x.binary(path.Base(name)); found && (c.main == "" || c.main == main || !generic(path.Base(name))) {
			return start(main, at, finding.Error)
		}
	}
	name, imageName := path.Base(command), ParseReference(l.container.Image).name()
	isOwn := generic(name) || sameName(name, imageName)
	if builtAs == "" && (!isOwn || c.build.dockerfile != "" && len(l.image.files) > 0 && !sameName(name, imageName)) {
		return false
	}
	if c.main != "" {
		return start(c.main, c.at, finding.Error)
	}
	if main, at, found := x.binary(imageName); found {
		return start(main, at, finding.Error)
	}
	// Only the project's principal image can be taken to hold its principal program.
	who := x.recognise(ParseReference(l.container.Image))
	main, only, found := x.principalMain()
	if !found || who.whole == finding.Off && l.container.Declared == nil && (c.build.dockerfile == "" || !isOwn) {
		return false
	}
	if only && isOwn {
		return start(main, x.at(main, 0), finding.Error)
	}
	return start(main, x.at(main, 0), finding.Warning)
}

func (l *launcher) startDeclared(process source.Process, declared *Declared) {
	// The entry takes the place of the command's first word, or of all up to the word that names it.
	args := process.Args[min(1, len(process.Args)):]
	for i, arg := range process.Args {
		if path.Base(arg.Text) == path.Base(declared.Entry) {
			args = process.Args[i+1:]
			break
		}
	}
	process.Args = append(source.Literals(declared.Entry), args...)
	l.link(declared.Position, finding.Error)
	if main, found := l.index.mainPackage(".", declared.Entry); found {
		l.add(process, source.Entry{Language: source.Go, Path: main, Confidence: finding.Error}, declared.Position)
	} else if script, opened := l.open(file{origin: origin{path: declared.Entry}, exists: true}); opened {
		l.runByContent(process, script, declared.Entry)
	} else {
		l.opaque = append(l.opaque, declared.Entry)
		l.plan.Uncovered = "its entry under `sources:`, " + finding.Code(declared.Entry) + ", is neither a Go main package nor a file"
	}
}

// add records an entry that the process starts with all its arguments but the first.
func (l *launcher) add(process source.Process, entry source.Entry, at finding.Position) {
	l.link(at, entry.Confidence)
	entry.Confidence = min(entry.Confidence, process.Confidence)
	entry.Invocation = source.Invocation{Env: map[string]source.Value{}, EnvOpen: l.container.EnvOpen, Namespace: l.container.Namespace}
	if process.Args[0].Known && l.container.Declared == nil {
		entry.Invocation.Name = process.Args[0].Text
	}
	for name, value := range process.Env {
		entry.Invocation.Env[name] = value.Settled()
	}
	for _, arg := range process.Args[1:] {
		// Analysers know an argument that is not known by the form that Kubernetes leaves it in.
		entry.Invocation.Args = append(entry.Invocation.Args, strings.ReplaceAll(arg.Pattern(), source.Hole, "$("+cmp.Or(arg.Env, "UNKNOWN")+")"))
	}
	if len(l.plan.Entries) >= maxEntries {
		l.opaque = append(l.opaque, entry.ID())
		return
	}
	l.plan.Entries = append(l.plan.Entries, entry)
}
