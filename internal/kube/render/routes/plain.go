package routes

import (
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/kube"
)

// looseManifest is a file of Kubernetes objects outside every chart.
type looseManifest struct {
	path     string
	runsPods bool
}

// scan sorts files by a look at their text, and parses only those that deliver other folders.
func (c *Catalog) scan(files []string) (deliveries []delivery, manifests []looseManifest) {
	for _, file := range files {
		text, err := c.Tree.ReadText(file)
		if err != nil {
			continue
		}
		if isHelmfile(file) {
			deliveries = append(deliveries, c.readHelmfile(file, text)...)
			continue
		}
		if !hasKey(text, "apiVersion") || !hasKey(text, "kind") || !hasKey(text, "metadata") {
			continue
		}
		if strings.Contains(text, "argoproj.io/") || strings.Contains(text, "toolkit.fluxcd.io/") {
			deliveries = append(deliveries, c.readDeliveries(file, text)...)
		}
		isDefinition := strings.Contains(text, "openAPIV3Schema") && !strings.Contains(text, "serviceAccountName: ")
		manifests = append(manifests, looseManifest{file, !isDefinition && hasKey(text, "containers")})
	}
	return deliveries, manifests
}

func hasKey(text, key string) bool {
	return strings.Contains(text, key+":") || strings.Contains(text, key+`"`) || strings.Contains(text, key+" :")
}

// addPlain makes a route of each folder of manifests that kustomize does not own. A folder
// without workloads, such as deploy/rbac, joins the nearest workloads that it must be meant for.
func (c *Catalog) addPlain(manifests []looseManifest, kustomizations []string) {
	owned := map[string]bool{}
	for _, dir := range kustomizations {
		owned[dir] = true
		for _, input := range c.Overlays.At(dir).Inputs() {
			owned[input] = true
		}
	}
	files, runsPods := map[string][]string{}, map[string]bool{}
	for _, manifest := range manifests {
		dir := path.Dir(manifest.path)
		// What lies unlisted beside a kustomization, or just below it, is mostly patches turned off.
		if !owned[manifest.path] && !owned[dir] && (!owned[path.Dir(dir)] || path.Base(dir) != "patches") {
			files[dir], runsPods[dir] = append(files[dir], manifest.path), runsPods[dir] || manifest.runsPods
		}
	}
	onlyChild := map[string]string{}
	for dir, runs := range runsPods {
		if _, several := onlyChild[path.Dir(dir)]; runs && several {
			onlyChild[path.Dir(dir)] = ""
		} else if runs {
			onlyChild[path.Dir(dir)] = dir
		}
	}
	joined := map[string][]string{}
	for _, dir := range slices.Sorted(maps.Keys(files)) {
		home := dir
		switch parent := path.Dir(dir); {
		case runsPods[dir] || slices.Contains(c.paths, dir):
		case runsPods[parent] && parent != ".":
			home = parent
		case onlyChild[dir] != "" && dir != ".":
			home = onlyChild[dir]
		case onlyChild[parent] != "" && parent != ".":
			home = onlyChild[parent]
		}
		joined[home] = append(joined[home], files[dir]...)
	}
	for dir, members := range joined {
		route := &Route{Route: kube.Route{ID: dir, Packaging: kube.Plain, Dir: dir, File: dir}, Files: members}
		for _, file := range members {
			route.Inputs = slices.Compact(append(route.Inputs, file, c.realPath(file)))
		}
		c.Routes = append(c.Routes, route)
	}
}
