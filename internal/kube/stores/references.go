package stores

import (
	"crosscheck/internal/kube"
)

// Reference is a place where a pod names a store.
type Reference struct {
	Workload *kube.Workload
	Kind     string
	// Name is the field that holds the store's name.
	Name kube.Field
	// Keys are the fields that name its keys. There are none when the whole store is taken.
	Keys     []kube.Field
	Optional bool
	// Container is set for env and envFrom, and Variable for env alone.
	Container *kube.Container
	Variable  string
	// Prefix is what envFrom puts before each key.
	Prefix string
	// Volume is the name of the volume, and Items its mapping of keys to paths.
	Volume string
	Items  []kube.Field
}

// User names the variable, volume or container that holds the reference, among those of its pod.
func (r Reference) User() string {
	if r.Container == nil {
		return "volume " + r.Volume
	}
	return r.Container.Name + "/" + r.Variable
}

// Resolve returns the store that the reference names, or nil.
func (set Set) Resolve(reference Reference) *Store {
	return set.Find(reference.Kind, reference.Workload.Namespace, reference.Name.Text())
}

// spelling is the field that holds a reference of one kind, and its key for the store's name.
type spelling struct{ kind, field, name string }

var (
	inEnv       = []spelling{{ConfigMap, "configMapKeyRef", "name"}, {Secret, "secretKeyRef", "name"}}
	inEnvFrom   = []spelling{{ConfigMap, "configMapRef", "name"}, {Secret, "secretRef", "name"}}
	inVolume    = []spelling{{ConfigMap, "configMap", "name"}, {Secret, "secret", "secretName"}}
	inProjected = []spelling{{ConfigMap, "configMap", "name"}, {Secret, "secret", "name"}}
)

// References lists every reference in a pod: env, envFrom, volumes and projected volumes.
func References(workload *kube.Workload) []Reference {
	var references []Reference
	for _, container := range workload.Containers {
		for _, variable := range container.Env {
			references = appendReferences(references, variable.ValueFrom, inEnv, Reference{Workload: workload, Container: container, Variable: variable.Name})
		}
		references = append(references, EnvFrom(container)...)
	}
	for _, volume := range workload.Pod.Get("volumes").Items() {
		user := Reference{Workload: workload, Volume: volume.Get("name").Text()}
		references = appendReferences(references, volume, inVolume, user)
		for _, source := range volume.Get("projected", "sources").Items() {
			references = appendReferences(references, source, inProjected, user)
		}
	}
	return references
}

// EnvFrom lists the stores whose every key becomes a variable of the container.
func EnvFrom(container *kube.Container) []Reference {
	var references []Reference
	for _, source := range container.Field.Get("envFrom").Items() {
		user := Reference{Workload: container.Workload, Container: container, Prefix: source.Get("prefix").Text()}
		references = appendReferences(references, source, inEnvFrom, user)
	}
	return references
}

func appendReferences(references []Reference, parent kube.Field, spellings []spelling, user Reference) []Reference {
	for _, spelt := range spellings {
		field := parent.Get(spelt.field)
		if !field.Exists() {
			continue
		}
		reference := user
		reference.Kind, reference.Name = spelt.kind, field.Get(spelt.name)
		reference.Optional = field.Get("optional").Text() == "true"
		reference.Items = field.Get("items").Items()
		for _, holder := range append([]kube.Field{field}, reference.Items...) {
			if key := holder.Get("key"); key.Text() != "" {
				reference.Keys = append(reference.Keys, key)
			}
		}
		references = append(references, reference)
	}
	return references
}

// Mounted returns the ConfigMaps of the set that the container mounts as files.
func (set Set) Mounted(container *kube.Container) []*Store {
	volumes := map[string]bool{}
	for _, mount := range container.Field.Get("volumeMounts").Items() {
		volumes[mount.Get("name").Text()] = true
	}
	var mounted []*Store
	for _, reference := range References(container.Workload) {
		if reference.Container != nil || reference.Kind != ConfigMap || !volumes[reference.Volume] {
			continue
		}
		if store := set.Resolve(reference); store != nil {
			mounted = append(mounted, store)
		}
	}
	return mounted
}
