package python

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	slash "path"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
	"crosscheck/internal/source/python/pysyntax"
)

// runEntry runs the entry's file or modules, and returns the first.
func (in *interpreter) runEntry() (first *module) {
	entry, name := in.Entry, "__main__"
	if entry.Imported {
		name = "__imported__"
	}
	if entry.Inline != nil {
		first = in.newModule(name, "", *entry.Inline)
		file, err := pysyntax.Parse(entry.Inline.Text)
		in.runModule(first, name, file, err)
	} else if entry.Path != "" {
		first = in.loadFile(strings.TrimSuffix(slash.Base(entry.Path), ".py"), name, entry.Path)
	}
	for _, wanted := range entry.Modules {
		file, dir := in.locate(wanted)
		if dir != "" && !entry.Imported {
			in.importModule(wanted)
			wanted += ".__main__"
			file, _ = in.locate(wanted)
		}
		if file != "" && !entry.Imported {
			in.importParent(wanted)
			first = cmp.Or(first, in.loadFile(wanted, name, file))
		} else if loaded, isOurs := in.importModule(wanted).(*module); isOurs {
			first = cmp.Or(first, loaded)
		}
	}
	in.behavior.EnvOpen = in.behavior.EnvOpen || first == nil
	return first
}

// locate finds a module's file and, for a package, its folder. A namespace package has only the folder.
func (in *interpreter) locate(name string) (file, dir string) {
	roots := in.Entry.Roots
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		_, parent := in.locate(name[:dot])
		if roots, name = []string{parent}, name[dot+1:]; parent == "" {
			return "", ""
		}
	}
	if name == "" {
		return "", ""
	}
	for _, root := range roots {
		if stem := slash.Join(root, name); in.Tree.Has(stem + "/__init__.py") {
			return stem + "/__init__.py", stem
		} else if in.Tree.Has(stem + ".py") {
			return stem + ".py", ""
		}
	}
	for _, root := range roots {
		// A folder such as kubernetes/, full of manifests, must not hide the library of that name.
		for _, entry := range in.Tree.Under(slash.Join(root, name)) {
			if strings.HasSuffix(entry.Path, ".py") && !is("kubernetes kopf pykube kr8s os sys", name) {
				return "", slash.Join(root, name)
			}
		}
	}
	return "", ""
}

func (in *interpreter) importParent(name string) (parent *module, child string) {
	dot := strings.LastIndex(name, ".")
	if dot < 0 {
		return nil, name
	}
	parent, _ = in.importModule(name[:dot]).(*module)
	return parent, name[dot+1:]
}

// maxModuleName stops a made-up name from being looked for level by level.
const maxModuleName = 300

// importModule gives a module of the repository, run once, or else a library's symbol.
func (in *interpreter) importModule(name string) value {
	if loaded, tried := in.modules[name]; tried && loaded != nil {
		return loaded
	} else if tried || len(name) > maxModuleName {
		return symbol(name)
	}
	file, dir := in.locate(name)
	if file == "" && dir == "" {
		in.modules[name] = nil
		in.noticeLibrary(symbol(name))
		return symbol(name)
	}
	parent, child := in.importParent(name)
	loaded := in.modules[name] // The package may have imported it.
	if loaded == nil && file != "" {
		loaded = in.loadFile(name, name, file)
	} else if loaded == nil {
		loaded = in.newModule(name, dir, source.Script{})
	}
	if parent != nil && parent.scope.vars[child] == nil {
		parent.scope.vars[child] = loaded
	}
	return loaded
}

func (in *interpreter) newModule(name, dir string, script source.Script) *module {
	m := &module{name: name, dir: dir, script: script}
	m.scope = &scope{vars: map[string]value{}, module: m}
	in.modules[name] = m
	return m
}

func (in *interpreter) loadFile(name, runAs, file string) *module {
	dir := ""
	if slash.Base(file) == "__init__.py" {
		dir = slash.Dir(file)
	}
	m := in.newModule(name, dir, source.ScriptFrom(finding.Position{Path: file, Line: 1}, ""))
	parsed, err := in.Cache.parse(in.Tree, file)
	in.runModule(m, runAs, parsed, err)
	return m
}

func (in *interpreter) runModule(m *module, runAs string, file *pysyntax.File, err error) {
	if err != nil {
		at := m.script.Locate(1)
		if syntaxErr, ok := errors.AsType[*pysyntax.Error](err); ok {
			at, err = m.script.Locate(syntaxErr.Line), errors.New(syntaxErr.Problem)
		}
		in.behavior.EnvOpen = true
		in.unresolved(at, fmt.Sprintf("the Python source could not be read: %v", err))
		return
	}
	for name, toggles := range file.Rebound {
		in.rebound[name] = in.rebound[name] || toggles
	}
	m.scope.vars["__name__"] = text(runAs)
	in.apply(in.inFrame(m.scope, func() { in.block(file.Body) }))
}

func (in *interpreter) importStatement(stmt *pysyntax.Import) {
	name := in.absoluteName(stmt.Module)
	imported := in.importModule(name)
	switch from, isOurs := imported.(*module); {
	case stmt.Name == "" && stmt.Alias != "":
		in.setName(stmt.Alias, imported)
	case stmt.Name == "":
		top, _, _ := strings.Cut(name, ".")
		in.setName(top, in.importModule(top))
	case stmt.Name != "*":
		in.setName(cmp.Or(stmt.Alias, stmt.Name), in.attribute(imported, stmt.Name))
	case isOurs:
		own := in.scope.vars["__name__"]
		maps.Copy(in.scope.vars, from.scope.vars)
		in.scope.vars["__name__"] = own
	}
}

func (in *interpreter) absoluteName(name string) string {
	rest := strings.TrimLeft(name, ".")
	if rest == name {
		return name
	}
	parts := strings.Split(in.scope.module.name, ".")
	up := len(name) - len(rest)
	if in.scope.module.dir != "" {
		up--
	}
	return strings.Trim(strings.Join(parts[:max(len(parts)-up, 0)], ".")+"."+rest, ".")
}

// noticeLibrary allows for libraries that load the program's code, or read its variables, by themselves.
func (in *interpreter) noticeLibrary(name symbol) {
	switch name.library() {
	case "django":
		in.behavior.EnvOpen = true
		settings := join(in.assignedEnv["DJANGO_SETTINGS_MODULE"], str{Value: in.Env["DJANGO_SETTINGS_MODULE"]})
		in.consulted["DJANGO_SETTINGS_MODULE"] = true
		for _, option := range options(settings) {
			if known(option) != "" {
				in.importModule(known(option))
			}
		}
	case "celery", "configargparse", "hydra", "omegaconf", "pkgutil", "runpy":
		in.behavior.EnvOpen = true
	}
}
