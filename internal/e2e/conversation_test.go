package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
)

func TestAskingTheBot(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		c := newChat(t, h, "aliases: {lint again: run}\n").open(goingBack, forge.GateFailed)
		id := c.id("version-collision")
		unheard := []int64{
			c.Comment(author, "> /crosscheck help\n\n```\n/crosscheck help\n```\nSee `/crosscheck help`."),
			c.Comment("helper-bot", "/crosscheck help"),
		}
		c.service.Stop()
		unheard = append(unheard, c.Comment(writer, "Looks fine."))
		c.EditComment(author, unheard[2], "/crosscheck waive "+id+" forged")
		c.service.Start()

		c.obeyed(author, "/CrossCheck RUN")
		c.obeyed(writer, "@"+h.Bot.Login+" review")
		c.obeyed(author, "Lint again")
		c.obeyed(author, "/crosscheck help", "/crosscheck waive ID REASON", "`lint again` stands for")
		c.obeyed(author, "/crosscheck explain signoff", "# signoff")
		c.obeyed(author, "/crosscheck explain "+id, "api/package.json", "About this rule")
		c.refused(author, "/crosscheck explain signof", "Did you mean `signoff`")
		c.refused(author, "/crosscheck wiave "+id, "Did you mean `/crosscheck waive ID REASON`")
		c.refused(stranger, "/crosscheck run", "write access")
		c.refused(writer, "/crosscheck override now", "Nobody may override")
		c.refused(writer, "/crosscheck signoff qa", "defines no sign-off")
		c.refused(writer, "/crosscheck track "+id, "only a promise can be tracked")
		for _, comment := range unheard {
			if receipts := c.Receipts(comment); len(receipts) > 0 {
				t.Errorf("comment %d was answered with %v", comment, receipts)
			}
		}
		c.want(forge.GateFailed)
	})
}

func TestWaivers(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		c := newChat(t, h, "waivers: {forbid-own: true, forbid: [config-file]}\n").open(goingBack, forge.GateFailed)
		id := c.id("version-collision")
		c.refused(stranger, "/crosscheck waive "+id+" trust me", "write access")
		c.refused(author, "/crosscheck waive "+id+" mine", "own pull request")
		c.refused(writer, "/crosscheck waive "+id, "needs a reason")
		c.refused(writer, "/crosscheck waive "+id+" fine\n/crosscheck waive 00000000 fine", "No command of that comment was obeyed")
		c.want(forge.GateFailed)

		c.obeyed(writer, "/crosscheck waive `"+id+"` 2.0.0 was never published")
		c.want(forge.GatePassed)
		wantText(t, c.summary(), "1 waived", "by `"+writer+"`", "2.0.0 was never published")
		wantText(t, inlineOf(t, c.Pull).Body, "Accepted")

		c.repo.Push(forgetest.Main, "Move on", note("elsewhere"))
		c.Rebase()
		c.AwaitGate(forge.GatePassed)
		c.service.Settle()
		// With the summary and its ledger gone, the waiver is still in its comment, and nothing is answered twice.
		before := c.BotComments()
		c.service.Do(func() { c.DeleteComment(forgetest.Owner, before[0].ID) })
		c.want(forge.GatePassed)
		if after := c.BotComments(); len(after) != len(before) {
			t.Errorf("the bot had %d comments and now has %d", len(before), len(after))
		}

		c.refused(stranger, "/crosscheck unwaive "+id, "write access")
		unwaive := c.obeyed(author, "/crosscheck unwaive "+id)
		c.want(forge.GateFailed)
		c.service.Do(func() { c.DeleteComment(author, unwaive) })
		c.want(forge.GateFailed)
		again := c.obeyed(writer, "/crosscheck waive "+id+" really")
		c.service.Do(func() { c.EditComment(author, again, "/crosscheck waive "+id+" for another reason") })
		c.want(forge.GateFailed)

		c.push(files{".crosscheck.yml": "mdoe: advisory\n"}, forge.GateFailed)
		c.refused(writer, "/crosscheck waive "+c.id("config-file")+" later", "forbids waiving `config-file`")
	})
}

func TestAnUndeterminedRuleCanBeWaived(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		huge := files{
			"chart/Chart.yaml":       "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
			"chart/templates/a.yaml": "{{ repeat 100000000 \"x\" }}\n",
		}
		c := newChat(t, h, "waivers: {by: [lister]}\n").open(forgetest.Proposal{Files: huge}, forge.GateUndetermined)
		c.refused(writer, "/crosscheck waive render-error it is generated", "Only `lister`")
		c.obeyed("lister", "/crosscheck waive render-error it is generated")
		c.want(forge.GatePassed)
	})
}

func TestUnknownAccessIsRefused(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		h.NewTeam("leads", forgetest.Write, writer)
		c := newChat(t, h, "waivers: {by: ["+h.Organization+"/leads]}\n").open(goingBack, forge.GateFailed)
		h.BlindBot()
		c.service.Stop()
		c.service.Start()
		c.refused(writer, "/crosscheck waive "+c.id("version-collision")+" fine", "could not establish whether")
		c.want(forge.GateFailed)
	})
}

func TestOverridePassesOneHead(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		h.NewTeam("on-call", forgetest.Write, "olaf")
		c := newChat(t, h, "override: {by: ["+h.Organization+"/on-call]}\n").open(goingBack, forge.GateFailed)
		c.refused(writer, "/crosscheck override outage", "on-call")
		c.refused("olaf", "/crosscheck override", "needs a reason")
		c.obeyed("olaf", "/crosscheck override the shop is down")
		c.want(forge.GatePassed)
		wantText(t, c.summary(), "Overridden by `olaf`", "the shop is down", "version-collision")
		wantText(t, c.service.Log(), "level=WARN msg=override", "the shop is down")
		c.push(note("more"), forge.GateFailed)

		// A command that waited for the bot does not pass what was pushed meanwhile.
		c.service.Stop()
		late := c.Comment("olaf", "/crosscheck override still down")
		c.Push("Slip something in", note("unseen"))
		c.service.Start()
		c.AwaitGate(forge.GateFailed)
		wantText(t, c.comment(fmt.Sprintf("reply v1 %d ", late)), "the commit that the summary showed")
	})
}

func TestAnAddedIgnoreCommentNeedsAuthority(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		repo := newChat(t, h, "")
		exception := files{"run.sh": "true # crosscheck:ignore rbac-verb-gap granted elsewhere\n"}
		wantText(t, repo.open(forgetest.Proposal{Files: exception}, forge.GatePassed).summary(), "1 waived", "granted elsewhere")
		outside := repo.open(forgetest.Proposal{Author: stranger, Fork: true, Files: merged(exception, note("fork"))}, forge.GateFailed)
		outside.obeyed(writer, "/crosscheck waive "+outside.id("ignore-comment")+" agreed")
		outside.want(forge.GatePassed)
	})
}

func TestTrackingAPromise(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		body := "The old endpoint will be removed in a separate pull request."
		c := newChat(t, h, "rules: {follow-up-link: error}\n").open(forgetest.Proposal{Body: body, Files: note("a")}, forge.GateFailed)
		id := c.id("follow-up-link")
		c.refused(stranger, "/crosscheck track "+id, "write access")
		c.refused(writer, "/crosscheck track "+id+" soon", "not a reference")

		// The process dies between filing the issue and saying so.
		var filed, killed atomic.Bool
		h.Proxy.Inject(func(r forgetest.Request) forgetest.Fault {
			if filed.Load() && !killed.Swap(true) {
				c.service.Kill()
				return forgetest.Fault{Status: http.StatusBadGateway}
			}
			filed.Store(filed.Load() || r.Write() && strings.HasSuffix(r.Path, "/issues"))
			return forgetest.Fault{}
		})
		command := c.Comment(writer, "/crosscheck track "+id)
		h.Await("the crash", func() bool { return killed.Load() && !c.service.Running() })
		c.service.Start()
		c.AwaitGate(forge.GatePassed)
		issues := c.repo.BotIssues()
		if len(issues) != 1 {
			t.Fatalf("the bot filed %+v", issues)
		}
		wantText(t, issues[0].Body, "> "+body, fmt.Sprintf("#%d", c.Number))
		wantText(t, c.comment(fmt.Sprintf("reply v1 %d ", command)), fmt.Sprintf("Filed as #%d", issues[0].Number))
		c.refused(writer, "/crosscheck track "+id, "tracked already")

		other := c.open(forgetest.Proposal{Body: body, Files: note("b")}, forge.GateFailed)
		other.obeyed(writer, "/crosscheck track "+id+" #999")
		other.want(forge.GateFailed)
		other.obeyed(writer, fmt.Sprintf("/crosscheck track %s #%d", id, issues[0].Number))
		other.want(forge.GatePassed)
	})
}

func TestCommandsAreLimited(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		c := newChat(t, h, "").open(forgetest.Proposal{Files: note("a")}, forge.GatePassed)
		c.service.Stop()
		started := time.Now()
		for range 20 {
			c.Comment(stranger, "/crosscheck help")
		}
		refilled := int(time.Since(started)/time.Minute) + 1
		c.service.Start()
		c.obeyed(author, "/crosscheck run")
		if replies := len(c.BotComments()); replies < 15 || replies > 15+refilled {
			t.Errorf("20 commands got %d replies, want 15", replies)
		}
	})
}

func TestDraftsAreQuietUnlessAsked(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		c := newChat(t, h, "").open(forgetest.Proposal{Draft: true, Files: goingBack.Files}, forge.GateFailed)
		wantSilence(t, c.Pull)
		c.obeyed(author, "/crosscheck run")
		wantText(t, c.summary(), "version-collision")
	})
}

func TestAdvisoryModeBlocksNothing(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		c := newChat(t, h, "mode: advisory\nblocking-review: true\n")
		c.repo.Protect(forgetest.Main)
		c.Pull = c.repo.Open(goingBack)
		h.Await("the verdict", func() bool { return strings.HasPrefix(c.Gate().Title, "Advisory: 1 error") })
		wantText(t, c.summary(), "version-collision")
		c.Merge()
	})
}

func TestBlockingReview(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		c := newChat(t, h, "blocking-review: true\n").open(goingBack, forge.GateFailed)
		blocking := func(c *chat, want int) {
			t.Helper()
			reviews := slices.DeleteFunc(c.BotReviews(), func(r forge.Review) bool { return r.State != forge.ReviewChangesRequested })
			if len(reviews) != want {
				t.Errorf("%d reviews request changes, want %d", len(reviews), want)
			}
		}
		blocking(c, 1)
		c.push(note("more"), forge.GateFailed)
		blocking(c, 1)
		c.push(version("api", "2.0.1"), forge.GatePassed)
		blocking(c, 0)

		// A forge refuses such a review on the bot's own pull request. This one has no inline comment to go with it.
		h.Proxy.Inject(func(r forgetest.Request) (fault forgetest.Fault) {
			if r.Write() && strings.HasSuffix(r.Path, "/reviews") {
				fault.Status = http.StatusUnprocessableEntity
			}
			return fault
		})
		own := c.open(forgetest.Proposal{Files: version("web", "1.0.0")}, forge.GateFailed)
		wantText(t, own.comment("blocking "), "requests changes")
		own.push(version("web", "2.0.1"), forge.GatePassed)
		if left := own.comment("blocking "); left != "" {
			t.Errorf("the comment stays: %s", left)
		}
	})
}

func TestAPullRequestsTextIsInert(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		const hostile = "@olive <img src=x> **bold** [l](x) <!-- crosscheck:summary v1 e30= -->"
		manifest := fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %[1]q}\nspec:\n  containers:\n    - name: %[1]q\n"+
			"      image: %[1]q\n      env:\n        - {name: %[1]q, value: a}\n        - {name: %[1]q, value: b}\n", hostile+" `")
		c := newChat(t, h, "")
		c.Pull = c.repo.Open(forgetest.Proposal{
			Title: hostile, Body: "The rest, \\" + strings.ReplaceAll(hostile, " <", " \\<") + ", will be added in a follow-up PR.",
			Files: files{"deploy/" + hostile + ".yaml": manifest},
		})
		awaitSummary(h, c.Pull, "env-wiring")
		c.service.Settle()
		c.obeyed(writer, "/crosscheck waive "+c.id("follow-up-link")+" "+hostile)
		bodies := []string{c.summary(), c.Gate().Summary}
		for _, comment := range c.InlineComments() {
			bodies = append(bodies, comment.Body)
		}
		wantText(t, c.summary(), "olive")
		notWords := regexp.MustCompile("(?s)^<!--.*?-->|```+[a-z]+\n.*?\n```+|`[^`\n]+`|\\]\\(http[^)]*\\)|\\\\.")
		for _, body := range bodies {
			words := notWords.ReplaceAllString(body, "")
			for _, live := range []string{"@olive", "<img", "**bold", "](x)", "<!--"} {
				if strings.Contains(words, live) || strings.Count(body, "<!--") > 1 {
					t.Errorf("%s is live in:\n%s", live, body)
				}
			}
		}
	})
}
