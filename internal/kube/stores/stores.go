// Package stores finds the ConfigMaps and Secrets that a rendering produces, directly or through a
// controller, and the places where its pods refer to them.
package stores

import (
	"cmp"
	"slices"
	"strings"

	"crosscheck/internal/kube"
)

// The two kinds of store.
const (
	ConfigMap = "ConfigMap"
	Secret    = "Secret"
)

// Store is a ConfigMap or Secret that will exist once the rendering is applied.
type Store struct {
	Kind      string
	Namespace string
	Name      string
	// Producer is the store itself, or the object from which a controller makes it.
	Producer *kube.Object
	Keys     []Key
	// Open is true when the store may hold keys that Keys does not list.
	Open bool
	// Shared is true when a controller is asked to copy it to other namespaces.
	Shared bool
}

// Key is one entry of a store.
type Key struct {
	Name  string
	Field kube.Field
}

// Key returns the entry of that name.
func (s *Store) Key(name string) (Key, bool) {
	if i := slices.IndexFunc(s.Keys, func(key Key) bool { return key.Name == name }); i >= 0 {
		return s.Keys[i], true
	}
	return Key{}, false
}

// KeyNames lists the entries in order.
func (s *Store) KeyNames() []string {
	names := make([]string, len(s.Keys))
	for i, key := range s.Keys {
		names[i] = key.Name
	}
	return names
}

// Set is the stores of one rendering.
type Set []*Store

// Of lists what the rendering produces. Producers that write to one store are merged.
func Of(rendering *kube.Rendering) Set {
	var set Set
	for _, object := range rendering.Objects {
		for _, store := range produce(object) {
			if first := set.Find(store.Kind, store.Namespace, store.Name); first != nil {
				first.Keys, first.Open = append(first.Keys, store.Keys...), first.Open || store.Open
			} else {
				set = append(set, store)
			}
		}
	}
	return set
}

// Find returns the store of that kind and name, or nil.
func (set Set) Find(kind, namespace, name string) *Store {
	for _, store := range set {
		if store.Kind == kind && store.Name == name && store.Namespace == namespace {
			return store
		}
	}
	return nil
}

func produce(object *kube.Object) []*Store {
	store := &Store{Kind: Secret, Namespace: object.Namespace, Name: object.Name, Producer: object}
	root := object.Root()
	spec := root.Get("spec")
	switch object.Kind {
	case ConfigMap, Secret:
		store.Kind = object.Kind
		store.addEntries(root.Get("data"), root.Get("stringData"), root.Get("binaryData"))
		// An empty one is a placeholder, which a job or a controller fills.
		store.Open = len(store.Keys) == 0 || asks(root, toFill)
	case "SealedSecret":
		store.addEntries(spec.Get("encryptedData"), spec.Get("template", "data"))
		store.Open = len(store.Keys) == 0 || asks(root, toFill) || asks(spec.Get("template"), toFill)
	case "ExternalSecret":
		store.readExternalSecret(spec)
	case "Certificate":
		store.Name, store.Open = spec.Get("secretName").Text(), true
	case "VaultStaticSecret", "VaultDynamicSecret", "VaultPKISecret":
		store.Name, store.Open = spec.Get("destination", "name").Text(), true
	case "OnePasswordItem", "VaultSecret":
		store.Open = true
	case "SecretProviderClass":
		return listed(object, spec.Get("secretObjects"), "secretName")
	case "SopsSecret":
		return listed(object, spec.Get("secretTemplates"), "name")
	default:
		return nil
	}
	if store.Name == "" {
		return nil
	}
	store.Shared = slices.ContainsFunc([]kube.Field{root, spec.Get("template"), spec.Get("target", "template")}, func(f kube.Field) bool { return asks(f, toShare) }) ||
		spec.Get("secretTemplate").Exists()
	return []*Store{store}
}

func listed(producer *kube.Object, list kube.Field, nameKey string) []*Store {
	var made []*Store
	for _, item := range list.Items() {
		made = append(made, &Store{Kind: Secret, Namespace: producer.Namespace, Name: item.Get(nameKey).Text(), Producer: producer, Open: true})
	}
	return made
}

func (s *Store) addEntries(mappings ...kube.Field) {
	for _, mapping := range mappings {
		for name, field := range mapping.Entries() {
			s.Keys = append(s.Keys, Key{Name: name, Field: field})
		}
	}
}

// readExternalSecret knows both the External Secrets Operator and its forerunner, which has no target.
func (s *Store) readExternalSecret(spec kube.Field) {
	target := spec.Get("target")
	template := target.Get("template")
	s.Name = cmp.Or(target.Get("name").Text(), s.Name)
	s.addEntries(template.Get("data"), spec.Get("template", "data"), spec.Get("template", "stringData"))
	s.Open = template.Get("templateFrom").Exists() || target.Get("creationPolicy").Text() == "Merge"
	if template.Get("data").Exists() && template.Get("mergePolicy").Text() != "Merge" {
		return // the template's keys replace the fetched ones
	}
	for _, item := range spec.Get("data").Items() {
		for _, field := range []kube.Field{item.Get("secretKey"), item.Get("name")} {
			if field.Exists() {
				s.Keys = append(s.Keys, Key{Name: field.Text(), Field: field})
			}
		}
	}
	s.Open = s.Open || spec.Get("dataFrom").Exists() || len(s.Keys) == 0
}

// Parts of the annotations and labels that ask a controller to add keys to a store, or to copy it.
var (
	toFill  = []string{"inject", "replicate-from", "/reflects", "autogenerate", "service-account.name", "/patch", "sealedsecrets.bitnami.com/managed"}
	toShare = []string{"reflect", "replicat", "sync"}
)

func asks(object kube.Field, requests []string) bool {
	for _, section := range []string{"annotations", "labels"} {
		for name := range object.Get("metadata", section).Entries() {
			if !strings.HasPrefix(name, "argocd.") && slices.ContainsFunc(requests, func(part string) bool { return strings.Contains(name, part) }) {
				return true
			}
		}
	}
	return false
}
