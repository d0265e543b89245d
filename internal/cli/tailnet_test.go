package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/git/gittest"
)

func TestABuiltTailnetPolicyIsJudged(t *testing.T) {
	repo := gittest.New(t)
	base := repo.Commit("main", "Start", gittest.Files{"policy.dhall": "{ tagOwners = 1 }"})
	repo.Commit("change", "Change", gittest.Files{"policy.dhall": "{ tagOwners = 2 }"}, base)
	built := func(text string) string {
		name := filepath.Join(t.TempDir(), "policy.json")
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	before := built(`{"grants": [{"src": ["tag:old"], "dst": ["tag:old"], "ip": ["22"]}]}`)
	after := built("\ufeff{\"grants\": [\r\n{\"src\": [\"tag:old\", \"tag:new\"], \"dst\": [\"tag:old\"], \"ip\": [\"22\"]}]}\r\n")
	review := []string{"review", "--base", "main", "--head", "change"}
	for name, test := range map[string]struct {
		args     []string
		want     []string
		unwanted string
	}{
		"both sides":   {append(review, "--tailnet-base", before, "--tailnet-head", after), []string{"`tag:new` is used and not", "gained", "exit status 1"}, "generators"},
		"neither side": {review, []string{"generators are not run"}, "exit status"},
		"one side":     {append(review, "--tailnet-head", after), []string{"tailnet-base"}, "tag:new"},
		"no policy":    {append(review, "--tailnet-base", built("{}"), "--tailnet-head", after), []string{"not a Tailscale policy"}, "tag:new"},
		"audit":        {[]string{"audit", "--rev", "main", "--tailnet-policy", before}, []string{"`tag:old` is used and not"}, "tag:new"},
	} {
		var output strings.Builder
		root := newRootCommand()
		root.SetOut(&output)
		root.SetArgs(append(test.args, "--repo", repo.Dir, "--rule", "tailnet-grant", "--format", "json"))
		if err := root.ExecuteContext(t.Context()); err != nil {
			output.WriteString(err.Error())
		}
		for _, want := range test.want {
			if !strings.Contains(output.String(), want) || strings.Contains(output.String(), test.unwanted) {
				t.Errorf("%s: want %q and no %q in:\n%s", name, want, test.unwanted, &output)
			}
		}
	}
}
