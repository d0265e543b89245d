package prose_test

import (
	"strings"
	"testing"

	"crosscheck/internal/prose"
)

var commandVocabulary = prose.Vocabulary{
	Bot:     "checker[bot]",
	Known:   []string{"run", "waive"},
	Aliases: map[string]string{"lint": "help", "lint again": "run", "/qa-pass": "signoff qa"},
}

func spell(commands []prose.Command) string {
	var lines []string
	for _, command := range commands {
		lines = append(lines, strings.Join(append([]string{command.Name}, command.Args...), " "))
	}
	return strings.Join(lines, "; ")
}

func TestCommands(t *testing.T) {
	for comment, want := range map[string]string{
		"/crosscheck run":                             "run",
		"/CrossCheck RUN":                             "run",
		"/crosscheck":                                 "help",
		"/crosscheck rnu":                             "rnu",
		"\ufeff/crosscheck\u00a0run\r\n":              "run",
		"Thanks.\r\n/crosscheck waive 1a2B Is Fine":   "waive 1a2B Is Fine",
		"/crosscheck run\n/crosscheck help":           "run; help",
		"/crosscheck run\n--\nSent from a phone":      "run",
		"/crosscheck waive 12 see `a.yaml`":           "waive 12 see `a.yaml`",
		"@checker review":                             "run",
		"@Checker[bot], review.":                      "run",
		"Lint Again":                                  "run",
		"lint":                                        "help",
		"/qa-pass looks right":                        "signoff qa looks right",
		"@checker is wrong here":                      "",
		"@checkers review":                            "",
		"linting":                                     "",
		"/crosschecker run":                           "",
		"try /crosscheck run":                         "",
		"> /crosscheck run":                           "",
		"> they said\n/crosscheck run":                "",
		"- /crosscheck run":                           "",
		"# /crosscheck run":                           "",
		"    /crosscheck run":                         "",
		"`/crosscheck run`":                           "",
		"type `\n/crosscheck run\n` there":            "",
		"```\n/crosscheck run\n```":                   "",
		"~~~\n\n/crosscheck run":                      "",
		"<!--\n\n/crosscheck run\n\n-->":              "",
		"so <!--\n/crosscheck run\n-->":               "",
		"<blockquote>\n\n/crosscheck run\n\n":         "",
		"```\n/crosscheck help\n```\n/crosscheck run": "run",
	} {
		if got := spell(prose.Commands(comment, commandVocabulary)); got != want {
			t.Errorf("Commands(%q) = %q, want %q", comment, got, want)
		}
	}
}

func FuzzCommands(f *testing.F) {
	f.Add("/crosscheck waive 12 `why`\n\n@checker review\nlint again")
	f.Fuzz(func(t *testing.T, comment string) {
		prose.Commands(comment, commandVocabulary)
		quoted := "> " + strings.NewReplacer("\n", "\n> ", "\r", "\r> ").Replace(comment)
		if commands := prose.Commands(quoted, commandVocabulary); len(commands) > 0 {
			t.Errorf("a quotation gave %q", spell(commands))
		}
	})
}
