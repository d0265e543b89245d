package bot

import (
	"context"
	"slices"
	"time"

	"crosscheck/internal/claims"
	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/store"
)

// idleAfter is how long a pull request lies untouched before it counts for less.
const idleAfter = 30 * 24 * time.Hour

// record is an open pull request as the index has it.
type record struct {
	Number                 int
	Head, Base, BaseCommit string
	standing
	claims indexedClaims
}

// standing is the stored part of a record that only the pull request's own task writes.
type standing struct {
	Created time.Time `json:"created"`
	// Active is when a person last did something. The bot's own comments do not count.
	Active   time.Time `json:"active"`
	Draft    bool      `json:"draft,omitempty"`
	Outsider bool      `json:"outsider,omitempty"`
	// EarlierHeads were the head before a force push, oldest first.
	EarlierHeads []string `json:"earlier_heads,omitempty"`
	// Siblings and Watchers are digests of what each were last told. Both are empty before the first review.
	Siblings string `json:"siblings,omitempty"`
	Watchers string `json:"watchers,omitempty"`
}

func (s standing) idle() bool { return time.Since(s.Active) > idleAfter }

// indexedClaims is what a head claims and touches.
type indexedClaims struct {
	claims.Set
	// Key is a digest of what the set was worked out from.
	Key string `json:"key"`
	// Unknown is true for a head that could not be analysed.
	Unknown bool `json:"unknown,omitempty"`
}

// seed is what a listing tells of a pull request.
func seed(pull forge.PullRequest) record {
	return record{
		Number: pull.Number, Head: pull.HeadCommit, Base: pull.BaseBranch,
		standing: standing{Created: pull.Created, Active: pull.Updated, Draft: pull.Draft, Outsider: pull.Fork},
	}
}

func (r record) row() store.Pull {
	return store.Pull{Number: r.Number, Head: r.Head, Base: r.Base, BaseCommit: r.BaseCommit, State: encode(r.standing), Claims: encode(r.claims)}
}

func recordOf(row store.Pull) record {
	return record{row.Number, row.Head, row.Base, row.BaseCommit, decode[standing](row.State), decode[indexedClaims](row.Claims)}
}

func records(rows []store.Pull) []record {
	all := make([]record, len(rows))
	for i, row := range rows {
		all[i] = recordOf(row)
	}
	return all
}

// recordIn gives the zero record for a pull request that the rows lack.
func recordIn(rows []store.Pull, number int) record {
	if i := slices.IndexFunc(rows, func(row store.Pull) bool { return row.Number == number }); i >= 0 {
		return recordOf(rows[i])
	}
	return record{}
}

// outcome is what a review concluded, and what that depended on. The zero outcome means none yet.
type outcome struct {
	Gate forge.Gate `json:"gate"`
	// Shown is true once the forge has the gate.
	Shown bool `json:"shown,omitempty"`
	// Findings and Waived map fingerprints to rules.
	Findings map[finding.Fingerprint]string `json:"findings,omitempty"`
	Waived   map[finding.Fingerprint]string `json:"waived,omitempty"`
	// LenientOn names the base branch if its configuration would let the pull request pass unreviewed.
	LenientOn string `json:"lenient_on,omitempty"`

	// At is when the pull request was read, and Updated what the forge then gave as its last change.
	At      time.Time `json:"at"`
	Updated time.Time `json:"updated"`
	Policy  string    `json:"policy"`
	Idle    bool      `json:"idle,omitempty"`
	// Inputs are the files and folders of the base on which the verdict depends.
	Inputs []string `json:"inputs,omitempty"`
	// Tags is a digest of the tags that name a claimed version.
	Tags string `json:"tags,omitempty"`
	// Watches is true if the review read another pull request or repository.
	Watches bool `json:"watches,omitempty"`
}

func (o outcome) exists() bool { return o.Gate.State != forge.GateAbsent }

func (b *Bot) outcomeOf(ctx context.Context, repo forge.Repo, r record) (outcome, error) {
	stored, err := b.Queue.Outcomes(ctx, b.key(repo), r.Head)
	for _, entry := range stored {
		if entry.Number == r.Number {
			return decode[outcome](entry.JSON), nil
		}
	}
	return outcome{}, err
}
