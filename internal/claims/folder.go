package claims

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/git"
)

// Folder is a folder of numbered files or of migrations, as it will be once a change is merged.
// It is put together from the two sides, so that a conflict in another file does not hide it.
type Folder struct {
	members []member
	order   graph
	// baseOrder leaves out the change's own migrations.
	baseOrder graph
}

type member struct {
	Claim
	// own is true for a file that the change adds or edits.
	own bool
}

// Holder is a file that has a claimed value too.
type Holder struct {
	Claim
	// InBase is false for a file of the change itself.
	InBase bool
}

// MergedFolder reads the folder of a claim of a number or a parent. The diff leads from the merge
// base to the head.
func MergedFolder(c Claim, base, head *git.Tree, diff *git.Diff, patterns Patterns) (*Folder, error) {
	folder := &Folder{order: graph{}, baseOrder: graph{}}
	replaced := map[string]bool{}
	for _, file := range diff.Files {
		// A file that both sides added stays twice, since one of the two has to give way.
		replaced[file.OldPath] = replaced[file.OldPath] || file.Status != git.Added
		if file.Status != git.Deleted && git.Within(file.Path, c.Scope) {
			if err := folder.add(c, head, git.Entry{Path: file.Path, Hash: file.Hash}, true, patterns); err != nil {
				return nil, err
			}
		}
	}
	for _, file := range base.Under(c.Scope) {
		if !replaced[file.Path] {
			if err := folder.add(c, base, file, false, patterns); err != nil {
				return nil, err
			}
		}
	}
	return folder, nil
}

func (f *Folder) add(like Claim, tree *git.Tree, file git.Entry, own bool, patterns Patterns) error {
	if like.Kind == Parent {
		if path.Ext(file.Path) != ".py" {
			return nil
		}
		text, err := tree.ReadText(file.Path)
		if found, ok := readRevision(text); ok {
			f.follow(found.id, found.parents, own)
			for _, parent := range found.parents {
				if !found.branches {
					f.members = append(f.members, member{Claim{Kind: Parent, Scope: like.Scope, Value: parent, Path: file.Path, Line: found.line, Name: found.id}, own})
				}
			}
		}
		return err
	}
	if like.Scheme == Django && path.Dir(file.Path) == like.Scope && path.Ext(file.Path) == ".py" {
		text, err := tree.ReadText(file.Path)
		if err != nil {
			return err
		}
		f.follow(moduleName(file.Path), djangoParents(text), own)
	}
	numbered, ok := patterns.entry(file.Path)
	if !ok && like.Scheme == Migration {
		numbered, ok = gooseEntry(file.Path)
	}
	if ok && numbered.folder == like.Scope {
		f.members = append(f.members, member{Claim{
			Kind: Number, Scope: like.Scope, Value: numbered.number, Path: file.Path, Name: numbered.title, Variant: numbered.variant, Content: file.Hash,
		}, own})
	}
	return nil
}

func (f *Folder) follow(name string, parents []string, own bool) {
	f.order[name] = append(f.order[name], parents...)
	if !own {
		f.baseOrder[name] = parents
	}
}

func moduleName(file string) string { return strings.TrimSuffix(path.Base(file), ".py") }

// Holders lists the files that collide with a claim, the base's first, but none that a merge
// migration has reconciled with it.
func (f *Folder) Holders(c Claim) []Holder {
	var holders []Holder
	for _, m := range slices.Backward(f.members) {
		if c.Collides(m.Claim) && !f.reconciles(c, m.Claim) {
			holders = append(holders, Holder{m.Claim, !m.own})
		}
	}
	return holders
}

func (f *Folder) reconciles(a, b Claim) bool {
	if a.Kind == Parent {
		return f.order.joins(a.Name, b.Name)
	}
	return a.Scheme == Django && a.Path != b.Path && f.order.joins(moduleName(a.Path), moduleName(b.Path))
}

// SharesNumbers reports whether this folder's numbers are ranks that many files share by design,
// as in 10-network and 10-users: a quarter of the base's files do, and at least four.
func (f *Folder) SharesNumbers(c Claim) bool {
	if c.Kind != Number || c.Scheme.isRefusedByTool() || c.Scheme == Django {
		return false
	}
	count, total, sharing := map[[2]string]int{}, 0, 0
	for _, m := range f.members {
		if !m.own {
			count[[2]string{canonical(m.Value), m.Variant}]++
			total++
		}
	}
	for _, files := range count {
		if files > 1 {
			sharing += files
		}
	}
	return sharing >= 4 && 4*sharing >= total
}

// Last is what a new entry comes after in the base: the highest number, or the newest revision
// that descends from the claimed parent.
func (f *Folder) Last(c Claim) string {
	last := c.Value
	if c.Kind == Parent {
		for _, head := range f.baseOrder.heads() {
			if f.baseOrder.ancestry(head)[c.Value] {
				last = head
			}
		}
		return last
	}
	last = ""
	for _, m := range f.members {
		if !m.own && Compare(m.Value, last) > 0 {
			last = m.Value
		}
	}
	return last
}
