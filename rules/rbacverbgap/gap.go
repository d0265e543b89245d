package rbacverbgap

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
)

// cause is how near the grants come to a need.
type cause int

const (
	noVerb cause = iota
	otherName
	otherNamespace
)

// gap is one verb on one resource that a pod needs and lacks.
type gap struct {
	route *route
	pod   *permissions.Pod
	// needs are the calls that fail, the best evidence first.
	needs []*permissions.Need
	cause cause
	verdict
	// mode is set where the pod's configuration swaps a role for its twin.
	mode string
	// earlier counts the other accounts of the pod's file that have the same gap.
	earlier int
}

// identity is that of some verbs that are missing where this one is.
func (g *gap) identity(verbs []string, earlier int) finding.Identity {
	key := strings.Join(verbs, ",") + " " + g.target() + g.mode
	if earlier > 0 {
		key += fmt.Sprintf(" #%d", earlier+1)
	}
	return finding.Identity{Paths: []string{g.pod.File}, Key: key}
}

func (g *gap) ownIdentity() finding.Identity { return g.identity([]string{g.need().Verb}, g.earlier) }

func (g *gap) need() *permissions.Need { return g.needs[0] }

// gaps returns each gap of the route once, in the plainest configuration that shows it at its worst.
func (r *route) gaps() []*gap {
	var gaps []*gap
	index := map[string]int{}
	places := placeNumbers{}
	for _, pod := range r.pods {
		for _, g := range r.gapsOf(pod) {
			if r.usesStandIn(pod) {
				g.mode = " in another mode"
			}
			g.earlier = places.of(pod, g.key()+g.mode)
			key := pod.File + " " + g.ownIdentity().Key
			if i, seen := index[key]; !seen {
				index[key], gaps = len(gaps), append(gaps, g)
			} else if g.severity > gaps[i].severity {
				gaps[i] = g
			}
		}
	}
	return gaps
}

func (r *route) gapsOf(pod *permissions.Pod) []*gap {
	if r.unjudged(pod) != "" {
		return nil
	}
	var gaps []*gap
	for _, need := range pod.Unmet() {
		g := &gap{route: r, pod: pod, needs: []*permissions.Need{need}, cause: causeOf(pod, need)}
		if g.verdict = r.judge(g); g.severity == finding.Off {
			continue
		}
		switch i := slices.IndexFunc(gaps, func(other *gap) bool { return other.key() == g.key() }); {
		case i < 0:
			gaps = append(gaps, g)
		case g.severity > gaps[i].severity:
			g.needs = append(g.needs, gaps[i].needs...)
			gaps[i] = g
		default:
			gaps[i].needs = append(gaps[i].needs, need)
		}
	}
	return gaps
}

func causeOf(pod *permissions.Pod, need *permissions.Need) cause {
	anyName, anywhere := need.Request, need.Request
	anyName.AnyName, anywhere.AnyNamespace = true, true
	switch {
	case pod.Access.Allows(anyName):
		return otherName
	case pod.Access.Allows(anywhere):
		return otherNamespace
	}
	return noVerb
}

// key names the missing permission. It leaves out the workload, the call and the configuration,
// which can all change while the fault stays.
func (g *gap) key() string { return g.need().Verb + " " + g.target() }

func (g *gap) target() string {
	return rbac.Qualify(g.need().Group, g.need().Resource) + g.qualifier()
}

// qualifier tells apart the names or namespaces for which a granted verb is missing.
func (g *gap) qualifier() string {
	switch g.cause {
	case otherName:
		return " named " + g.need().Name
	case otherNamespace:
		return " in " + g.need().Namespace
	case noVerb:
	}
	return ""
}

// usesStandIn reports whether the pod's configuration swaps a role for its twin. A gap there is a
// fault of its own, since it is closed in another place.
func (r *route) usesStandIn(pod *permissions.Pod) bool {
	i := slices.IndexFunc(r.pods, func(other *permissions.Pod) bool { return r.unjudged(other) == "" && pod.Same(other) })
	return i >= 0 && pod.Access.StandsIn(r.pods[i].Access)
}

// placeNumbers counts the accounts of one file and configuration that have the same gap, so that
// a second one does not hide behind the first.
type placeNumbers map[string][]rbac.Account

func (p placeNumbers) of(pod *permissions.Pod, key string) int {
	key = fmt.Sprintf("%s %s %s", pod.Rendering.Configuration, pod.File, key)
	if !slices.Contains(p[key], pod.Access.Account) {
		p[key] = append(p[key], pod.Access.Account)
	}
	return slices.Index(p[key], pod.Access.Account)
}

// Facts is the rule's part of the JSON report.
type Facts struct {
	Group    string   `json:"group"`
	Resource string   `json:"resource"`
	Verbs    []string `json:"verbs"`
	// Granted are the verbs that the account does have there.
	Granted        []string `json:"granted"`
	Name           string   `json:"name,omitempty"`
	Namespace      string   `json:"namespace,omitempty"`
	Workload       string   `json:"workload"`
	Container      string   `json:"container"`
	ServiceAccount string   `json:"service_account"`
	Route          string   `json:"route"`
	Configuration  string   `json:"configuration"`
}

// draft stands in for Facts until join has put the findings that survive into words.
type draft struct {
	*gap
	// simplest finds the same gap under the fewest overrides.
	simplest func() *gap
}

// finding holds what the engine needs for subtraction: the identity, and the lines involved.
func (g *gap) finding(ctx context.Context) finding.Finding {
	f := finding.Finding{Severity: g.severity, Identity: g.ownIdentity(), Subject: permissions.Subject(g.need().Container)}
	change := g.route.side.Change
	if change != nil && change.Base == g.route.side {
		return f
	}
	if change != nil {
		// Of equally good calls, show the one that the change wrote.
		if i := slices.IndexFunc(g.needs, func(need *permissions.Need) bool {
			return need.Call.Confidence == g.need().Call.Confidence && change.Adds(ctx, need.Call.Position)
		}); i > 0 {
			g.needs[0], g.needs[i] = g.needs[i], g.needs[0]
		}
	}
	f.Position, f.Related = g.need().Call.Position, g.grantLines()
	f.Facts = draft{g, func() *gap { return g.simplest(ctx) }}
	return f
}
