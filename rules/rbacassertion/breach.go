package rbacassertion

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/permissions"
)

// Facts is the rule's part of the JSON report.
type Facts struct {
	Account string `json:"account"`
	// Expected is can or cannot.
	Expected      string `json:"expected,omitempty"`
	Verb          string `json:"verb,omitempty"`
	Group         string `json:"group"`
	Resource      string `json:"resource,omitempty"`
	Route         string `json:"route,omitempty"`
	Configuration string `json:"configuration,omitempty"`
}

// breach is one cell of an assertion's matrix that does not hold.
type breach struct {
	assertion assertion
	// list is can or cannot, and index the ability's place in it.
	list      string
	index     int
	rendering *kube.Rendering
	access    *rbac.Access
	request   rbac.Request
	severity  finding.Severity
	// field is the grant at fault, or the nearest thing to the missing one.
	field kube.Field
	doubt string
}

func (a assertion) breaches(rendering *kube.Rendering, plainest bool) []breach {
	var breaches []breach
	policy, table := permissions.PolicyOf(a.side, rendering), permissions.ResourcesOf(rendering)
	for _, account := range a.accounts(rendering) {
		access := policy.Access(account)
		for _, list := range []string{can, cannot} {
			// Values that remove every binding leave the grants to whoever sets them.
			if list == can && len(access.Bindings) == 0 && !plainest {
				continue
			}
			for i, ability := range abilities(a.Assertion, list) {
				for _, request := range requests(ability, list, account, table) {
					b := breach{assertion: a, list: list, index: i, rendering: rendering, access: access, request: request, severity: finding.Error}
					if list == can && b.lacks() || list == cannot && b.has() {
						breaches = append(breaches, b)
					}
				}
			}
		}
	}
	return breaches
}

// requests spells an ability out. What it leaves unsaid is read strictly: can means every object
// of the account's own namespace, and cannot means any object anywhere.
func requests(ability config.Ability, list string, account rbac.Account, table *resources.Table) []rbac.Request {
	names := ability.Names
	if len(names) == 0 {
		names = []string{""}
	}
	var requests []rbac.Request
	for _, word := range ability.Resources {
		group, resource, _ := resolve(word) // checkConfig has refused the words that fail.
		request := rbac.Request{Group: group, Resource: resource, AnyName: list == cannot && len(ability.Names) == 0}
		if known, found := table.ByPlural(group, resource); ability.Namespace != rbac.All && (!found || known.Namespaced) {
			request.Namespace, request.AnyNamespace = cmp.Or(ability.Namespace, account.Namespace), list == cannot && ability.Namespace == ""
		}
		for _, request.Verb = range ability.Verbs {
			for _, request.Name = range names {
				requests = append(requests, request)
			}
		}
	}
	return requests
}

func (b *breach) lacks() bool {
	request := b.request
	if !rbac.CarriesName(request.Verb, request.Resource) {
		request.Name = ""
	}
	if slices.ContainsFunc(b.access.Grants, func(grant rbac.Grant) bool { return grant.MayAllow(request) }) {
		return false
	}
	if binding := b.access.Doubt(request); binding != nil {
		b.severity, b.doubt = finding.Warning, " It is also bound to "+finding.Code(binding.RoleName)+", which may hold more than this repository shows."
	} else if len(b.rendering.Missing) > 0 {
		b.severity, b.doubt = finding.Warning, " Part of the route could not be rendered, and may grant it."
	}
	for _, grant := range b.access.Grants {
		switch {
		case grant.Role.Builtin:
		case grant.HasResource(request.Group, request.Resource):
			b.field = grant.Field.Get("verbs")
			return true
		case b.field.Object == nil:
			b.field = grant.Role.Root().Get("rules")
		}
	}
	return true
}

func (b *breach) has() bool {
	for _, grant := range b.access.Grants {
		if grant.Binding.Builtin || !overlaps(grant, b.request) {
			continue
		}
		if b.field = grant.Field.Get("verbs"); grant.Role.Builtin {
			b.field = grant.Binding.Root().Get("roleRef", "name")
		}
		return true
	}
	binding := b.access.Doubt(b.request)
	if binding == nil || binding.Role != nil || kube.IsPlaceholder(binding.RoleName) {
		return false
	}
	b.severity, b.field = finding.Warning, binding.Root().Get("roleRef", "name")
	b.doubt = " The rules of " + finding.Code(binding.RoleName) + " are not in this repository, so it may or may not grant that."
	return true
}

// overlaps is Allows, except that a wildcard in the request means any and not all.
func overlaps(grant rbac.Grant, request rbac.Request) bool {
	for own := range grant.Requests() {
		narrowed := request
		if request.Verb == rbac.All {
			narrowed.Verb = own.Verb
		}
		if request.Group == rbac.All {
			narrowed.Group = own.Group
		}
		if request.Resource == rbac.All {
			narrowed.Resource = own.Resource
		}
		if own.URL == "" && grant.Allows(narrowed) {
			return true
		}
	}
	return false
}

// action is the request in words: `get` secrets named `token` in `agents`.
func (b *breach) action() string {
	request, ability := b.request, abilities(b.assertion.Assertion, b.list)[b.index]
	text := finding.Code(request.Verb) + " " + finding.Code(rbac.Qualify(request.Group, request.Resource))
	if request.Name != "" {
		text += " named " + finding.Code(request.Name)
	}
	switch ability.Namespace {
	case "":
		return text
	case rbac.All:
		return text + " across the cluster"
	}
	return text + " in " + finding.Code(ability.Namespace)
}

// key is in the assertion's own words, which a renamed account leaves alone. A pattern can match
// several accounts, so it then needs the name too.
func (b *breach) key() string {
	account := b.assertion.Account
	if name := b.access.Account.Name; strings.ContainsAny(account, "*?[") && !kube.IsPlaceholder(name) {
		account = name
	}
	return account + " " + b.list + " " + b.action()
}

func (b *breach) finding(ctx context.Context, first *kube.Rendering) finding.Finding {
	simplest := b.rendering
	if len(b.assertion.Set) == 0 && simplest != first {
		simplest = simplest.Smallest(ctx, func(smaller *kube.Rendering) bool {
			return slices.ContainsFunc(b.assertion.breaches(smaller, false), func(other breach) bool { return other.key() == b.key() })
		})
	}
	account, asserted := finding.Code(b.access.Account.Name), b.assertion.position(b.list, strconv.Itoa(b.index))
	f := finding.Finding{
		Severity: b.severity, Position: asserted, Subject: b.rendering.Route.Subject(),
		Title:    account + " cannot " + b.action() + ", and must",
		Message:  finding.Code(asserted.String()) + " says that it can, and no role bound to it grants that.",
		Fix:      &finding.Fix{Advice: "Grant it, or change the assertion in a pull request of its own."},
		Identity: finding.Identity{Paths: []string{b.rendering.Route.File}, Key: b.key()},
		Facts: Facts{
			Account: b.access.Account.Name, Expected: b.list, Verb: b.request.Verb, Group: b.request.Group, Resource: b.request.Resource,
			Route: b.rendering.Route.ID, Configuration: simplest.Configuration.String(),
		},
	}
	if b.field.Object != nil {
		f.Position, f.Related = b.field.Position(), []finding.Related{{Position: asserted, Message: "the assertion"}}
	}
	if b.list == cannot {
		f.Title = account + " can " + b.action() + ", and must not"
		f.Message = finding.Code(asserted.String()) + " says that it cannot, and " + finding.Code(f.String()) + " grants that."
		f.Fix.Advice = "Narrow the grant, or change the assertion in a pull request of its own."
		if b.doubt != "" {
			f.Title, f.Message = account+" may be able to "+b.action(), finding.Code(asserted.String())+" says that it cannot."
		}
	}
	f.Message += b.doubt
	if overrides := permissions.Overrides(simplest.Configuration, first.Configuration); overrides != "" {
		f.Message += " Seen with " + overrides + "."
	}
	return f
}
