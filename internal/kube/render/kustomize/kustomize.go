// Package kustomize builds a kustomization with kustomize's own library, on files in memory.
// It runs in the child process.
package kustomize

import (
	"fmt"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

// Build gives each object as JSON. The parent finds the files behind objects and failures:
// kustomize's own record of origins would take a third of the time.
func Build(overlay *wire.Overlay) *wire.Output {
	objects, err := build(overlay)
	if err != nil {
		return &wire.Output{Withheld: true, Failures: []kube.Failure{{Kind: kube.BrokenRoute, Message: err.Error()}}}
	}
	return &wire.Output{Files: objects}
}

func build(overlay *wire.Overlay) (objects []wire.Rendered, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize crashed: %v", cause)
		}
	}()
	if overlay.OwnSchema {
		// The schema is global, and must not reach the next build.
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}
	options := krusty.MakeDefaultOptions()
	// Argo CD and Flux allow files outside the folder, and nothing but the route's own is here.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(newFiles(overlay.Files), absolute(overlay.Dir))
	if err != nil {
		return nil, err
	}
	for _, resource := range built.Resources() {
		text, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		objects = append(objects, wire.Rendered{Text: string(text)})
	}
	return objects, nil
}
