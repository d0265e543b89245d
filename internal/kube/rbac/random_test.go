package rbac

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"crosscheck/internal/kube/apiservertest"
)

const (
	worlds            = 20
	decisionsPerWorld = 300
)

// The vocabulary is small so that rules and requests often meet.
var (
	namespaces    = []string{"red", "green", "blue"}
	accountNames  = []string{"one", "two"}
	someVerbs     = []string{"get", "list", "create", "patch", "delete", "impersonate"}
	someGroups    = []string{"", "apps", "shop.example.com"}
	someResources = []string{"pods", "pods/status", "pods/exec", "secrets", "nodes", "deployments", "deployments/scale", "deployments/status"}
	someNames     = []string{"", "a", "b", "*"}
	someURLs      = []string{"/metrics", "/metrics/slis", "/healthz", "/logs", "/apis/apps", "/openid/v1/jwks"}
)

type generator struct {
	*rand.Rand
	// prefix keeps one world's ClusterRoles and labels apart from another's.
	prefix string
}

func (g generator) one(list ...string) string { return list[g.IntN(len(list))] }

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

// some picks a few of the list, and now and then one of the rare items.
func (g generator) some(list []string, rare ...string) []string {
	picked := []string{g.one(list...)}
	for g.chance(55) {
		picked = append(picked, g.one(list...))
	}
	if len(rare) > 0 && g.chance(25) {
		picked[0] = g.one(rare...)
	}
	return picked
}

func (g generator) role(kind, namespace, name string) manifest {
	role := newManifest(kind, namespace, name)
	for range 1 + g.IntN(3) {
		rule := map[string][]string{"verbs": g.some(someVerbs, "*", "GET")}
		if kind == KindClusterRole && g.chance(20) {
			rule["nonResourceURLs"] = g.some(someURLs, "*", "/metrics/*", "/m**", "/*/slis")
		} else {
			rule["apiGroups"] = g.some(someGroups, "*", "core")
			rule["resources"] = g.some(someResources, "*", "*/status", "*/*", "pods/*", "Pods")
			if g.chance(30) {
				rule["resourceNames"] = g.some(someNames)
			}
		}
		role.Rules = append(role.Rules, rule)
	}
	return role
}

func (g generator) aggregation(label string) json.RawMessage {
	selector := g.one(
		`{"matchLabels": {%[1]q: "x"}}`,
		`{"matchLabels": {%[1]q: "x"}}, {"matchLabels": {%[1]q: ""}}`,
		`{"matchExpressions": [{"key": %[1]q, "operator": "In", "values": ["y", ""]}]}`,
		`{"matchExpressions": [{"key": %[1]q, "operator": "Exists"}, {"key": %[1]q, "operator": "NotIn", "values": ["x"]}]}`,
		`{"matchExpressions": [{"key": %[1]q, "operator": "Exists"}, {"key": "absent", "operator": "DoesNotExist"}]}`,
	)
	return json.RawMessage(`{"clusterRoleSelectors": [` + fmt.Sprintf(selector, label) + `]}`)
}

func (g generator) subject(inRoleBinding bool) map[string]string {
	namespace, name := g.one(namespaces...), g.one(accountNames...)
	switch {
	case g.chance(12):
		return map[string]string{"kind": "Group", "name": g.one("system:serviceaccounts", "system:serviceaccounts:"+namespace, "system:authenticated", name)}
	case g.chance(15):
		return map[string]string{"kind": "User", "name": g.one(apiservertest.Account(namespace, name), name)}
	case inRoleBinding && g.chance(30):
		namespace = ""
	}
	return map[string]string{"kind": KindServiceAccount, "namespace": namespace, "name": name}
}

// world makes a policy: plain ClusterRoles, two layers of aggregation, Roles, and bindings to
// those, to built-in roles and to roles that do not exist.
func (g generator) world() []manifest {
	var world []manifest
	var clusterRoles []string
	for i := range 7 {
		role := g.role(KindClusterRole, "", fmt.Sprint(g.prefix, "role-", i))
		role.Metadata.Labels = map[string]string{g.prefix + "inner": g.one("x", "y", "")}
		switch i {
		case 0:
			role.Metadata.Labels[Group+"/aggregate-to-"+g.one("view", "edit", "admin")] = "true"
		case 5:
			role.AggregationRule, role.Metadata.Labels = g.aggregation(g.prefix+"inner"), map[string]string{g.prefix + "outer": g.one("x", "y")}
		case 6:
			role.AggregationRule, role.Metadata.Labels = g.aggregation(g.prefix+"outer"), nil
		}
		world, clusterRoles = append(world, role), append(clusterRoles, role.Metadata.Name)
	}
	for _, namespace := range namespaces {
		world = append(world, g.role(KindRole, namespace, g.prefix+g.one("a", "b")))
	}
	for i := range 12 {
		binding := newManifest(KindRoleBinding, g.one(namespaces...), fmt.Sprint(g.prefix, "binding-", i))
		binding.RoleRef = map[string]string{"kind": KindClusterRole, "name": g.one(clusterRoles...)}
		switch {
		case g.chance(8):
			binding.RoleRef["name"] = builtin().clusterRoles[g.IntN(len(builtin().clusterRoles))].Name
		case g.chance(25):
			binding.RoleRef["name"] = g.one("view", "edit", "admin", "view", "edit", "cluster-admin", "absent")
		}
		if g.chance(35) {
			binding.Kind, binding.Metadata.Namespace = KindClusterRoleBinding, ""
		} else if g.chance(40) {
			binding.RoleRef = map[string]string{"kind": KindRole, "name": g.prefix + g.one("a", "b")}
		}
		for range 1 + g.IntN(2) {
			binding.Subjects = append(binding.Subjects, g.subject(binding.Kind == KindRoleBinding))
		}
		world = append(world, binding)
	}
	return world
}

// request is often one of the account's own grants with a part changed, to stay near the edges.
func (g generator) request(access *Access) Request {
	r := Request{Verb: g.one(someVerbs...)}
	if g.chance(12) {
		r.URL = g.one(someURLs...)
		return r
	}
	r.Group, r.Resource = g.one(someGroups...), g.one(someResources...)
	r.Namespace, r.Name = g.one(append([]string{""}, namespaces...)...), g.one(someNames...)
	if grant := access.Grants[g.IntN(len(access.Grants))]; len(grant.Resources) > 0 {
		near := func(part *string, from []string) {
			if g.chance(75) {
				*part = g.one(from...)
			}
		}
		near(&r.Verb, grant.Verbs)
		near(&r.Group, grant.Groups)
		near(&r.Resource, grant.Resources)
	}
	return r
}

func checkRandomDecisions(t *testing.T, server *apiservertest.Server) {
	allowed := 0
	for seed := range uint64(worlds) {
		g := generator{rand.New(rand.NewPCG(seed, 1)), fmt.Sprint("w", seed, "-")}
		world := g.world()
		policy := policyOf(t, world)
		for _, m := range world {
			server.Post(t, m.collection(), m, nil)
		}
		awaitAggregation(t, server, policy)
		awaitAuthorizer(t, server, g.prefix)
		for range decisionsPerWorld {
			access := policy.Access(Account{g.one(namespaces...), g.one(accountNames...)})
			request := g.request(access)
			want := serverAllows(t, server, access.Account, request)
			if got := access.Allows(request); got != want {
				t.Errorf("seed %d, %v, %+v: allowed = %t, the server says %t", seed, access.Account, request, got, want)
			}
			if want {
				allowed++
			}
		}
		for _, m := range world {
			server.Do(t, apiservertest.Request{Method: http.MethodDelete, Path: m.collection() + "/" + m.Metadata.Name})
		}
	}
	const total = worlds * decisionsPerWorld
	t.Logf("%d decisions, %d of them allowed", total, allowed)
	if allowed < total/5 || allowed > total*4/5 {
		t.Errorf("%d of %d decisions were allowed: too one-sided to prove much", allowed, total)
	}
}

// awaitAggregation waits for the real controller to fill each role with the rules that we expect.
func awaitAggregation(t *testing.T, server *apiservertest.Server, policy *Policy) {
	summary := func(roles ...*Role) []string {
		var lines []string
		for _, role := range roles {
			for _, r := range role.Rules {
				lines = append(lines, fmt.Sprintf("%q", [][]string{r.Verbs, r.Groups, r.Resources, r.Names, r.NonResourceURLs}))
			}
		}
		slices.Sort(lines)
		return slices.Compact(lines)
	}
	for _, role := range policy.clusterRoles {
		if !role.Aggregated() {
			continue
		}
		eventually(t, "the rules that we expect in "+role.Name, func() bool {
			var stored manifest
			server.Get(t, rbacPath+"/clusterroles/"+role.Name, &stored)
			return slices.Equal(summary(policyOf(t, []manifest{stored}).Roles...), summary(policy.Sources(role)...))
		})
	}
}

// awaitAuthorizer waits for the authorizer's caches. Each follows one kind in order, so once it
// has seen a new object of every kind it has seen all that came before.
func awaitAuthorizer(t *testing.T, server *apiservertest.Server, prefix string) {
	account := Account{namespaces[0], prefix + "marker"}
	for kind, namespace := range map[string]string{KindRole: account.Namespace, KindClusterRole: ""} {
		role, binding := newManifest(kind, namespace, account.Name), newManifest(kind+"Binding", namespace, account.Name)
		role.Rules = []map[string][]string{{"apiGroups": {"marker"}, "resources": {"markers"}, "verbs": {kind}}}
		binding.RoleRef = map[string]string{"kind": kind, "name": account.Name}
		binding.Subjects = []map[string]string{{"kind": KindServiceAccount, "namespace": account.Namespace, "name": account.Name}}
		server.Post(t, role.collection(), role, nil)
		server.Post(t, binding.collection(), binding, nil)
		eventually(t, "the marker "+kind, func() bool {
			return serverAllows(t, server, account, Request{Verb: kind, Group: "marker", Resource: "markers", Namespace: namespace})
		})
	}
}
