package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	godiff "github.com/sourcegraph/go-diff/diff"
)

// maxFilesAtOnce is the size of the largest diff whose patches are all read in one process.
// Beyond it, as with a vendor update, most would be read for nothing.
const maxFilesAtOnce = 300

// Line is a line of a patch. Old is 0 for an added line, and New for a removed one.
type Line struct {
	Old, New int
	Text     string
}

// Patch is the change to one file, with the three lines of context that forges show.
// A binary file, a pure rename and a change of mode have no lines.
type Patch struct {
	Hunks [][]Line
}

type blobPair struct{ old, new string }

// Patch compares the lines of the file at a path. A file that did not change has an empty patch.
func (d *Diff) Patch(ctx context.Context, path string) (*Patch, error) {
	file, changed := d.File(path)
	if !changed || file.OldHash == file.Hash {
		return &Patch{}, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.patches == nil {
		d.patches = map[blobPair]*Patch{}
		if len(d.Files) <= maxFilesAtOnce {
			_ = d.loadPatches(ctx) // One missing blob fails them all; each is then read alone.
		}
	}
	pair := blobPair{file.OldHash, file.Hash}
	if d.patches[pair] == nil {
		if err := d.loadPatches(ctx, file.OldPath, file.Path); err != nil {
			return nil, fmt.Errorf("compare %s: %w", path, err)
		}
	}
	if d.patches[pair] == nil {
		// Git shows a file that became a link, or the reverse, as one removed and one added.
		d.patches[pair] = &Patch{}
		for _, half := range []blobPair{{old: file.OldHash}, {new: file.Hash}} {
			if patch := d.patches[half]; patch != nil {
				d.patches[pair].Hunks = append(d.patches[pair].Hunks, patch.Hunks...)
			}
		}
	}
	return d.patches[pair], nil
}

// loadPatches files each patch under its blob ids, which no odd path can confuse.
func (d *Diff) loadPatches(ctx context.Context, paths ...string) error {
	out, err := d.run(ctx, paths, "--patch", "--full-index", "--find-renames")
	if err != nil {
		return err
	}
	files, err := godiff.ParseMultiFileDiff([]byte(out))
	if err != nil {
		return err
	}
	for _, file := range files {
		for _, header := range file.Extended {
			if ids, ok := strings.CutPrefix(header, "index "); ok {
				before, after, _ := strings.Cut(strings.Fields(ids)[0], "..")
				d.patches[blobPair{blobID(before), blobID(after)}] = newPatch(file.Hunks)
			}
		}
	}
	return nil
}

func blobID(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

func newPatch(hunks []*godiff.Hunk) *Patch {
	patch := &Patch{}
	for _, hunk := range hunks {
		var lines []Line
		oldNumber, newNumber := int(hunk.OrigStartLine), int(hunk.NewStartLine)
		for text := range strings.Lines(string(hunk.Body)) {
			line := Line{Text: strings.TrimRight(text[1:], "\r\n")}
			if text[0] != '+' {
				line.Old = oldNumber
				oldNumber++
			}
			if text[0] != '-' {
				line.New = newNumber
				newNumber++
			}
			lines = append(lines, line)
		}
		patch.Hunks = append(patch.Hunks, lines)
	}
	return patch
}

// Added lists the lines that the patch adds.
func (p *Patch) Added() []Line {
	return slices.DeleteFunc(slices.Concat(p.Hunks...), func(line Line) bool { return line.Old != 0 })
}

// Removed lists the lines that the patch removes.
func (p *Patch) Removed() []Line {
	return slices.DeleteFunc(slices.Concat(p.Hunks...), func(line Line) bool { return line.New != 0 })
}

// Shows reports whether one hunk shows all the new lines from first to last, which is what a
// forge asks of a comment's anchor.
func (p *Patch) Shows(first, last int) bool {
	return first > 0 && slices.ContainsFunc(p.Hunks, func(hunk []Line) bool {
		has := func(number int) bool {
			return slices.ContainsFunc(hunk, func(line Line) bool { return line.New == number })
		}
		return has(first) && has(last)
	})
}

// OldLine maps a line of the new file to the old one, and gives 0 for an added line.
func (p *Patch) OldLine(number int) int {
	shift := 0
	for _, hunk := range p.Hunks {
		for _, line := range hunk {
			switch {
			case line.New == number:
				return line.Old
			case line.New > number:
				return number + shift
			case line.Old == 0:
				shift--
			case line.New == 0:
				shift++
			}
		}
	}
	return number + shift
}
