package rbac

import (
	_ "embed"
	"sync"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/kube"
)

//go:embed builtin.yaml
var builtinText []byte

// builtin is the policy of a new cluster, without that of the control plane's own controllers.
var builtin = sync.OnceValue(func() *Policy {
	var document yaml.Node
	if err := yaml.Unmarshal(builtinText, &document); err != nil {
		panic("builtin.yaml: " + err.Error())
	}
	return newPolicy(objectsIn(document.Content[0]), home{}, nil)
})

// objectsIn reads a sequence of RBAC objects that have no source file.
func objectsIn(sequence *yaml.Node) []*kube.Object {
	var objects []*kube.Object
	for _, item := range (kube.Field{Node: sequence}).Items() {
		objects = append(objects, &kube.Object{
			APIVersion: Group + "/v1", Kind: item.Get("kind").Text(), Node: item.Node,
			Name: item.Get("metadata", "name").Text(), Namespace: item.Get("metadata", "namespace").Text(),
		})
	}
	return objects
}
