package bot

import (
	"context"
	"slices"

	"crosscheck/internal/forge"
)

// maxEarlierHeads bounds the work on a pull request that is rebased every day.
const maxEarlierHeads = 20

// recallHeads finds the heads that force pushes replaced, whose claims still count. The index has
// them; after its loss, the summary and the forge's own record do.
func (p *pass) recallHeads(ctx context.Context) error {
	known, reviewed := p.record.EarlierHeads, p.record.Siblings != ""
	if reviewed && p.record.Head == p.head {
		return p.keepHeads(ctx, known, nil)
	}
	found := []string{p.record.Head, p.pull.HeadCommit}
	if !reviewed {
		recorded, err := p.Forge.EarlierHeads(ctx, p.repo, p.number)
		if err != nil && !forge.Lasting(err) {
			return err
		}
		_, memory := p.summary()
		found = slices.Concat(memory.Heads, recorded, found)
	}
	return p.keepHeads(ctx, known, found)
}

// keepHeads adds to the known heads those that the head's own history does not hold.
func (p *pass) keepHeads(ctx context.Context, known, found []string) error {
	var heads []string
	for _, head := range slices.Concat(known, found) {
		if head != p.head && head != "" && !slices.Contains(heads, head) {
			heads = append(heads, head)
		}
	}
	heads = heads[max(0, len(heads)-maxEarlierHeads):]
	gone, err := p.workspace.mirror.Pin(ctx, p.workspace.remote, heads...)
	if err != nil {
		return err
	}
	p.record.EarlierHeads = nil
	for _, head := range heads {
		if slices.Contains(gone, head) {
			continue
		}
		inHistory := false
		if !slices.Contains(known, head) {
			if inHistory, err = p.workspace.IsAncestor(ctx, head, p.head); err != nil {
				return err
			}
		}
		if inHistory {
			_ = p.workspace.mirror.Unpin(ctx, head) // A pin that stays costs only disk.
		} else {
			p.record.EarlierHeads = append(p.record.EarlierHeads, head)
		}
	}
	return nil
}
