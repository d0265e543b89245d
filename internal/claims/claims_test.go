package claims

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/git/gittest"
)

// versionSamples each have version 1.10 on their last line that mentions it, after decoys.
var versionSamples = map[string]string{
	"Chart.yaml":        "dependencies:\n- name: db\n  version: 1.10\nappVersion: 1.10\nversion: 1.10 # bump me\n",
	"package.json":      "{\n\"engines\": {\"version\": \"1.10\"},\n\"version\": \"1.10\"\n}",
	"Cargo.toml":        "[dependencies.log]\nversion = \"1.10\"\n[package]\nversion.workspace = true\n[workspace.package]\nversion = \"1.10\"\n",
	"pyproject.toml":    "[tool.other]\nversion = \"1.10\"\n[tool.poetry]\nversion = '1.10'\n",
	"setup.cfg":         "[options]\nversion = 1.10\n[metadata]\nversion = 1.10\n",
	"pom.xml":           "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<project>\n<parent><version>1.10</version></parent>\n<version>${revision}</version>\n<properties><revision>1.10</revision></properties></project>",
	"gradle.properties": "kotlin.version=1.10\n#version=1.10\nversion = 1.10\n",
	"VERSION":           "# not 1.10 for long\n1.10\n",
	"__init__.py":       "\"\"\"Use it so:\n__version__ = '1.10'\n\"\"\"\nAPI_VERSION = '1.10'\n__version__: str = \"1.10\"\n",
	"version.go":        "package v\n// Version = \"1.10\"\nconst (\n\tMinVersion = \"1.10\"\n\tVersion = \"1.10\"\n)\n",
}

func TestVersionFilesAreParsed(t *testing.T) {
	for name, text := range versionSamples {
		format := versionFormats[name]
		found, err := format.read(text)
		wantLine := 1 + strings.Count(text[:strings.LastIndex(text, "1.10")], "\n")
		if line := format.line(text, "1.10"); err != nil || found.version != "1.10" || line != wantLine {
			t.Errorf("%s: got %q on line %d, %v; want 1.10 on line %d", name, found.version, line, err, wantLine)
		}
	}
}

func TestNumberedFiles(t *testing.T) {
	for file, want := range map[string]string{
		"store/000012_add_users.up.sql":       "golang-migrate 000012",
		"sql/V1_2__add_users.sql":             "flyway 1_2",
		"shop/migrations/0007_cart.py":        "django 0007",
		"db/migrate/20240101120000_cart.rb":   "rails 20240101120000",
		"db/migrations/00003_cart.go":         "migration 00003",
		"migrations/0003_cart/up.sql":         "migration 0003",
		"docs/adr/0009-use-queues.md":         "document 0009",
		"notes/ADR-12-queues.md":              "document 12",
		"rfcs/0031-queues/README.md":          "document 0031",
		"docs/design/0012-queues.md":          "document 0012",
		"docs/design/02-queues.md":            "",
		"docs/adr/0000-template.md":           "",
		"docs/decisions/2024-03-01-queues.md": "",
		"docs/guide/01-install.md":            "",
		"initdb.d/01_schema.sql":              "",
		"shop/migrations/0001_squashed_7.py":  "",
		"testdata/000001_x.up.sql":            "",
	} {
		got := ""
		if found, ok := (Patterns{}).entry(file); ok {
			got = string(found.scheme) + " " + found.number
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestNextKeepsTheStyleOfTheBump(t *testing.T) {
	for _, test := range [][4]string{
		{"1.9.58", "1.9.59", "1.9.59", "1.9.60"},
		{"1.9.58", "1.10.0", "1.10.3", "1.11.0"},
		{"v1.9.0", "v2.0.0", "v2.0.0", "v3.0.0"},
		{"2.0.0-rc.1", "2.0.0-rc.2", "2.0.0-rc.9", "2.0.0-rc.10"},
		{"1.0a1", "1.0a2", "1.0a2", "1.0a3"},
		{"1.0.0", "1.0.1", "1.1.0-rc.1", "1.1.1"},
		{"", "0099", "0099", "0100"},
		{"", "1_2", "1_9", "1_10"},
	} {
		if got := (Claim{Previous: test[0], Value: test[1]}).Next(test[2]); got != test[3] {
			t.Errorf("%s to %s, after %s: got %s, want %s", test[0], test[1], test[2], got, test[3])
		}
	}
}

func TestCompare(t *testing.T) {
	for _, pair := range [][2]string{{"1.9", "1.10"}, {"1.0.0-rc9", "1.0.0-rc10"}, {"1.0.0-rc.1", "1.0.0"}, {"1.0.5", "1.1"}, {"", "0001"}, {"1.2.3", "1.2.3.1"}} {
		if Compare(pair[0], pair[1]) >= 0 || Compare(pair[1], pair[0]) <= 0 {
			t.Errorf("%q does not come before %q", pair[0], pair[1])
		}
	}
}

func TestASetSurvivesStorageAndIgnoresLineEndings(t *testing.T) {
	repo := gittest.New(t)
	base := repo.Commit("main", "Start", gittest.Files{"web/package.json": `{"version": "1.0.0"}`, "README.md": "a"})
	head := repo.Commit("bump", "Bump", gittest.Files{"web/package.json": "\ufeff{\r\n\"version\": \"1.0.1\"\r\n}\r\n"}, base)
	set, err := Of(t.Context(), repo.Open(), base, head, nil)
	if err != nil {
		t.Fatal(err)
	}
	const stored = `{"claims": [{"kind": "version", "scope": "web/package.json", "value": "1.0.1", "path": "web/package.json",
		"line": 2, "previous": "1.0.0", "manifest": true}], "paths": ["web/package.json"]}`
	var want Set
	if err := json.Unmarshal([]byte(stored), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, set); diff != "" {
		t.Error(diff)
	}
	if !set.Meets(want) || set.Meets(Set{Paths: []string{"README.md"}}) {
		t.Error("a set should meet itself, and not a change to another file")
	}
}

func FuzzParsers(f *testing.F) {
	for _, text := range versionSamples {
		f.Add(text)
	}
	f.Add("revision = 'b'\ndown_revision = ('a', 'c')\n")
	f.Add("migrations/0003_cart.up.sql")
	f.Add("1.2.0-rc.1")
	f.Fuzz(func(t *testing.T, text string) {
		lines := 1 + strings.Count(text, "\n")
		for name, format := range versionFormats {
			found, err := format.read(text)
			if err != nil || !isVersion(found.version) {
				continue
			}
			if line := format.line(text, found.version); line > lines {
				t.Errorf("%s: line %d is past the end", name, line)
			}
			if next := (Claim{Value: found.version}).Next(found.version); Compare(next, found.version) <= 0 {
				t.Errorf("%s: %q does not come after %q", name, next, found.version)
			}
		}
		if found, ok := readRevision(text); ok && found.line > lines {
			t.Errorf("down_revision on line %d is past the end", found.line)
		}
		if found, ok := (Patterns{}).entry(text); ok && !strings.Contains(text, found.number) {
			t.Errorf("the number %q is not in the path", found.number)
		}
	})
}
