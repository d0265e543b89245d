// Package deploy_test checks the ways in which crosscheck is built, shipped and run.
package deploy_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/testenv"
)

const version = "0.0.0-test"

// release is the output of scripts/dist, unpacked. The tests share it, since linking is slow.
var release struct {
	sync.Once
	dir, program string
}

func TestMain(m *testing.M) {
	status := forgetest.Run(m)
	os.RemoveAll(release.dir)
	os.Exit(status)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

// run returns what a program printed. A nil env is this process's.
func run(t *testing.T, dir string, env []string, args ...string) (string, error) {
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir, command.Env = dir, env
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return string(output), err
}

func succeed(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	output, err := run(t, dir, env, args...)
	check(t, err)
	return output
}

func releaseName() string { return "crosscheck_" + version + "_" + runtime.GOOS + "_" + runtime.GOARCH }

func released(t *testing.T) (program string) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short: builds a release")
	}
	release.Do(func() {
		var err error
		release.dir, err = os.MkdirTemp("", "crosscheck-release-")
		check(t, err)
		succeed(t, testenv.Root(t), append(os.Environ(), "VERSION=v"+version, "DIST="+release.dir), "scripts/dist")
		succeed(t, release.dir, nil, "tar", "-xzf", releaseName()+".tar.gz")
		release.program = filepath.Join(release.dir, releaseName(), "crosscheck")
	})
	if release.program == "" {
		t.Fatal("the release was not built")
	}
	return release.program
}

// bare is an environment with nothing but PATH, on which the release comes first.
func bare(t *testing.T, more ...string) []string {
	return append(more, "PATH="+filepath.Dir(released(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func runsAlone(t *testing.T, program string) {
	t.Helper()
	if got := succeed(t, t.TempDir(), bare(t), program, "version"); got != "crosscheck "+version+"\n" {
		t.Errorf("version = %q", got)
	}
	if got := succeed(t, t.TempDir(), bare(t), program, "demo"); !strings.Contains(got, "rbac-verb-gap") {
		t.Errorf("the demo printed:\n%s", got)
	}
}

func TestAReleaseRunsOutsideTheCheckout(t *testing.T) {
	runsAlone(t, released(t))
	archive := releaseName() + ".tar.gz"
	want := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, filepath.Join(release.dir, archive)))), archive)
	if got := read(t, filepath.Join(release.dir, "SHA256SUMS")); got != want {
		t.Errorf("SHA256SUMS = %q, want %q", got, want)
	}
}

// With no container engine, the build stage's steps run in a folder that holds only what they copy.
func TestTheDockerfileBuildsFromWhatItCopies(t *testing.T) {
	released(t)
	root, work := testenv.Root(t), t.TempDir()
	stage, image, _ := strings.Cut(read(t, filepath.Join(root, "Dockerfile")), "\nFROM ")
	admitted := read(t, filepath.Join(root, ".dockerignore"))
	for line := range strings.Lines(stage) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "COPY":
			paths := strings.Fields(rest)
			for _, source := range paths[:len(paths)-1] {
				if !strings.Contains(admitted, "\n!"+source+"\n") {
					t.Errorf(".dockerignore leaves out %s", source)
				}
				succeed(t, root, nil, "cp", "-R", source, filepath.Join(work, paths[len(paths)-1]))
			}
		case "RUN":
			succeed(t, work, append(os.Environ(), "VERSION="+version, "TARGETARCH="+runtime.GOARCH), "sh", "-c", rest)
		}
	}
	runsAlone(t, filepath.Join(work, regexp.MustCompile(`COPY --from=build /src/(\S+)`).FindStringSubmatch(image)[1]))

	if goVersion := regexp.MustCompile(`golang:(\S+)`).FindStringSubmatch(stage)[1]; !strings.Contains(read(t, filepath.Join(root, "go.mod")), "\ngo "+goVersion+".") {
		t.Errorf("go.mod does not ask for Go %s", goVersion)
	}
	if user := regexp.MustCompile(`\nUSER ([1-9]\d*)`).FindStringSubmatch(image); user == nil || !strings.Contains(read(t, chart+"/values.yaml"), "runAsUser: "+user[1]+"\n") {
		t.Errorf("the image's user, %q, is root or is not the chart's", user)
	}
}

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	if succeed(t, ".", nil, released(t), "schema") != read(t, "../docs/crosscheck.schema.json") {
		t.Error("docs/crosscheck.schema.json is out of date: run make schema")
	}
}

func TestEveryVariableThatIsDeployedIsASetting(t *testing.T) {
	help := succeed(t, ".", nil, released(t), "serve", "--help")
	for _, file := range []string{"../Dockerfile", chart + "/templates/deployment.yaml", "compose/compose.yaml", "systemd/crosscheck.service"} {
		names := regexp.MustCompile(`CROSSCHECK_([A-Z_]+)`).FindAllStringSubmatch(read(t, file), -1)
		if len(names) == 0 {
			t.Errorf("%s sets nothing", file)
		}
		for _, name := range names {
			if flag := "--" + strings.ToLower(strings.ReplaceAll(name[1], "_", "-")); !strings.Contains(help, flag+" ") && !strings.Contains(help, flag+"-file ") {
				t.Errorf("%s sets %s, which serve does not take", file, name[0])
			}
		}
	}
}
