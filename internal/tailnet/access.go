package tailnet

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// maxAccess is far above any real policy, and bounds the product of a rule's three lists.
const maxAccess = 100_000

// ErrTooLarge is returned for a policy with too many combinations to compare.
var ErrTooLarge = fmt.Errorf("the policy has more than %d combinations of source, destination and port", maxAccess)

// Access is one source that may reach one destination in one way.
type Access struct {
	Source, Destination Endpoint
	// Service is ports such as *, 443 and tcp:80-90, or "ssh as root", or "app example.com/cap/x".
	Service string
	// Condition is what narrows the access: postures, routers, a check, a capability's parameters.
	Condition string
	// Line is that of the service.
	Line int
}

// Endpoint is a selector. That of a group's member, or of a host's address, names it in Through.
type Endpoint struct {
	Name
	Through string
}

func (r *reader) rule(rule *hujson.Value) {
	sources, destinations := r.names(field(rule, "src", "users")), r.names(field(rule, "dst", "ports"))
	action := text(field(rule, "action"))
	isGrant := field(rule, "ip", "app") != nil
	if len(sources) == 0 || len(destinations) == 0 || !isGrant && action != "accept" && action != "check" {
		return
	}
	r.HasRules = true
	limits := slices.Concat(r.names(field(rule, "srcPosture")), r.names(field(rule, "via")))
	r.use(slices.Concat(sources, limits)...)
	var conditions []string
	for _, limit := range limits {
		conditions = append(conditions, limit.Text)
	}
	if action == "check" {
		conditions = append(conditions, "check")
	}
	slices.Sort(conditions)
	for _, destination := range destinations {
		var services []Access
		switch {
		case isGrant:
			services = r.grantServices(rule)
		case field(rule, "src") != nil && field(rule, "users") != nil:
			for _, user := range r.names(field(rule, "users")) {
				services = append(services, Access{Service: "ssh as " + user.Text, Line: user.Line})
			}
		default:
			var ports string
			destination.Text, ports = splitPorts(destination.Text)
			for port := range strings.SplitSeq(ports, ",") {
				services = append(services, Access{Service: strings.TrimPrefix(text(field(rule, "proto"))+":"+strings.TrimSpace(port), ":"), Line: destination.Line})
			}
		}
		r.use(destination)
		for _, service := range services {
			service.Condition = strings.TrimSpace(strings.Join(conditions, ", ") + " " + service.Condition)
			r.allow(sources, destination, service)
		}
		if len(r.Access) > maxAccess {
			return
		}
	}
}

func (r *reader) grantServices(rule *hujson.Value) []Access {
	var services []Access
	for _, ports := range r.names(field(rule, "ip")) {
		services = append(services, Access{Service: ports.Text, Line: ports.Line})
	}
	for _, capability := range members(field(rule, "app")) {
		parameters := capability.Value.Clone()
		parameters.Minimize()
		for _, name := range r.names(&capability.Name) {
			services = append(services, Access{Service: "app " + name.Text, Condition: parameters.String(), Line: name.Line})
		}
	}
	return services
}

func (r *reader) allow(sources []Name, destination Name, access Access) {
	for _, source := range sources {
		for _, access.Source = range r.endpoints(source) {
			for _, access.Destination = range r.endpoints(destination) {
				if r.Access = append(r.Access, access); len(r.Access) > maxAccess {
					return
				}
			}
		}
	}
}

// endpoints gives a selector and what it stands for, so that a change of members is a change of access.
func (r *reader) endpoints(selector Name) []Endpoint {
	selector.Text = strings.TrimPrefix(selector.Text, "host:")
	found := []Endpoint{{Name: selector}}
	if selector.Section() != "tagOwners" {
		for _, member := range r.members[strings.ToLower(selector.Text)] {
			member.Text = strings.TrimPrefix(member.Text, "add ")
			if !strings.HasPrefix(member.Text, "remove ") {
				found = append(found, Endpoint{member, selector.Text})
			}
		}
	}
	return found
}

// splitPorts parts an ACL's destination, such as tag:web:80,443 or [fd7a::1]:22.
func splitPorts(destination string) (selector, ports string) {
	at := strings.LastIndex(destination, ":")
	if at < 0 || strings.Trim(destination[at+1:], "0123456789*,- ") != "" {
		return destination, ""
	}
	return strings.Trim(destination[:at], "[]"), destination[at+1:]
}

// IsWildcard reports whether the selector takes in everything.
func (e Endpoint) IsWildcard() bool {
	return slices.Contains([]string{"*", "0.0.0.0/0", "::/0", "autogroup:danger-all"}, e.Text)
}

type portRange struct {
	protocol    string
	first, last int
}

const lastPort = 65535

func (a Access) ports() (portRange, bool) {
	protocol, ports, found := strings.Cut(a.Service, ":")
	if !found {
		protocol, ports = "", protocol
	}
	if ports == "*" {
		return portRange{protocol, 0, lastPort}, !strings.Contains(protocol, " ")
	}
	from, to, _ := strings.Cut(ports, "-")
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(cmp.Or(to, from))
	return portRange{protocol, first, last}, errFirst == nil && errLast == nil
}

// HasEveryPort reports whether the access is to all ports of a protocol that has ports.
func (a Access) HasEveryPort() bool {
	ports, ok := a.ports()
	return ok && ports.first <= 1 && ports.last >= lastPort && slices.Contains([]string{"", "tcp", "udp", "sctp", "6", "17", "132"}, ports.protocol)
}

func (a Access) serves(other Access) bool {
	if a.Condition != "" && a.Condition != other.Condition {
		return false
	}
	mine, isPorts := a.ports()
	theirs, areBoth := other.ports()
	if !isPorts || !areBoth {
		return a.Service == other.Service
	}
	return (mine.protocol == "" || mine.protocol == theirs.protocol) && mine.first <= theirs.first && theirs.last <= mine.last
}

// Beyond lists the access that the other list does not give, whether as written or by a wildcard.
// A member is left out where its group is listed.
func Beyond(access, other []Access) []Access {
	had := index(other)
	var beyond []Access
	for _, a := range access {
		if !had.gives(a, a.Source.Text, a.Destination.Text) {
			beyond = append(beyond, a)
		}
	}
	listed := index(beyond)
	return slices.DeleteFunc(beyond, func(a Access) bool {
		return a.Source.Through != "" && !a.Source.IsWildcard() && listed.has(a, a.Source.Through, a.Destination.Text) ||
			a.Destination.Through != "" && !a.Destination.IsWildcard() && listed.has(a, a.Source.Text, a.Destination.Through)
	})
}

// byEnds finds access by its source and its destination.
type byEnds map[[2]string][]Access

func index(access []Access) byEnds {
	found := byEnds{}
	for _, a := range access {
		ends := [2]string{a.Source.Text, a.Destination.Text}
		found[ends] = append(found[ends], a)
	}
	return found
}

func (b byEnds) has(a Access, source, destination string) bool {
	return slices.ContainsFunc(b[[2]string{source, destination}], func(known Access) bool { return known.serves(a) })
}

func (b byEnds) gives(a Access, source, destination string) bool {
	// * is everyone in the tailnet, and danger-all everyone outside it too.
	anyone := "*"
	if source == "autogroup:danger-all" {
		anyone = source
	}
	return b.has(a, source, destination) || b.has(a, anyone, destination) || b.has(a, source, "*") || b.has(a, anyone, "*")
}
