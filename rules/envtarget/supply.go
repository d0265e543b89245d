package envtarget

import (
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/podenv"
	"crosscheck/internal/kube/stores"
)

// supply is what the containers of one tree are given, over all its configurations.
type supply struct {
	containers map[containerID]*given
	// declared holds each variable that any route gives to a container of that file.
	declared map[declaration]bool
}

// containerID is the same for a container in every configuration of its route, on both sides.
type containerID struct{ route, kind, workload, name string }

type declaration struct{ file, container, variable string }

type given struct {
	// first is the container in the plainest configuration that has it.
	first *kube.Container
	// entries holds a field that sets each variable.
	entries map[string]kube.Field
	// settings holds each pair of configuration and variable.
	settings map[[2]string]bool
}

func idOf(container *kube.Container) containerID {
	workload := container.Workload
	return containerID{workload.Rendering.Route.ID, workload.Kind, workload.Name, container.Name}
}

func newSupply(renderings []*kube.Rendering) *supply {
	s := &supply{containers: map[containerID]*given{}, declared: map[declaration]bool{}}
	for _, rendering := range renderings {
		produced, configuration := stores.Of(rendering), rendering.Configuration.String()
		for _, workload := range rendering.Workloads() {
			for _, container := range workload.Containers {
				s.add(container, produced, configuration)
			}
		}
	}
	return s
}

func (s *supply) add(container *kube.Container, produced stores.Set, configuration string) {
	id := idOf(container)
	if s.containers[id] == nil {
		s.containers[id] = &given{first: container, entries: map[string]kube.Field{}, settings: map[[2]string]bool{}}
	}
	got := s.containers[id]
	set := func(name string, field kube.Field) {
		if _, known := got.entries[name]; !known {
			got.entries[name] = field
		}
		got.settings[[2]string{configuration, name}] = true
		s.declared[declaration{container.Workload.File, container.Name, name}] = true
	}
	for _, variable := range container.Env {
		set(variable.Name, variable.Field)
	}
	for _, name := range podenv.Inherit(container, produced).Names {
		set(name, container.Field.Get("envFrom"))
	}
}

// knows reports whether the tree has the container.
func (s *supply) knows(container *kube.Container) bool { return s.containers[idOf(container)] != nil }

// entries returns a field for each variable that the container gets in some configuration.
func (s *supply) entries(container *kube.Container) map[string]kube.Field {
	if got := s.containers[idOf(container)]; got != nil {
		return got.entries
	}
	return nil
}

// gives reports whether the container gets the variable in some configuration.
func (s *supply) gives(container *kube.Container, name string) bool {
	_, found := s.entries(container)[name]
	return found
}

// givesHere reports whether the container gets the variable in the configuration that it comes from.
func (s *supply) givesHere(container *kube.Container, name string) bool {
	got := s.containers[idOf(container)]
	return got != nil && got.settings[[2]string{container.Workload.Rendering.Configuration.String(), name}]
}

// declares reports whether any route gives the variable to this container of this file.
func (s *supply) declares(container *kube.Container, name string) bool {
	return s.declared[declaration{container.Workload.File, container.Name, name}]
}
