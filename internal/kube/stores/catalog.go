package stores

import (
	"slices"

	"crosscheck/internal/git"
	"crosscheck/internal/kube"
)

// Catalog knows what each route can produce in any of its configurations.
type Catalog struct {
	tree *git.Tree
	// routes holds each distinct form of each store, by route.
	routes     map[string]Set
	potentials map[potentialID]Potential
}

type potentialID struct{ route, file, kind, name string }

// NewCatalog lists the stores of the renderings, which come from the tree.
func NewCatalog(tree *git.Tree, renderings []*kube.Rendering) *Catalog {
	c := &Catalog{tree: tree, routes: map[string]Set{}, potentials: map[potentialID]Potential{}}
	for _, rendering := range renderings {
		id := rendering.Route.ID
		for _, store := range Of(rendering) {
			if !slices.ContainsFunc(c.routes[id], store.sameForm) {
				c.routes[id] = append(c.routes[id], store)
			}
		}
	}
	return c
}

func (s *Store) sameForm(other *Store) bool {
	return s.Kind == other.Kind && s.Name == other.Name && s.Namespace == other.Namespace &&
		s.Open == other.Open && slices.Equal(s.KeyNames(), other.KeyNames())
}

// All returns the stores of one rendering, followed by those of its route's other configurations.
func (c *Catalog) All(route *kube.Route, produced Set) Set {
	return slices.Concat(produced, c.routes[route.ID])
}

// Produces reports whether some configuration of the route produces the store.
func (c *Catalog) Produces(route *kube.Route, kind, namespace, name string) bool {
	return c.routes[route.ID].Find(kind, namespace, name) != nil
}

// Potential gathers the keys that the store has in any configuration, and those that its template spells out.
func (c *Catalog) Potential(route *kube.Route, store *Store) Potential {
	id := potentialID{route.ID, store.Producer.File, store.Kind, store.Name}
	potential, known := c.potentials[id]
	if known {
		return potential
	}
	potential = Potential{Open: store.Open, file: store.Producer.File, fields: map[string]kube.Field{}, lines: map[string]int{}}
	for _, form := range c.All(route, Set{store}) {
		if form.Kind == store.Kind && form.Name == store.Name {
			potential.addRendered(form)
		}
	}
	if route.Packaging == kube.Helm {
		potential.addTemplate(c.tree)
	}
	c.potentials[id] = potential
	return potential
}
