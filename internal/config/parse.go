package config

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
)

// maxSize is far above any real file, and bounds the work that a hostile one can cause.
const maxSize = 256 << 10

// Error is a mistake in a configuration file.
type Error struct {
	finding.Position
	Problem string
}

func (e *Error) Error() string { return e.String() + ": " + e.Problem }

// File is a configuration file's text. The zero File is an absent one.
type File struct {
	Name string
	Text string
}

// Read finds the configuration file of a tree.
func Read(tree *git.Tree) (File, error) {
	for _, name := range FileNames {
		if !tree.Has(name) {
			continue
		}
		text, err := tree.ReadText(name)
		if err != nil {
			return File{}, &Error{Position: finding.Position{Path: name}, Problem: err.Error()}
		}
		return File{Name: name, Text: text}, nil
	}
	return File{}, nil
}

// Parse reads files in order. A later one adds to an earlier one's maps and replaces its other values.
// A mistake is an *Error.
func Parse(files ...File) (*Config, error) {
	config := &Config{}
	for _, file := range files {
		if err := config.overlay(file); err != nil {
			err.Path = file.Name
			return nil, err
		}
	}
	return config, nil
}

func (c *Config) overlay(file File) *Error {
	if len(file.Text) > maxSize {
		return &Error{Problem: fmt.Sprintf("the file is larger than %d KiB", maxSize>>10)}
	}
	decoder := yaml.NewDecoder(strings.NewReader(git.Text(file.Text)))
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fromYAML(err)
		}
		switch content := document.Content[0]; {
		case isNull(content):
		case root != nil:
			return errorAt(content, "the file holds a second document: remove the --- line")
		default:
			root = content
		}
	}
	if root == nil {
		return nil
	}
	// Decoding first lets the library refuse duplicate keys, alias cycles and alias bombs.
	if err := root.Decode(new(any)); err != nil {
		return fromYAML(err)
	}
	if err := check(root, reflect.TypeFor[Config](), "the file"); err != nil {
		return err
	}
	earlier := c.Policies
	c.Policies = nil
	if err := root.Decode(c); err != nil {
		return fromYAML(err)
	}
	if err := c.adoptPolicies(earlier, file); err != nil {
		return err
	}
	c.name, c.root = file.Name, root
	return nil
}

var yamlMessage = regexp.MustCompile(`line (\d+): (.*)`)

func fromYAML(err error) *Error {
	match := yamlMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return &Error{Problem: strings.TrimPrefix(err.Error(), "yaml: ")}
	}
	line, _ := strconv.Atoi(match[1])
	return &Error{Position: finding.Position{Line: line}, Problem: match[2]}
}

func errorAt(node *yaml.Node, problem string) *Error {
	return &Error{Position: finding.Position{Line: node.Line}, Problem: problem}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// Position finds the line of a key by its path, in which a list's item is its index. It gives the
// deepest part of the path that the file has.
func (c *Config) Position(path ...string) finding.Position {
	position := finding.Position{Path: c.name}
	node := c.root
	for _, step := range path {
		if node == nil {
			break
		}
		parent := node
		node = nil
		for i, child := range parent.Content {
			switch {
			case parent.Kind == yaml.SequenceNode && strconv.Itoa(i) == step:
				position.Line, node = child.Line, child
			case parent.Kind == yaml.MappingNode && i%2 == 0 && child.Value == step:
				position.Line, node = child.Line, parent.Content[i+1]
			}
		}
	}
	return position
}

// ErrorAt places a problem on the line of a key.
func (c *Config) ErrorAt(problem error, path ...string) error {
	return &Error{Position: c.Position(path...), Problem: problem.Error()}
}
