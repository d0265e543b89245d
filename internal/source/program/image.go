package program

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
	"crosscheck/internal/source/dockerfile"
)

// build is one way to build a Dockerfile.
type build struct {
	dockerfile string
	// context is worked out from what the file copies when it is empty.
	context string
	target  string
	// args holds NAME=value lines.
	args string
}

// image is a stage of a Dockerfile once its instructions have been followed.
type image struct {
	index   *Index
	context string
	// base is the outside image that it is built on.
	base            Reference
	entrypoint, cmd []string
	// startedAt is the ENTRYPOINT, or else the CMD.
	startedAt finding.Position
	env       map[string]string
	dir       string
	files     []placement
	triggers  []dockerfile.Instruction
}

func (x *Index) image(ctx context.Context, b build) *image {
	once, _ := x.images.LoadOrStore(b, sync.OnceValue(func() *image {
		file := dockerfile.Parse(x.read(b.dockerfile))
		builder := &builder{ctx: ctx, index: x, build: b, given: map[string]string{}, global: map[string]string{}, stages: map[string]*image{}}
		if builder.context == "" {
			builder.context = x.inferContext(b.dockerfile, file)
		}
		return builder.run(file)
	}))
	return once.(func() *image)()
}

// inferContext picks, of the Dockerfile's folder and those above, the one that has most of what it copies.
func (x *Index) inferContext(name string, file *dockerfile.File) string {
	var sources []string
	for _, stage := range file.Stages {
		for _, instruction := range stage.Instructions {
			if words := copyOperands(instruction, func(string) (string, bool) { return "", false }); len(words) > 1 && instruction.Flags["from"] == "" {
				sources = append(sources, words[:len(words)-1]...)
			}
		}
	}
	best, most := path.Dir(name), -1
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		score := 0
		for _, copied := range sources {
			if path.Clean(copied) != "." && x.tree.Has(path.Join(dir, copied)) {
				score += 2
			}
		}
		if slices.ContainsFunc(x.manifests, func(manifest string) bool { return path.Dir(manifest) == dir }) {
			score++ // "COPY . ." means the project.
		}
		if score > most {
			best, most = dir, score
		}
		if dir == "." {
			return best
		}
	}
}

type builder struct {
	ctx   context.Context
	index *Index
	build
	// given are the build's arguments, global those declared before FROM, and local the stage's.
	given, global, local map[string]string
	stages               map[string]*image
	current              *image
	// hasSource is true once Go source of the repository has been copied or mounted.
	hasSource bool
}

func (b *builder) variable(name string) (string, bool) {
	if value, isSet := b.current.env[name]; isSet {
		return value, true
	}
	value, isSet := b.local[name]
	if !isSet && name == "PATH" {
		return defaultPath, true
	}
	if !isSet && name == "GOPATH" {
		return "/go", true
	}
	if !isSet {
		return source.Hole, false
	}
	return value, true
}

func (b *builder) run(file *dockerfile.File) *image {
	for line := range strings.Lines(b.args) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), "="); value != "" && !strings.Contains(value, source.Hole) {
			b.given[name] = value
		}
	}
	b.current, b.local = b.index.emptyImage(b.context), b.global
	for _, instruction := range file.Args {
		b.apply(instruction)
	}
	for number, stage := range file.Stages {
		b.current, b.local = b.index.emptyImage(b.context), b.global
		base := dockerfile.Expand(stage.Base, b.variable)
		b.current.base, b.local = ParseReference(base), map[string]string{}
		var triggers []dockerfile.Instruction
		if parent := b.stages[strings.ToLower(base)]; parent != nil {
			*b.current = *parent
			b.current.env, b.current.files = maps.Clone(parent.env), slices.Clip(parent.files)
			triggers, b.current.triggers = parent.triggers, nil
		}
		for _, instruction := range slices.Concat(triggers, stage.Instructions) {
			b.apply(instruction)
		}
		b.stages[strconv.Itoa(number)], b.stages[stage.Name] = b.current, b.current
		if stage.Name != "" && stage.Name == strings.ToLower(b.target) {
			break
		}
	}
	return b.current
}

func (x *Index) emptyImage(context string) *image {
	return &image{index: x, context: context, env: map[string]string{}, dir: "/"}
}

func (b *builder) apply(instruction dockerfile.Instruction) {
	img, at := b.current, b.index.at(b.dockerfile, instruction.Line)
	command := instruction.Exec
	if command == nil {
		command = []string{"/bin/sh", "-c", instruction.Text}
	}
	switch instruction.Name {
	case "ARG":
		for _, pair := range instruction.Pairs(b.variable) {
			if value := cmp.Or(b.given[pair.Name], pair.Value, b.global[pair.Name]); value != "" || pair.HasValue {
				b.local[pair.Name] = value
			}
		}
	case "ENV":
		for _, pair := range instruction.Pairs(b.variable) {
			img.env[pair.Name] = pair.Value
		}
	case "WORKDIR":
		img.dir = absolute(dockerfile.Expand(instruction.Text, b.variable), img.dir)
	case "ENTRYPOINT":
		if len(img.entrypoint) > 0 {
			img.cmd = nil // A new ENTRYPOINT drops the CMD that went with the old one.
		}
		img.entrypoint, img.startedAt = command, at
	case "CMD":
		if img.cmd = command; len(img.entrypoint) == 0 {
			img.startedAt = at
		}
	case "COPY", "ADD":
		b.copy(instruction, at)
	case "RUN":
		b.runCommands(instruction, at)
	case "ONBUILD":
		img.triggers = append(img.triggers, instruction.Triggered())
	}
}

func copyOperands(instruction dockerfile.Instruction, variables dockerfile.Variables) []string {
	if instruction.Name != "COPY" && instruction.Name != "ADD" {
		return nil
	}
	if instruction.Exec == nil {
		return dockerfile.Words(instruction.Text, variables)
	}
	words := make([]string, len(instruction.Exec))
	for i, word := range instruction.Exec {
		words[i] = dockerfile.Expand(word, variables)
	}
	return words
}

func (b *builder) copy(instruction dockerfile.Instruction, at finding.Position) {
	words := copyOperands(instruction, b.variable)
	if len(words) < 2 {
		return
	}
	img, target := b.current, absolute(words[len(words)-1], b.current.dir)
	for _, document := range instruction.Documents {
		at.Line = document.Line
		img.place(target, document.Name, origin{text: document.Text, at: at})
	}
	from := strings.ToLower(dockerfile.Expand(instruction.Flags["from"], b.variable))
	for _, name := range words[:len(words)-1] {
		switch {
		case strings.HasPrefix(name, "<<") || strings.Contains(name, "://"):
		case from == "":
			names := []string{path.Join(b.context, name)}
			if strings.ContainsAny(name, "*?") {
				if matches, _ := fs.Glob(b.index.tree, names[0]); len(matches) > 0 {
					names = matches
				}
			}
			for _, name := range names {
				b.hasSource = b.hasSource || path.Base(name) == "go.mod" || b.index.tree.Has(path.Join(name, "go.mod"))
				img.place(target, name, origin{path: name, at: at})
			}
		case b.stages[from] != nil:
			img.place(target, name, origin{stage: b.stages[from].snapshot(), path: absolute(name, "/"), at: at})
		}
	}
}

func absolute(name, dir string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", dir, name)
}
