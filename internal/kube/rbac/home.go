package rbac

import (
	"slices"

	"crosscheck/internal/kube"
)

// home is where a rendering is meant to be installed. Manifests often name a namespace in some
// objects and leave the rest to `-n`; taking the renderer's choice literally would part the two.
type home struct{ rendered, meant string }

// Namespace gives the namespace that one from the rendering stands for.
func (p *Policy) Namespace(namespace string) string {
	if namespace == p.home.rendered && p.home.meant != "" {
		return p.home.meant
	}
	return namespace
}

func homeOf(rendering *kube.Rendering) home {
	workloads := rendering.Workloads()
	if len(workloads) == 0 || slices.ContainsFunc(workloads, func(w *kube.Workload) bool { return w.Namespace != workloads[0].Namespace }) {
		return home{}
	}
	if workloads[0].Namespace != rendering.Namespace {
		return home{rendering.Namespace, workloads[0].Namespace}
	}
	if rendering.Route.Packaging != kube.Helm && workloads[0].Root().Get("metadata", "namespace").Exists() {
		return home{}
	}
	return home{rendering.Namespace, namespaceOfSubjects(rendering, workloads)}
}

// namespaceOfSubjects finds another namespace in which the bindings expect a workload's account.
func namespaceOfSubjects(rendering *kube.Rendering, workloads []*kube.Workload) string {
	for _, object := range rendering.Objects {
		if object.Kind != KindRoleBinding && object.Kind != KindClusterRoleBinding {
			continue
		}
		for _, subject := range object.Root().Get("subjects").Items() {
			name, namespace := subject.Get("name").Text(), subject.Get("namespace").Text()
			runs := slices.ContainsFunc(workloads, func(w *kube.Workload) bool { return w.ServiceAccount == name })
			if runs && subject.Get("kind").Text() == KindServiceAccount && namespace != "" && namespace != rendering.Namespace &&
				rendering.Find(KindServiceAccount, namespace, name) == nil {
				return namespace
			}
		}
	}
	return ""
}
