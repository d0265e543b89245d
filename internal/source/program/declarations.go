package program

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/source"
)

// document parses the first document of a YAML file; one that is broken has no fields.
func document(text string) kube.Field {
	var root yaml.Node
	if yaml.Unmarshal([]byte(text), &root) != nil || len(root.Content) == 0 {
		return kube.Field{}
	}
	return kube.Field{Node: root.Content[0]}
}

var placeholder = regexp.MustCompile(`\$?\{\{-?\s*(.*?)\s*-?\}\}|\$\{(\w+)(?::?-([^}]*))?\}`)

// fill replaces each template expression by its value, its default or a hole.
func fill(text string, values map[string]string) string {
	return placeholder.ReplaceAllStringFunc(text, func(expression string) string {
		match := placeholder.FindStringSubmatch(expression)
		return cmp.Or(values[match[1]], match[3], source.Hole)
	})
}

// declarations reads goreleaser, ko, Skaffold and Compose files, whose keys do not overlap.
func (r *recipeReader) declarations(name, text string) {
	root, dir := document(text), path.Dir(name)
	at := func(field kube.Field) finding.Position { return r.at(name, field.Node.Line) }
	values := map[string]string{".ProjectName": root.Get("project_name").Text()}
	if projects := r.projects(); values[".ProjectName"] == "" && len(projects) > 0 && len(projects[0].names) > 0 {
		values[".ProjectName"] = projects[0].names[0]
	}
	mainOf := func(entry kube.Field) (string, bool) {
		within := cmp.Or(entry.Get("dir").Text(), entry.Get("working_dir").Text())
		if main, found := r.mainPackage(path.Join(dir, within), entry.Get("main").Text()); found {
			return main, true
		}
		return r.mainPackage(within, entry.Get("main").Text())
	}
	builds := map[string]string{}
	for _, entry := range root.Get("builds").Items() {
		if main, found := mainOf(entry); found {
			binary := fill(cmp.Or(entry.Get("binary").Text(), entry.Get("id").Text(), values[".ProjectName"]), values)
			r.found.binaries = append(r.found.binaries, binaryRecipe{at(entry), path.Base(binary), main})
			builds[entry.Get("id").Text()], builds[""] = main, cmp.Or(builds[""], main)
		}
	}
	for _, entry := range slices.Concat(root.Get("dockers").Items(), root.Get("dockers_v2").Items()) {
		flags, _ := splitFlags(entry.Get("build_flag_templates").Texts(), dockerValuedFlags)
		b := build{
			dockerfile: inTree(cmp.Or(entry.Get("dockerfile").Text(), "Dockerfile"), dir), context: dir,
			target: last(flags["target"]), args: fill(strings.Join(flags["build-arg"], "\n"), values),
		}
		for _, image := range slices.Concat(entry.Get("image_templates").Texts(), entry.Get("images").Texts()) {
			r.declareImages(at(entry), []string{fill(image, values)}, b)
		}
	}
	for _, entry := range root.Get("kos").Items() {
		main := builds[entry.Get("build").Text()]
		if entry.Get("main").Exists() || main == "" {
			main, _ = mainOf(entry)
		}
		for _, image := range append(entry.Get("repositories").Texts(), entry.Get("repository").Text()) {
			if main != "" && image != "" {
				r.found.images = append(r.found.images, imageRecipe{Position: at(entry), image: ParseReference(fill(image, values)), main: main})
			}
		}
	}
	for _, artifact := range root.Get("build", "artifacts").Items() {
		context, image := inTree(artifact.Get("context").Text(), dir), artifact.Get("image").Text()
		if main, found := r.mainPackage(context, artifact.Get("ko", "main").Text()); found && artifact.Get("ko").Exists() {
			r.found.images = append(r.found.images, imageRecipe{Position: at(artifact), image: ParseReference(image), main: main})
			continue
		}
		r.declareImages(at(artifact), []string{image}, declaredBuild(context, artifact.Get("docker")))
	}
	for _, service := range root.Get("services").Entries() {
		if how := service.Get("build"); how.Exists() {
			context := inTree(cmp.Or(how.Text(), how.Get("context").Text()), dir)
			r.declareImages(at(service), []string{fill(service.Get("image").Text(), nil)}, declaredBuild(context, how))
		}
	}
}

// declaredBuild reads the fields that Compose and Skaffold share.
func declaredBuild(context string, how kube.Field) build {
	args := how.Get("args").Texts()
	for _, key := range []string{"args", "buildArgs"} {
		for name, value := range how.Get(key).Entries() {
			args = append(args, name+"="+fill(value.Text(), nil))
		}
	}
	return build{
		dockerfile: inTree(cmp.Or(how.Get("dockerfile").Text(), "Dockerfile"), context), context: context,
		target: how.Get("target").Text(), args: strings.Join(args, "\n"),
	}
}

// workflow reads the image builds of a GitHub or Gitea workflow.
func (r *recipeReader) workflow(name, text string) {
	if !buildWord.MatchString(text) {
		return
	}
	root := document(text)
	for _, job := range root.Get("jobs").Entries() {
		for _, values := range matrix(job.Get("strategy", "matrix")) {
			env := map[string]source.Value{}
			for _, scope := range []kube.Field{root, job} {
				for key, value := range scope.Get("env").Entries() {
					values["env."+key] = fill(value.Text(), values)
					env[key] = source.Partial(values["env."+key])
				}
			}
			r.steps(name, job, values, env)
		}
	}
}

// maxMatrix bounds the combinations of one job that are read.
const maxMatrix = 40

// matrix gives the values of each row that a job's matrix lists; combinations are not formed.
func matrix(field kube.Field) []map[string]string {
	var rows []map[string]string
	for key, list := range field.Entries() {
		for _, item := range list.Items() {
			prefix := "matrix." + key + "."
			if key == "include" {
				prefix = "matrix."
			}
			row := map[string]string{"matrix." + key: item.Text()}
			for name, value := range item.Entries() {
				row[prefix+name] = value.Text()
			}
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return []map[string]string{{}}
	}
	return rows[:min(len(rows), maxMatrix)]
}

func (r *recipeReader) steps(name string, job kube.Field, values map[string]string, env map[string]source.Value) {
	var described []string // The images that a metadata step names, for a later build step.
	for _, step := range job.Get("steps").Items() {
		at := r.at(name, step.Node.Line)
		input := func(key string) string { return strings.TrimSpace(fill(step.Get("with", key).Text(), values)) }
		list := func(key string) []string {
			return strings.FieldsFunc(strings.ReplaceAll(input(key), "name=", ""), func(c rune) bool { return c == ',' || c == '\n' })
		}
		switch action := step.Get("uses").Text(); {
		case strings.Contains(action, "metadata-action"):
			described = list("images")
		case strings.Contains(action, "build-push-action") || strings.Contains(action, "buildah-build"):
			b := build{context: inTree(input("context"), "."), target: input("target"), args: input("build-args")}
			b.dockerfile = inTree(cmp.Or(input("file"), input("containerfiles"), path.Join(b.context, "Dockerfile")), ".")
			tags := slices.DeleteFunc(slices.Concat(list("image"), list("tags")), func(tag string) bool { return tag == source.Hole })
			if len(tags) == 0 {
				tags = described
			}
			r.declareImages(at, tags, b)
		case buildWord.MatchString(step.Get("run").Text()):
			r.script(source.ScriptAt(at, fill(step.Get("run").Text(), values)), inTree(step.Get("working-directory").Text(), "."), env)
		}
	}
}
