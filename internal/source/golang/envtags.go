package golang

import (
	"cmp"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// dialect is how a library maps the fields of a struct to variables.
type dialect struct {
	isEnvLibrary bool
	// byFieldName is true when a field needs no tag to be read.
	byFieldName bool
	// setsFields is true when the environment is the library's only source.
	setsFields bool
}

func dialectOf(importPath string) dialect {
	switch {
	case !strings.Contains(importPath, "env"):
		return dialect{}
	case strings.HasSuffix(importPath, "kelseyhightower/envconfig"):
		return dialect{isEnvLibrary: true, byFieldName: true, setsFields: true}
	case strings.Contains(importPath, "caarlos0/env"), strings.HasSuffix(importPath, "sethvargo/go-envconfig"):
		return dialect{isEnvLibrary: true, setsFields: true}
	}
	return dialect{isEnvLibrary: strings.HasSuffix(importPath, "cleanenv") || strings.HasSuffix(importPath, "go-env") || strings.HasSuffix(importPath, "envdecode")}
}

// taggedCall evaluates envconfig.Process(prefix, &config), env.Parse(&config) and their kin.
func (m *machine) taggedCall(f *symbol, s site) (results tuple, handled bool) {
	d, prefix, targets := dialectOf(f.pkg), exactly(""), slices.Clone(s.args)
	if f.parent != nil || strings.HasPrefix(s.name, "Usage") {
		return nil, false
	}
	if len(f.typeArguments) == 1 {
		targets = append([]value{m.zero(f.typeArguments[0])}, targets...)
	}
	for _, arg := range s.args {
		switch _, name := libraryName(dynamicType(arg)); name {
		case "Options":
			prefix = m.option(arg, "Prefix", prefix)
		case "Config":
			targets = append(targets, m.option(arg, "Target", unknown))
			for _, lookuper := range each[*symbol](m.option(arg, "Lookuper", unknown)) {
				if lookuper.name == "PrefixLookuper" {
					prefix = lookuper.arg(0)
				}
			}
		}
	}
	if d.byFieldName {
		prefix = s.arg(0)
	}
	at := slices.IndexFunc(targets, func(v value) bool { return structOf(dynamicType(v)) != nil })
	if at < 0 {
		m.envOpen = m.envOpen || strings.Contains(s.name, "Process") || strings.Contains(s.name, "Parse")
		return nil, false
	}
	text, known := prefix.text()
	if m.envOpen = m.envOpen || !known; !known || !d.setsFields {
		m.forget(targets[at], true)
	}
	if known {
		m.readTaggedFields(targets[at], d, text, false)
	}
	if len(f.typeArguments) == 1 {
		return tuple{targets[at], unknown}, true
	}
	return tuple{unknown}, true
}

func (m *machine) hasTags(v value, keys ...string) bool {
	var has func(t types.Type, depth int) bool
	has = func(t types.Type, depth int) bool {
		fields := structOf(t)
		for i := 0; fields != nil && depth > 0 && i < fields.NumFields(); i++ {
			m.step()
			tag := reflect.StructTag(fields.Tag(i))
			if slices.ContainsFunc(keys, func(key string) bool { return tag.Get(key) != "" }) || has(fields.Field(i).Type(), depth-1) {
				return true
			}
		}
		return false
	}
	t := dynamicType(v)
	return !isKind(t) && has(t, 4)
}

// readTaggedFields reads the variable of each field of a struct. If hinted, the library is not
// known, and env tags are only taken as a sign that it reads them.
func (m *machine) readTaggedFields(v value, d dialect, prefix string, hinted bool) {
	if hinted && !m.hasTags(v, "env") {
		return
	}
	for _, o := range each[*object](v) {
		m.readFields(o, d, prefix, hinted, 6)
	}
}

func (m *machine) readFields(o *object, d dialect, prefix string, hinted bool, depth int) {
	fields := structOf(o.typ)
	for i := 0; fields != nil && depth > 0 && i < fields.NumFields(); i++ {
		m.step()
		f := fields.Field(i)
		tag := d.parseTag(f, reflect.StructTag(fields.Tag(i)), prefix)
		if !f.Exported() && !f.Embedded() || tag.ignored {
			continue
		}
		c := m.fieldCell(o, f.Name(), f.Type())
		if structOf(f.Type()) != nil && (d.byFieldName || len(tag.names) == 0) {
			if len(each[*object](c.value)) == 0 {
				m.store(c, exactly(m.instance(f.Type())))
			}
			for _, inner := range each[*object](c.value) {
				m.readFields(inner, d, tag.innerPrefix, hinted, depth-1)
			}
		} else if len(tag.names) > 0 {
			m.readField(f, c, tag, d.setsFields, hinted)
		}
	}
}

func (m *machine) readField(f *types.Var, c *cell, tag envTag, sets, hinted bool) {
	var first *envRead
	result := value{}
	for _, name := range tag.names {
		read, v, isSet := m.readEnv(f.Pos(), name)
		read.Defaulted = tag.fallback != ""
		if first = cmp.Or(first, read); result.isNothing() && !isSet.is(false) {
			result = v
		}
	}
	satisfiedOtherwise := !result.isNothing() && first.unset
	first.Required = first.Required || tag.required && tag.fallback == "" && !hinted && !m.path.maybe && !satisfiedOtherwise
	switch {
	case !sets:
		return
	case !result.isNothing():
		result = m.typedSetting(settingKind(f.Type()), result)
	case tag.fallback != "":
		result = m.typedSetting(settingKind(f.Type()), exactly(tag.fallback))
	default:
		result = c.value
	}
	if _, isPointer := pointee(f.Type()); isPointer && !result.is(null{}) {
		result = m.pointerTo(m.newCell(result))
	}
	result.origin = &origin{reads: []*envRead{first}}
	m.store(c, m.coerce(result, f.Type()))
}

// settingKind names a type as the flag package does.
func settingKind(t types.Type) string {
	t, _ = pointee(t)
	switch under := t.Underlying().(type) {
	case *types.Basic:
		return strings.ToUpper(under.Name()[:1]) + under.Name()[1:]
	case *types.Slice:
		if under.Elem() == types.Typ[types.String] {
			return "StringSlice"
		}
	}
	return ""
}

// envTag is what a field's tags say.
type envTag struct {
	names                 []string
	innerPrefix, fallback string
	required, ignored     bool
}

var wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

func splitWords(name, separator string) string {
	return wordBoundary.ReplaceAllString(name, "${1}${3}"+separator+"${2}${4}")
}

func (d dialect) parseTag(f *types.Var, tags reflect.StructTag, prefix string) envTag {
	tag := envTag{
		fallback: cmp.Or(tags.Get("default"), tags.Get("envDefault"), tags.Get("env-default")),
		required: tags.Get("required") == "true" || tags.Get("env-required") == "true",
		ignored:  tags.Get("ignored") == "true" || tags.Get("env") == "-",
	}
	if d.byFieldName {
		explicit, name := strings.ToUpper(tags.Get("envconfig")), f.Name()
		if tags.Get("split_words") == "true" {
			name = splitWords(name, "_")
		}
		name = strings.ToUpper(strings.TrimPrefix(prefix+"_"+cmp.Or(explicit, name), "_"))
		if tag.names, tag.innerPrefix = []string{name}, name; explicit != "" && explicit != name {
			tag.names = append(tag.names, explicit)
		}
		if f.Embedded() {
			tag.innerPrefix = prefix
		}
		return tag
	}
	tag.innerPrefix = prefix + cmp.Or(tags.Get("envPrefix"), tags.Get("env-prefix"), tags.Get("envprefix"))
	spec, fallback, _ := strings.Cut(tags.Get("env"), "default=")
	tag.fallback = cmp.Or(tag.fallback, fallback)
	for i, word := range strings.Split(spec, ",") {
		switch word = strings.TrimSpace(word); {
		case word == "required", word == "notEmpty", word == "required=true":
			tag.required = true
		case strings.HasPrefix(word, "prefix="):
			tag.innerPrefix = prefix + strings.TrimPrefix(word, "prefix=")
		case word != "" && (i == 0 || variableName.MatchString(word)):
			tag.names = append(tag.names, prefix+word)
		}
	}
	return tag
}
