package rbacwiring

import (
	"context"
	"slices"
	"strings"

	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/review"
	"crosscheck/internal/suggest"
)

// surroundings is what lies outside one route: the other routes, and the base of the change.
type surroundings struct {
	side       *review.Side
	renderings []*kube.Rendering
}

// hasElsewhere reports whether another route creates the object.
func (w *surroundings) hasElsewhere(in *install, kind, name string) bool {
	return slices.ContainsFunc(w.renderings, func(r *kube.Rendering) bool {
		return r.Route != in.Route && len(named(r, kind, name)) > 0
	})
}

// removed reports whether the change took the object out of this configuration.
func (w *surroundings) removed(ctx context.Context, in *install, kind, name string) bool {
	change := w.side.Change
	if change == nil || change.Base == w.side {
		return false
	}
	base, err := facts.Deployments(ctx, change.Base)
	return err == nil && slices.ContainsFunc(base.Renderings, func(r *kube.Rendering) bool {
		return r.Route.ID == in.Route.ID && r.Configuration.String() == in.Configuration.String() && len(named(r, kind, name)) > 0
	})
}

func named(rendering *kube.Rendering, kind, name string) []*kube.Object {
	var found []*kube.Object
	for _, object := range rendering.Objects {
		if object.Kind == kind && object.Name == name {
			found = append(found, object)
		}
	}
	return found
}

// referenceFaults finds names that lead nowhere. Roles and accounts are often made outside a
// route, so an absent one is a fault only with a sign that it was meant to be here.
func (in *install) referenceFaults(ctx context.Context, world *surroundings) []fault {
	var faults []fault
	for _, binding := range in.policy.Bindings {
		// A route that did not build was read as plain files, without its names and namespaces applied.
		if binding.Partial || len(in.Missing) > 0 && in.Route.Packaging == kube.Kustomize {
			continue
		}
		faults = append(faults, in.missingRole(ctx, world, binding)...)
		for _, subject := range binding.Subjects {
			if subject.Kind == rbac.KindServiceAccount {
				faults = append(faults, in.missingSubject(ctx, world, binding, subject)...)
			}
		}
	}
	for _, workload := range in.workloads {
		faults = append(faults, in.missingAccount(ctx, world, workload)...)
	}
	return faults
}

func label(object *kube.Object) string { return object.Kind + " " + finding.Code(object.Name) }

func (in *install) missingRole(ctx context.Context, world *surroundings, binding *rbac.Binding) []fault {
	kind, name := binding.RoleKind, binding.RoleName
	f := fault{
		kind: "missing-role", name: name, severity: in.proven(), field: binding.Root().Get("roleRef", "name"),
		title: label(binding.Object) + " refers to a " + kind + " that is not there", advice: "Make `roleRef` match the role.",
	}
	const effect = " The binding will grant nothing."
	if binding.Kind == rbac.KindClusterRoleBinding && kind == rbac.KindRole {
		f.title, f.message = label(binding.Object)+" refers to a Role", "A ClusterRoleBinding can refer only to a ClusterRole, so the API server will refuse it."
		return []fault{f}
	}
	if binding.Role != nil || name == "" || kube.IsPlaceholder(name) || strings.HasPrefix(name, "system:") {
		return nil
	}
	for _, role := range in.policy.Roles {
		bound := slices.ContainsFunc(in.policy.Bindings, func(other *rbac.Binding) bool { return other.Role == role })
		f.other, f.otherMessage = role.Root().Get("metadata", "name"), label(role.Object)
		switch {
		case role.Name == name && role.Kind != kind && !bound:
			f.message = finding.Code(name) + " is a " + role.Kind + ", and the binding asks for a " + kind + "." + effect
		case role.Name == name && role.Kind == kind && !kube.IsPlaceholder(role.Namespace+binding.Namespace):
			f.message = "The Role is in namespace " + finding.Code(role.Namespace) + ", and the binding looks for it in its own, " + finding.Code(binding.Namespace) + "." + effect
			f.advice = "Put the Role in the binding's namespace."
		case role.Kind == kind && !bound && isSlip(name, role.Name):
			f.message = "It names " + finding.Code(name) + ", and nothing binds " + finding.Code(role.Name) + "." + effect
			f.replacement = role.Name
		default:
			continue
		}
		return []fault{f}
	}
	f.other, f.advice = kube.Field{}, "Add the role, or remove the binding."
	switch {
	case world.hasElsewhere(in, kind, name):
		return nil
	case world.removed(ctx, in, kind, name):
		f.severity, f.message = finding.Warning, "This change removes "+kind+" "+finding.Code(name)+" and leaves the binding."+effect
	case !in.isPlainest() || len(in.Missing) > 0:
		return nil
	default:
		f.severity = finding.Notice
		f.message = kind + " " + finding.Code(name) + " is not built in, and is not deployed with the binding. Unless the cluster has it already, the binding will grant nothing."
	}
	return []fault{f}
}

// isSlip reports whether one name is a mistyping of another, and not its numbered sibling.
func isSlip(name, other string) bool {
	_, isTypo := suggest.Typo(name, []string{other})
	const digits = "0123456789"
	return isTypo && strings.TrimRight(name, digits) != strings.TrimRight(other, digits)
}

func (in *install) hasAccount(account rbac.Account) bool {
	return account.Name == "default" || slices.ContainsFunc(named(in.Rendering, rbac.KindServiceAccount, account.Name), func(object *kube.Object) bool {
		return in.policy.Namespace(object.Namespace) == account.Namespace
	})
}

func (in *install) runsAs(account rbac.Account) bool {
	return slices.ContainsFunc(in.workloads, func(workload *kube.Workload) bool { return in.policy.AccountOf(workload) == account })
}

func (in *install) missingSubject(ctx context.Context, world *surroundings, binding *rbac.Binding, subject rbac.Subject) []fault {
	account := rbac.Account{Namespace: subject.Namespace, Name: subject.Name}
	f := fault{
		kind: "missing-account", name: subject.Name, severity: in.proven(), field: subject.Field.Get("name"),
		title: label(binding.Object) + " names a ServiceAccount that is not there", advice: "Make the subject match the workload's account.",
	}
	if subject.Namespace == "" {
		f.title, f.advice = label(binding.Object)+" names a ServiceAccount without a namespace", "Add the account's namespace to the subject."
		f.message = "A ClusterRoleBinding has no namespace to lend it, so the API server will refuse the binding."
		if in.Route.Packaging != kube.Helm {
			f.severity = finding.Notice // An overlay that sets a namespace fills it in.
		}
		return []fault{f}
	}
	if in.hasAccount(account) || in.runsAs(account) || kube.IsPlaceholder(subject.Name+subject.Namespace) {
		return nil
	}
	for _, workload := range in.workloads {
		own := in.policy.AccountOf(workload)
		if slices.Contains(in.policy.Access(own).Bindings, binding) {
			continue
		}
		runs := label(workload.Object) + " runs as " + finding.Code(own.Name)
		f.other, f.otherMessage = workload.Pod.Get("serviceAccountName"), runs
		switch {
		case own.Name == subject.Name && !kube.IsPlaceholder(own.Namespace):
			f.field = subject.Field.Get("namespace")
			f.message = "It names the account in namespace " + finding.Code(subject.Namespace) + ", but " + runs + " in " + finding.Code(own.Namespace) + "."
		case own.Namespace == subject.Namespace && isSlip(subject.Name, own.Name):
			f.message, f.replacement = "It names "+finding.Code(subject.Name)+", but "+runs+".", own.Name
		case in.ranAs(workload, subject.Name):
			f.message = "It still names " + finding.Code(subject.Name) + " when values give " + label(workload.Object) + " another account."
		case own.Namespace == subject.Namespace && len(in.policy.Access(own).Bindings) == 0 && world.removed(ctx, in, rbac.KindServiceAccount, subject.Name):
			f.message = "It still names " + finding.Code(subject.Name) + ", which this change removes, and " + runs + "."
		default:
			continue
		}
		f.message += " The workload will not get the role."
		return []fault{f}
	}
	deploysThere := slices.ContainsFunc(in.workloads, func(w *kube.Workload) bool { return in.policy.AccountOf(w).Namespace == subject.Namespace })
	if !in.isPlainest() || len(in.Missing) > 0 || !deploysThere || world.hasElsewhere(in, rbac.KindServiceAccount, subject.Name) || in.siblingHas(rbac.KindServiceAccount, subject.Name) {
		return nil
	}
	f.severity, f.other, f.advice = finding.Notice, kube.Field{}, "Correct the name, or remove the subject."
	f.message = "Nothing deployed with it creates " + finding.Code(subject.Name) + " or runs as it. Whoever creates an account of that name there will get the role."
	return []fault{f}
}

// ranAs reports whether a workload runs as the named account when no value is overridden.
func (in *install) ranAs(workload *kube.Workload, name string) bool {
	return workload.ServiceAccount != name && slices.ContainsFunc(in.siblings[0].workloads, func(usual *kube.Workload) bool {
		return usual.File == workload.File && usual.Name == workload.Name && usual.ServiceAccount == name
	})
}

func (in *install) siblingHas(kind, name string) bool {
	return slices.ContainsFunc(in.siblings, func(other *install) bool { return len(named(other.Rendering, kind, name)) > 0 })
}

// missingAccount finds a workload whose pods cannot be created, for want of their account.
func (in *install) missingAccount(ctx context.Context, world *surroundings, workload *kube.Workload) []fault {
	account := in.policy.AccountOf(workload)
	if in.hasAccount(account) || workload.Partial || kube.IsPlaceholder(account.Name) || world.hasElsewhere(in, rbac.KindServiceAccount, account.Name) {
		return nil
	}
	f := fault{
		kind: "missing-account", name: account.Name, severity: in.proven(), field: workload.Pod.Get("serviceAccountName"),
		title: label(workload.Object) + " runs as a ServiceAccount that is not there", advice: "Make `serviceAccountName` match the account.",
	}
	const effect = " The workload will install, and none of its pods will be created."
	for _, object := range in.Objects {
		unused := !in.runsAs(rbac.Account{Namespace: in.policy.Namespace(object.Namespace), Name: object.Name})
		if object.Kind == rbac.KindServiceAccount && unused && object.Namespace == workload.Namespace && isSlip(account.Name, object.Name) {
			f.other, f.otherMessage, f.replacement = object.Root().Get("metadata", "name"), label(object), object.Name
			f.message = "It names " + finding.Code(account.Name) + ", and nothing runs as " + finding.Code(object.Name) + "." + effect
			return []fault{f}
		}
	}
	if !in.isPlainest() || !world.removed(ctx, in, rbac.KindServiceAccount, account.Name) {
		return nil
	}
	f.severity, f.message = finding.Warning, "This change removes ServiceAccount "+finding.Code(account.Name)+"."+effect
	return []fault{f}
}
