package golang

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"crosscheck/internal/git/gittest"
)

// repeat writes format once for each i below n, with i as argument 1 and i+1 as argument 2.
func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", i, i+1)
	}
	return text.String()
}

func TestAwkwardCodeIsFollowedToTheEnd(t *testing.T) {
	const read = `os.Getenv("FOUND")`
	for name, code := range map[string]string{
		"deep calls":       "func main() { f0() }\n" + repeat(5000, "func f%d() { f%d() }") + "func f5000() {" + read + "}",
		"doubling calls":   "func main() { f0(\"\") }\n" + repeat(60, `func f%[1]d(s string) { f%[2]d(s+"a"); f%[2]d(s+"b") }`) + "func f60(string) {" + read + "}",
		"recursion":        "func main() { a(0) }\nfunc a(n int) { b(n+1); b(n+2) }\nfunc b(n int) { go a(n); a(n+1);" + read + "}",
		"doubling strings": "func main() { s := \"x\"\n" + strings.Repeat("s += s\n", 80) + read + "}",
		"doubling slices":  "func main() { s := []string{\"x\"}\n" + strings.Repeat("s = append(s, s...)\n", 80) + "for range s {" + read + "}}",
		"many branches":    "func main() { var s []int\n" + repeat(500, "if os.Getpid() > %d { s = append(s, %d) }") + read + "}",
		"nested loops":     "func main() { s := []int{1, 2, 3, 4, 5, 6, 7, 8}\n" + strings.Repeat("for range s {", 30) + read + strings.Repeat("}", 31),
		"cyclic data":      "type T struct{ *T; os.File; next any }\nfunc main() { t := &T{}; t.T, t.next = t, t; t.Close(); _ = t.x; os.Use(t); os.Unmarshal(t);" + read + "}",
		"cyclic globals":   "var a, b = b, a\nconst c = d\nconst d = c\ntype A B\ntype B A\nfunc main() { var x A; _, _, _ = a, c, x.y;" + read + "}",
		"cyclic lists":     "func main() { l := []any{nil}; l[0] = l; os.Use(l); var p any; p = &p; os.Unmarshal(p);" + read + "}",
	} {
		t.Run(name, func(t *testing.T) {
			reads := behave(t, load(t, gittest.Files{"main.go": "package main\nimport \"os\"\n" + code}, ".")).EnvReads
			if len(reads) != 1 || reads[0].Name != "FOUND" {
				t.Errorf("got %v, want the read of FOUND", reads)
			}
		})
	}
}

func TestImportCycleEnds(t *testing.T) {
	files := gittest.Files{
		"go.mod":  "module example.com/app\n",
		"main.go": "package main\nimport \"example.com/app/a\"\nfunc main() { a.F() }",
		"a/a.go":  "package a\nimport \"example.com/app/b\"\nfunc F() { b.F() }",
		"b/b.go":  "package b\nimport (\"os\"; \"example.com/app/a\")\nfunc F() { a.F(); os.Getenv(\"FOUND\") }",
	}
	if reads := behave(t, load(t, files, ".")).EnvReads; len(reads) != 1 {
		t.Errorf("got %v, want one read", reads)
	}
}

func TestNestingBeyondTheBudgetIsAnError(t *testing.T) {
	code := "package main\nfunc main() { _ = " + strings.Repeat("!", 2*maxNesting) + "true }"
	if _, err := load(t, gittest.Files{"main.go": code}, ".").Behavior(t.Context(), invocation()); !errors.Is(err, ErrTooComplex) {
		t.Errorf("got %v, want ErrTooComplex", err)
	}
}

func TestDeclarationsThatWouldHoldTheTypeCheckerAreRefused(t *testing.T) {
	for _, code := range []string{
		repeat(60, "type T%d struct{ a, b T%d }") + "type T60 int",
		repeat(60, "const c%[1]d = c%[2]d + c%[2]d") + "const c60 = \"x\"\nconst n = len(c0)",
	} {
		_, err := Load(t.Context(), gittest.Tree(t, gittest.Files{"main.go": "package main\nfunc main() {}\n" + code}), ".")
		if err == nil || !strings.Contains(err.Error(), "too large to check") {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}

// FuzzBehavior holds that any text ends in a result or an error, whether or not it would compile.
func FuzzBehavior(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range txtar.Parse(data).Files {
			if file.Name == "main.go" {
				f.Add(string(file.Data))
			}
		}
	}
	f.Fuzz(func(t *testing.T, code string) {
		program, err := Load(t.Context(), gittest.Tree(t, gittest.Files{"main.go": code}), ".")
		if err != nil {
			return
		}
		if _, err := program.Behavior(t.Context(), invocation("run", "--flag=x")); err != nil && !errors.Is(err, ErrTooComplex) {
			t.Fatal(err)
		}
	})
}
