package permissions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/kube"
	"crosscheck/internal/review"
	"crosscheck/internal/suggest"
)

// Select returns each workload of a tree once, in the plainest configuration that has it, or with
// the given values. A name, if any, is a workload's, its Kind/name, or its account's.
func Select(ctx context.Context, side *review.Side, name string, values kube.Configuration) ([]*Pod, error) {
	routes, _, err := Routes(ctx, side)
	if err != nil {
		return nil, err
	}
	var selected []*Pod
	var names []string
	for _, renderings := range routes {
		if !values.IsDefault() {
			if renderings = withValues(ctx, renderings[0], values); renderings == nil {
				continue
			}
		}
		pods, err := distinctPods(ctx, side, renderings)
		if err != nil {
			return nil, err
		}
		for _, pod := range pods {
			names = append(names, pod.Name)
			if name == "" || name == pod.Name || name == pod.ServiceAccount || strings.EqualFold(name, pod.Kind+"/"+pod.Name) {
				selected = append(selected, pod)
			}
		}
	}
	switch {
	case len(names) == 0 && !values.IsDefault():
		return nil, fmt.Errorf("no chart renders a workload with %s", values)
	case len(names) == 0:
		return nil, errors.New("no workload was found; `crosscheck render` shows what was rendered")
	case len(selected) == 0:
		return nil, suggest.Unknown("workload", name, names)
	}
	return selected, nil
}

func withValues(ctx context.Context, plainest *kube.Rendering, values kube.Configuration) []*kube.Rendering {
	if plainest.Vary == nil {
		return nil
	}
	if varied := plainest.Vary(ctx, Overlay(plainest.Configuration, values)); varied != nil {
		return []*kube.Rendering{varied}
	}
	return nil
}

func distinctPods(ctx context.Context, side *review.Side, renderings []*kube.Rendering) ([]*Pod, error) {
	var distinct []*Pod
	for _, rendering := range renderings {
		earlier := distinct
		isNew := func(w *kube.Workload) bool {
			return !slices.ContainsFunc(earlier, func(pod *Pod) bool { return pod.File == w.File })
		}
		if !slices.ContainsFunc(rendering.Workloads(), isNew) {
			continue
		}
		pods, err := PodsOf(ctx, side, rendering)
		if err != nil {
			return nil, err
		}
		for _, pod := range pods {
			if isNew(pod.Workload) {
				distinct = append(distinct, pod)
			}
		}
	}
	return distinct, nil
}
