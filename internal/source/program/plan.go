package program

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

// Plan is what a container starts. Its scripts have been followed; its entries are yet to be analysed.
type Plan struct {
	// Program holds what the scripts and kubectl do.
	source.Program
	Entries []source.Entry
}

// Plan works out what a container starts. It fails only when the context ends.
func (x *Index) Plan(ctx context.Context, container Container) (*Plan, error) {
	ref := ParseReference(container.Image)
	var candidates []candidate
	switch declared := container.Declared; {
	case declared != nil && declared.Dockerfile != "":
		candidates = []candidate{{build: build{dockerfile: declared.Dockerfile}, confidence: finding.Error, at: declared.Position}}
	case declared != nil && declared.Entry != "":
		candidates = []candidate{{confidence: finding.Error, at: declared.Position}}
	case container.Image != "": // One with no image is a patch, or cannot start.
		candidates = x.candidates(ref, declared != nil)
	}
	var first *Plan
	for _, c := range candidates {
		// Once a Dockerfile is known to build the image, a weaker guess would only find somebody else's program.
		if first != nil && candidates[0].confidence == finding.Error && (c.confidence < finding.Error || c.build.dockerfile == "" && first.Link.Line > 0) {
			continue
		}
		plan := x.launch(ctx, container, &c)
		if len(plan.Entries) > 0 || plan.Covered() {
			return plan, ctx.Err()
		}
		first = cmp.Or(first, plan)
	}
	if first == nil {
		first = x.launch(ctx, container, nil)
	}
	return first, ctx.Err()
}

// launch follows the container's command in one candidate's image, or with none in somebody else's.
func (x *Index) launch(ctx context.Context, container Container, c *candidate) *Plan {
	l := &launcher{ctx: ctx, index: x, container: container, candidate: c, image: x.emptyImage("."), plan: &Plan{}}
	l.plan.Confidence, l.kubectl.Namespace, l.kubectl.Resources = finding.Error, container.Namespace, container.Resources
	ref := ParseReference(container.Image)
	if c != nil && c.build.dockerfile != "" {
		l.image = x.image(ctx, c.build)
	}
	env := map[string]source.Value{}
	for name, value := range l.image.env {
		env[name] = source.Partial(value)
	}
	maps.Copy(env, container.Env)
	l.plan.Invocation = source.Invocation{Args: source.Patterns(container.Args), Env: env, EnvOpen: container.EnvOpen, Namespace: container.Namespace}
	process := source.Process{Env: env, Dir: cmp.Or(container.Dir, l.image.dir), Stdin: source.Literal(""), Confidence: finding.Error}

	switch {
	case len(container.Command) > 0:
		process.Args = slices.Concat(container.Command, container.Args)
	case len(l.image.entrypoint) > 0 && len(container.Args) > 0:
		process.Args = slices.Concat(source.Literals(l.image.entrypoint...), container.Args)
	case len(l.image.entrypoint)+len(l.image.cmd) > 0 && len(container.Args) == 0:
		process.Args = source.Literals(slices.Concat(l.image.entrypoint, l.image.cmd)...)
	default:
		process.Args = slices.Concat(source.Literals(l.impliedEntrypoint(ref)...), container.Args)
	}
	if fromImage := len(container.Command) == 0 && (len(l.image.entrypoint) > 0 || len(container.Args) == 0); fromImage && l.image.startedAt.Path != "" {
		process.Position, process.Confidence = l.image.startedAt, c.confidence
		l.link(l.image.startedAt, c.confidence)
	}
	if declared := container.Declared; declared != nil && declared.Entry != "" {
		l.startDeclared(process, declared)
	} else if len(process.Args) > 0 {
		l.Start(process)
	} else {
		l.opaque = append(l.opaque, "")
	}
	l.finish(ref)
	return l.plan
}

// unnamedBinary stands for the entrypoint of an image that is built without a Dockerfile.
const unnamedBinary = "/ko-app/" + source.Hole

// impliedEntrypoint is that of an image whose Dockerfile is not at hand, or sets none.
func (l *launcher) impliedEntrypoint(ref Reference) []string {
	args := source.Patterns(l.container.Args)
	first := ""
	if len(args) > 0 {
		first = path.Base(args[0])
	}
	switch {
	case shells[first] || first == "kubectl" || first == "oc" || pythonInterpreter.MatchString(first):
		return nil
	case slices.Contains(strings.Split(plain(ref.name()+"-"+l.image.base.name()), "-"), "kubectl") && first != "":
		return []string{"kubectl"}
	case l.candidate != nil && l.candidate.build.dockerfile == "":
		return []string{unnamedBinary}
	case l.candidate != nil || slices.Contains([]string{"busybox", "alpine", "ubuntu", "debian", "python", "node"}, ref.name()):
		return nil
	case first != "":
		return []string{source.Hole} // Its own entrypoint gets the args, and may do anything with them.
	}
	return nil
}

func (l *launcher) finish(ref Reference) {
	plan := l.plan
	var ids []string
	for _, entry := range plan.Entries {
		ids = append(ids, entry.ID())
	}
	if len(ids) == 0 && len(l.opaque) == 0 {
		ids = append([]string{"shell"}, l.scripts...)
	}
	plan.ID = strings.Join(slices.Compact(ids), ", ")
	if len(l.opaque) == 0 {
		return
	}
	plan.EnvOpen = true
	if len(plan.Entries) > 0 || plan.Uncovered != "" {
		return
	}
	switch name := l.opaque[len(l.opaque)-1]; {
	case l.candidate == nil && ref.Repository != "":
		plan.Uncovered = "the source of image " + finding.Code(ref.Repository) + " is not in this repository; `sources:` can link it"
	case name == "" || strings.Contains(name, source.Hole):
		plan.Uncovered = "what image " + finding.Code(ref.Repository) + " starts could not be worked out; `sources:` can name its entry"
	default:
		plan.Uncovered = "no Go, Python, Node or shell source was found for " + finding.Code(name)
	}
}
