package bot

import (
	"encoding/base64"
	"fmt"
	"regexp"

	"crosscheck/internal/bot/conversation"
	"crosscheck/internal/finding"
)

// A marker is the first line of a comment, and counts only on one that the bot wrote. Released
// markers are never changed; a later version gets a new number and is still found as the bot's.
//
//	<!-- crosscheck:summary v1 BASE64-OF-JSON -->
//	<!-- crosscheck:finding v1 FINGERPRINT RULE STATE -->
var (
	summaryMarker = regexp.MustCompile(`^<!-- crosscheck:summary v\d+ ([A-Za-z0-9+/=]*)[^\n]*?-->\s*`)
	findingMarker = regexp.MustCompile(`^<!-- crosscheck:finding v\d+ ([0-9a-f]+) (\S+) (\S+)[^\n]*?-->\s*`)
)

// memory is what a summary carries over to the next. On Gitea any writer can edit it, so it
// holds nothing that could excuse a finding.
type memory struct {
	Heads  []string            `json:"heads,omitempty"`
	Open   []remembered        `json:"open,omitempty"`
	Fixed  []remembered        `json:"fixed,omitempty"`
	Ledger conversation.Sealed `json:"ledger,omitzero"`
}

type remembered struct {
	Fingerprint finding.Fingerprint `json:"id"`
	Rule        string              `json:"rule"`
	Title       string              `json:"title"`
}

func (m memory) marker() string {
	return "<!-- crosscheck:summary v1 " + base64.StdEncoding.EncodeToString([]byte(encode(m))) + " -->\n"
}

func readSummary(body string) (m memory, isSummary bool) {
	match := summaryMarker.FindStringSubmatch(body)
	if match == nil {
		return memory{}, false
	}
	text, _ := base64.StdEncoding.DecodeString(match[1])
	return decode[memory](string(text)), true
}

// The states of an inline comment whose finding no longer counts. That of one whose finding does
// is a digest of what the comment says.
const (
	stateFixed  = "fixed"
	stateWaived = "waived"
)

// tag is an inline comment's marker.
type tag struct {
	fingerprint finding.Fingerprint
	rule, state string
}

func (t tag) marker() string {
	return fmt.Sprintf("<!-- crosscheck:finding v1 %s %s %s -->\n", t.fingerprint, t.rule, t.state)
}

func (t tag) open() bool { return t.state != stateFixed && t.state != stateWaived }

func readTag(body string) (t tag, text string, ok bool) {
	match := findingMarker.FindStringSubmatch(body)
	if match == nil {
		return tag{}, "", false
	}
	return tag{finding.Fingerprint(match[1]), match[2], match[3]}, body[len(match[0]):], true
}
