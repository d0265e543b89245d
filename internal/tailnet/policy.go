// Package tailnet reads Tailscale policy files: the names that they define and use, and the
// access that they give.
package tailnet

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Name is a tag, group, host, IP set or posture, and a line that has it.
type Name struct {
	Text string
	Line int
}

// Section is the key under which a name has to be defined.
func (n Name) Section() string {
	kind, _, _ := strings.Cut(n.Text, ":")
	switch kind {
	case "tag":
		return "tagOwners"
	case "group", "ipset", "posture":
		return kind + "s"
	}
	return "hosts"
}

// Policy is a policy file, or a fragment of one.
type Policy struct {
	// Defined and Used are in the order of the file's sections.
	Defined, Used []Name
	Access        []Access
	// HasRules is false for a file that only defines names.
	HasRules bool

	sections map[string]bool
	// members gives what each defined name stands for.
	members map[string][]Name
}

// Defines reports whether the policy defines a name.
func (p *Policy) Defines(name string) bool {
	_, defined := p.members[strings.ToLower(name)]
	return defined
}

// HasSection reports whether the file has a top-level key, even an empty one.
func (p *Policy) HasSection(key string) bool { return p.sections[strings.ToLower(key)] }

// IsList reports whether the file is a bare list of rules, which Tailscale would not accept alone.
func (p *Policy) IsList() bool { return len(p.sections) == 0 }

// ErrNotPolicy is returned for a file that does not have the shape of a policy.
var ErrNotPolicy = errors.New("not a Tailscale policy")

var policyWords = regexp.MustCompile(`"(?:autogroup|tag|group):|"accept"|"(?i:grants|tagOwners)"`)

// Parse reads JSON or HuJSON. Like Tailscale, it takes keys in any case.
func Parse(text string) (*Policy, error) {
	if !strings.Contains(text, `"dst"`) && !strings.Contains(text, `"tag:`) && !strings.Contains(text, `"group:`) && !strings.Contains(text, `"accept"`) || !policyWords.MatchString(text) {
		return nil, ErrNotPolicy
	}
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		if lower := strings.ToLower(text); !strings.Contains(lower, `"dst"`) && !strings.Contains(lower, `"tagowners"`) {
			return nil, ErrNotPolicy
		}
		return nil, err
	}
	r := &reader{Policy: &Policy{sections: map[string]bool{}, members: map[string][]Name{}}}
	for i := range len(text) {
		if text[i] == '\n' {
			r.newlines = append(r.newlines, i)
		}
	}
	r.definitions(&root)
	for _, rules := range [][]*hujson.Value{items(&root), items(field(&root, "acls")), items(field(&root, "grants")), items(field(&root, "ssh"))} {
		for _, rule := range rules {
			r.rule(rule)
		}
	}
	r.otherUses(&root)
	if !r.HasRules && !slices.ContainsFunc(r.Defined, func(n Name) bool { return strings.Contains(n.Text, ":") }) {
		return nil, ErrNotPolicy
	}
	if len(r.Access) > maxAccess {
		return nil, ErrTooLarge
	}
	return r.Policy, nil
}

type reader struct {
	*Policy
	newlines []int
	// bareUsers is true for Headscale's older form, in which a user's name looks like a host's.
	bareUsers bool
}

func members(value *hujson.Value) []hujson.ObjectMember {
	if value != nil {
		if object, ok := value.Value.(*hujson.Object); ok {
			return object.Members
		}
	}
	return nil
}

func items(value *hujson.Value) []*hujson.Value {
	var found []*hujson.Value
	if value != nil {
		if array, ok := value.Value.(*hujson.Array); ok {
			for i := range array.Elements {
				found = append(found, &array.Elements[i])
			}
		}
	}
	return found
}

func text(value *hujson.Value) string {
	if value != nil {
		if literal, ok := value.Value.(hujson.Literal); ok && literal.Kind() != 'n' {
			return literal.String()
		}
	}
	return ""
}

// field finds the first of the keys that an object has.
func field(object *hujson.Value, keys ...string) *hujson.Value {
	all := members(object)
	for _, key := range keys {
		for i := range all {
			if strings.EqualFold(text(&all[i].Name), key) {
				return &all[i].Value
			}
		}
	}
	return nil
}

// names reads a string, or a list of them.
func (r *reader) names(value *hujson.Value) []Name {
	var found []Name
	for _, item := range append(items(value), value) {
		if word := text(item); word != "" {
			before, _ := slices.BinarySearch(r.newlines, item.StartOffset)
			found = append(found, Name{word, before + 1})
		}
	}
	return found
}

func (r *reader) definitions(root *hujson.Value) {
	for _, section := range members(root) {
		r.sections[strings.ToLower(text(&section.Name))] = true
	}
	for _, section := range []string{"groups", "tagOwners", "hosts", "ipsets", "postures"} {
		for _, entry := range members(field(root, section)) {
			names, values := r.names(&entry.Name), r.names(&entry.Value)
			if len(names) == 0 || names[0].Section() != section {
				continue
			}
			r.Defined, r.members[strings.ToLower(names[0].Text)] = append(r.Defined, names[0]), values
			for _, value := range values {
				switch section {
				case "groups":
					r.bareUsers = r.bareUsers || !strings.ContainsAny(value.Text, "@:")
				case "tagOwners":
					r.use(value)
				case "ipsets":
					value.Text = strings.TrimPrefix(strings.TrimPrefix(value.Text, "add "), "remove ")
					r.use(value)
				}
			}
		}
	}
}

func (r *reader) otherUses(root *hujson.Value) {
	r.use(r.names(field(root, "defaultSrcPosture"))...)
	for _, attribute := range items(field(root, "nodeAttrs")) {
		r.use(r.names(field(attribute, "target"))...)
	}
	for _, approved := range members(field(root, "autoApprovers")) {
		r.use(r.names(&approved.Value)...)
		for _, route := range members(&approved.Value) {
			r.use(r.names(&route.Value)...)
		}
	}
	for _, test := range items(field(root, "tests")) {
		r.use(r.names(field(test, "src"))...)
		for _, target := range slices.Concat(r.names(field(test, "accept")), r.names(field(test, "deny"))) {
			target.Text, _ = splitPorts(target.Text)
			r.use(target)
		}
	}
	for _, test := range items(field(root, "sshTests")) {
		r.use(slices.Concat(r.names(field(test, "src")), r.names(field(test, "dst")))...)
	}
}

var (
	// A user has an @, and so has a group that is synced from an identity provider.
	prefixedName = regexp.MustCompile(`^(?:tag|group|ipset|posture):[\w./ -]+$`)
	hostName     = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
)

// use records the selectors that the policy itself has to define.
func (r *reader) use(selectors ...Name) {
	for _, selector := range selectors {
		selector.Text = strings.TrimPrefix(selector.Text, "host:")
		if prefixedName.MatchString(selector.Text) || hostName.MatchString(selector.Text) && !r.bareUsers {
			r.Used = append(r.Used, selector)
		}
	}
}
