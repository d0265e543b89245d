package program

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source/dockerfile"
	"crosscheck/internal/source/golang"
)

// candidate is one guess at how an image is built: by a Dockerfile, from a main package, or, with
// neither, by means that leave only the container's command to go on.
type candidate struct {
	build build
	main  string
	// confidence is Error when the repository says that it builds this image, or names it so.
	confidence finding.Severity
	at         finding.Position
}

// maxCandidates bounds the Dockerfiles that are tried for one container.
const maxCandidates = 8

// candidates lists the ways in which the repository may build an image, the likeliest first.
// There are none for somebody else's. A declared image is known to be this repository's.
func (x *Index) candidates(ref Reference, declared bool) []candidate {
	if importPath, isKo := strings.CutPrefix(ref.Repository, "ko://"); isKo {
		if main, found := golang.MainDir(x.tree, importPath); found {
			return []candidate{{main: main, confidence: finding.Error, at: x.at(main, 0)}}
		}
		return nil
	}
	if len(x.dockerfiles)+len(x.manifests) == 0 && !declared {
		return nil
	}
	var found []candidate
	for _, recipe := range x.recipes().images {
		if sameImage(recipe.image, ref) {
			found = append(found, candidate{recipe.build, recipe.main, finding.Error, recipe.Position})
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return rank(a) - rank(b) })
	who := x.recognise(ref)
	if declared {
		who.kin = true
	}
	found = append(found, x.namedFor(who)...)
	if declared && who.whole == finding.Off {
		who.whole = finding.Warning
		if len(found) == 0 {
			who.whole = finding.Error
		}
	}
	if who.whole != finding.Off {
		found = append(found, x.principal(who)...)
	}
	var distinct []candidate
	for _, c := range found {
		if len(distinct) < maxCandidates && !slices.ContainsFunc(distinct, func(d candidate) bool { return d.build == c.build && d.main == c.main }) {
			distinct = append(distinct, c)
		}
	}
	if who.whole != finding.Off || who.kin {
		distinct = append(distinct, candidate{confidence: max(who.whole, finding.Warning), at: who.at})
	}
	return distinct
}

var sideVariant = regexp.MustCompile(`(?i)windows|debug|dev\b|test|dapper|tilt|bundle|catalog|base`)

// rank puts Dockerfiles for other platforms and for development last.
func rank(c candidate) int {
	if sideVariant.MatchString(path.Base(c.build.dockerfile)+" "+c.build.target) || auxiliary(c.build.dockerfile) {
		return 1
	}
	return 0
}

// sameImage allows for another registry and account, as mirrors have, unless the name is a common one.
func sameImage(built, used Reference) bool {
	if !sameName(built.name(), used.name()) {
		return false
	}
	ours, theirs := built.owners(), used.owners()
	return !generic(used.name()) || len(theirs) == 0 || slices.ContainsFunc(ours, func(owner string) bool { return slices.Contains(theirs, owner) })
}

// recognition is what an image's name has in common with the repository's own names.
type recognition struct {
	name string
	// whole is how sure it is that the image is the project's principal one, and Off if it is not.
	whole finding.Severity
	// kin is true when it is, or seems, one of the project's images.
	kin bool
	// parts are its name less the project's: agent for widget-agent.
	parts []string
	// dir is the project's folder.
	dir string
	at  finding.Position
}

func (x *Index) recognise(ref Reference) recognition {
	who := recognition{name: ref.name(), dir: "."}
	claim := func(confidence finding.Severity, dir string, at finding.Position) {
		if confidence > who.whole {
			who.whole, who.dir, who.at = confidence, dir, at
		}
	}
	under := func(name string) bool {
		return slices.ContainsFunc(ref.owners(), func(owner string) bool { return sameName(owner, name) })
	}
	for _, p := range x.projects() {
		if auxiliary(p.file) {
			continue
		}
		for _, name := range p.names {
			rest, extends := without(who.name, name)
			switch {
			case sameName(name, who.name) && (!generic(name) || under(p.owner) || len(ref.owners()) == 0):
				claim(finding.Error, p.dir(), x.at(p.file, 0))
			case generic(name):
				continue
			case extends:
				who.parts = append(who.parts, rest)
			case !under(name):
				continue
			}
			who.kin = true
		}
		who.kin = who.kin || under(p.owner)
	}
	for _, recipe := range x.recipes().published {
		if sameImage(recipe.image, ref) {
			claim(finding.Warning, ".", recipe.Position)
		}
	}
	for _, chart := range x.productCharts() {
		name := chart.name
		if rest, extends := without(who.name, name); generic(name) {
			continue
		} else if extends {
			who.kin, who.parts = true, append(who.parts, rest)
		} else if sameName(name, who.name) {
			claim(finding.Warning, ".", x.at(chart.file, 0))
		}
		who.kin = who.kin || under(name)
	}
	// A bare common name is a placeholder for the project's own image, such as controller:latest.
	if len(ref.owners()) == 0 && generic(who.name) && plain(who.name) != "kubectl" {
		claim(finding.Warning, ".", finding.Position{})
	}
	if slices.ContainsFunc(who.parts, func(part string) bool { return part == "operator" || part == "controller" || part == "manager" }) {
		claim(finding.Warning, ".", finding.Position{})
	}
	return who
}

type namedChart struct{ file, name string }

// readProductCharts finds none among many charts: such a repository only deploys what others build.
func (x *Index) readProductCharts() []namedChart {
	if len(x.charts) > 2 {
		return nil
	}
	var charts []namedChart
	for _, file := range x.charts {
		charts = append(charts, namedChart{file, document(x.read(file)).Get("name").Text()})
	}
	return charts
}

// namedFor finds the Dockerfiles, stages and main packages that carry the image's name.
func (x *Index) namedFor(who recognition) (found []candidate) {
	confidence := finding.Warning
	if who.kin {
		confidence = finding.Error
	} else if generic(who.name) {
		return nil
	}
	names := append([]string{who.name}, who.parts...)
	isNamed := func(label string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return sameName(name, label) })
	}
	for _, name := range x.dockerfiles {
		match := dockerfileName.FindStringSubmatch(path.Base(name))
		folder := path.Dir(name)
		if base := path.Base(folder); base == "docker" || base == "build" || base == "image" {
			folder = path.Dir(folder)
		}
		if isNamed(match[1]+match[2]) || isNamed(path.Base(folder)) && match[1]+match[2] == "" {
			found = append(found, candidate{build: build{dockerfile: name}, confidence: confidence, at: x.at(name, 0)})
		} else if who.kin && path.Dir(name) == who.dir {
			for _, stage := range dockerfile.Parse(x.read(name)).Stages {
				if isNamed(stage.Name) && slices.ContainsFunc(stage.Instructions, starts) {
					found = append(found, candidate{build: build{dockerfile: name, target: stage.Name}, confidence: confidence, at: x.at(name, stage.Line)})
				}
			}
		}
	}
	// widget-operator may be built somewhere below operator/.
	below := slices.DeleteFunc(slices.Clone(x.dockerfiles), func(name string) bool {
		return auxiliary(name) || rank(candidate{build: build{dockerfile: name}}) > 0 || !slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool {
			return slices.ContainsFunc(who.parts, func(part string) bool { return sameName(part, folder) })
		})
	})
	if len(found) == 0 && len(below) == 1 {
		found = append(found, candidate{build: build{dockerfile: below[0]}, confidence: confidence, at: x.at(below[0], 0)})
	}
	if len(found) > 0 || who.whole != finding.Off && len(x.principal(who)) > 0 {
		return found
	}
	for _, main := range x.mains() {
		if isNamed(path.Base(main)) && !auxiliary(main+"/") && (who.kin || path.Base(path.Dir(main)) == "cmd") {
			found = append(found, candidate{main: main, confidence: confidence, at: x.at(main, 0)})
		}
	}
	return found
}

func starts(instruction dockerfile.Instruction) bool {
	return instruction.Name == "ENTRYPOINT" || instruction.Name == "CMD"
}

// principal lists the Dockerfiles that may build a project's principal image.
func (x *Index) principal(who recognition) (found []candidate) {
	for _, name := range x.dockerfiles {
		dir := path.Dir(name)
		if auxiliary(name) && dir != who.dir || who.dir != "." && dir != "." && !strings.HasPrefix(dir+"/", who.dir+"/") {
			continue
		}
		c := candidate{build: build{dockerfile: name}, confidence: who.whole, at: x.at(name, 0)}
		if rank(c) > 0 {
			continue
		}
		if len(found) > 0 && dir != path.Dir(found[0].build.dockerfile) {
			c.confidence = min(c.confidence, finding.Warning)
		}
		if dir == who.dir && len(found) > 0 && path.Dir(found[0].build.dockerfile) != dir {
			c.confidence = who.whole
			found = slices.Insert(found, 0, c)
			continue
		}
		found = append(found, c)
	}
	return found
}

// binary finds the Go package that a binary of the given name is built from.
func (x *Index) binary(name string) (main string, at finding.Position, found bool) {
	var recipes []binaryRecipe
	for _, recipe := range x.recipes().binaries {
		if sameName(recipe.name, name) && !auxiliary(recipe.main+"/") {
			recipes = append(recipes, recipe)
		}
	}
	if len(recipes) > 0 && !slices.ContainsFunc(recipes, func(r binaryRecipe) bool { return r.main != recipes[0].main }) {
		return recipes[0].main, recipes[0].Position, true
	}
	mains := slices.DeleteFunc(x.shipped(), func(main string) bool { return !sameName(x.mainName(main), name) })
	if len(mains) == 1 {
		return mains[0], x.at(mains[0], 0), true
	}
	return "", at, false
}

// shipped lists the main packages that are not tools, tests or examples.
func (x *Index) shipped() []string {
	return slices.DeleteFunc(slices.Clone(x.mains()), func(main string) bool { return auxiliary(main + "/") })
}

// principalMain is the only main package that ships, or the one in a module's usual place.
func (x *Index) principalMain() (main string, only, found bool) {
	mains := x.shipped()
	if len(mains) == 1 {
		return mains[0], true, true
	}
	for _, usual := range []string{".", "cmd", "cmd/manager", "cmd/operator", "cmd/controller"} {
		if slices.Contains(mains, usual) {
			return usual, false, true
		}
	}
	return "", false, false
}
