package program

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
	"crosscheck/internal/source/dockerfile"
	"crosscheck/internal/source/shell"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/go/bin"

// origin is where a file of an image comes from. Just one of text, main and path is set.
type origin struct {
	// text is that of a here-document.
	text string
	// main is the Go package that was compiled.
	main string
	// path is in the stage, or with no stage in the repository.
	path  string
	stage *image
	at    finding.Position
}

// placement puts a file or a folder at a path of an image.
type placement struct {
	target string
	origin
	// onlyFile is true for the reading of a copy that holds if its source is no folder.
	onlyFile bool
}

// maxPlacements bounds an image's files, and so the time of one look-up.
const maxPlacements = 2000

// place records a copy. Whether the target is the file or its folder depends on what the base
// image holds, so both readings are kept.
func (img *image) place(target, name string, from origin) {
	if len(img.files) < maxPlacements {
		img.files = append(img.files, placement{target, from, false}, placement{path.Join(target, path.Base(name)), from, true})
	}
}

// snapshot is the image as it is now, so that a later copy cannot refer to itself.
func (img *image) snapshot() *image { return &image{index: img.index, files: slices.Clip(img.files)} }

// file is what a path of an image turns out to be.
type file struct {
	origin
	isDir bool
	// exists is false for something that was copied in, but made by means that were not followed.
	// Its path is then the name that it had.
	exists bool
}

func (img *image) lookup(name string) (found file, placed bool) {
	budget := 50 * maxPlacements
	return img.find(name, &budget)
}

func (img *image) find(name string, budget *int) (found file, placed bool) {
	for _, p := range slices.Backward(img.files) {
		if *budget--; *budget < 0 {
			break
		}
		below, inside := strings.CutPrefix(name, strings.TrimSuffix(p.target, "/")+"/")
		if matched, _ := path.Match(strings.ReplaceAll(p.target, source.Hole, "*"), name); matched || name == p.target {
			below = ""
		} else if !inside || p.onlyFile || p.path == "" {
			continue
		}
		candidate := img.follow(p.origin, below, budget)
		if candidate.exists && (!p.onlyFile || !candidate.isDir) {
			return candidate, true
		}
		if !placed && !candidate.exists {
			found, placed = candidate, below == ""
		}
	}
	return found, placed
}

func (img *image) follow(from origin, below string, budget *int) file {
	if from.path == "" {
		return file{origin: from, exists: true}
	}
	from.path = path.Join(from.path, below)
	if from.stage == nil {
		return file{origin: from, isDir: img.index.isDir(from.path), exists: img.index.isDir(from.path) || img.index.isFile(from.path)}
	}
	if inner, placed := from.stage.find(from.path, budget); placed {
		return inner
	}
	return file{origin: origin{path: from.path, at: from.at}}
}

// command finds what a command's name runs.
func (img *image) command(name, dir, searchPath string) (found file, placed bool) {
	if strings.Contains(name, "/") {
		return img.lookup(absolute(name, dir))
	}
	for folder := range strings.SplitSeq(searchPath+":"+defaultPath, ":") {
		if found, placed = img.lookup(absolute(name, folder)); placed && !found.isDir {
			return found, true
		}
	}
	return file{}, false
}

// runCommands follows a RUN for the binaries that it compiles and the files that it moves.
func (b *builder) runCommands(instruction dockerfile.Instruction, at finding.Position) {
	b.hasSource = b.hasSource || instruction.Flags["mount"] != ""
	text := instruction.Text
	for _, document := range instruction.Documents {
		if strings.HasPrefix(instruction.Text, "<<") {
			text = document.Text
		} else {
			text += "\n" + document.Text + document.Name
		}
	}
	process := source.Process{Position: at, Args: source.Literals(instruction.Exec...), Dir: b.current.dir, Env: map[string]source.Value{}}
	for _, variables := range []map[string]string{b.local, b.current.env} {
		for name, value := range variables {
			process.Env[name] = source.Partial(value)
		}
	}
	if len(instruction.Exec) > 0 {
		b.Start(process)
		return
	}
	_, _ = shell.Run(b.ctx, source.ScriptAt(at, text), process, true, b) // What does not parse builds nothing that is known.
}

// Open implements shell.Host.
func (b *builder) Open(string) (source.Script, bool) { return source.Script{}, false }

// Start implements shell.Host.
func (b *builder) Start(process source.Process) source.Value {
	args, img := source.Patterns(process.Args), b.current
	if compiled, isGo := parseGoBuild(args); isGo {
		dir := absolute(compiled.dir, process.Dir)
		for _, target := range compiled.packages {
			for _, main := range b.compiledMains(dir, target) {
				name := b.index.mainName(main)
				img.place(absolute(compiled.outputOf(target, name), dir), name, origin{main: main, at: process.Position})
			}
		}
	}
	if _, operands := splitFlags(args[1:], []string{"m", "o", "g"}); slices.Contains([]string{"cp", "mv", "ln", "install"}, args[0]) && len(operands) > 1 {
		before := img.snapshot()
		for _, name := range operands[:len(operands)-1] {
			img.place(absolute(last(operands), process.Dir), name, origin{stage: before, path: absolute(name, process.Dir), at: process.Position})
		}
	}
	return source.Unknown()
}

// compiledMains resolves an operand of go build inside the image to packages of the repository.
func (b *builder) compiledMains(dir, target string) []string {
	x := b.index
	folder, recursive := strings.CutSuffix(target, "...")
	if strings.HasSuffix(target, "*.go") {
		folder = path.Dir(target)
	}
	if recursive {
		below := path.Join(b.context, folder) + "/"
		return slices.DeleteFunc(slices.Clone(x.mains()), func(main string) bool { return below != "./" && !strings.HasPrefix(main+"/", below) })
	}
	for _, name := range []string{folder, path.Join(folder, "main.go")} {
		if found, _ := b.current.lookup(absolute(name, dir)); found.exists && found.path != "" {
			if main, isMain := x.mainPackage(".", found.path); isMain {
				return []string{main}
			}
		}
	}
	// The source may have been mounted, or copied in parts. Anything cloned is somebody else's.
	if main, found := x.mainPackage(b.context, target); found && b.hasSource {
		return []string{main}
	}
	return nil
}
