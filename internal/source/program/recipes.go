package program

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
	"crosscheck/internal/source/golang"
	"crosscheck/internal/source/shell"
)

// recipes is what the build files of a tree say that they build.
type recipes struct {
	binaries []binaryRecipe
	images   []imageRecipe
	// published holds the images that are tagged or pushed, however they were built.
	published []imageRecipe
}

type binaryRecipe struct {
	finding.Position
	name string
	main string
}

// imageRecipe builds an image from a Dockerfile or, as ko does, straight from a main package.
type imageRecipe struct {
	finding.Position
	image Reference
	build build
	main  string
}

type recipeFormat int

const (
	noRecipe recipeFormat = iota
	makeRecipe
	scriptRecipe
	workflowRecipe
	releaseRecipe
	composeRecipe
)

func recipeKind(name string) recipeFormat {
	base := path.Base(name)
	ext := path.Ext(base)
	isYAML := ext == ".yml" || ext == ".yaml"
	switch {
	case base == "Makefile" || base == "GNUmakefile" || base == "makefile" || ext == ".mk":
		return makeRecipe
	case isYAML && strings.HasSuffix(path.Dir(name), "/workflows") && strings.HasPrefix(name, "."):
		return workflowRecipe
	case isYAML && (strings.Contains(base, "goreleaser") || strings.HasPrefix(base, ".ko.") || strings.HasPrefix(base, "skaffold")):
		return releaseRecipe
	case isYAML && (strings.HasPrefix(base, "docker-compose") || strings.HasPrefix(base, "compose.")):
		return composeRecipe
	case (ext == ".sh" || ext == "" && inFolder(name, "scripts", "hack", "build")) && buildScriptName.MatchString(base):
		return scriptRecipe
	}
	return noRecipe
}

var (
	buildScriptName = regexp.MustCompile(`build|image|package|release|docker|publish`)
	buildWord       = regexp.MustCompile(`\b(?:build|install|bud|push|publish)\b`)
)

// maxBuildFiles bounds the work in a very large repository; the nearest files come first.
const maxBuildFiles = 600

func (x *Index) readRecipes(ctx context.Context) *recipes {
	reader := &recipeReader{Index: x, ctx: ctx}
	for _, name := range x.buildFiles[:min(len(x.buildFiles), maxBuildFiles)] {
		switch text := x.read(name); recipeKind(name) {
		case makeRecipe:
			if path.Ext(name) != ".mk" {
				reader.makefile(name)
			}
		case scriptRecipe:
			if buildWord.MatchString(text) {
				reader.script(source.ScriptFrom(x.at(name, 1), text), ".", nil)
			}
		case workflowRecipe:
			reader.workflow(name, text)
		case releaseRecipe, composeRecipe:
			reader.declarations(name, text)
		}
	}
	return &reader.found
}

// recipeReader is the host of build scripts. Their root folder is the top of the repository.
type recipeReader struct {
	*Index
	ctx   context.Context
	found recipes
}

func (r *recipeReader) script(script source.Script, dir string, env map[string]source.Value) {
	process := source.Process{Args: source.Literals("/" + script.Locate(1).Path), Dir: "/" + dir, Env: env}
	_, _ = shell.Run(r.ctx, script, process, true, r) // What does not parse declares nothing.
}

// Open implements shell.Host.
func (r *recipeReader) Open(string) (source.Script, bool) { return source.Script{}, false }

// Start implements shell.Host.
func (r *recipeReader) Start(process source.Process) source.Value {
	args := source.Patterns(process.Args)
	dir := inTree(process.Dir, ".")
	if compiled, isGo := parseGoBuild(args); isGo {
		for _, target := range compiled.packages {
			if main, found := r.mainPackage(path.Join(dir, compiled.dir), target); found {
				r.found.binaries = append(r.found.binaries, binaryRecipe{process.Position, path.Base(compiled.outputOf(target, r.mainName(main))), main})
			}
		}
	}
	r.imageCommand(process.Position, args, dir)
	return source.Unknown()
}

// inTree resolves a path of a build script to one of the tree. An unknown start is taken for the top.
func inTree(name, dir string) string {
	if i := strings.LastIndex(name, source.Hole+"/"); i >= 0 {
		name = name[i+len(source.Hole):]
	}
	if !path.IsAbs(name) {
		name = path.Join("/", dir, name)
	}
	return path.Join(".", path.Clean(name))
}

// mainPackage resolves an operand of go build: a folder, a file or an import path.
func (x *Index) mainPackage(dir, target string) (string, bool) {
	if strings.HasSuffix(target, ".go") {
		target = path.Dir(target) + "/"
	}
	if main := inTree(target, dir); slices.Contains(x.mains(), main) {
		return main, true
	}
	main, found := golang.MainDir(x.tree, target)
	return main, found && slices.Contains(x.mains(), main)
}

// mainName is the name that go build gives a main package's binary.
func (x *Index) mainName(main string) string {
	for _, p := range x.projects() {
		if p.file == path.Join(main, "go.mod") && len(p.names) > 0 {
			return p.names[0]
		}
	}
	return path.Base(main)
}

type goBuild struct {
	installs    bool
	dir, output string
	packages    []string
}

var goValuedFlags = strings.Fields("o C p ldflags gcflags asmflags tags mod modfile installsuffix buildmode pkgdir overlay compiler coverpkg covermode pgo")

// parseGoBuild recognises go build and go install, also behind a wrapper or a variable.
func parseGoBuild(args []string) (goBuild, bool) {
	start := 1
	for ; start < len(args); start++ {
		tool := path.Base(args[start-1])
		if (args[start] == "build" || args[start] == "install") && (tool == "go" || tool == "xx-go" || tool == source.Hole && slices.Contains(args, "-o")) {
			break
		}
	}
	if start >= len(args) {
		return goBuild{}, false
	}
	flags, operands := splitFlags(args[start+1:], goValuedFlags)
	compiled := goBuild{installs: args[start] == "install", dir: last(flags["C"]), output: last(flags["o"])}
	compiled.packages = slices.DeleteFunc(slices.Clone(operands), func(operand string) bool { return operand == source.Hole })
	if len(operands) == 0 {
		compiled.packages = []string{"."}
	}
	return compiled, true
}

// outputOf is where the binary of one operand goes.
func (b goBuild) outputOf(target, mainName string) string {
	if file, isFile := strings.CutSuffix(path.Base(target), ".go"); isFile && !strings.Contains(file, "*") {
		mainName = file
	}
	switch {
	case b.installs:
		return "/go/bin/" + mainName
	case b.output == "" || b.output == "." || strings.HasSuffix(b.output, "/"):
		return path.Join(b.output, mainName)
	}
	return b.output
}

// splitFlags parses a command line, given the flags whose value may be the next argument.
func splitFlags(args, valued []string) (flags map[string][]string, operands []string) {
	flags = map[string][]string{}
	for i := 0; i < len(args); i++ {
		if len(args[i]) < 2 || args[i][0] != '-' {
			operands = append(operands, args[i])
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if !hasValue && slices.Contains(valued, name) && i+1 < len(args) {
			i++
			value = args[i]
		}
		flags[name] = append(flags[name], value)
	}
	return flags, operands
}

func last(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

var dockerValuedFlags = strings.Fields(`t tag tags f file target build-arg platform label cache-from cache-to output o secret ssh network
	builder progress metadata-file iidfile provenance sbom build-context annotation`)

func (r *recipeReader) imageCommand(at finding.Position, args []string, dir string) {
	tools := []string{"docker", "podman", "buildah", "nerdctl", "buildx", "ko", source.Hole}
	start := 1
	for start < len(args) && (!buildWord.MatchString(args[start]) && args[start] != "tag" || !slices.Contains(tools, path.Base(args[start-1]))) {
		start++
	}
	if start >= len(args) {
		return
	}
	flags, operands := splitFlags(args[start+1:], dockerValuedFlags)
	switch {
	case path.Base(args[start-1]) == "ko":
		for _, target := range operands {
			if main, found := r.mainPackage(dir, strings.TrimPrefix(target, "ko://")); found {
				r.found.images = append(r.found.images, imageRecipe{Position: at, image: Reference{Repository: r.mainName(main)}, main: main})
			}
		}
	case args[start] == "push" && len(operands) > 0:
		r.found.published = append(r.found.published, imageRecipe{Position: at, image: ParseReference(operands[0])})
	case args[start] == "build" || args[start] == "bud":
		b := build{target: last(flags["target"]), args: strings.Join(flags["build-arg"], "\n")}
		for _, operand := range operands {
			if folder := inTree(operand, dir); operand != source.Hole && r.isDir(folder) {
				b.context = folder
			}
		}
		b.dockerfile = path.Join(b.context, "Dockerfile")
		if file := last(slices.Concat(flags["f"], flags["file"])); file != "" {
			b.dockerfile = inTree(file, dir)
		}
		r.declareImages(at, slices.Concat(flags["t"], flags["tag"]), b)
	}
}

func (r *recipeReader) declareImages(at finding.Position, tags []string, b build) {
	for _, tag := range tags {
		recipe := imageRecipe{Position: at, image: ParseReference(tag), build: b}
		if r.isFile(b.dockerfile) {
			r.found.images = append(r.found.images, recipe)
		} else {
			r.found.published = append(r.found.published, recipe)
		}
	}
}
