package claims

import (
	"path"
	"regexp"
	"strings"
)

// Scheme is a convention for numbering the entries of a folder.
type Scheme string

// The schemes. Their names are stored in indexes.
const (
	Migrate   Scheme = "golang-migrate"
	Flyway    Scheme = "flyway"
	Django    Scheme = "django"
	Rails     Scheme = "rails"
	Migration Scheme = "migration" // goose, and the many tools that number files as it does
	Document  Scheme = "document"  // ADRs and RFCs
	Custom    Scheme = "custom"
)

// An entry is one numbered thing in a folder. It may have several files, such as up and down.
type entry struct {
	scheme               Scheme
	folder, file, number string
	// title is the name after the number.
	title string
	// variant tells apart files that rightly share a number: a direction, a dialect, a language.
	variant string
}

const documentFolders = `(?i)(^|[/_-])(adrs?|rfcs?|rfds?|keps?|decisions?|decision[-_]?(records?|log)|proposals|enhancements)([_-][^/]*)?$`

// schemes are tried in order. A name has the groups series, number and title.
var schemes = []struct {
	scheme       Scheme
	folder, name *regexp.Regexp
}{
	{Migrate, nil, regexp.MustCompile(`^()(\d+)_(.*\.(?:up|down))\.\w+$`)},
	{Flyway, nil, regexp.MustCompile(`^([VU])(\d+(?:[._]\d+)*)__(.*)\.(?:sql|java|kt|scala|groovy|cql|py|sh)$`)},
	{Django, regexp.MustCompile(`(^|[/_])migrations(/\w+)?$`), regexp.MustCompile(`^()(\d{4})_([\w-]+)\.py$`)},
	{Rails, regexp.MustCompile(`(^|/)db/\w*migrate$`), regexp.MustCompile(`^()(\d+)_(.+)\.rb$`)},
	{Migration, regexp.MustCompile(`(?i)migrat|goose`), regexp.MustCompile(`^()(\d+)[_-]([^/]+?)(?:\.(?:sql|cql|go|js|ts|exs|py|rb|php)|/(?:up|migration)\.sql)$`)},
	{Document, nil, regexp.MustCompile(`(?i)^(adr|rfc)[-_ ]?(\d+)(?:[-_ ]([^/]+?))?(?:/(?:readme|index))?\.(?:md|mdx|rst|adoc)$`)},
	{Document, regexp.MustCompile(documentFolders), regexp.MustCompile(`(?i)^([a-z]{2,5}-)?(\d+)[-_ ]([^/]+?)(?:/(?:readme|index))?\.(?:md|mdx|rst|adoc|txt)$`)},
	// Here a short number is more likely a chapter's.
	{Document, regexp.MustCompile(`(?i)(^|/)(architecture|designs?|design-docs)$`), regexp.MustCompile(`^()(\d{4})-([^/]+)\.(?:md|rst|adoc)$`)},
}

var (
	gooseName = regexp.MustCompile(`^(\d+)_(.+)\.sql$`)
	// Two entries of one day do not collide.
	datedName = regexp.MustCompile(`^(?:[a-zA-Z]+[-_])?20\d\d(?:[-_][01]\d[-_]|[01]\d[0-3]\d[-_])`)
)

// entry reads a path as a numbered file, or as the main file of a numbered folder.
func (patterns Patterns) entry(file string) (entry, bool) {
	folder, name := path.Dir(file), path.Base(file)
	for _, p := range patterns {
		if p.Number != nil && p.covers(file) {
			number := firstGroup(p.Number.Regexp, name)
			_, title, _ := strings.Cut(strings.TrimSuffix(name, path.Ext(name)), number)
			return newEntry(Custom, folder, file, "", number, strings.TrimLeft(title, "-_ ")), canonical(number) != ""
		}
	}
	if !strings.ContainsAny(file, "0123456789") || isBorrowed(file) {
		return entry{}, false
	}
	if found, ok := builtInEntry(folder, name, file); ok {
		return found, true
	}
	return builtInEntry(path.Dir(folder), path.Base(folder)+"/"+name, file)
}

func builtInEntry(folder, name, file string) (entry, bool) {
	for _, s := range schemes {
		parts := s.name.FindStringSubmatch(name)
		if parts == nil || s.folder != nil && !s.folder.MatchString(folder) {
			continue
		}
		found := newEntry(s.scheme, folder, file, parts[1], parts[2], parts[3])
		dated := s.scheme != Migrate && datedName.MatchString(name)
		// A squashed Django migration takes the number of the first that it replaces.
		companion := strings.HasPrefix(found.title, "squashed") || strings.HasSuffix(name, "_test.go")
		// Zero is the number of templates, and of proposals that get theirs on acceptance.
		return found, !dated && !companion && canonical(found.number) != ""
	}
	return entry{}, false
}

// gooseEntry reads a file of a folder that is known to be goose's only by what its files say.
func gooseEntry(file string) (entry, bool) {
	parts := gooseName.FindStringSubmatch(path.Base(file))
	if parts == nil {
		return entry{}, false
	}
	return newEntry(Migration, path.Dir(file), file, "", parts[1], parts[2]), true
}

var variantSuffix = regexp.MustCompile(`(?:\.[a-zA-Z][\w-]*)+$|[_-](?:up|down|rollback|undo)$`)

func newEntry(scheme Scheme, folder, file, series, number, title string) entry {
	variant := variantSuffix.FindString(title)
	if scheme == Flyway {
		variant = ""
	}
	return entry{scheme, folder, file, number, strings.TrimSuffix(title, variant), strings.ToLower(series) + variant}
}

// rivals reports whether two files cannot both have their number.
func (e entry) rivals(other entry) bool {
	if e.folder != other.folder || e.variant != other.variant || e.file == other.file || canonical(e.number) != canonical(other.number) {
		return false
	}
	// 0007-cache-appendix.md belongs to 0007-cache.md.
	return e.scheme != Document || !strings.HasPrefix(e.title, other.title) && !strings.HasPrefix(other.title, e.title)
}

// isRefusedByTool reports whether a duplicate number stops the scheme's own tool.
func (s Scheme) isRefusedByTool() bool { return s == Migrate || s == Flyway || s == Rails }
