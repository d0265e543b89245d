package golang

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"sync"

	"crosscheck/internal/git"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source/golang/gocode"
)

// catalog holds what is true of a program however it is started: which resource each kind is, and
// answers about its syntax that would be slow to work out again.
type catalog struct {
	tree *git.Tree
	code *gocode.Code
	// unread lists the files that may hold CustomResourceDefinitions and have not been needed yet.
	unread    []string
	bytesRead int
	// defined holds the kinds of the CRDs that have been read, and own those of the repository's types.
	defined, own []resources.Resource
	markers      []marker
	groups       func() []string
	ready        bool

	kinds      map[*types.TypeName]*kind
	candidates map[string][]resources.Resource
	switches   map[ast.Expr]bool
	assigned   map[ast.Node][]ast.Expr
	libraries  map[[2]string]libraryKind
	methods    map[types.Type][]*types.Func
}

func newCatalog(tree *git.Tree, code *gocode.Code) *catalog {
	c := &catalog{
		tree: tree, code: code, unread: manifestFiles(tree, definitionPath), markers: markersIn(code),
		kinds: map[*types.TypeName]*kind{}, candidates: map[string][]resources.Resource{},
		switches: map[ast.Expr]bool{}, assigned: map[ast.Node][]ast.Expr{},
		libraries: map[[2]string]libraryKind{}, methods: map[types.Type][]*types.Func{},
	}
	c.groups = sync.OnceValue(c.mentionedGroups)
	return c
}

func cached[K comparable, V any](cache map[K]V, key K, compute func(K) V) V {
	v, found := cache[key]
	if !found {
		v = compute(key)
		cache[key] = v
	}
	return v
}

func (c *catalog) namesSwitch(e ast.Expr) bool { return cached(c.switches, e, namesSwitch) }

func (c *catalog) assignedIn(node ast.Node) []ast.Expr { return cached(c.assigned, node, assignedIn) }

func (c *catalog) exportedMethods(t types.Type) []*types.Func {
	return cached(c.methods, t, exportedMethods)
}

func (c *catalog) classify(importPath, name string) libraryKind {
	return cached(c.libraries, [2]string{importPath, name}, func(key [2]string) libraryKind { return classify(key[0], key[1]) })
}

// named lists the resources of any group that have this kind or plural, the surest first.
func (c *catalog) named(name string) []resources.Resource {
	return cached(c.candidates, strings.ToLower(name), func(name string) []resources.Resource {
		c.readDefinitions(name)
		var list []resources.Resource
		for _, r := range slices.Concat(c.defined, c.own, resources.Known().Named(name), c.marked(name)) {
			matches := r.Plural == name || strings.EqualFold(r.Kind, name) || r.Kind == "" && r.Plural == resources.Pluralize(name)
			if matches && !slices.ContainsFunc(list, func(have resources.Resource) bool { return have.Group == r.Group }) {
				list = append(list, r)
			}
		}
		return list
	})
}

// inGroup finds a kind or plural whose group is known.
func (c *catalog) inGroup(group, name string) target {
	if r, found := resources.Known().ByKind(group, name); found && r.Source != resources.AddOn {
		return target{group: group, resource: r.Plural}
	}
	if r, found := resources.Known().ByPlural(group, strings.ToLower(name)); found {
		return target{group: group, resource: r.Plural}
	}
	for _, r := range c.named(name) {
		if r.Group == group {
			return target{group: group, resource: r.Plural}
		}
	}
	return target{group: group, resource: resources.Pluralize(name), guessed: true}
}

// resolve finds the resources for a kind or plural and the groups that may go with it.
func (c *catalog) resolve(groups []string, groupUnknown bool, name string, isKind bool) []target {
	if isKind {
		name = strings.TrimSuffix(name, "List")
	}
	var targets []target
	for _, group := range groups {
		t := target{group: group, resource: strings.ToLower(name)} // client-go lowers it too.
		if isKind {
			t = c.inGroup(group, name)
		}
		// Groups and names that vary apart would give pairs that never occur.
		known := slices.ContainsFunc(c.named(name), func(r resources.Resource) bool { return r.Group == group })
		if known || len(groups) == 1 && !resources.IsBuiltinGroup(group) {
			targets = append(targets, t)
		}
	}
	if candidates := c.named(name); len(targets) == 0 && groupUnknown && len(candidates) == 1 {
		return []target{{group: candidates[0].Group, resource: candidates[0].Plural, guessed: true}}
	}
	return targets
}

// locate finds a kind or plural of a library, by the package that it is in and, for a clientset,
// the name of the group's method.
func (c *catalog) locate(importPath, hint, name string) (t target, found bool) {
	if group, known := c.groupOfPackage(importPath); known {
		t = c.inGroup(group, name)
		return t, !t.guessed || !resources.IsBuiltinGroup(group)
	}
	candidates, best, bestScore, tied := c.named(name), resources.Resource{}, 0, false
	for _, r := range candidates {
		if resources.IsBuiltinGroup(r.Group) && !strings.HasPrefix(importPath, "k8s.io/") {
			continue // Another project's package named apps is not Kubernetes' group.
		}
		score := 4*affinity(r.Group, hint) + affinity(r.Group, importPath)
		if tied = tied || score == bestScore; score > bestScore {
			best, bestScore, tied = r, score, false
		}
	}
	if bestScore > 0 {
		return target{group: best.Group, resource: best.Plural, guessed: tied}, true
	}
	if group, known := groupByConvention(importPath, hint); known {
		return target{group: group, resource: resources.Pluralize(name), guessed: true}, true
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(r resources.Resource) bool {
		return r.Source == resources.AddOn || resources.IsBuiltinGroup(r.Group)
	})
	if len(candidates) == 1 {
		return target{group: candidates[0].Group, resource: candidates[0].Plural, guessed: true}, true
	}
	if group, spelled := c.spelledGroup(importPath + "/" + hint); spelled {
		return target{group: group, resource: resources.Pluralize(name), guessed: true}, true
	}
	return target{}, false
}
