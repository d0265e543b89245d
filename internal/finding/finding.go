// Package finding is the vocabulary that rules, the engine and the reports share.
package finding

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
)

// Position is a line of a file. The zero Position means the pull request as a whole.
type Position struct {
	// Repo names a linked repository; empty means the one under review.
	Repo string
	// Commit is empty for the tree being judged. A rule sets it to point into another one,
	// such as a line that the change removed from the base.
	Commit string
	Path   string
	// Line counts from 1; 0 means the whole file.
	Line int
}

func (p Position) String() string {
	s := p.Path
	if p.Repo != "" {
		s = p.Repo + ":" + s
	}
	if p.Line > 0 {
		s += ":" + strconv.Itoa(p.Line)
	}
	return s
}

// Related is the other half of a finding, or a link of its evidence.
type Related struct {
	Position
	Message string
}

// Finding is one fault. Its texts are prose: see Code.
type Finding struct {
	// Rule is filled in by the engine.
	Rule     string
	Severity Severity
	Position
	// Title says what is wrong in one short line, without a full stop.
	Title string
	// Message shows both halves and says what will happen.
	Message string
	Related []Related
	Fix     *Fix
	Diagram *Diagram
	// Facts is a struct of the rule's own, published as the "facts" object of the JSON report.
	Facts    any
	Identity Identity
	// Subject ties the finding to an entry of the rule's coverage, if it has one.
	Subject string
}

// Fix tells the reader how to close a finding.
type Fix struct {
	Advice string
	// Edit, if set, is the exact change, which a forge may offer to apply.
	Edit *Edit
	// Snippet is text to add by hand where no exact edit is known.
	Snippet string
	// Language highlights the snippet.
	Language string
}

// Edit replaces the lines from Line to EndLine. Old and New have no final newline.
type Edit struct {
	Position
	EndLine int
	Old     string
	New     string
}

// Identity says which fault a finding is. It holds no line number and no commit id, so it
// survives a rebase. Fingerprints are stored in comments: a released rule never changes how it
// builds its identities.
type Identity struct {
	// Paths are the files that the fault belongs to. They are kept apart from Key so that the
	// engine can follow a file that the change moved or copied.
	Paths []string
	Key   string
}

// Fingerprint identifies a finding across pushes, in the CLI and the server alike.
type Fingerprint string

// ShortLength is the length of a fingerprint as people see and type it.
const ShortLength = 8

// Short is for display and commands; comparisons use the whole fingerprint.
func (f Fingerprint) Short() string { return string(f[:min(len(f), ShortLength)]) }

// Fingerprint hashes the rule and the identity.
func (f *Finding) Fingerprint() Fingerprint {
	var framed []byte
	for _, part := range append([]string{f.Rule, f.Identity.Key}, f.Identity.Paths...) {
		framed = fmt.Appendf(framed, "%d:%s", len(part), part)
	}
	sum := sha256.Sum256(framed)
	return Fingerprint(hex.EncodeToString(sum[:]))
}

// Positions lists every line that the finding shows, its own first.
func (f *Finding) Positions() []Position {
	positions := []Position{f.Position}
	for _, related := range f.Related {
		positions = append(positions, related.Position)
	}
	return positions
}
