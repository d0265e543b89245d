package config_test

import (
	"strings"
	"testing"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
)

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"mode: advisory\nrule:\n  a: off\n":    `c.yml:2: unknown key "rule"; the nearest known one is "rules"`,
		"waivers:\n  forbid_own: true\n":       `c.yml:2: unknown key "forbid_own"; the nearest known one is "forbid-own"`,
		"rules:\n  a: fatal\n":                 `c.yml:2: "a": "fatal" is not a severity`,
		"rules:\n  a:\n":                       `c.yml:2: "a" has no value`,
		"\nundetermined: maybe\n":              `c.yml:2: "undetermined": "maybe" is not one of block, allow`,
		"ignore: docs\n":                       `c.yml:1: "ignore" must be a list`,
		"ignore:\n  - ok\n  - \"[\"\n":         `c.yml:3: "ignore": "[" is not a valid glob`,
		"- mode\n":                             `c.yml:1: the file must hold keys and values`,
		"mode: advisory\nmode: enforcing\n":    `c.yml:2: mapping key "mode" already defined`,
		"mode: advisory\n---\nignore: [a]\n":   `c.yml:3: the file holds a second document`,
		"rules:\n\ta: off\n":                   `c.yml:2: found character that cannot start any token`,
		"signoffs:\n  ops: {by: [someone]}\n":  `c.yml:2: "ops": a sign-off needs paths or triggers`,
		"signoffs:\n  ops:\n":                  `c.yml:2: "signoffs": ops: a sign-off needs paths or triggers`,
		"aliases: {again: rnu}\n":              `unknown command "rnu"; the nearest known one is "run"`,
		"ignore: &a [*a]\n":                    `contains itself`,
		strings.Repeat("# padding\n", 100_000): `larger than 256 KiB`,
	} {
		if _, err := config.Parse(config.File{Name: "c.yml", Text: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) = %v, want %s", text, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"rules:\n  a: off\n  b: warning\n",
		"\ufeff---\r\nrules:\r\n  a: off\r\n  b: \"warning\"\r\n---\r\n",
		"{rules: {<<: {a: 'off'}, b: warning}, ignore: null}",
	} {
		settings, err := config.Parse(config.File{Text: text})
		if err != nil || len(settings.Rules) != 2 || settings.Rules["a"] != finding.Off || settings.Rules["b"] != finding.Warning {
			t.Errorf("Parse(%q) = %+v, %v", text, settings, err)
		}
	}
}

func TestALaterFileOverlaysAnEarlier(t *testing.T) {
	settings, err := config.Parse(
		config.File{Text: "rules: {a: error, b: error}\nignore: [x]\nmode: advisory"},
		config.File{Text: "rules: {b: notice}\nignore: [y]"},
		config.File{Text: "# nothing yet\n"})
	if err != nil {
		t.Fatal(err)
	}
	if settings.Rules["a"] != finding.Error || settings.Rules["b"] != finding.Notice ||
		settings.Ignore.Match("x") || !settings.Ignore.Match("y") || settings.Mode != config.Advisory {
		t.Errorf("got %+v", settings)
	}
}

func TestGlob(t *testing.T) {
	for _, c := range []struct {
		glob config.Glob
		path string
		want bool
	}{
		{"docs", "docs/a/b.md", true}, {"./docs/", "docs/b.md", true}, {"/docs/**", "docs/b.md", true},
		{"docs", "site/docs/b.md", false}, {"**/docs", "site/docs/b.md", true},
		{"*.yaml", "a/b.yaml", false}, {"**/*.{yml,yaml}", "a/b.yaml", true}, {"**", "", false},
	} {
		if got := c.glob.Match(c.path); got != c.want {
			t.Errorf("%q matches %q = %t", c.glob, c.path, got)
		}
	}
}
