package permissions

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/rbac"
)

// Inventory is a pod's needs beside its grants. It is published as JSON.
type Inventory struct {
	Workload       string `json:"workload"`
	Namespace      string `json:"namespace"`
	ServiceAccount string `json:"service_account"`
	Route          string `json:"route"`
	Configuration  string `json:"configuration"`
	// Complete is false when some code was not analysed, so that an unused verb may be needed after all.
	Complete  bool    `json:"complete"`
	Resources []Entry `json:"resources"`
	// Notes say what was not analysed or is not known.
	Notes []string `json:"notes"`
}

// Entry is all that concerns one resource. Wildcards of grants appear as they are written.
type Entry struct {
	Group    string   `json:"group"`
	Resource string   `json:"resource"`
	Needed   []string `json:"needed"`
	Granted  []string `json:"granted"`
	Missing  []string `json:"missing"`
	Unused   []string `json:"unused"`
	Calls    []Site   `json:"calls"`
	Grants   []Site   `json:"grants"`
}

// Site is a line that needs or grants verbs.
type Site struct {
	Repo  string   `json:"repository,omitempty"`
	Path  string   `json:"path"`
	Line  int      `json:"line"`
	Verbs []string `json:"verbs"`
	// Namespace is * for the whole cluster, and empty when it is not known.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Note is a call's idiom and path, or a grant's role.
	Note    string `json:"note,omitempty"`
	Missing bool   `json:"missing,omitempty"`
}

// Position is the site's line.
func (s Site) Position() finding.Position {
	return finding.Position{Repo: s.Repo, Path: s.Path, Line: s.Line}
}

func addSite(sites []Site, position finding.Position, verb string, site Site) []Site {
	site.Repo, site.Path, site.Line = position.Repo, position.Path, position.Line
	i := slices.IndexFunc(sites, func(s Site) bool {
		return s.Position() == position && s.Namespace == site.Namespace && s.Name == site.Name && s.Missing == site.Missing
	})
	if i < 0 {
		i, sites = len(sites), append(sites, site)
	}
	sites[i].Verbs = with(sites[i].Verbs, verb)
	return sites
}

func with(verbs []string, verb string) []string { return rbac.SortVerbs(append(verbs, verb)) }

// Inventory lists what the pod needs, has, lacks and does not use.
func (p *Pod) Inventory() Inventory {
	inventory := Inventory{
		Workload: p.Kind + "/" + p.Name, Namespace: p.Access.Account.Namespace, ServiceAccount: p.ServiceAccount,
		Route: p.Rendering.Route.ID, Configuration: p.Rendering.Configuration.String(),
		Complete: p.FullyKnown(), Resources: []Entry{}, Notes: p.notes(),
	}
	for _, need := range p.Needs {
		entry := inventory.entry(need.Group, need.Resource)
		grant, met := p.Meeting(need)
		entry.Needed = with(entry.Needed, need.Verb)
		if !met {
			entry.Missing = with(entry.Missing, need.Verb)
		} else if grant.HasVerb(need.Verb) {
			entry.Granted = with(entry.Granted, need.Verb)
		}
		site := Site{Name: need.Name, Note: strings.TrimSpace(need.Call.Via + " " + need.Call.When), Missing: !met}
		if !need.AnyNamespace {
			site.Namespace = cmp.Or(need.Namespace, rbac.All)
		}
		entry.Calls = addSite(entry.Calls, need.Call.Position, need.Verb, site)
	}
	for _, grant := range p.Access.Grants {
		if !grant.Role.Builtin {
			inventory.addGrant(grant, p.Needs)
		}
	}
	slices.SortFunc(inventory.Resources, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	return inventory
}

func (in *Inventory) entry(group, resource string) *Entry {
	i := slices.IndexFunc(in.Resources, func(e Entry) bool { return e.Group == group && e.Resource == resource })
	if i < 0 {
		i = len(in.Resources)
		in.Resources = append(in.Resources, Entry{group, resource, []string{}, []string{}, []string{}, []string{}, []Site{}, []Site{}})
	}
	return &in.Resources[i]
}

func (in *Inventory) addGrant(grant rbac.Grant, needs []*Need) {
	position := grant.Field.Position()
	for request := range grant.Requests() {
		entry := in.entry(request.Group, cmp.Or(request.URL, request.Resource))
		entry.Granted = with(entry.Granted, request.Verb)
		only := grant.Only(request)
		if request.URL == "" && !slices.ContainsFunc(needs, func(need *Need) bool { return need.MetBy(only) }) {
			entry.Unused = with(entry.Unused, request.Verb)
		}
		site := Site{Namespace: cmp.Or(request.Namespace, rbac.All), Name: request.Name, Note: grant.Role.Kind + " " + grant.Role.Name}
		entry.Grants = addSite(entry.Grants, position, request.Verb, site)
	}
}

func (p *Pod) notes() []string {
	notes := []string{}
	for i, program := range p.Programs {
		if !program.Covered() {
			notes = append(notes, "container "+finding.Code(p.Containers[i].Name)+" was not analysed: "+program.Uncovered)
		}
		for _, gap := range program.Unresolved {
			notes = append(notes, "a call at "+finding.Code(gap.String())+" was not resolved: "+gap.Reason)
		}
	}
	for _, binding := range p.Access.Bindings {
		role := "it is bound to " + binding.RoleKind + " " + finding.Code(binding.RoleName)
		if binding.Role == nil {
			notes = append(notes, role+", whose rules are not known")
		} else if binding.Role.Builtin {
			notes = append(notes, role+", which is built in and is listed only where it is needed")
		}
	}
	return notes
}

// LeastRoles writes the roles and bindings that meet the pod's needs and nothing more. A call
// whose namespace is not known is granted as widely as it is today, or else in the pod's own.
func (p *Pod) LeastRoles() string {
	account := p.Access.Account
	byNamespace := map[string][]*Need{}
	for _, need := range p.Needs {
		namespace := need.Namespace
		grant, met := p.Meeting(need)
		switch {
		case met && grant.Binding.Builtin:
			continue
		case need.AnyNamespace && met:
			namespace = p.widestScope(need, grant)
		case need.AnyNamespace:
			namespace = account.Namespace
		}
		byNamespace[namespace] = append(byNamespace[namespace], need)
	}
	var documents []string
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		rules := LeastRules(byNamespace[namespace], func(*Need) bool { return true })
		documents = append(documents, RoleYAML(account.Name, namespace, account, rules))
	}
	return strings.Join(documents, "\n---\n")
}

func (p *Pod) widestScope(need *Need, first rbac.Grant) string {
	if slices.ContainsFunc(p.Access.Grants, func(grant rbac.Grant) bool { return grant.Binding.Scope == "" && need.MetBy(grant) }) {
		return ""
	}
	return first.Binding.Scope
}
