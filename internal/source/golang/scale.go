package golang

import "crosscheck/internal/source"

// scaleClient reads and writes the scale subresource of any kind.
type scaleClient struct {
	link
	namespace source.Value
}

func (scaleClient) has(method string) bool { return method == "Scales" }

func (c scaleClient) call(m *machine, s site) tuple {
	if s.name == "Scales" {
		c.namespace = s.arg(0).public()
		return tuple{exactly(c)}
	}
	op, isRequest := operations[s.name]
	if !isRequest {
		return nil
	}
	var answers []*answer
	for _, t := range m.targetsNamed(s.arg(1), "Resource") {
		answers = append(answers, m.request(s.pos, c.cluster, t.sub("scale"), source.Call{Verb: op.verb, Namespace: c.namespace}))
	}
	if len(answers) == 0 {
		m.leaveUnresolved(s, c.cluster, unknownResource)
	}
	return tuple{unknown, errorOf(answers...)}
}
