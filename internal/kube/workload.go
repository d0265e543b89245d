package kube

import "cmp"

// Workload is an object that runs pods.
type Workload struct {
	*Object
	Rendering *Rendering
	// Pod is the pod's spec.
	Pod            Field
	ServiceAccount string
	// Containers holds the init containers first.
	Containers []*Container
}

// Container is one container of a workload.
type Container struct {
	Field    Field
	Workload *Workload
	Name     string
	Image    string
	Init     bool
	Command  []string
	Args     []string
	Env      []EnvVar
}

// EnvVar is one entry of a container's env list.
type EnvVar struct {
	Field Field
	Name  string
	// Value is empty when the entry has a valueFrom.
	Value     string
	ValueFrom Field
}

var podSpecPaths = map[string][]string{
	"Pod":                   {"spec"},
	"Deployment":            {"spec", "template", "spec"},
	"StatefulSet":           {"spec", "template", "spec"},
	"DaemonSet":             {"spec", "template", "spec"},
	"ReplicaSet":            {"spec", "template", "spec"},
	"ReplicationController": {"spec", "template", "spec"},
	"Job":                   {"spec", "template", "spec"},
	"DeploymentConfig":      {"spec", "template", "spec"},
	"Rollout":               {"spec", "template", "spec"},
	"CronJob":               {"spec", "jobTemplate", "spec", "template", "spec"},
}

// PodSpecPath gives the keys that lead to the pod's spec in a kind of object, and nil if it runs none.
func PodSpecPath(kind string) []string { return podSpecPaths[kind] }

// Workloads returns the objects that run pods. The result is shared, and must not be changed.
func (r *Rendering) Workloads() []*Workload {
	r.readWorkloads.Do(func() { r.workloads = r.findWorkloads() })
	return r.workloads
}

func (r *Rendering) findWorkloads() []*Workload {
	var workloads []*Workload
	for _, object := range r.Objects {
		path, runsPods := podSpecPaths[object.Kind]
		if !runsPods {
			continue
		}
		pod := object.Root().Get(path...)
		if !pod.Exists() {
			continue
		}
		workload := &Workload{
			Object: object, Rendering: r, Pod: pod,
			ServiceAccount: cmp.Or(pod.Get("serviceAccountName").Text(), pod.Get("serviceAccount").Text(), "default"),
		}
		for _, list := range []string{"initContainers", "containers"} {
			for _, field := range pod.Get(list).Items() {
				workload.Containers = append(workload.Containers, newContainer(workload, field, list == "initContainers"))
			}
		}
		workloads = append(workloads, workload)
	}
	return workloads
}

func newContainer(workload *Workload, field Field, isInit bool) *Container {
	container := &Container{
		Field: field, Workload: workload, Init: isInit,
		Name:    field.Get("name").Text(),
		Image:   field.Get("image").Text(),
		Command: field.Get("command").Texts(),
		Args:    field.Get("args").Texts(),
	}
	for _, entry := range field.Get("env").Items() {
		container.Env = append(container.Env, EnvVarOf(entry))
	}
	return container
}

// EnvVarOf reads one entry of an env list.
func EnvVarOf(entry Field) EnvVar {
	return EnvVar{Field: entry, Name: entry.Get("name").Text(), Value: entry.Get("value").Text(), ValueFrom: entry.Get("valueFrom")}
}
