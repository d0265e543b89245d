package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source/golang/gocode"
)

// marker is one resource of a +kubebuilder:rbac comment. Markers are often out of date, so they
// never stand for a call: they only help to name the resource of one.
type marker struct {
	target
	verbs []string
	// function is the declaration that follows the comment.
	function *ast.FuncDecl
}

var (
	rbacMarker   = regexp.MustCompile(`\+kubebuilder:rbac:(\S+)`)
	markerOption = regexp.MustCompile(`(\w+)=(\{[^}]*\}|[^,]*)`)
	groupMarker  = regexp.MustCompile(`\+groupName=(\S+)`)
	pathMarker   = regexp.MustCompile(`\+kubebuilder:resource:.*\bpath="?([a-z0-9-]+)`)
)

// eachComment calls visit with the first group of each comment in a file that matches.
func eachComment(file *gocode.File, pattern *regexp.Regexp, visit func(pos token.Pos, text string)) {
	for _, group := range file.Syntax.Comments {
		for _, comment := range group.List {
			if strings.Contains(comment.Text, "+") {
				if parts := pattern.FindStringSubmatch(comment.Text); parts != nil {
					visit(comment.Pos(), parts[1])
				}
			}
		}
	}
}

func declarationAfter(file *gocode.File, pos token.Pos) ast.Decl {
	for _, decl := range file.Syntax.Decls {
		if decl.End() > pos {
			return decl
		}
	}
	return nil
}

func markersIn(code *gocode.Code) []marker {
	var markers []marker
	for _, pkg := range code.Packages {
		for _, file := range pkg.Files {
			eachComment(file, rbacMarker, func(pos token.Pos, text string) {
				options := map[string][]string{}
				for _, option := range markerOption.FindAllStringSubmatch(text, -1) {
					options[option[1]] = strings.Split(strings.NewReplacer(`"`, "", "{", "", "}", "", ",", ";").Replace(option[2]), ";")
				}
				function, _ := declarationAfter(file, pos).(*ast.FuncDecl)
				for _, group := range options["groups"] {
					if group == "core" {
						group = ""
					}
					for _, resource := range options["resources"] {
						if !strings.ContainsAny(group+resource, "*/") {
							markers = append(markers, marker{target{group, resource, true}, options["verbs"], function})
						}
					}
				}
			})
		}
	}
	return markers
}

// marked lists the custom resources that markers name.
func (c *catalog) marked(name string) []resources.Resource {
	var list []resources.Resource
	for _, m := range c.markers {
		if (m.resource == name || m.resource == resources.Pluralize(name)) && !resources.IsBuiltinGroup(m.group) {
			list = append(list, resources.Resource{Group: m.group, Plural: m.resource, Source: resources.Defined})
		}
	}
	return list
}

// markedTargets guesses the kinds of an object that is only known at run time: those that the
// markers on the function and its callers allow the verb on. The markers
// of a Reconcile method cover too much to say anything about one call.
func (m *machine) markedTargets(verb string) []target {
	var targets []target
	for f := m.frame; f != nil && f.function != nil; f = f.caller {
		decl := f.function.decl
		for _, marker := range m.catalog.markers {
			if decl != nil && marker.function == decl && decl.Name.Name != "Reconcile" && slices.Contains(marker.verbs, verb) && !resources.IsBuiltinGroup(marker.group) {
				targets = append(targets, marker.target)
			}
		}
	}
	return targets
}

func markedGroup(pkg *gocode.Package) (group string, known bool) {
	for _, file := range pkg.Files {
		eachComment(file, groupMarker, func(_ token.Pos, text string) { group, known = strings.Trim(text, `"`), true })
	}
	return group, known
}

// markedPlural is the plural that a type's marker gives it, or else the usual one.
func markedPlural(pkg *gocode.Package, declared *types.TypeName) string {
	plural := resources.Pluralize(declared.Name())
	for _, file := range pkg.Files {
		if file.Syntax.FileStart <= declared.Pos() && declared.Pos() < file.Syntax.FileEnd {
			eachComment(file, pathMarker, func(pos token.Pos, text string) {
				if decl := declarationAfter(file, pos); decl != nil && decl.Pos() <= declared.Pos() && declared.Pos() < decl.End() {
					plural = text
				}
			})
		}
	}
	return plural
}
