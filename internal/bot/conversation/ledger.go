package conversation

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/finding"
	"crosscheck/internal/forge"
	"crosscheck/internal/review"
	"crosscheck/rules/signoff"
)

// maxLedger keeps the ledger to a fraction of GitHub's limit on a comment.
const maxLedger = 12 << 10

// Sealed is a ledger as the summary's marker stores it. This format is released.
type Sealed struct {
	Data json.RawMessage `json:"data"`
	MAC  string          `json:"mac"`
}

// ledger records what each command was about, which the command's short words do not say: the
// whole fingerprint of a waiver, the content of a sign-off, the head of an override. It grants
// nothing by itself. Any writer can edit a summary on Gitea, so the ledger is sealed, and one that
// is damaged or lost counts as empty: waivers are then matched anew, and the rest lapses.
type ledger struct {
	// Head and Signoffs are what the summary shows.
	Head     shown            `json:"head"`
	Signoffs map[string]shown `json:"signoffs,omitempty"`
	// Text is a digest of the summary's visible text.
	Text string `json:"text"`
	// Accepted holds, by comment, one binding for each of its commands.
	Accepted map[int64][]binding `json:"accepted,omitempty"`
	Refused  []int64             `json:"refused,omitempty"`
	// Approved holds, by review, the sign-offs that the approved commit needed.
	Approved map[int64][]finding.Fingerprint `json:"approved,omitempty"`
}

// shown is a commit or a sign-off's fingerprint, and when the summary began to show it.
type shown struct {
	ID    string    `json:"id"`
	Since time.Time `json:"since"`
	// Triggers is a sign-off's, so that a promotion can inherit it.
	Triggers []finding.Fingerprint `json:"triggers,omitempty"`
}

func (s shown) at(written time.Time) bool { return s.ID != "" && !written.Before(s.Since) }

// binding is what one command was about.
type binding struct {
	// Target is a fingerprint, or the commit of an override. A waiver that has not met its finding
	// since the ledger was lost has only the short form.
	Target string `json:"target,omitempty"`
	// Reference is what a promise is tracked by.
	Reference string `json:"reference,omitempty"`
	// Withdrawn marks a waiver that was taken back, so that removing the unwaive does not revive it.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// show notes what the next summary shows, from a report to which no decision has been applied.
func (l *ledger) show(head string, report *review.Report) {
	since := func(was, is shown) shown {
		if was.ID == is.ID {
			is.Since = was.Since
		}
		return is
	}
	l.Head = since(l.Head, shown{ID: head})
	signoffs := map[string]shown{}
	for _, need := range needed(report) {
		signoffs[need.Name] = since(l.Signoffs[need.Name], shown{ID: string(need.fingerprint), Triggers: need.Triggers})
	}
	l.Signoffs = signoffs
}

// stamp dates what is about to be shown for the first time, to the second as the forges date comments.
func (l *ledger) stamp() {
	dated := func(s shown) shown {
		if s.Since.IsZero() {
			s.Since = time.Now().UTC().Truncate(time.Second)
		}
		return s
	}
	l.Head = dated(l.Head)
	for name, signoff := range l.Signoffs {
		l.Signoffs[name] = dated(signoff)
	}
}

// showedHead reports whether the summary showed the present head when a comment was written.
func (t *talk) showedHead(comment forge.Comment) bool {
	return t.ledger.Head.ID == t.Pull.HeadCommit && t.ledger.Head.at(comment.Created)
}

// need is a sign-off that a report waits for.
type need struct {
	signoff.Facts
	fingerprint finding.Fingerprint
}

func needed(report *review.Report) []need {
	var needs []need
	for _, f := range report.Findings {
		if facts, ok := f.Facts.(signoff.Facts); ok {
			needs = append(needs, need{facts, f.Fingerprint()})
		}
	}
	return needs
}

// mac ties a ledger to its pull request, by an id that survives the repository's renaming.
func (t *talk) mac(data []byte) string {
	mac := hmac.New(sha256.New, t.Key)
	fmt.Fprintf(mac, "crosscheck ledger %d %d\n%s", t.Pull.Repository.ID, t.Pull.Number, data)
	return hex.EncodeToString(mac.Sum(nil))
}

func textDigest(text string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(text)))
	return hex.EncodeToString(sum[:16])
}

func (t *talk) seal(text string) Sealed {
	if len(t.Key) == 0 {
		kept, _ := t.Summary(t.Comments) // It may be a service's, which has the key.
		return kept
	}
	t.ledger.stamp()
	t.ledger.Text = textDigest(text)
	for {
		data, _ := json.Marshal(t.ledger) // It holds only plain values.
		if len(data) <= maxLedger || !t.ledger.forget() {
			return Sealed{Data: data, MAC: t.mac(data)}
		}
	}
}

// forget drops the entry that is missed least. The receipts still say what was answered.
func (l *ledger) forget() bool {
	for name, signoff := range l.Signoffs {
		if len(signoff.Triggers) > maxTriggers {
			signoff.Triggers = signoff.Triggers[:maxTriggers]
			l.Signoffs[name] = signoff
			return true
		}
	}
	switch {
	case len(l.Refused) > 0:
		l.Refused = l.Refused[1:]
	case len(l.Approved) > 0:
		delete(l.Approved, slices.Min(slices.Collect(maps.Keys(l.Approved))))
	case len(l.Accepted) > 0:
		delete(l.Accepted, slices.Min(slices.Collect(maps.Keys(l.Accepted))))
	default:
		return false
	}
	return true
}

const maxTriggers = 20

func (t *talk) unseal(sealed Sealed, text string) ledger {
	var l ledger
	if len(t.Key) == 0 || !hmac.Equal([]byte(sealed.MAC), []byte(t.mac(sealed.Data))) || json.Unmarshal(sealed.Data, &l) != nil {
		l = ledger{}
	}
	if l.Text != textDigest(text) {
		// Someone has changed what people read, so nothing written up to now was about what the ledger says.
		l.Head, l.Signoffs = shown{}, nil
	}
	if l.Accepted == nil {
		l.Accepted = map[int64][]binding{}
	}
	if l.Approved == nil {
		l.Approved = map[int64][]finding.Fingerprint{}
	}
	return l
}
