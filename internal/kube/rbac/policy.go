// Package rbac decides, as Kubernetes' RBAC authorizer does, what a ServiceAccount may do under
// a set of rendered objects, and keeps the line that each grant came from.
package rbac

import (
	"cmp"
	"slices"
	"sync"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/resources"
)

// Group is the API group of roles and bindings.
const Group = "rbac.authorization.k8s.io"

// The kinds of role, binding and subject.
const (
	KindRole               = "Role"
	KindClusterRole        = "ClusterRole"
	KindRoleBinding        = "RoleBinding"
	KindClusterRoleBinding = "ClusterRoleBinding"
	KindServiceAccount     = "ServiceAccount"
)

// Role is a Role or a ClusterRole.
type Role struct {
	*kube.Object
	// Rules are those written in the object.
	Rules []*Rule
	// Builtin roles come with Kubernetes, and have no position.
	Builtin bool
}

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	*kube.Object
	RoleKind, RoleName string
	// Role is nil when it is neither among the objects nor built in.
	Role     *Role
	Subjects []Subject
	Builtin  bool
	// Scope is the namespace in which the binding grants, or "" for the whole cluster.
	Scope string
}

// Subject is a user, group or ServiceAccount that a binding names.
type Subject struct {
	Field kube.Field
	Kind  string
	// Namespace is a ServiceAccount's, which defaults to the binding's.
	Namespace string
	Name      string
}

// Policy is the roles and bindings of one installation, on top of Kubernetes' own.
type Policy struct {
	// Roles and Bindings leave out the built-in ones.
	Roles    []*Role
	Bindings []*Binding

	home  home
	roles map[roleKey]*Role
	// clusterRoles includes the built-in ones, for aggregation.
	clusterRoles []*Role
	// accesses holds the Access of each Account that has been asked for.
	accesses sync.Map
}

type roleKey struct{ kind, namespace, name string }

// NewPolicy reads the roles and bindings of a rendering.
func NewPolicy(rendering *kube.Rendering) *Policy {
	return newPolicy(rendering.Objects, homeOf(rendering), builtin())
}

// newPolicy with no base reads the built-in objects themselves.
func newPolicy(objects []*kube.Object, home home, base *Policy) *Policy {
	p := &Policy{home: home, roles: map[roleKey]*Role{}}
	for _, object := range objects {
		if group := resources.GroupOf(object.APIVersion); group != Group && group != "authorization.openshift.io" {
			continue
		}
		switch object.Kind {
		case KindRole, KindClusterRole:
			p.Roles = append(p.Roles, newRole(object, base == nil))
		case KindRoleBinding, KindClusterRoleBinding:
			p.Bindings = append(p.Bindings, p.newBinding(object, base == nil))
		}
	}
	all := p.Roles
	if base != nil {
		all = slices.Concat(base.Roles, all)
	}
	// Of two objects with one name the last wins, as it does when they are applied in order.
	for _, role := range all {
		p.roles[keyOf(role.Kind, p.Namespace(role.Namespace), role.Name)] = role
	}
	for _, role := range all {
		if p.roles[roleKey{KindClusterRole, "", role.Name}] == role {
			p.clusterRoles = append(p.clusterRoles, role)
		}
	}
	for _, binding := range p.Bindings {
		binding.Role = p.roles[keyOf(binding.RoleKind, binding.Scope, binding.RoleName)]
	}
	return p
}

func keyOf(kind, namespace, name string) roleKey {
	if kind == KindClusterRole {
		namespace = ""
	}
	return roleKey{kind, namespace, name}
}

func newRole(object *kube.Object, isBuiltin bool) *Role {
	role := &Role{Object: object, Builtin: isBuiltin}
	for _, field := range object.Root().Get("rules").Items() {
		role.Rules = append(role.Rules, newRule(field))
	}
	return role
}

func (p *Policy) newBinding(object *kube.Object, isBuiltin bool) *Binding {
	ref := object.Root().Get("roleRef")
	binding := &Binding{
		Object: object, Builtin: isBuiltin,
		RoleKind: cmp.Or(ref.Get("kind").Text(), KindClusterRole), RoleName: ref.Get("name").Text(),
	}
	if object.Kind == KindRoleBinding {
		binding.Scope = p.Namespace(object.Namespace)
	}
	for _, field := range object.Root().Get("subjects").Items() {
		subject := Subject{Field: field, Kind: field.Get("kind").Text(), Name: field.Get("name").Text()}
		if subject.Kind == KindServiceAccount {
			subject.Namespace = cmp.Or(p.Namespace(field.Get("namespace").Text()), binding.Scope)
		}
		binding.Subjects = append(binding.Subjects, subject)
	}
	return binding
}

// Account is a ServiceAccount.
type Account struct{ Namespace, Name string }

// AccountOf returns the account that a workload runs as.
func (p *Policy) AccountOf(workload *kube.Workload) Account {
	return Account{p.Namespace(workload.Namespace), workload.ServiceAccount}
}

// Includes reports whether the subject is the account, by name or through one of its groups.
func (s Subject) Includes(account Account) bool {
	switch s.Kind {
	case KindServiceAccount:
		return account == Account{s.Namespace, s.Name}
	case "User":
		return s.Name == "system:serviceaccount:"+account.Namespace+":"+account.Name
	case "Group":
		return s.Name == "system:authenticated" || s.Name == "system:serviceaccounts" ||
			s.Name == "system:serviceaccounts:"+account.Namespace
	}
	return false
}

// Accounts lists the ServiceAccounts that the bindings name, in order of appearance.
func (p *Policy) Accounts() []Account {
	var accounts []Account
	for _, binding := range p.Bindings {
		for _, subject := range binding.Subjects {
			if account := (Account{subject.Namespace, subject.Name}); subject.Kind == KindServiceAccount && !slices.Contains(accounts, account) {
				accounts = append(accounts, account)
			}
		}
	}
	return accounts
}

// Size counts the single permissions that the policy's roles spell out.
func (p *Policy) Size() float64 {
	count := func(list []string) float64 { return float64(max(1, len(list))) }
	var size float64 // The product of four lists can overflow an int.
	for _, role := range p.Roles {
		for _, r := range role.Rules {
			size += count(r.Verbs) * count(r.Groups) * count(r.Resources) * count(r.Names) * count(r.NonResourceURLs)
		}
	}
	return size
}
