package review

import (
	"context"
	"fmt"

	"crosscheck/internal/claims"
	"crosscheck/internal/finding"
)

type ownClaimsKey struct{}

// Claims is what the change claims and touches since its merge base.
func (c *Change) Claims() (claims.Set, error) {
	return Memo(c.Merge, ownClaimsKey{}, func() (claims.Set, error) {
		return claims.InDiff(c.Repo, c.ForkCommit, c.HeadCommit, c.OwnDiff, c.Config.Versions.Patterns), nil
	})
}

type neighboursKey struct{}

type neighbours struct {
	siblings []Sibling
	gaps     []finding.Gap
}

// Neighbours lists the siblings that share a file or a supply of values with the change, each
// with its Claims. One that cannot be read is a gap, so that it never holds up this change.
func (c *Change) Neighbours(ctx context.Context) ([]Sibling, []finding.Gap, error) {
	found, err := Memo(c.Merge, neighboursKey{}, func() (neighbours, error) {
		var found neighbours
		own, err := c.Claims()
		if err != nil {
			return found, err
		}
		for _, sibling := range c.Siblings {
			if sibling.Claims == nil {
				set, err := claims.Of(ctx, c.Repo, c.BaseCommit, sibling.Commit, c.Config.Versions.Patterns)
				if err != nil {
					found.gaps = append(found.gaps, sibling.Gap(err.Error()))
					continue
				}
				sibling.Claims = &set
			}
			if own.Meets(*sibling.Claims) {
				found.siblings = append(found.siblings, sibling)
			}
		}
		return found, context.Cause(ctx)
	})
	return found.siblings, found.gaps, err
}

// Name is how prose refers to the sibling.
func (s Sibling) Name() string { return fmt.Sprintf("#%d", s.Number) }

// Gap says that the sibling was not compared with the change, and why.
func (s Sibling) Gap(reason string) finding.Gap {
	return finding.Gap{Subject: "pull request " + s.Name(), Reason: reason}
}
