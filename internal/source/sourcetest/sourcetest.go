// Package sourcetest checks an analyser against txtar fixtures whose source says what each line does.
//
// A comment that starts with "want" lists a line's calls and reads, separated by semicolons, and
// no line may have others:
//
//	VERB RESOURCE[.GROUP] NAMESPACE/NAME [keys=A,B] [warning|notice] [(WHEN)]
//	$NAME[*] [required] [defaulted]
//	unresolved
//
// In a namespace, name or key, ? is unknown, * is every one, and <VAR follows a value that came
// from a variable. Before the first file, lines that start with "args:" or "env:" give the
// invocation (NAME=? is set to something unknown), "env-open" opens its environment, and
// "reads-any" says that the behavior's must be open. The pod's namespace is "home".
package sourcetest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/source"
)

// Fixture is one archive.
type Fixture struct {
	Tree *git.Tree
	// First is the path of its first file.
	First      string
	Invocation source.Invocation
	// Header holds each "key: value" line before the first file.
	Header map[string]string
}

var wantComment = regexp.MustCompile(`(?:#|//) want (.*)$`)

// Run checks each fixture that the pattern matches, as it is and as Windows would have saved it.
func Run(t *testing.T, pattern string, analyse func(*testing.T, Fixture) *source.Behavior) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixture matches %s", pattern)
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		t.Run(name, func(t *testing.T) { check(t, archive, func(text string) string { return text }, analyse) })
		t.Run(name+" with CRLF and a BOM", func(t *testing.T) {
			check(t, archive, func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }, analyse)
		})
	}
}

func check(t *testing.T, archive *txtar.Archive, save func(string) string, analyse func(*testing.T, Fixture) *source.Behavior) {
	files := gittest.Files{}
	var want []string
	for _, file := range archive.Files {
		files[file.Name] = save(string(file.Data))
		for i, line := range strings.Split(string(file.Data), "\n") {
			if match := wantComment.FindStringSubmatch(line); match != nil {
				for item := range strings.SplitSeq(match[1], ";") {
					want = append(want, fmt.Sprintf("%s:%d %s", file.Name, i+1, strings.TrimSpace(item)))
				}
			}
		}
	}
	fixture := readHeader(string(archive.Comment))
	fixture.Tree, fixture.First = gittest.Tree(t, files), archive.Files[0].Name
	behavior := analyse(t, fixture)
	got := Describe(behavior)
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Errorf("unexpected: %s", line)
		}
	}
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("missing:    %s", line)
		}
	}
	if _, open := fixture.Header["reads-any"]; open != behavior.EnvOpen {
		t.Errorf("EnvOpen is %t, want %t", behavior.EnvOpen, open)
	}
}

func readHeader(text string) Fixture {
	fixture := Fixture{Header: map[string]string{}}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, ":")
		fixture.Header[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	_, open := fixture.Header["env-open"]
	fixture.Invocation = source.Invocation{Args: strings.Fields(fixture.Header["args"]), Env: map[string]source.Value{}, EnvOpen: open, Namespace: "home"}
	for pair := range strings.FieldsSeq(fixture.Header["env"]) {
		name, value, _ := strings.Cut(pair, "=")
		fixture.Invocation.Env[name] = source.Value{Text: strings.TrimPrefix(value, "?"), Known: value != "?", Env: name}
	}
	return fixture
}

// Describe words each call, read and gap as a want comment would, after its position.
func Describe(behavior *source.Behavior) []string {
	var lines []string
	for _, call := range behavior.Calls {
		line := fmt.Sprintf("%s %s %s %s/%s", call.Position, call.Verb, strings.TrimSuffix(call.Resource+"."+call.Group, "."), show(call.Namespace), show(call.Name))
		var keys []string
		for _, key := range call.Keys {
			keys = append(keys, show(key))
		}
		lines = append(lines, line+when(keys != nil, " keys="+strings.Join(keys, ","))+
			when(call.Confidence < finding.Error, " "+call.Confidence.String())+when(call.When != "", " ("+call.When+")"))
	}
	for _, read := range behavior.EnvReads {
		lines = append(lines, fmt.Sprintf("%s $%s", read.Position, read.Name)+when(read.Prefix, "*")+when(read.Required, " required")+when(read.Defaulted, " defaulted"))
	}
	for _, gap := range behavior.Unresolved {
		lines = append(lines, gap.String()+" unresolved")
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func show(value source.Value) string {
	text := "?"
	if value.Known {
		text = cmp.Or(value.Text, "*")
	}
	return text + when(value.Env != "", "<"+value.Env)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
