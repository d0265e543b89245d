package golang

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/git"
	"crosscheck/internal/kube/resources"
)

// maxManifestBytes bounds how much YAML is read in search of kinds and groups.
const maxManifestBytes = 24 << 20

var (
	definitionPath = regexp.MustCompile(`(?i)crd|customresourcedefinition|/definitions?/`)
	// bundleName matches a file that may hold definitions of any kind.
	bundleName = regexp.MustCompile(`crds|customresourcedefinitions|^crd\.`)
	rolePath   = regexp.MustCompile(`(?i)role|rbac`)
	// groupList matches the value of apiGroups, in flow or block style.
	groupList = regexp.MustCompile(`apiGroups:(?:\s*\[[^\]]*\]|(?:\s*-\s+[^\s:]+\s*\n)+)`)
	groupName = regexp.MustCompile(`[a-z0-9-]+(?:\.[a-z0-9-]+)+`)
)

// manifestFiles lists the YAML files whose path matches.
func manifestFiles(tree *git.Tree, pattern *regexp.Regexp) []string {
	var files []string
	for _, entry := range tree.Files() {
		if extension := path.Ext(entry.Path); (extension == ".yaml" || extension == ".yml") && !strings.HasPrefix(entry.Path, "vendor/") && pattern.MatchString(entry.Path) {
			files = append(files, entry.Path)
		}
	}
	return files
}

// readManifest returns "" for a file that cannot be read: without it, a kind is only less certain.
func (c *catalog) readManifest(file string) string {
	if c.bytesRead > maxManifestBytes {
		return ""
	}
	text, _ := c.tree.ReadText(file)
	c.bytesRead += len(text)
	return text
}

// readDefinitions reads the files that may define a kind or plural.
func (c *catalog) readDefinitions(name string) {
	stem := strings.ToLower(name)
	stem = stem[:max(len(stem)-3, min(len(stem), 3))] // Enough to match both policy and policies.
	c.unread = slices.DeleteFunc(c.unread, func(file string) bool {
		base := strings.ToLower(path.Base(file))
		if !strings.Contains(punctuation.Replace(base), stem) && !bundleName.MatchString(base) {
			return false
		}
		c.defined = append(c.defined, resources.Definitions(c.readManifest(file))...)
		return true
	})
}

// mentionedGroups lists the custom groups that the repository's roles and markers name.
func (c *catalog) mentionedGroups() []string {
	var groups []string
	for _, m := range c.markers {
		groups = append(groups, m.group)
	}
	for _, file := range manifestFiles(c.tree, rolePath) {
		for _, list := range groupList.FindAllString(c.readManifest(file), -1) {
			groups = append(groups, groupName.FindAllString(list, -1)...)
		}
	}
	slices.Sort(groups)
	return slices.DeleteFunc(slices.Compact(groups), resources.IsBuiltinGroup)
}

// spelledGroup finds the one mentioned group whose every word is in an import path, as
// gateway.example.io is in github.com/example/gateway/api/v1.
func (c *catalog) spelledGroup(importPath string) (group string, found bool) {
	most := 0
	for _, candidate := range c.groups() {
		switch present, missing := sharedWords(candidate, importPath); {
		case missing > 0 || present < most || present == 0:
		case present == most:
			found = false
		default:
			group, most, found = candidate, present, true
		}
	}
	return group, found
}

var punctuation = strings.NewReplacer("-", "", "_", "", ".", "")

// sharedWords counts the words of a group's name that a path or a method's name has, and lacks.
func sharedWords(group, text string) (present, missing int) {
	text = punctuation.Replace(strings.ToLower(text))
	for i, word := range strings.Split(group, ".") {
		switch word = punctuation.Replace(word); {
		case word == "", len(word) <= 3 && i > 0, word == "xk8s":
		case strings.Contains(text, word):
			present++
		default:
			missing++
		}
	}
	return present, missing
}

func affinity(group, text string) int {
	present, missing := sharedWords(group, text)
	return max(3*present-missing, 0)
}
