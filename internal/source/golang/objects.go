package golang

import (
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
)

const (
	schemaPackage       = "k8s.io/apimachinery/pkg/runtime/schema"
	metaPackage         = "k8s.io/apimachinery/pkg/apis/meta/v1"
	unstructuredPackage = metaPackage + "/unstructured"
	// kindField holds the group, version and kind of an object whose type does not show them.
	kindField = "#kind"
)

var apiVersion = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)

// isAPIPackage matches the library packages that hold API types.
func isAPIPackage(importPath string) bool {
	last := importPath[strings.LastIndexByte(importPath, '/')+1:]
	return importPath == unstructuredPackage || strings.HasPrefix(last, "v") && importPath != metaPackage &&
		strings.Contains(importPath, "api") && !strings.Contains(importPath, "/typed/") && !strings.Contains(importPath, "client") && apiVersion.MatchString(last)
}

// isKind matches the repository's own API types.
func isKind(t types.Type) bool {
	fields := structOf(t)
	for i := 0; fields != nil && i < min(fields.NumFields(), 4); i++ {
		if name := fields.Field(i).Name(); name == "ObjectMeta" || name == "ListMeta" {
			return true
		}
	}
	return false
}

func isData(t types.Type) bool {
	importPath, _ := libraryName(t)
	return isKind(t) || isAPIPackage(importPath)
}

// isMetadata matches the embedded fields that are flattened into their object.
func isMetadata(field string) bool { return field == "ObjectMeta" || field == "TypeMeta" }

func isIdentityField(field string) bool {
	return field == "Name" || field == "Namespace" || field == kindField
}

func (m *machine) setField(o *object, name string, v value) {
	c := o.find(name)
	if c == nil {
		c = o.put(name, value{})
		if o.born < m.forkedAt || o.born < m.path.weakBefore {
			c.value = unknown
		}
	}
	m.store(c, v)
}

func (m *machine) adoptMetadata(o *object, from value, part string) {
	if part == "TypeMeta" {
		if !isKind(o.typ) {
			m.setField(o, kindField, m.kindNamed(m.option(from, "APIVersion", unknown), m.option(from, "Kind", unknown)))
		}
		return
	}
	m.setField(o, "Name", m.option(from, "Name", unknown))
	m.setField(o, "Namespace", m.option(from, "Namespace", unknown))
}

// schemaValue makes a GroupVersion, a GroupVersionKind or the like.
func (m *machine) schemaValue(typeName string, group, version value, lastField string, last value) value {
	fields := map[string]value{"Group": group, "Version": version}
	if lastField != "" {
		fields[lastField] = last
	}
	return m.libraryObject(schemaPackage, typeName, fields)
}

func (m *machine) kindNamed(apiVersion, kind value) value {
	return m.schemaValue("GroupVersionKind", groupOf(apiVersion), unknown, "Kind", kind)
}

func groupOf(apiVersion value) value {
	if start := knownPrefix(apiVersion); apiVersion.open && strings.Contains(start, "/") {
		return exactly(resources.GroupOf(start))
	}
	return combine(apiVersion, exactly(""), func(a, _ atom) value {
		if text, ok := a.(string); ok {
			return exactly(resources.GroupOf(text))
		}
		return unknown
	})
}

// fetchedField evaluates the fields of an API object whose types are needed later.
func (m *machine) fetchedField(o *object, name string) (v value, known bool) {
	importPath, typeName := libraryName(o.typ)
	switch {
	case name == "Data" && (o.fetchedBy != nil || o.open && typeName == "ConfigMap"):
		// What a program reads from a ConfigMap is its configuration.
		switched := typeName == "ConfigMap" || o.fetchedBy.Resource == "configmaps"
		data := &collection{isMap: true, open: true, born: o.born, fetchedBy: o.fetchedBy}
		return value{atoms: []atom{data}, open: true, switched: switched}, true
	case name == "Items" && strings.HasSuffix(typeName, "List"):
		element := &object{typ: m.code.LibraryType(importPath, strings.TrimSuffix(typeName, "List")), born: o.born, open: true}
		if kind := o.find(kindField); kind != nil {
			element.put(kindField, kind.value)
		}
		items := &collection{born: o.born}
		items.add(value{}, value{atoms: []atom{element}, open: true})
		items.entries[0].maybe = true
		return exactly(items), true
	}
	return value{}, false
}

// objectMethod evaluates the methods that every API object has, and those of the schema package.
func (m *machine) objectMethod(o *object, s site) (results tuple, handled bool) {
	self := exactly(o)
	importPath, _ := libraryName(o.typ)
	if importPath == schemaPackage {
		return tuple{m.schemaMethod(self, s)}, true
	}
	result := unknown
	switch s.name {
	case "DeepCopy", "DeepCopyObject":
		result = exactly(m.clone(o))
	case "DeepCopyInto":
		m.storeThrough(s.arg(0), self)
	case "GetObjectKind", "GetObjectMeta":
		result = self
	case "GetName", "GetNamespace":
		result = m.option(self, strings.TrimPrefix(s.name, "Get"), unknown)
	case "SetName", "SetNamespace", "WithName", "WithNamespace":
		if !isData(o.typ) && importPath != metaPackage && !isApplyConfiguration(importPath) {
			return nil, false
		}
		m.setField(o, s.name[strings.IndexByte(s.name, 'N'):], s.arg(0))
		result = self
	case "SetGroupVersionKind":
		m.setField(o, kindField, m.copied(s.arg(0)))
	case "SetKind":
		m.setField(o, kindField, m.schemaValue("GroupVersionKind", m.option(m.kindOf(o), "Group", exactly("")), unknown, "Kind", s.arg(0)))
	case "SetAPIVersion":
		m.setField(o, kindField, m.kindNamed(s.arg(0), m.option(m.kindOf(o), "Kind", unknown)))
	case "GroupVersionKind":
		result = m.kindOf(o)
	case "GetKind":
		result = m.option(m.kindOf(o), "Kind", unknown)
	default:
		if !isApplyConfiguration(importPath) || !strings.HasPrefix(s.name, "With") {
			return nil, false
		}
		if result = self; s.name == "WithData" || s.name == "WithStringData" {
			m.setField(o, strings.TrimPrefix(s.name, "With"), s.arg(0))
		}
	}
	return tuple{result}, true
}

func isApplyConfiguration(importPath string) bool {
	return strings.Contains(importPath, "/applyconfiguration")
}

func (m *machine) schemaMethod(self value, s site) value {
	part := func(name string) value { return m.option(self, name, exactly("")) }
	group, version := part("Group"), part("Version")
	switch s.name {
	case "WithKind":
		return m.schemaValue("GroupVersionKind", group, version, "Kind", s.arg(0))
	case "WithResource":
		return m.schemaValue("GroupVersionResource", group, version, "Resource", s.arg(0))
	case "GroupVersion":
		return m.schemaValue("GroupVersion", group, version, "", value{})
	case "WithVersion", "GroupKind", "GroupResource":
		return m.copied(self)
	case "String", "Identifier":
		if !part("Kind").is("") || !part("Resource").is("") {
			return unknown
		}
		if group.is("") {
			return version
		}
		return m.operate(token.ADD, m.operate(token.ADD, group, exactly("/")), version)
	}
	return unknown
}

// kindOf is an object's group, version and kind, from its type or from what was put in it.
func (m *machine) kindOf(o *object) value {
	if found, ok := m.kindOfType(o.typ); ok {
		return m.schemaValue("GroupVersionKind", exactly(found.Group), unknown, "Kind", exactly(found.Kind))
	}
	if c := o.find(kindField); c != nil {
		return m.read(c)
	}
	if content := m.option(exactly(o), "Object", unknown); len(each[*collection](content)) > 0 {
		version, _ := m.index(content, exactly("apiVersion"))
		kind, _ := m.index(content, exactly("kind"))
		return o.put(kindField, m.kindNamed(version, kind)).value
	}
	return m.kindNamed(m.option(exactly(o), "APIVersion", unknown), m.option(exactly(o), "Kind", unknown))
}

// targetsOf lists the resources that an object, or a list of objects, may belong to.
func (m *machine) targetsOf(o *object) []target {
	if found, ok := m.kindOfType(o.typ); ok {
		return []target{found.target()}
	}
	if fields := structOf(o.typ); fields != nil && !isKind(o.typ) {
		for _, i := range libraryEmbeds(o.typ) {
			for _, inner := range each[*object](m.embedded(o, i)) {
				if isData(inner.typ) {
					return m.targetsOf(inner)
				}
			}
		}
	}
	return m.targetsNamed(m.kindOf(o), "Kind")
}

// targetsNamed lists the resources that a GroupVersionKind or a GroupVersionResource may name.
func (m *machine) targetsNamed(v value, field string) []target {
	var targets []target
	for _, o := range each[*object](m.pointed(v)) {
		groups, names := m.option(exactly(o), "Group", exactly("")), m.option(exactly(o), field, exactly(""))
		for _, name := range each[string](names) {
			if name == "" {
				continue
			}
			found := m.catalog.resolve(each[string](groups), groups.open, name, field == "Kind")
			for i := range found {
				found[i].guessed = found[i].guessed || (v.switched && len(v.atoms) > 1) || names.switched && len(names.atoms) > 1
			}
			targets = append(targets, found...)
		}
	}
	return targets
}

// identityOf is the name, namespace and data keys of an object that is sent to the server.
func (m *machine) identityOf(v value) source.Call {
	call := source.Call{Name: m.option(v, "Name", unknown).public(), Namespace: m.option(v, "Namespace", unknown).public()}
	for _, field := range []string{"Data", "StringData", "BinaryData"} {
		for _, data := range each[*collection](m.option(v, field, unknown)) {
			for _, e := range data.entries {
				if key := e.key.public(); data.isMap && !slices.Contains(call.Keys, key) {
					call.Keys = append(call.Keys, key)
				}
			}
		}
	}
	return call
}

// fetched fills an object from the server.
func (m *machine) fetched(v, name, namespace value, by *answer) {
	m.forget(v, false)
	for _, o := range each[*object](v) {
		m.setField(o, "Name", name)
		m.setField(o, "Namespace", namespace)
		if by != nil && (by.Resource == "secrets" || by.Resource == "configmaps") {
			o.fetchedBy = by
			o.fields = slices.DeleteFunc(slices.Clone(o.fields), func(f field) bool { return f.name == "Data" })
		}
	}
}

func (m *machine) apimachineryCall(f *symbol, s site) (results tuple, handled bool) {
	var v value
	switch name := s.name; {
	case strings.HasPrefix(f.pkg, "k8s.io/apimachinery/pkg/api/") && strings.HasPrefix(name, "Is") && len(s.args) == 1:
		v = statusTest(name, s.arg(0))
	case name == "FromAPIVersionAndKind":
		v = m.kindNamed(s.arg(0), s.arg(1))
	case name == "ParseGroupVersion":
		v = m.schemaValue("GroupVersion", groupOf(s.arg(0)), unknown, "", value{})
	case f.pkg == schemaPackage && len(s.args) == 1 && strings.HasPrefix(name, "Group"), name == "Accessor":
		v = s.arg(0)
	case name == "GVKForObject", name == "GroupVersionKindFor":
		for _, o := range each[*object](s.arg(0)) {
			v = join(v, m.kindOf(o))
		}
	case name == "New" && f.parent != nil && len(s.args) == 1 && strings.Contains(f.pkg+f.parent.name, "cheme"):
		v = m.libraryObject(metaPackage, "Object", map[string]value{kindField: s.arg(0)})
		v.atoms[0].(*object).vague, v.atoms[0].(*object).open = true, true
	case name == "RESTMapping":
		var mapped value
		for _, t := range m.targetsNamed(s.arg(0), "Kind") {
			mapped = join(mapped, m.schemaValue("GroupVersionResource", exactly(t.group), unknown, "Resource", exactly(t.resource)))
		}
		mapping := m.libraryObject("k8s.io/apimachinery/pkg/api/meta", "RESTMapping", map[string]value{"Resource": tuple{mapped}.first()})
		return tuple{mapping.opened(), undecided}, true
	case name == "NewControllerRef" && f.pkg == metaPackage:
		m.blockOwner(s, m.targetsNamed(s.arg(1), "Kind"), s.arg(0))
	case name == "Resource" && f.parent == nil && isAPIPackage(f.pkg):
		if group, known := m.catalog.groupOfPackage(f.pkg); known {
			v = m.schemaValue("GroupResource", exactly(group), unknown, "Resource", s.arg(0))
		}
	case isApplyConfiguration(f.pkg) && f.parent == nil && apiVersion.MatchString(path.Base(f.pkg)) && len(s.args) > 0:
		v = m.libraryObject(f.pkg, strings.TrimPrefix(name, "Extract")+"ApplyConfiguration", map[string]value{"Name": s.arg(0), "Namespace": s.arg(1)})
	}
	return tuple{v, unknown}, !v.isNothing()
}
