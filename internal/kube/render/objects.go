package render

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
	"crosscheck/internal/kube/render/wire"
	"crosscheck/internal/kube/resources"
)

// fallbackNamespace is where a route is installed when nothing says otherwise.
const fallbackNamespace = "default"

// objectsOf gives the object of a document, or the items of a List.
func objectsOf(root kube.Field, file wire.Rendered, origin kube.Origin) []*kube.Object {
	kind := root.Get("kind").Text()
	if items := root.Get("items"); strings.HasSuffix(kind, "List") && items.Exists() {
		var objects []*kube.Object
		for _, item := range items.Items() {
			objects = append(objects, objectsOf(item, file, origin)...)
		}
		return objects
	}
	metadata := root.Get("metadata")
	if kind == "" || !metadata.Exists() && !root.Get("apiVersion").Exists() || root.Get("$patch").Exists() {
		return nil
	}
	return []*kube.Object{{
		APIVersion: root.Get("apiVersion").Text(), Kind: kind,
		Name: cmp.Or(metadata.Get("name").Text(), metadata.Get("generateName").Text()),
		File: file.Source, Node: root.Node, Origin: origin, Partial: file.Partial,
	}}
}

// collect parses documents into objects. One that is too large to expand is added to what is missing.
func collect(output *wire.Output, file wire.Rendered, documents []manifest.Document, originAt func(offset int) kube.Origin) []*kube.Object {
	var objects []*kube.Object
	for _, document := range documents {
		if document.Err != nil && document.Err.Limit {
			output.Missing = append(output.Missing, wire.Missing{
				Position: finding.Position{Path: file.Source},
				Part:     "file " + finding.Code(file.Source), Reason: document.Err.Message, Limit: true,
			})
		} else if document.Node != nil {
			objects = append(objects, objectsOf(kube.Field{Node: document.Node}, file, originAt(document.Offset))...)
		}
	}
	return objects
}

// assemble makes a rendering of objects, and settles the namespace of each.
func (s *session) assemble(output *wire.Output, objects []*kube.Object, namespace string) *kube.Rendering {
	rendering := &kube.Rendering{Route: s.result.Route, Configuration: output.Configuration, Namespace: namespace, Objects: objects}
	for _, missing := range output.Missing {
		rendering.Missing = append(rendering.Missing, s.gapOf(missing).Gap)
		rendering.Incomplete = rendering.Incomplete || !missing.WholeObjects
	}
	clusterWide := map[string]bool{}
	for _, object := range objects {
		if object.Kind == "CustomResourceDefinition" {
			spec := object.Root().Get("spec")
			clusterWide[spec.Get("names", "kind").Text()] = spec.Get("scope").Text() == "Cluster"
		}
	}
	for _, object := range objects {
		resource, known := resources.Known().ByKind(resources.GroupOf(object.APIVersion), object.Kind)
		if !known && strings.HasPrefix(object.Kind, "ClusterRole") {
			// The apiVersion may come from a helper that is absent.
			resource.Namespaced = false
		}
		if resource.Namespaced && (known || !clusterWide[object.Kind]) {
			object.Namespace = cmp.Or(object.Root().Get("metadata", "namespace").Text(), namespace)
		}
	}
	return rendering
}

// namespaceFor is the declared namespace, else the one that the objects are evidently meant for.
func (s *session) namespaceFor(objects []*kube.Object) string {
	if s.Route.Namespace != "" || !s.infersNamespace {
		return cmp.Or(s.Route.Namespace, fallbackNamespace)
	}
	return impliedNamespace(objects)
}

// impliedNamespace reads where the route must be installed from bindings that name its own
// accounts in one fixed namespace, while the accounts themselves follow the installation.
func impliedNamespace(objects []*kube.Object) string {
	var floating, bound []string
	for _, object := range objects {
		written := object.Root().Get("metadata", "namespace").Text()
		if object.Kind == "ServiceAccount" && (written == "" || written == fallbackNamespace) {
			floating = append(floating, object.Name)
		}
	}
	for _, object := range objects {
		if !strings.HasSuffix(object.Kind, "RoleBinding") {
			continue
		}
		for _, subject := range object.Root().Get("subjects").Items() {
			namespace := subject.Get("namespace").Text()
			if namespace != "" && slices.Contains(floating, subject.Get("name").Text()) && !slices.Contains(bound, namespace) {
				bound = append(bound, namespace)
			}
		}
	}
	if len(bound) != 1 || kube.IsPlaceholder(bound[0]) {
		return fallbackNamespace
	}
	return bound[0]
}

// fileOrigin is the origin of a document that is read as it is written.
type fileOrigin struct {
	repo   string
	offset int
}

func (o fileOrigin) Position(object *kube.Object, node *yaml.Node) finding.Position {
	return finding.Position{Repo: o.repo, Path: object.File, Line: o.offset + node.Line}
}

func (fileOrigin) Guards(*kube.Object, *yaml.Node) []string { return nil }

func (s *session) readAsWritten(output *wire.Output, file wire.Rendered) []*kube.Object {
	return collect(output, file, s.Reader.File(file.Text), func(offset int) kube.Origin {
		return fileOrigin{s.Repo, file.Offset + offset}
	})
}
