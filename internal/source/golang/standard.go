package golang

import (
	"fmt"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

const namespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// standardCall evaluates the helpers through which names and switches commonly pass.
func (m *machine) standardCall(f *symbol, s site) (results tuple, handled bool) {
	if f.parent != nil {
		results = m.standardMethod(f, s)
		return results, results != nil
	}
	var v value
	switch f.pkg {
	case "strings", "bytes", "k8s.io/utils/strings":
		v = m.stringsCall(s)
	case "fmt":
		v = m.format(s)
	case "strconv":
		results = parse(s)
	case "path", "path/filepath":
		if parts, known := m.texts(m.variadic(s, 0)); known && s.name == "Join" {
			v = exactly(path.Join(parts...))
		} else if known && s.name == "Base" && len(parts) == 1 {
			v = exactly(path.Base(parts[0]))
		}
	case "os", "io/ioutil":
		if s.name == "ReadFile" && s.arg(0).is(namespaceFile) {
			results = tuple{m.ownNamespace(), unknown}
		}
	case "cmp":
		v = m.firstSet(s)
	case "sync":
		if strings.HasPrefix(s.name, "Once") {
			v = s.arg(0)
		}
	case "slices", "maps", "golang.org/x/exp/slices", "golang.org/x/exp/maps", "k8s.io/utils/strings/slices", "github.com/samber/lo":
		v = m.collectionCall(s)
	case "k8s.io/utils/ptr", "k8s.io/utils/pointer":
		v = m.pointerCall(s)
	case "k8s.io/apimachinery/pkg/util/sets":
		if strings.HasPrefix(s.name, "New") {
			set := &collection{isMap: true, born: m.tick()}
			m.invokeOnSet(set, site{name: "Insert", args: s.args, spread: s.spread})
			v = exactly(set)
		}
	}
	if strings.HasPrefix(s.name, "Fatal") || s.name == "CheckErr" || s.name == "Must" {
		if m.requireFor(slices.Concat(s.args, s.inner)); s.name == "Must" {
			v = s.arg(0)
		}
	}
	if !v.isNothing() {
		results = tuple{v}
	}
	return results, results != nil
}

// standardMethod evaluates a strings.Replacer, and reflection that fills a struct, or that makes another of the same type.
func (m *machine) standardMethod(f *symbol, s site) tuple {
	if f.pkg == "strings" && s.name == "Replace" {
		pairs, known := m.texts(m.variadic(site{args: f.root().args}, 0))
		if text, ok := s.arg(0).text(); ok && known && len(pairs)%2 == 0 && len(text) < 256 {
			return tuple{exactly(strings.NewReplacer(pairs...).Replace(text))}
		}
	}
	if f.pkg != "reflect" {
		return nil
	}
	subject := reflected(f)
	switch {
	case strings.HasPrefix(s.name, "Set") || s.name == "Addr":
		m.forget(subject, !isData(dynamicType(subject)))
	case s.name == "Interface" && f.link("Field", "FieldByName", "Index", "MapIndex") == nil:
		var fresh value
		for _, o := range each[*object](subject) {
			fresh = join(fresh, m.coerce(unknown, o.typ))
		}
		return tuple{fresh}
	}
	return nil
}

// reflected is the value that a chain of reflection started from.
func reflected(f *symbol) value {
	subject := f.root().arg(0)
	for depth := 0; depth < 4 && len(each[*symbol](subject)) > 0; depth++ {
		subject = each[*symbol](subject)[0].root().arg(0)
	}
	return subject
}

func (m *machine) ownNamespace() value {
	if m.invocation.Namespace == "" {
		return unknown
	}
	return exactly(m.invocation.Namespace)
}

// texts returns the strings among items, if all are known and certain.
func (m *machine) texts(items []item) (texts []string, known bool) {
	for _, it := range items {
		text, ok := it.value.text()
		if !ok || it.maybe {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}

func (m *machine) stringsCall(s site) value {
	if s.name == "Join" {
		parts, known := m.texts(m.items(s.arg(0)))
		if separator, ok := s.arg(1).text(); known && ok {
			return exactly(strings.Join(parts, separator))
		}
		return value{}
	}
	second, third := exactly(""), ""
	if len(s.args) > 1 {
		second = s.arg(1)
	}
	if strings.HasPrefix(s.name, "Replace") {
		var known bool
		if third, known = s.arg(2).text(); !known || len(third) > 64 {
			return value{}
		}
	}
	if s.name == "NewReplacer" {
		return value{}
	}
	if s.name == "Replace" && s.arg(3).is(int64(-1)) {
		s.name = "ReplaceAll"
	}
	return combine(s.arg(0), second, func(a, b atom) value {
		x, xIsText := a.(string)
		y, yIsText := b.(string)
		if !xIsText || !yIsText {
			return unknown
		}
		return m.textFunction(s.name, x, y, third)
	}).tracing(s.arg(0))
}

func (m *machine) textFunction(name, a, b, c string) value {
	switch name {
	case "ToLower":
		return exactly(strings.ToLower(a))
	case "ToUpper":
		return exactly(strings.ToUpper(a))
	case "TrimSpace":
		return exactly(strings.TrimSpace(a))
	case "Trim":
		return exactly(strings.Trim(a, b))
	case "TrimPrefix":
		return exactly(strings.TrimPrefix(a, b))
	case "TrimSuffix":
		return exactly(strings.TrimSuffix(a, b))
	case "Replace", "ReplaceAll":
		if name == "ReplaceAll" || !strings.Contains(a, b) || strings.Count(a, b) == 1 {
			return exactly(strings.ReplaceAll(a, b, c))
		}
	case "EqualFold":
		return exactly(strings.EqualFold(a, b))
	case "Contains":
		return exactly(strings.Contains(a, b))
	case "HasPrefix":
		return exactly(strings.HasPrefix(a, b))
	case "HasSuffix":
		return exactly(strings.HasSuffix(a, b))
	case "Split":
		return m.textSlice(strings.Split(a, b))
	case "Fields":
		return m.textSlice(strings.Fields(a))
	}
	return unknown
}

// format evaluates Sprintf with plain verbs.
func (m *machine) format(s site) value {
	layout, known := s.arg(0).text()
	if s.name != "Sprintf" || !known || s.spread {
		return value{}
	}
	result := exactly("")
	for _, arg := range s.from(1) {
		before, after, found := strings.Cut(layout, "%")
		if !found || after == "" || !strings.Contains("svd", after[:1]) {
			return unknown.from(s.args...)
		}
		if n, isNumber := only[int64](arg); isNumber {
			arg = exactly(fmt.Sprint(n))
		}
		result, layout = m.operate(token.ADD, m.operate(token.ADD, result, exactly(before)), arg), after[1:]
	}
	return m.operate(token.ADD, result, exactly(layout))
}

func parse(s site) tuple {
	text, known := s.arg(0).text()
	var result atom
	var err error
	switch {
	case !known:
		return tuple{unknown.tracing(s.arg(0)), unknown}
	case s.name == "ParseBool":
		result, err = strconv.ParseBool(text)
	case s.name == "Atoi", s.name == "ParseInt":
		result, err = strconv.ParseInt(text, 10, 64)
	default:
		return nil
	}
	problem := exactly(null{})
	if err != nil {
		problem = exactly(&symbol{pkg: "strconv", name: "ErrSyntax"})
	}
	return tuple{exactly(result).tracing(s.arg(0)), problem.tracing(s.arg(0))}
}

// firstSet evaluates cmp.Or.
func (m *machine) firstSet(s site) value {
	for _, arg := range s.args {
		if s.name == "Or" && !arg.is("") {
			noteTested(s.arg(0).trace().reads, false)
			return arg
		}
	}
	return value{}
}

func (m *machine) collectionCall(s site) value {
	switch s.name {
	case "Contains":
		return m.contains(s.arg(0), s.arg(1))
	case "Clone", "Collect", "Sorted", "All", "Compact", "Uniq":
		return s.arg(0)
	case "ToPtr":
		return m.pointerTo(m.newCell(s.arg(0)))
	case "Concat", "Keys", "Values":
		var all []item
		for _, arg := range s.args {
			for _, it := range m.items(arg) {
				if s.name == "Keys" {
					it.value = it.key
				}
				all = append(all, it)
			}
		}
		return m.appended(value{}, all)
	case "Copy":
		for _, it := range m.items(s.arg(1)) {
			m.storeIndex(s.arg(0), it.key, it.value)
		}
		return unknown
	}
	return value{}
}

func (m *machine) pointerCall(s site) value {
	switch {
	case strings.HasSuffix(s.name, "Deref"):
		if s.arg(0).is(null{}) {
			return s.arg(1)
		}
		if slices.Contains(s.arg(0).atoms, atom(null{})) {
			return join(m.dereference(s.arg(0)), s.arg(1)).from(s.arg(0))
		}
		return m.dereference(s.arg(0))
	case len(s.args) == 1:
		return m.pointerTo(m.newCell(s.arg(0)))
	}
	return value{}
}

// invokeOnSet evaluates the methods of apimachinery's sets.
func (m *machine) invokeOnSet(set *collection, s site) tuple {
	switch s.name {
	case "Insert":
		for _, it := range m.variadic(s, 0) {
			if it.maybe && !it.value.open {
				it.value = join(it.value, exactly(absent{})).from(it.value)
			}
			m.storeIndex(exactly(set), it.value, yes)
		}
		return tuple{exactly(set)}
	case "Has":
		_, found := m.index(exactly(set), s.arg(0))
		for _, e := range set.entries {
			found = found.from(e.key)
		}
		return tuple{found.from(s.arg(0))}
	case "Len":
		return tuple{m.length(exactly(set))}
	case "List", "UnsortedList":
		return tuple{m.collectionCall(s.calling("Keys", exactly(set)))}
	}
	set.open = true
	return m.callUnmodelled((&symbol{}).member(s.name), s)
}
