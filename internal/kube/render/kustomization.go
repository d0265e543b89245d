package render

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/overlay"
	"crosscheck/internal/kube/render/wire"
)

// renderOverlay builds a kustomization. One that does not build is tried without the parts that
// refer to other objects, then without all that changes objects, and at last
// its files are read as they are.
func (s *session) renderOverlay(ctx context.Context) error {
	build := s.Catalog.Overlays.Prepare(s.Route.Dir)
	output := &wire.Output{Missing: build.Missing, Failures: build.Failures}
	built, err := s.build(ctx, build)
	if err == nil && built.Withheld {
		failure := build.Blame(built.Failures[0].Message)
		output.Failures = append(output.Failures, failure)
		output.Missing = append(output.Missing, wire.Missing{
			Position: failure.Position, Part: "the full build", Lost: failure.Path,
			Reason: "kustomize fails, so only what could be built or read is judged: " + finding.Code(failure.Message),
		})
		for _, relax := range []func() bool{build.Loosen, build.Strip} {
			if err == nil && built.Withheld && relax() {
				built, err = s.build(ctx, build)
			}
		}
	}
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok && unreadable.Op == "read" {
		s.lose(unreadable.Error(), errors.Is(err, git.ErrTooLarge))
		return nil
	} else if err != nil {
		return err
	}

	var objects []*kube.Object
	for _, file := range built.Files {
		objects = append(objects, collect(output, file, s.Reader.File(file.Text), func(int) kube.Origin {
			return overlayOrigin{build, s.Repo}
		})...)
	}
	for _, object := range objects {
		object.File = build.File(object)
	}
	asWritten := build.StandIns
	if built.Withheld {
		asWritten = slices.Concat(build.AsWritten(), asWritten)
	}
	for _, file := range asWritten {
		objects = append(objects, s.readAsWritten(output, file)...)
	}
	s.record(output, s.assemble(output, objects, s.namespaceFor(objects)))
	return nil
}

func (s *session) build(ctx context.Context, build *overlay.Build) (*wire.Output, error) {
	request, err := build.Request()
	if err != nil || request == nil {
		return &wire.Output{}, err
	}
	outputs, err := s.pool.ask(ctx, wire.Request{Overlay: request})
	if err != nil {
		return nil, err
	}
	return outputs[0], nil
}

type overlayOrigin struct {
	*overlay.Build
	repo string
}

func (o overlayOrigin) Position(object *kube.Object, node *yaml.Node) finding.Position {
	position := o.Build.Position(object, node)
	position.Repo = o.repo
	return position
}
