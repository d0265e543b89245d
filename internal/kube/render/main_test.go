package render_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"crosscheck/internal/config"
	"crosscheck/internal/git/author"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render"
	"crosscheck/internal/kube/render/routes"
	"crosscheck/internal/kube/render/worker"
)

// shared keeps its children from test to test.
var shared = render.New(render.DefaultLimits())

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	status := m.Run()
	shared.Close()
	os.Exit(status)
}

// fixture reads the files of testdata/NAME.txtar.
func fixture(t *testing.T, name string) gittest.Files {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	files := gittest.Files{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
		if target, isLink := strings.CutPrefix(files[file.Name], "<link "); isLink {
			files[file.Name] = author.Link(strings.TrimSuffix(target, ">\n"))
		}
	}
	return files
}

// chartOf is a chart named app with one template.
func chartOf(values, template string) gittest.Files {
	return gittest.Files{
		"app/Chart.yaml":         "apiVersion: v2\nname: app\nversion: 1.0.0\n",
		"app/values.yaml":        values,
		"app/templates/all.yaml": template,
	}
}

func jobFor(t *testing.T, files gittest.Files, id string) render.Job {
	t.Helper()
	tree := gittest.Tree(t, files)
	file, err := config.Read(tree)
	if err != nil {
		t.Fatal(err)
	}
	settings, err := config.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	catalog := routes.Find(tree, settings, nil, &shared.Reader)
	for _, route := range catalog.Routes {
		if route.ID == id {
			return render.Job{Catalog: catalog, Route: route, Cap: 16}
		}
	}
	t.Fatalf("there is no route %q", id)
	return render.Job{}
}

func renderRoute(t *testing.T, files gittest.Files, id string) *render.Result {
	t.Helper()
	result, err := shared.Render(t.Context(), jobFor(t, files, id))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func configurations(result *render.Result) []string {
	var names []string
	for _, rendering := range result.Renderings {
		names = append(names, rendering.Configuration.String())
	}
	return names
}

func renderingIn(t *testing.T, result *render.Result, configuration string) *kube.Rendering {
	t.Helper()
	for _, rendering := range result.Renderings {
		if rendering.Configuration.String() == configuration {
			return rendering
		}
	}
	t.Fatalf("no rendering with %s among %q; failures %v, gaps %v", configuration, configurations(result), result.Failures, result.Gaps)
	return nil
}

func objectNames(rendering *kube.Rendering) []string {
	var names []string
	for _, object := range rendering.Objects {
		names = append(names, object.Kind+" "+object.Name)
	}
	return names
}

// fieldOf follows "Kind name key key…", in which a list's item goes by its name or its index.
func fieldOf(t *testing.T, rendering *kube.Rendering, path string) kube.Field {
	t.Helper()
	steps := strings.Fields(path)
	var field kube.Field
	for _, object := range rendering.Objects {
		if object.Kind == steps[0] && object.Name == steps[1] {
			field = object.Root()
		}
	}
	for _, step := range steps[2:] {
		next := field.Get(step)
		for i, item := range field.Items() {
			if item.Get("name").Text() == step || string(rune('0'+i)) == step {
				next = item
			}
		}
		field = next
	}
	if field.Node == nil {
		t.Fatalf("%s: there is no %s among %q", rendering.Configuration, path, objectNames(rendering))
	}
	return field
}

func gapTexts(result *render.Result) string {
	var text strings.Builder
	for _, gap := range result.Gaps {
		text.WriteString(gap.Subject + ": " + gap.Reason + "\n")
	}
	return text.String()
}

func wantHolds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
