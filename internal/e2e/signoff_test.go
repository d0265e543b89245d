package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
)

const securitySignoff = "signoffs:\n  security: {paths: [policy], by: [" + writer + ", " + author + "], label: secure}\n"

func access(readers string) files { return files{"policy/access.txt": readers + "\n"} }

func TestSignoffByCommand(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		c := newChat(t, h, securitySignoff+"  docs: {paths: [manual]}\naliases: {/sec-pass: signoff security}\n").
			open(forgetest.Proposal{Files: access("one")}, forge.GateWaiting)
		labelled := func(want bool) {
			t.Helper()
			if labels := c.Read().Labels; slices.Contains(labels, "secure") != want {
				t.Errorf("the labels are %q", labels)
			}
		}
		wantText(t, c.Gate().Title, "security", writer)
		c.refused(author, "/crosscheck signoff security", "The author cannot")
		c.refused(forgetest.Owner, "/crosscheck signoff security", "Only `"+writer+"`")
		c.refused(writer, "/crosscheck signoff securty", "Did you mean `security`")
		c.refused(writer, "/crosscheck signoff docs", "Nothing in this pull request needs")
		c.refused(writer, "/crosscheck waive "+c.id("signoff")+" fine", "cannot be waived")
		c.obeyed(writer, "/sec-pass")
		c.want(forge.GatePassed)
		labelled(true)
		c.push(note("unrelated"), forge.GatePassed)
		c.push(access("two"), forge.GateWaiting)
		labelled(false)

		c.service.Stop()
		late := c.Comment(writer, "/crosscheck signoff security")
		c.Push("Slip something in", access("everyone"))
		c.service.Start()
		h.Await("the late sign-off's answer", func() bool { return len(c.Receipts(late)) > 0 })
		c.service.Settle()
		c.want(forge.GateWaiting)
		wantText(t, c.comment(fmt.Sprintf("reply v1 %d ", late)), "not what the summary showed")

		c.Merge()
		c.obeyed(writer, "/crosscheck signoff security")
		wantText(t, c.summary(), "Signed off", writer)
		labelled(true)
	})
}

func TestSignoffByApproval(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		c := newChat(t, h, securitySignoff).open(forgetest.Proposal{Files: access("one")}, forge.GateWaiting)
		c.service.Do(func() { c.Approve(forgetest.Owner) })
		c.want(forge.GateWaiting)
		// The bot never sees the approved commit as the head, and has to look at it afterwards.
		c.service.Stop()
		c.Approve(writer)
		c.Push("Add a note", note("unrelated"))
		c.service.Start()
		c.AwaitGate(forge.GatePassed)
		c.push(access("two"), forge.GateWaiting)
		c.service.Do(func() { c.Approve(writer) })
		c.want(forge.GatePassed)
		c.service.Do(func() { c.RequestChanges(writer) })
		c.want(forge.GateWaiting)
	})
}

func TestAnEditedSummaryGrantsNothing(t *testing.T) {
	h := onDouble(t)
	c := newChat(t, h, securitySignoff).open(forgetest.Proposal{Files: access("one")}, forge.GateWaiting)
	first := c.BotComments()[0]
	c.obeyed(writer, "/crosscheck signoff security")
	signed := c.summary()
	c.push(access("everyone"), forge.GateWaiting)
	c.service.Do(func() { c.EditComment(author, first.ID, signed) })
	c.want(forge.GateWaiting)
	c.service.Do(func() { c.EditComment(author, first.ID, reseal(t, signed, c.summary())) })
	c.want(forge.GateWaiting)
	wantText(t, c.summary(), "is needed from")
}

// reseal forges a summary whose ledger binds the old sign-off to what is awaited now.
func reseal(t *testing.T, signed, current string) string {
	awaited := func(summary string) (memory, fingerprint string) {
		var text []byte
		must(t, json.Unmarshal([]byte(`"`+strings.Fields(summary)[3]+`"`), &text))
		return string(text), regexp.MustCompile(`"security":\{"id":"(\w+)"`).FindStringSubmatch(string(text))[1]
	}
	memory, old := awaited(signed)
	_, now := awaited(current)
	forged, err := json.Marshal([]byte(strings.ReplaceAll(memory, old, now)))
	must(t, err)
	return strings.Replace(signed, strings.Fields(signed)[3], strings.Trim(string(forged), `"`), 1)
}

func TestAPromotionInheritsDecisions(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		repo := newChat(t, h, securitySignoff)
		repo.repo.Push("develop", "Branch off", note("develop"))
		waived := repo.open(forgetest.Proposal{Base: "develop", Files: merged(version("api", "1.0.0"), access("one"))}, forge.GateFailed)
		waived.obeyed(writer, "/crosscheck waive "+waived.id("version-collision")+" never published\n/crosscheck signoff security")
		waived.Squash()
		approved := repo.open(forgetest.Proposal{Base: "develop", Files: access("two")}, forge.GateWaiting)
		repo.service.Do(func() { approved.Approve(writer) })
		approved.Merge()

		promotion := repo.open(forgetest.Proposal{Branch: "develop"}, forge.GatePassed)
		wantText(t, promotion.summary(), fmt.Sprintf("in #%d", waived.Number), "never published", fmt.Sprintf("in #%d", approved.Number))
		promotion.push(access("unsigned"), forge.GateWaiting)
	})
}
