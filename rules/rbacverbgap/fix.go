package rbacverbgap

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
)

// fix proposes the narrowest grant that closes the gap, as an edit where the source allows one.
func (s story) fix() *finding.Fix {
	g := s.lead
	rules := permissions.LeastRules(s.needs, g.pinnable)
	role := g.homeRole()
	if role == nil || slices.ContainsFunc(s.needs, func(need *permissions.Need) bool { return !g.reaches(role, need) }) {
		return s.newRole(rules)
	}
	owner := role.Kind + " " + finding.Code(role.Name)
	fix := &finding.Fix{Advice: "Add this rule to " + owner + "."}
	if len(rules) == 1 {
		if fix.Edit = g.addVerbs(role, rules[0]); fix.Edit != nil {
			fix.Advice = "Add " + permissions.VerbList(s.verbs) + " to the rule of " + owner + "."
		}
	}
	if fix.Edit == nil {
		fix.Edit = g.addRules(role, rules)
	}
	if fix.Edit == nil {
		fix.Snippet, fix.Language = permissions.RulesYAML(rules, ""), "yaml"
	}
	fix.Advice += s.twinAdvice(role) + s.markerAdvice()
	return fix
}

func (g *gap) reaches(role *rbac.Role, need *permissions.Need) bool {
	return slices.ContainsFunc(g.pod.Access.Grants, func(grant rbac.Grant) bool { return grant.Role == role && grant.Binding.Reaches(need.Request) })
}

func (s story) newRole(rules []*rbac.Rule) *finding.Fix {
	need, account := s.lead.need(), s.lead.pod.Access.Account
	namespace := need.Namespace
	if need.AnyNamespace {
		namespace = account.Namespace
	}
	if slices.ContainsFunc(s.needs, func(other *permissions.Need) bool { return !other.AnyNamespace && other.Namespace != namespace }) {
		namespace = ""
	}
	name := account.Name + "-" + strings.ReplaceAll(need.Resource, "/", "-")
	return &finding.Fix{
		Advice:  "None of the account's own roles reaches there, so add one.",
		Snippet: permissions.RoleYAML(name, namespace, account, rules), Language: "yaml",
	}
}

func (s story) twinAdvice(role *rbac.Role) string {
	edited := []finding.Position{role.Root().Position()}
	var places []string
	for _, other := range s.others {
		if twin := other.homeRole(); twin != nil && !slices.Contains(edited, twin.Root().Position()) {
			edited, places = append(edited, twin.Root().Position()), append(places, at(other.grantLines()[0].Position))
		}
	}
	if len(places) == 0 {
		return ""
	}
	return " Do the same at " + finding.List(places...) + "."
}

// markerAdvice is for projects that generate their role, where an edit to it would not last.
func (s story) markerAdvice() string {
	need := s.lead.need()
	text, err := s.lead.route.side.Tree.ReadText(need.Call.Path)
	if err != nil || need.Call.Repo != "" || !strings.Contains(text, "+kubebuilder:rbac") || s.lead.pod.Rendering.Route.Packaging == kube.Helm {
		return ""
	}
	marker := fmt.Sprintf("// +kubebuilder:rbac:groups=%q,resources=%s,verbs=%s", need.Group, need.Resource, strings.Join(s.verbs, ";"))
	return " If that role is generated, add " + finding.Code(marker) + " and generate it again."
}

// pinnable reports whether a need's name is the same in every installation, so that a rule may name it.
func (g *gap) pinnable(need *permissions.Need) bool {
	if need.Call.Name.Env != "" || git.Within(need.Call.Path, g.pod.Rendering.Route.Dir) && g.pod.Rendering.Route.Packaging == kube.Helm {
		return false
	}
	return !slices.ContainsFunc(need.Program.Invocation.Args, func(arg string) bool { return strings.Contains(arg, need.Name) })
}

var (
	flowVerbs  = regexp.MustCompile(`^([^#{]*\bverbs: *\[[^]{]*?(["']?)) *(\][^{]*)$`)
	blockVerb  = regexp.MustCompile(`^( *- +)(["']?)[a-z]+["']? *(#.*)?$`)
	startsRule = regexp.MustCompile(`^( *)- +(\{ *)?(apiGroups|resources|resourceNames|verbs|nonResourceURLs):`)
)

// addVerbs extends a rule that is about exactly the same things as the wanted one.
func (g *gap) addVerbs(role *rbac.Role, wanted *rbac.Rule) *finding.Edit {
	for _, rule := range role.Rules {
		verbs := rule.Field.Get("verbs")
		if !slices.Equal(rule.Groups, wanted.Groups) || !slices.Equal(rule.Resources, wanted.Resources) ||
			!slices.Equal(rule.Names, wanted.Names) || len(rule.Verbs) == 0 || !g.unconditional(role, verbs) {
			continue
		}
		if edit, parts := permissions.EditLine(g.route.side, verbs, flowVerbs); edit != nil {
			quote := parts[2]
			edit.New = parts[1] + ", " + quote + strings.Join(wanted.Verbs, quote+", "+quote) + quote + parts[3]
			return edit
		}
		last := verbs.Items()[len(rule.Verbs)-1]
		if edit, parts := permissions.EditLine(g.route.side, last, blockVerb); edit != nil && strings.Contains(edit.Old, last.Text()) && g.unconditional(role, last) {
			edit.New = edit.Old
			for _, verb := range wanted.Verbs {
				edit.New += "\n" + parts[1] + parts[2] + verb + parts[2]
			}
			return edit
		}
	}
	return nil
}

// addRules inserts before one of the role's rules, since where a rule ends in a template is not
// known. It prefers one on the same resource, then one on the same group.
func (g *gap) addRules(role *rbac.Role, wanted []*rbac.Rule) *finding.Edit {
	need := g.need()
	for _, fits := range []func(*rbac.Rule) bool{
		func(rule *rbac.Rule) bool { return rule.HasResource(need.Group, need.Resource) },
		func(rule *rbac.Rule) bool { return slices.Contains(rule.Groups, need.Group) },
		func(*rbac.Rule) bool { return true },
	} {
		for _, rule := range role.Rules {
			if !fits(rule) || !g.unconditional(role, rule.Field) {
				continue
			}
			if edit, parts := permissions.EditLine(g.route.side, rule.Field, startsRule); edit != nil {
				edit.New = permissions.RulesYAML(wanted, parts[1]) + "\n" + edit.Old
				return edit
			}
		}
	}
	return nil
}

// unconditional reports whether a field is rendered whenever its role is, or whenever the call is made.
func (g *gap) unconditional(role *rbac.Role, field kube.Field) bool {
	outer := role.Root().Guards()
	configuration := g.pod.Rendering.Configuration
	return !slices.ContainsFunc(field.Guards(), func(guard string) bool {
		return !slices.Contains(outer, guard) &&
			!slices.ContainsFunc(configuration.Set, func(pair string) bool { return strings.HasPrefix(pair, guard+"=") })
	})
}
