package envwiring

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/stores"
	"crosscheck/internal/naming"
	"crosscheck/internal/survey"
)

func (j *judge) referenceFaults(workload *kube.Workload, produced stores.Set) []survey.Fault {
	var faults []survey.Fault
	references := stores.References(workload)
	for _, reference := range references {
		name := reference.Name.Text()
		if name == "" || kube.IsPlaceholder(name) {
			continue
		}
		store := produced.Resolve(reference)
		if store == nil {
			if fault, found := j.missingObject(reference, produced); found {
				faults = append(faults, fault)
			}
			continue
		}
		for _, key := range reference.Keys {
			if fault, found := j.missingKey(reference, key, store, produced, references); found {
				faults = append(faults, fault)
			}
		}
	}
	return faults
}

func referenceFault(reference stores.Reference, about Facts, severity finding.Severity, describe func() finding.Finding) survey.Fault {
	about.Name, about.Object = reference.Variable, reference.Name.Text()
	place := reference.User()
	if reference.Variable == "" {
		// The end of a name says what it is for; its start changes with the release.
		place = survey.Key(place, about.Object[strings.LastIndex(about.Object, "-")+1:])
	}
	if reference.Container != nil {
		about.Container = reference.Container.Name
	}
	return workloadFault(reference.Workload, place, about, severity, describe)
}

func user(reference stores.Reference) string {
	switch {
	case reference.Container == nil:
		return "Volume " + finding.Code(reference.Volume)
	case reference.Variable == "":
		return "The `envFrom` of " + finding.Code(reference.Container.Name)
	}
	return finding.Code(reference.Variable) + " of container " + finding.Code(reference.Container.Name)
}

func outcome(reference stores.Reference) string {
	if reference.Optional {
		return "The reference is optional, so the pod will start without it and nothing will say so."
	}
	return "The pod will not start."
}

func label(store *stores.Store) string { return store.Kind + " " + finding.Code(store.Name) }

// missingKey judges a key of a store that the route does produce.
func (j *judge) missingKey(reference stores.Reference, field kube.Field, store *stores.Store, produced stores.Set, all []stores.Reference) (survey.Fault, bool) {
	key, route := field.Text(), reference.Workload.Rendering.Route
	if _, rendered := store.Key(key); rendered || kube.IsPlaceholder(key) {
		return survey.Fault{}, false
	}
	potential := j.catalog.Potential(route, store)
	if potential.Open || potential.Has(key) {
		return survey.Fault{}, false
	}
	meant, near := naming.Closest(key, unclaimed(potential.Names, reference, all))
	// Where values add keys at will, an optional one is a setting left unset, and others will resemble it.
	if near && reference.Optional && potential.Computed && !naming.Misspelt(key, meant) {
		meant, near = "", false
	}
	var elsewhere *stores.Store
	if !near && reference.Optional {
		elsewhere = j.otherHolder(route, store, key, produced)
	}
	severity := finding.Warning
	switch proven := !potential.Computed && !reference.Workload.Partial && !reference.Workload.Rendering.Incomplete; {
	case near && proven && !reference.Optional:
		severity = finding.Error
	case near:
	case !proven && elsewhere == nil:
		return survey.Fault{}, false
	case reference.Optional && (elsewhere == nil || !proven):
		severity = finding.Notice
	}
	return referenceFault(reference, Facts{Check: "missing-key", Key: key, Expected: meant}, severity, func() finding.Finding {
		found := finding.Finding{
			Position: field.Position(),
			Title:    fmt.Sprintf("%s has no key %s", label(store), finding.Code(key)),
			Related:  []finding.Related{survey.Note(store.Producer.Root().Get("metadata", "name"), label(store)+" is produced here")},
			Fix:      &finding.Fix{Advice: fmt.Sprintf("Add the key to %s, or drop the reference.", label(store))},
		}
		instead := "which " + finding.Code(store.Producer.File) + " never writes"
		if near {
			at := potential.Position(meant)
			instead = fmt.Sprintf("but %s spells it %s", finding.Code(at.String()), finding.Code(meant))
			found.Related = []finding.Related{{Position: at, Message: "the key that exists"}}
			found.Fix = survey.Respell(j.tree, field, key, meant, "Ask for "+finding.Code(meant)+", or rename the key.")
		} else if elsewhere != nil {
			at := j.catalog.Potential(route, elsewhere).Position(key)
			instead = fmt.Sprintf("but it is %s that has it, at %s", label(elsewhere), finding.Code(at.String()))
			found.Related = append(found.Related, finding.Related{Position: at, Message: "the key is written here"})
			found.Fix.Advice = "Read it from " + label(elsewhere) + ", in the container that needs it."
		}
		found.Message = fmt.Sprintf("%s asks %s for key %s, %s. %s", user(reference), label(store), finding.Code(key), instead, outcome(reference))
		return found
	}), true
}

// unclaimed drops the keys that the same container or volume asks for by name: those are not what it meant.
func unclaimed(keys []string, reference stores.Reference, all []stores.Reference) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return slices.ContainsFunc(all, func(other stores.Reference) bool {
			return other.Container == reference.Container && other.Volume == reference.Volume && other.Name.Text() == reference.Name.Text() &&
				slices.ContainsFunc(other.Keys, func(field kube.Field) bool { return field.Text() == key })
		})
	})
}

// otherHolder returns the store that has the key if exactly one does. A key that many have is boilerplate.
func (j *judge) otherHolder(route *kube.Route, store *stores.Store, key string, produced stores.Set) *stores.Store {
	holders := slices.DeleteFunc(slices.Clone(j.catalog.All(route, produced)), func(other *stores.Store) bool {
		return other.Kind != store.Kind || other.Namespace != store.Namespace || other.Producer.File == store.Producer.File || !j.catalog.Potential(route, other).Has(key)
	})
	if len(holders) == 0 || slices.ContainsFunc(holders, func(other *stores.Store) bool { return other.Producer.File != holders[0].Producer.File }) {
		return nil
	}
	return holders[0]
}

// missingObject judges a store that the route does not produce. That alone is no fault: users and
// controllers bring their own. It is one when the route produces what the reference was meant for.
func (j *judge) missingObject(reference stores.Reference, produced stores.Set) (survey.Fault, bool) {
	rendering, name := reference.Workload.Rendering, reference.Name.Text()
	if j.catalog.Produces(rendering.Route, reference.Kind, reference.Workload.Namespace, name) {
		return survey.Fault{}, false
	}
	for _, store := range produced {
		difference, severity := j.nearly(reference, store)
		if difference == "" {
			continue
		}
		if len(rendering.Missing) > 0 {
			severity = finding.Notice
		}
		about := Facts{Check: "missing-object", Expected: store.Name}
		if len(reference.Keys) > 0 {
			about.Key = reference.Keys[0].Text()
		}
		return referenceFault(reference, about, severity, func() finding.Finding {
			made := store.Producer.Root().Get("metadata", "name")
			return finding.Finding{
				Position: reference.Name.Position(),
				Title:    fmt.Sprintf("nothing produces %s %s", reference.Kind, finding.Code(name)),
				Message: fmt.Sprintf("%s asks for %s %s, but %s produces %s. %s",
					user(reference), reference.Kind, finding.Code(name), survey.Line(made), difference, outcome(reference)),
				Related: []finding.Related{survey.Note(made, "what is produced")},
				Fix:     &finding.Fix{Advice: "Make both sides name the same object, unless this one is created elsewhere."},
			}
		}), true
	}
	return survey.Fault{}, false
}

// generatedSuffix is the hash that a kustomize generator adds to a name.
var generatedSuffix = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// nearly says how a store differs from the one referred to, if it differs in just one respect.
func (j *judge) nearly(reference stores.Reference, store *stores.Store) (difference string, severity finding.Severity) {
	workload, name := reference.Workload, reference.Name.Text()
	sameKind, sameNamespace := store.Kind == reference.Kind, store.Namespace == workload.Namespace
	unhashed := generatedSuffix.ReplaceAllString(store.Name, "")
	if kube.IsPlaceholder(store.Name) || unhashed != name && !sameObject(name, unhashed) {
		return "", finding.Off
	}
	potential := j.catalog.Potential(workload.Rendering.Route, store)
	holdsKeys := len(reference.Keys) > 0 && !slices.ContainsFunc(reference.Keys, func(key kube.Field) bool { return !potential.Has(key.Text()) })
	orphan := !referred(store, workload.Rendering)
	switch {
	case unhashed != store.Name && len(workload.Rendering.Missing) > 0:
		// With the missing part in place, kustomize would rewrite the reference.
	case sameKind && unhashed == name && store.Name != name:
		return label(store) + ", and kustomize did not rewrite the reference to that name", finding.Warning
	case sameKind && store.Name == name && orphan && statesNamespace(store.Producer) && statesNamespace(workload.Object) && !store.Shared:
		return fmt.Sprintf("it in namespace %s, while the pod is in %s", finding.Code(store.Namespace), finding.Code(workload.Namespace)), finding.Warning
	case !sameNamespace:
	case !sameKind && store.Name == name && holdsKeys:
		return "a " + store.Kind + " of that name", finding.Warning
	case sameKind && (holdsKeys && (orphan || naming.Misspelt(name, store.Name) || alsoUses(reference, store)) || orphan && (len(reference.Keys) == 0 || potential.Open || reference.Optional)):
		return label(store), finding.Warning
	case sameKind && holdsKeys:
		return label(store), finding.Notice
	}
	return "", finding.Off
}

// alsoUses reports whether the container takes other variables from the store, under its right name.
func alsoUses(reference stores.Reference, store *stores.Store) bool {
	return reference.Container != nil && slices.ContainsFunc(stores.References(reference.Workload), func(other stores.Reference) bool {
		return other.Container == reference.Container && other.Kind == store.Kind && other.Name.Text() == store.Name
	})
}

// sameObject is stricter than naming.Alike: app and app-tls are two objects, while the last word of
// rel-app-config and rel-config says that they have one purpose.
func sameObject(a, b string) bool {
	x, y := naming.Words(a), naming.Words(b)
	return naming.Alike(a, b) && (len(x) == len(y) || x[len(x)-1] == y[len(y)-1] || naming.Misspelt(a, b))
}

func statesNamespace(object *kube.Object) bool {
	return object.Root().Get("metadata", "namespace").Text() != "" && !kube.IsPlaceholder(object.Namespace)
}

// referred reports whether any other object of the rendering spells out the store's name.
func referred(store *stores.Store, rendering *kube.Rendering) bool {
	var names func(kube.Field) bool
	names = func(field kube.Field) bool {
		for key, child := range field.Entries() {
			if key != "metadata" && key != "selector" && names(child) {
				return true
			}
		}
		return field.Text() == store.Name || slices.ContainsFunc(field.Items(), names)
	}
	return slices.ContainsFunc(rendering.Objects, func(object *kube.Object) bool {
		return object != store.Producer && object.Namespace == store.Namespace && names(object.Root())
	})
}
