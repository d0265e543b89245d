package rbacwidening

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/rbac"
)

// escalation is a way from a grant to more than the grant says.
type escalation struct {
	// kind is published in the finding's facts.
	kind string
	// ability completes "can now", and danger is a sentence.
	ability, danger string
}

// podMakers are the resources whose creation starts a pod under any account of the namespace.
var podMakers = []rbac.Request{
	{Resource: "pods"}, {Resource: "replicationcontrollers"}, {Group: "batch", Resource: "jobs"}, {Group: "batch", Resource: "cronjobs"},
	{Group: "apps", Resource: "deployments"}, {Group: "apps", Resource: "daemonsets"}, {Group: "apps", Resource: "statefulsets"},
	{Group: "apps", Resource: "replicasets"},
}

var readVerbs = []string{"get", "list", "watch"}

// escalationOf returns the way up that a gained permission opens, or the zero value.
func (d *delta) escalationOf(h held) escalation {
	switch {
	case h.unknownRole != "" || h.URL != "" && h.Verb != rbac.All:
		return escalation{}
	case h.Verb == rbac.All || h.Group == rbac.All || h.Resource == rbac.All:
		return wildcard(h)
	case h.Verb == "bind":
		return escalation{"bind", "bind roles", "It can give anyone, itself too, a role with permissions that it does not hold."}
	case h.Verb == "escalate":
		return escalation{"escalate", "escalate roles", "It can write permissions that it does not hold into a role."}
	case h.Verb == "impersonate":
		return escalation{"impersonate", "impersonate others", "It can act with the permissions of whoever it impersonates."}
	case h.Group != "":
	case h.Resource == "secrets" && d.opensSecrets(h):
		return escalation{"secrets", "read every Secret " + where(h.Request, d.holder), "Secrets hold other workloads' credentials, and tokens of other accounts."}
	case h.Resource == "serviceaccounts/token" && h.Verb == "create" && h.Name == "":
		return escalation{"tokens", "mint a token for any account " + where(h.Request, d.holder), "It can then act as that account."}
	case h.Resource == "nodes/proxy" && h.Namespace == "":
		return escalation{"kubelet", "reach the kubelet's API", "Even `get` on `nodes/proxy` can run commands in a node's containers."}
	}
	if stronger, found := d.strongerNeighbour(h); found {
		return escalation{"pods", "run pods as " + finding.Code(stronger.Name), "Whoever can create a pod can give it any ServiceAccount of its namespace, and that one may do more."}
	}
	return escalation{}
}

func wildcard(h held) escalation {
	// These open nothing that is not plain from the rule.
	onlyGroup := h.Verb != rbac.All && h.Resource != rbac.All
	readsOneGroup := h.Group != rbac.All && h.Group != "" && slices.Contains(readVerbs, h.Verb)
	onSubresource := slices.Contains([]string{"status", "finalizers", "scale", "log"}, path.Base(h.Resource))
	if onlyGroup || readsOneGroup || onSubresource {
		return escalation{}
	}
	return escalation{"wildcard", "use a wildcard grant", "A wildcard covers every verb or resource that exists, and those that are added later."}
}

// opensSecrets leaves out an account's own namespace, where it could usually mount them anyway.
func (d *delta) opensSecrets(h held) bool {
	if h.Name != "" || !slices.Contains(readVerbs, h.Verb) || h.Namespace != "" && h.Namespace == d.holder.namespace {
		return false
	}
	return !slices.ContainsFunc(readVerbs, func(verb string) bool {
		return d.before.Allows(rbac.Request{Verb: verb, Resource: "secrets", Namespace: h.Namespace})
	})
}

// strongerNeighbour finds an account that the holder can newly run a pod as, and that can write
// something, or read a Secret, that the holder cannot.
func (d *delta) strongerNeighbour(h held) (stronger rbac.Account, found bool) {
	if h.Verb != "create" || !slices.Contains(podMakers, rbac.Request{Group: h.Group, Resource: h.Resource}) {
		return rbac.Account{}, false
	}
	for _, account := range d.policy.Accounts() {
		couldAlready := slices.ContainsFunc(podMakers, func(maker rbac.Request) bool {
			maker.Verb, maker.Namespace = "create", account.Namespace
			return d.before.Allows(maker)
		})
		if couldAlready || h.Namespace != "" && h.Namespace != account.Namespace {
			continue
		}
		if slices.ContainsFunc(beyond(d.policy.Access(account), d.after), isPowerful) {
			return account, true
		}
	}
	return rbac.Account{}, false
}

func isPowerful(h held) bool {
	if h.unknownRole != "" || h.URL != "" || slices.Contains([]string{"events", "leases"}, h.Resource) || strings.HasSuffix(h.Resource, "reviews") {
		return false
	}
	return !slices.Contains(readVerbs, h.Verb) || h.Resource == "secrets" || h.Resource == rbac.All
}
