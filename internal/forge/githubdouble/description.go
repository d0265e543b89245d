package githubdouble

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// object is a JSON object: a body, or a part of the description.
type object = map[string]any

// Description is GitHub's OpenAPI description.
type Description struct {
	root     object
	mutex    sync.Mutex
	compiler *jsonschema.Compiler
}

const descriptionID = "urn:github:openapi"

// LoadDescription reads api.github.com.json, of the npm package @octokit/openapi.
func LoadDescription(path string) (*Description, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := &Description{compiler: jsonschema.NewCompiler()}
	if err := json.Unmarshal(text, &d.root); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	toJSONSchema(d.root)
	d.compiler.AssertFormat()
	return d, d.compiler.AddResource(descriptionID, d.root)
}

// toJSONSchema rewrites OpenAPI 3.0's dialect in place. GitHub's alternatives overlap, so any one may match.
func toJSONSchema(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			toJSONSchema(item)
		}
	case object:
		delete(node, "examples")
		delete(node, "example")
		for _, child := range node {
			toJSONSchema(child)
		}
		if choices, ok := node["oneOf"].([]any); ok {
			node["anyOf"] = choices
			delete(node, "oneOf")
		}
		if node["nullable"] == true {
			delete(node, "nullable")
			inner := maps.Clone(node)
			clear(node)
			node["anyOf"] = []any{inner, object{"type": "null"}}
		}
	}
}

// place is a node of the description, with the pointer that leads to it.
type place struct {
	description *Description
	pointer     string
	node        any
}

func (d *Description) at(keys ...string) place {
	return place{description: d, node: d.root}.at(keys...)
}

// at follows keys and references. A place that does not exist has a nil node.
func (p place) at(keys ...string) place {
	for _, key := range keys {
		p.pointer += "/" + url.PathEscape(strings.ReplaceAll(key, "/", "~1"))
		if items, ok := p.node.([]any); ok {
			index, _ := strconv.Atoi(key)
			p.node = items[index]
		} else {
			p.node = p.fields()[key]
		}
		if reference, ok := p.fields()["$ref"].(string); ok {
			p = p.description.at(strings.Split(reference, "/")[1:]...)
		}
	}
	return p
}

func (p place) fields() object {
	fields, _ := p.node.(object)
	return fields
}

func (p place) text(key string) string {
	text, _ := p.fields()[key].(string)
	return text
}

func (p place) list(key string) (items []place) {
	listed, _ := p.fields()[key].([]any)
	for index := range listed {
		items = append(items, p.at(key, strconv.Itoa(index)))
	}
	return items
}

// schema is that of a request's or a response's JSON.
func (p place) schema() place { return p.at("content", "application/json", "schema") }

// check holds a value to a schema. It is stricter than the schema in one way: a field that the description
// does not name is an error, as a misspelt one should be.
func (p place) check(value any) error {
	if _, err := p.complete(plain(value)); err != nil {
		return err
	}
	p.description.mutex.Lock()
	schema, err := p.description.compiler.Compile(descriptionID + "#" + p.pointer)
	p.description.mutex.Unlock()
	if err != nil {
		return err
	}
	return schema.Validate(plain(value))
}

// answer completes a value and checks the result.
func (p place) answer(value any) ([]byte, error) {
	if p.node == nil {
		return nil, fmt.Errorf("the description has no %s", p.pointer)
	}
	completed, err := p.complete(plain(value))
	if err != nil {
		return nil, err
	}
	if err := p.check(completed); err != nil {
		return nil, err
	}
	return json.Marshal(completed)
}

// plain is a deep copy in the types that decoding JSON gives.
func plain(value any) any {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	decoded, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text)) // it was encoded just now
	return decoded
}

// complete returns a value with a blank for each field that GitHub always sends and the double has no use for.
func (p place) complete(value any) (any, error) {
	if choices := p.list("anyOf"); len(choices) > 0 && p.fields()["properties"] == nil && value != nil {
		return completeAny(choices, value)
	}
	switch value := value.(type) {
	case []any:
		completed := make([]any, len(value))
		for index, item := range value {
			var err error
			if completed[index], err = p.at("items").complete(item); err != nil {
				return nil, err
			}
		}
		return completed, nil
	case object:
		return p.completeObject(value)
	}
	return value, nil
}

func completeAny(choices []place, value any) (any, error) {
	var first error
	for _, choice := range choices {
		completed, err := choice.complete(value)
		if err == nil {
			if err = choice.check(completed); err == nil {
				return completed, nil
			}
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

func (p place) completeObject(value object) (any, error) {
	properties, required := p.shape()
	open := len(properties) == 0 || (p.fields()["additionalProperties"] != nil && p.fields()["additionalProperties"] != false)
	completed := maps.Clone(value)
	for _, name := range slices.Sorted(maps.Keys(value)) {
		property, described := properties[name]
		if !described && !open && !slices.Contains(required, name) {
			return nil, fmt.Errorf("%s has no field %q", p.pointer, name)
		}
		var err error
		if completed[name], err = property.complete(value[name]); err != nil {
			return nil, err
		}
	}
	for _, name := range required {
		if _, given := value[name]; !given {
			completed[name] = properties[name].blank()
		}
	}
	return completed, nil
}

func (p place) shape() (properties map[string]place, required []string) {
	properties = map[string]place{}
	for name := range p.at("properties").fields() {
		properties[name] = p.at("properties", name)
	}
	for _, name := range p.list("required") {
		required = append(required, name.node.(string))
	}
	for _, part := range slices.Backward(p.list("allOf")) { // the first part is the fullest
		if choices := part.list("anyOf"); len(choices) > 0 {
			part = choices[0] // it may be null
		}
		more, alsoRequired := part.shape()
		maps.Copy(properties, more)
		required = append(required, alsoRequired...)
	}
	return properties, required
}

var blanks = object{
	"array": []any{}, "boolean": false, "integer": 0, "number": 0, "string": "",
	"date-time": "2020-01-01T00:00:00Z", "uri": "https://github.example.test/", "email": "someone@example.test",
}

func (p place) blank() any {
	if values := p.list("enum"); len(values) > 0 {
		return values[0].node
	}
	if choices := p.list("anyOf"); len(choices) > 0 && p.fields()["properties"] == nil {
		return choices[len(choices)-1].blank() // null, where that is allowed
	}
	for _, key := range []string{"format", "type"} {
		if blank, ok := blanks[p.text(key)]; ok {
			return blank
		}
	}
	if p.text("type") == "null" {
		return nil
	}
	blank, _ := p.completeObject(object{}) // only a given field can be wrong
	return blank
}

// checkQuery holds a request's query to an operation's parameters.
func (p place) checkQuery(query url.Values) error {
	parameters := p.list("parameters")
	for name := range query {
		index := slices.IndexFunc(parameters, func(parameter place) bool { return parameter.text("name") == name && parameter.text("in") == "query" })
		if index < 0 {
			return fmt.Errorf("there is no parameter %q", name)
		}
		schema := parameters[index].at("schema")
		var value any = query.Get(name)
		if number, err := strconv.Atoi(query.Get(name)); err == nil && schema.text("type") == "integer" {
			value = number
		}
		if err := schema.check(value); err != nil {
			return fmt.Errorf("the parameter %q: %w", name, err)
		}
	}
	return nil
}
