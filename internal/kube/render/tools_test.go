package render_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/helm"
	"crosscheck/internal/testenv"
)

// checkOut writes the files to a folder, for a real tool to read.
func checkOut(t *testing.T, files gittest.Files) string {
	t.Helper()
	repo, dir := gittest.New(t), t.TempDir()
	repo.Git("--work-tree", dir, "checkout", "--quiet", repo.Commit("main", "Add all", files), "--", ".")
	return dir
}

func runTool(t *testing.T, dir, tool string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), "HOME="+dir)
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", tool, args, err, &stderr)
	}
	return output
}

func canonical(t *testing.T, nodes []*yaml.Node) []string {
	t.Helper()
	var texts []string
	for _, node := range nodes {
		var value any
		if err := node.Decode(&value); err != nil {
			t.Fatal(err)
		}
		if text, _ := json.MarshalIndent(value, "", " "); value != nil {
			texts = append(texts, string(text))
		}
	}
	slices.Sort(texts)
	return texts
}

func wantSameObjects(t *testing.T, rendering *kube.Rendering, toolOutput []byte) {
	t.Helper()
	var ours, theirs []*yaml.Node
	for _, object := range rendering.Objects {
		ours = append(ours, object.Node)
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(toolOutput)); ; {
		node := new(yaml.Node)
		if decoder.Decode(node) != nil {
			break
		}
		theirs = append(theirs, node)
	}
	if diff := cmp.Diff(canonical(t, theirs), canonical(t, ours)); diff != "" || len(ours) == 0 {
		t.Errorf("with %s, %d objects (-tool +ours):\n%s", rendering.Configuration, len(ours), diff)
	}
}

func packed(t *testing.T, files map[string]string) string {
	t.Helper()
	var buffer bytes.Buffer
	compressed := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(compressed)
	for name, text := range files {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(text)), Mode: 0o644}); err != nil {
			t.Fatal(err)
		}
		if _, err := archive.Write([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	if archive.Close() != nil || compressed.Close() != nil {
		t.Fatal("cannot pack the chart")
	}
	return buffer.String()
}

// Every configuration is compared, so this also shows that reusing the defaults' output is sound.
func TestObjectsEqualThoseOfHelmTemplate(t *testing.T) {
	files := fixture(t, "chart")
	files["shop/charts/queue-2.0.0.tgz"] = packed(t, map[string]string{
		"queue/Chart.yaml":       "apiVersion: v2\nname: queue\nversion: 2.0.0\n",
		"queue/templates/q.yaml": "apiVersion: v1\nkind: Service\nmetadata:\n  name: queue-{{ .Values.global.zone }}\n",
	})
	result := renderRoute(t, files, "shop")
	if len(result.Renderings) < 8 || len(result.Failures)+len(result.Gaps) > 0 {
		t.Fatalf("configurations %q, failures %v, gaps %v", configurations(result), result.Failures, result.Gaps)
	}
	dir := checkOut(t, files)
	// What `helm dependency build` would do, without its look at repositories.
	if err := os.CopyFS(dir+"/shop/charts/kit", os.DirFS(dir+"/kit")); err != nil {
		t.Fatal(err)
	}
	for _, rendering := range result.Renderings {
		args := []string{"template", "shop", "shop", "--namespace", "default", "--kube-version", helm.KubeVersion}
		if !rendering.Configuration.IsDefault() {
			args = append(args, strings.Fields(rendering.Configuration.String())...)
		}
		wantSameObjects(t, rendering, runTool(t, dir, "helm", args...))
	}
}

func TestObjectsEqualThoseOfKustomizeBuild(t *testing.T) {
	files := fixture(t, "overlay")
	rendering := renderingIn(t, renderRoute(t, files, "live"), "defaults")
	wantSameObjects(t, rendering, runTool(t, checkOut(t, files), "kustomize", "build", "live"))
}
