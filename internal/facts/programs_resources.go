package facts

import (
	"path"
	"strings"

	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/review"
)

// definitionFiles lists the files whose names say that they hold CustomResourceDefinitions.
// Reading every YAML file of a large repository would cost more than the whole review.
func definitionFiles(tree *git.Tree) (files []string) {
	const limit = 1500
	for _, entry := range tree.Files() {
		name := strings.ToLower(entry.Path)
		if ext := path.Ext(name); (ext == ".yaml" || ext == ".yml") && len(files) < limit && !strings.Contains(name, "vendor/") &&
			(strings.Contains(name, "crd") || strings.Contains(name, "customresource") || strings.Contains(name, "definition")) {
			files = append(files, entry.Path)
		}
	}
	return files
}

type definitionsKey struct{ hash string }

type definedKey struct{ tree string }

// definedResources is the table of built-in resources and those that a tree defines.
func definedResources(side *review.Side, tree *git.Tree) *resources.Table {
	table, _ := review.Memo(side, definedKey{tree.ID()}, func() (*resources.Table, error) {
		var all []resources.Resource
		for _, name := range definitionFiles(tree) {
			defined, _ := review.Memo(side, definitionsKey{tree.Hash(name)}, func() ([]resources.Resource, error) {
				text, err := tree.ReadText(name) // A file that cannot be read defines nothing.
				return resources.Definitions(text), err
			})
			all = append(all, defined...)
		}
		return resources.Known().With(all...), nil
	})
	return table
}

// knownResources adds what a rendering's roles name: they are often all that tells the group of
// a kind that is defined elsewhere.
func knownResources(side *review.Side, tree *git.Tree, rendering *kube.Rendering) *resources.Table {
	table, _ := review.Memo(side, rendering, func() (*resources.Table, error) {
		table := definedResources(side, tree)
		var named []resources.Resource
		for _, object := range rendering.Objects {
			if object.Kind != "Role" && object.Kind != "ClusterRole" {
				continue
			}
			for _, rule := range object.Root().Get("rules").Items() {
				groups := rule.Get("apiGroups").Texts()
				for _, plural := range rule.Get("resources").Texts() {
					if len(groups) == 1 && !resources.IsBuiltinGroup(groups[0]) && !strings.ContainsAny(groups[0]+plural, "*/") && len(table.Named(plural)) == 0 {
						named = append(named, resources.Resource{Group: groups[0], Plural: plural, Kind: singular(plural), Namespaced: true, Source: resources.AddOn})
					}
				}
			}
		}
		return table.With(named...), nil
	})
	return table
}

func singular(plural string) string {
	if stem, found := strings.CutSuffix(plural, "ies"); found {
		return stem + "y"
	}
	if strings.HasSuffix(plural, "sses") || strings.HasSuffix(plural, "xes") || strings.HasSuffix(plural, "hes") {
		return strings.TrimSuffix(plural, "es")
	}
	return strings.TrimSuffix(plural, "s")
}
