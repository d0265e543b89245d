package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/server/servertest"
)

const (
	author   = forgetest.Author
	writer   = "wanda"
	stranger = "sam"
)

// chat is a pull request that people talk to the bot on.
type chat struct {
	*forgetest.Pull
	t       *testing.T
	h       *forgetest.Harness
	repo    *forgetest.Repo
	service *servertest.Service
}

// newChat makes a repository with a package at 2.0.0, in which writer may write too.
func newChat(t *testing.T, h *forgetest.Harness, configuration string) *chat {
	c := &chat{t: t, h: h, service: servertest.Start(t, h)}
	c.repo = h.NewRepo("shop", merged(version("api", "2.0.0"), version("web", "2.0.0"), files{".crosscheck.yml": configuration}))
	c.repo.Grant(writer, forgetest.Write)
	return c
}

func merged(all ...files) files {
	whole := files{}
	for _, part := range all {
		maps.Copy(whole, part)
	}
	return whole
}

func (c *chat) open(proposal forgetest.Proposal, state forge.GateState) *chat {
	c.t.Helper()
	opened := *c
	opened.Pull = c.repo.Open(proposal)
	opened.AwaitGate(state)
	c.service.Settle()
	return &opened
}

func (c *chat) comment(marker string) string {
	var bodies []string
	for _, comment := range c.BotComments() {
		if strings.HasPrefix(comment.Body, "<!-- crosscheck:"+marker) {
			bodies = append(bodies, comment.Body)
		}
	}
	if len(bodies) > 1 {
		c.t.Errorf("%d comments are marked %s", len(bodies), marker)
	}
	return strings.Join(bodies, "")
}

func (c *chat) summary() string { return c.comment("summary ") }

// id is that of the summary's first finding of a rule.
func (c *chat) id(rule string) string {
	c.t.Helper()
	match := regexp.MustCompile("`" + rule + "` · `([0-9a-f]{8})`").FindStringSubmatch(c.summary())
	if match == nil {
		c.t.Fatalf("the summary has no finding of %s:\n%s", rule, c.summary())
	}
	return match[1]
}

// say comments, waits for the receipt, and checks it and the reply. With no parts there must be no reply.
func (c *chat) say(login, text string, receipt forge.Reaction, parts ...string) int64 {
	c.t.Helper()
	id := c.Comment(login, text)
	c.h.Await("the receipt of "+text, func() bool { return len(c.Receipts(id)) > 0 })
	c.service.Settle()
	reply := c.comment(fmt.Sprintf("reply v1 %d ", id))
	if got := c.Receipts(id); !slices.Equal(got, []forge.Reaction{receipt}) || len(parts) == 0 && reply != "" {
		c.t.Errorf("%s: %q got %v and the reply %q, want %s", login, text, got, reply, receipt)
	}
	wantText(c.t, reply, parts...)
	return id
}

func (c *chat) obeyed(login, text string, parts ...string) int64 {
	c.t.Helper()
	return c.say(login, text, forge.ThumbsUp, parts...)
}

func (c *chat) refused(login, text, reason string) {
	c.t.Helper()
	c.say(login, text, forge.Confused, reason)
}

func (c *chat) want(state forge.GateState) {
	c.t.Helper()
	wantGate(c.t, c.Pull, state)
}

func (c *chat) push(changed files, state forge.GateState) {
	c.t.Helper()
	c.Push("Change more", changed)
	c.AwaitGate(state)
	c.service.Settle()
}

var goingBack = forgetest.Proposal{Files: version("api", "1.0.0")}
