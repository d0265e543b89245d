package program

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

var (
	pythonInterpreter = regexp.MustCompile(`^(?:python|pypy)[\d.]*$`)
	application       = regexp.MustCompile(`^([A-Za-z_][\w.]*):([A-Za-z_][\w.]*)(?:\(.*\))?$`)
	outputFolder      = regexp.MustCompile(`(^|/)(?:dist|build|lib|out)/`)
	// servers import an application that their arguments name.
	servers = wordSet("uvicorn gunicorn hypercorn daphne granian waitress-serve flask celery fastapi")
)

// startPython reports whether the command starts Python source, and starts it if so.
func (l *launcher) startPython(process source.Process, name string) bool {
	switch {
	case pythonInterpreter.MatchString(name):
		return l.interpret(process)
	case name == "kopf":
		return l.startKopf(process)
	case servers[name]:
		return l.startServer(process)
	case l.candidate == nil:
		return false
	}
	project, target, installs := l.index.consoleScript(name)
	if found, _ := l.image.command(process.Args[0].Text, process.Dir, process.Env["PATH"].Text); !installs || found.exists {
		return false
	}
	module, callable, _ := strings.Cut(target, ":")
	return l.startModules(process, source.Entry{Modules: []string{module}, Callable: callable, Imported: true, Roots: []string{project.dir(), path.Join(project.dir(), "src")}})
}

func (l *launcher) interpret(process source.Process) bool {
	args := process.Args[1:]
	for len(args) > 0 && len(args[0].Text) > 1 && args[0].Text[0] == '-' {
		option := args[0].Text
		if args = args[1:]; len(args) == 0 || strings.HasPrefix(option, "--") {
			continue
		}
		process.Args = args
		switch option[len(option)-1] {
		case 'c':
			l.runPython(process, l.inline(process, args[0]), "")
			return true
		case 'm':
			if module := args[0].Text; module == "kopf" || servers[module] {
				return l.startPython(process, module)
			}
			return l.startModules(process, source.Entry{Modules: []string{args[0].Text}})
		case 'W', 'X':
			args = args[1:]
		}
	}
	if len(args) == 0 || args[0].Text == "-" {
		if process.Stdin.Pattern() == source.Hole || process.Stdin.Text == "" {
			return false
		}
		// A here-document starts on the line after its command.
		at := process.Position
		at.Line++
		process.Args = append(source.Literals("-"), args[min(1, len(args)):]...)
		l.runPython(process, source.ScriptFrom(at, process.Stdin.Text), "")
		return true
	}
	process.Args = args
	return l.startScriptFile(process, l.runPython)
}

func (l *launcher) runPython(process source.Process, script source.Script, name string) {
	l.add(process, l.pythonFile(process, script, name), finding.Position{})
}

func (l *launcher) pythonFile(process source.Process, script source.Script, name string) source.Entry {
	if name == "" {
		return source.Entry{Language: source.Python, Inline: &script, Roots: l.pythonRoots(process), Confidence: finding.Error}
	}
	return source.Entry{Language: source.Python, Path: name, Roots: append([]string{path.Dir(name)}, l.pythonRoots(process)...), Confidence: finding.Error}
}

// pythonRoots lists the folders of the repository that the image can import from.
func (l *launcher) pythonRoots(process source.Process) (roots []string) {
	if l.candidate == nil {
		return nil
	}
	for _, dir := range append([]string{process.Dir}, strings.Split(process.Env["PYTHONPATH"].Text, ":")...) {
		if found, _ := l.image.lookup(absolute(dir, process.Dir)); found.isDir {
			roots = append(roots, found.path)
		}
	}
	roots = append(roots, l.image.context)
	for _, p := range l.index.projects() {
		if p.isPython() && !auxiliary(p.file) {
			roots = append(roots, p.dir(), path.Join(p.dir(), "src"))
		}
	}
	var distinct []string
	for _, root := range roots {
		if l.index.isDir(root) && !slices.Contains(distinct, root) {
			distinct = append(distinct, root)
		}
	}
	return distinct
}

// startModules starts an entry if its first module is in the repository.
func (l *launcher) startModules(process source.Process, entry source.Entry) bool {
	entry.Language, entry.Confidence = source.Python, l.trust()
	entry.Roots = append(entry.Roots, l.pythonRoots(process)...)
	name := strings.ReplaceAll(entry.Modules[0], ".", "/")
	files := []string{name + ".py", name + "/__main__.py", name + "/__init__.py"}
	for _, root := range entry.Roots {
		for _, file := range files {
			if file = path.Join(root, file); l.index.isFile(file) {
				l.add(process, entry, l.index.at(file, 0))
				return true
			}
		}
	}
	for _, file := range files {
		if script, mounted := l.container.mounted(absolute(file, process.Dir)); mounted {
			entry.Inline, entry.Modules, entry.Confidence = &script, nil, finding.Error
			l.add(process, entry, finding.Position{})
			return true
		}
		if found, confidence := l.resolve(file, process.Dir); found.exists && strings.HasSuffix("/"+found.path, "/"+file) {
			entry.Roots, entry.Confidence = append([]string{path.Clean(strings.TrimSuffix(found.path, file))}, entry.Roots...), confidence
			l.add(process, entry, found.at)
			return true
		}
	}
	return false
}

var kopfValuedFlags = strings.Fields("m module n namespace L liveness P peering p priority log-format log-refkey")

func (l *launcher) startKopf(process source.Process) bool {
	flags, operands := splitFlags(source.Patterns(process.Args[1:]), kopfValuedFlags)
	if len(operands) == 0 || operands[0] != "run" {
		return false
	}
	started := false
	for _, name := range operands[1:] {
		named := process
		named.Args = source.Literals(name)
		started = l.startScriptFile(named, func(found source.Process, script source.Script, name string) {
			entry := l.pythonFile(process, script, name)
			entry.Imported, entry.Kopf, entry.Confidence = true, true, found.Confidence
			l.add(process, entry, finding.Position{})
		}) || started
	}
	if modules := slices.Concat(flags["m"], flags["module"]); len(modules) > 0 {
		started = l.startModules(process, source.Entry{Modules: modules, Imported: true, Kopf: true}) || started
	}
	return started
}

func (l *launcher) startServer(process source.Process) bool {
	args := source.Patterns(process.Args[1:])
	flags, operands := splitFlags(args, []string{"A", "app", "app-dir", "chdir", "b", "bind", "c", "config", "k", "worker-class"})
	if dir := last(slices.Concat(flags["app-dir"], flags["chdir"])); dir != "" {
		process.Dir = absolute(dir, process.Dir)
	}
	target := cmp.Or(last(flags["A"]), last(flags["app"]), process.Env["FLASK_APP"].Text)
	for _, operand := range operands {
		if application.MatchString(operand) || strings.HasSuffix(operand, ".py") {
			target = operand
		}
	}
	module, callable, _ := strings.Cut(target, ":")
	callable, _, _ = strings.Cut(callable, "(")
	process.Args = process.Args[:1]
	return module != "" && l.startModules(process, source.Entry{
		Modules: []string{strings.ReplaceAll(strings.TrimSuffix(module, ".py"), "/", ".")}, Callable: callable, Imported: true,
	})
}

// startNode reports whether the command starts JavaScript or TypeScript, and starts it if so.
func (l *launcher) startNode(process source.Process, name string) bool {
	flags, operands := splitFlags(source.Patterns(process.Args[1:]), []string{"r", "require", "import", "loader", "e", "eval"})
	switch name {
	case "node", "nodejs", "tsx", "ts-node", "bun":
		if code := last(slices.Concat(flags["e"], flags["eval"])); code != "" {
			l.runNode(process, l.inline(process, source.Partial(code)), "")
			return true
		}
		if len(operands) == 0 {
			return false
		}
		// What runs is often compiled from a source folder, and imports may leave the extension out.
		stem := strings.TrimSuffix(operands[0], path.Ext(operands[0]))
		compiled := outputFolder.ReplaceAllString(stem, "${1}src/")
		for _, file := range []string{operands[0], stem + ".js", stem + "/index.js", compiled + ".ts", compiled + ".js", stem + ".ts"} {
			if process.Args = source.Literals(file); l.startScriptFile(process, l.runNode) {
				return true
			}
		}
	case "npm", "yarn", "pnpm":
		manifest, _ := l.resolve("package.json", process.Dir)
		for _, p := range l.index.projects() {
			if command := p.commands[last(operands)]; p.file == manifest.path && command != "" {
				l.runScript(process, source.ScriptAt(l.index.at(p.file, 0), command), "")
				return true
			}
		}
	}
	return false
}

func (l *launcher) runNode(process source.Process, script source.Script, name string) {
	entry := source.Entry{Language: source.Node, Path: name, Confidence: finding.Error}
	if name == "" {
		entry.Inline = &script
	}
	l.add(process, entry, finding.Position{})
}
