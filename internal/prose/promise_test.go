package prose_test

import (
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/prose"
)

func linksOf(references []prose.Reference) string {
	var texts []string
	for _, reference := range references {
		texts = append(texts, reference.Text)
	}
	return strings.Join(texts, " ")
}

func TestEachFamilyIsAnUnlinkedPromise(t *testing.T) {
	for family, texts := range map[string][]string{
		"follow-up": {
			"Metrics come in a follow-up.", "The rest will be addressed in follow-up PRs.",
			"I'll follow up with docs.", "Follow-up: drop the old index.", "Paging is a followup.",
			"There will be a followup change for the exporter.", "A follow on PR adds the quota.", "Sorting and paging are explicit follow-ups listed in the guide.",
		},
		"later change": {
			"The flag goes away in a separate pull request.", "The next PR adds the client.", "Retries deserve their own PR.",
			"A later change in this series will call it.", "Replay remains a later slice.", "Cold restores will be added in version 2.4.",
			"We will move the writers in a later step.", "The gauges are part of the next PR.", "Needs a lock. Future PR.",
		},
		"later commit": {"The caller is wired in the next commit."},
		"some day": {
			"The cache will be replaced later.", "We should rename it at some point.", "Quotas will be addressed.",
			"This package will eventually hold the parser.", "In the future we will sunset the relay.", "The page will be polished later.",
			"Will re-seed the index later.", "We'll deal with the leak separately.", "Leave the old tables to be dropped later.", "In the future the relay will go.",
			"The shim is going to be redesigned soon.", "The stale locks can be dealt with separately.", "It will be fixed by the next release.",
		},
		"intention": {"I’ll update the runbook.", "We plan to drop the shim.", "We'll need to revisit the limit.", "We should re-enable the audit log."},
		"left": {
			"Sharding is left for later.", "IPv6 support is deferred.", "I am postponing the rename for now.",
			"The check is deferred until the agent implements health reports.",
		},
		"next step": {
			"The next step is to drop the column.", "TODO: paginate.", "Compaction is future work.", "Still to verify: a cold start.",
			"Sharding will be a future change.", "TODO for another time to merge the helpers.",
			"I added a TODO to replace the stub.",
		},
		"part":       {"Part 1 of 2.", "This is the first of three PRs.", "The other half lives in the agent."},
		"to follow":  {"Europe will follow once Asia is stable.", "Docs to come.", "The write path follows once the queue lands."},
		"unfinished": {"The dashboards still need updating.", "Deletion is not implemented yet.", "Restores are still to be verified.", "We still need to wire the exporter."},
		"temporary": {
			"Revert this once the upstream fix is released.", "Temporarily pin the image until the driver is fixed.",
			"Skips the two slow suites until they can be addressed.", "Use the old runner until it's fixed.",
			"A workaround, pending a new driver.", "Pin the parser while we investigate.",
			"One replica will do until we decide on a region.", "Once the mirror is rolled out, we can drop the proxy.",
		},
		"after merge":            {"After this merges, someone must rotate the key.", "A new image is required after merge."},
		"elsewhere":              {"The tag must be added in the infra repo."},
		"tracked without a link": {"The leak is tracked separately.", "I filed a ticket for the rest.", "Reported upstream."},
		"section": {
			"## Next steps\n\n- Apply the tag", "Still not done:\n* the backfill", "**Follow-ups**\n1. Resize the pool",
			"Next steps:\n\nResize the pool.\n\nThanks for reading.", "## Out of scope / follow-ups\n\n- Paging",
		},
		"unticked box": {"- [x] Tests\n- [ ] Post-merge: tag a release"},
	} {
		for _, text := range texts {
			promises := prose.Parse(text).Promises(prose.Phrases{})
			if len(promises) != 1 || promises[0].Family != family || len(promises[0].Links) > 0 {
				t.Errorf("%q: got %+v, want one unlinked promise of the family %q", text, promises, family)
			}
		}
	}
}

func TestWhatOnlyLooksOwed(t *testing.T) {
	for _, text := range []string{
		"Follow-up to #12.", "This is a follow-up to the review.", "No follow-up needed.", "Follow-ups: none",
		"This commit addresses the remarks as a follow-up.", "Opened this as a separate PR to keep the diff small.",
		"The following patch adds a registry setting.",
		"The job checks headers for future PRs.", "Users can follow up on a report.", "Keep the proxy section as a short follow-up.",
		"Fixed here rather than in a follow-up.", "That was fixed in a separate PR.", "Requires Go 1.22 or later.",
		"The pod is not yet ready when the probe runs.", "The job will be retried when the lock is free.",
		"The follow-up request gets a 404.", "This guards against future PRs that drop the label.",
		"The close is deferred until the handler returns.", "The two caches are sized separately.",
		"The field is deprecated and will be removed in a future release.", "Should this be done in a follow-up?",
		"This will help reviewers in the future.", "This will make it easier to add a backend later.", "We might shard it in the future.",
		"The token will be read later by the sidecar.", "The queue will eventually converge.", "We poll until we get a lease.",
		"The row will be deleted as soon as its owner is.", "Once we are done reading the key, we should remove it.",
		"That was a stopgap until the agent had retries.", "The bot opens a separate PR for each module.",
		"The key is checked so that a rename by a future change does not break it.", "Follow-up PR to silence the linter.",
		"Follow-up for #12:\n- Rename the flag", "The two errors must be handled separately from timeouts.",
		"Filed as a draft so that people can comment.", "The defer statement keeps it open until the fix-up returns.",
		"We fetch it repeatedly until we can read it.", "The alternative would be to disable it until the bug is fixed.",
		"Done in the follow-up commit 1a2b3c4d.",
		"> I will fix it in a follow-up", "```\nTODO: remove in a follow-up\n```", "    done in a follow-up",
		"Run `fix in a follow-up` first.", "<!-- say what comes in a follow-up -->", "~~Docs come in a follow-up.~~",
		`The error said "will be removed in a later PR".`, "<pre>\nmore in a follow-up\n</pre>",
		"<!-- auto-generated summary -->\n\nTests come in a follow-up.\n\n<!-- end of auto-generated summary -->",
		"## Follow-ups\n\nNone.\n\n## Testing\n\n- Ran it", "## Next steps\n\n- [x] Apply the tag", "- [ ] Tests added",
	} {
		if promises := prose.Parse(text).Promises(prose.Phrases{}); len(promises) > 0 {
			t.Errorf("%q: got %+v, want no promise", text, promises)
		}
	}
}

func TestALinkBelongsToItsPromise(t *testing.T) {
	for text, want := range map[string][]string{
		"Docs come in a follow-up (#40).":                                                    {"#40"},
		"Docs come in a follow-up. Tracked in example/site#40.":                              {"example/site#40"},
		"Docs come in a follow-up. See OPS-7.":                                               {"OPS-7"},
		"Docs come in a [follow-up](https://example.com/a/b/issues/4).":                      {"https://example.com/a/b/issues/4"},
		"Docs come in a follow-up.\r\n\r\nUnrelated words.\r\n\r\nFollow-up: #41":            {"#41", "#41"},
		"Docs come in a follow-up.\n\nFixes #12":                                             {""},
		"Docs come in a follow-up.\nRefs: #12":                                               {""},
		"Closes #12; docs come in a follow-up.":                                              {""},
		"The bug introduced in #9 gets its fix in a follow-up.":                              {""},
		"Support for UTF-8 and SHA-256 comes in a follow-up.":                                {""},
		"OPS-7: docs come in a follow-up.":                                                   {""},
		"Paging is deferred to #3. Exports come in a follow-up.":                             {"#3", ""},
		"## Next steps\n- Paging: #3\n- Exports\n  - tracked in #4\n- Imports":               {"#3", "#4", ""},
		"Remaining work (#8):\n- Paging\n- Exports":                                          {"#8", "#8"},
		"Docs come in a follow-up.\nOPS-7":                                                   {""},
		"Review comment #2 is left for a follow-up.":                                         {""},
		"The flag added in #9 goes away in a follow-up.":                                     {""},
		"The flag will be added in #9, in a follow-up.":                                      {"#9"},
		"The tags will be changed soon as part of OPS-7.":                                    {"OPS-7"},
		"We will have to fix example/lib#4 upstream.":                                        {"example/lib#4"},
		"The suite hangs because of example/lib#4. We skip it until that issue is resolved.": {"example/lib#4"},
		"The hang was introduced in #4. We skip the suite until it is fixed.":                {""},
		"Pin the driver until [1] is fixed.\n\n[1] https://example.com/a/b/issues/4":         {"https://example.com/a/b/issues/4"},
		"First step towards #4. More backends to come.":                                      {"#4", "#4"},
		"This is the first of three PRs.\n\nPart of #4":                                      {"#4"},
		"Exports are phase 3 (#4). Their wiring is deferred to phase 3.":                     {"#4"},
		"> [!NOTE]\n> Docs come in a follow-up.":                                             {""},
	} {
		var got []string
		for _, promise := range prose.Parse(text).Promises(prose.Phrases{}) {
			got = append(got, linksOf(promise.Links))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: links are %q, want %q", text, got, want)
		}
	}
}

func TestALaterCommentSuppliesTheLink(t *testing.T) {
	promise := prose.Parse("The billing export comes in a follow-up.").Promises(prose.Phrases{})[0]
	for _, test := range []struct {
		comment string
		onlyOne bool
		want    string
	}{
		{"Tracked in #5.", true, "#5"},
		{"#5", true, "#5"},
		{"Tracked in #5.", false, ""},
		{"Opened #5 for the billing export.", false, "#5"},
		{"> The billing export comes in a follow-up.\n\n#5", false, "#5"},
		{"> Why this timeout?\n\nIt is tracked in #5.", true, ""},
		{"Rebased on top of #5.", true, ""},
	} {
		if got := linksOf(prose.Parse(test.comment).LinksFor(promise, test.onlyOne)); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestDependencies(t *testing.T) {
	for text, want := range map[string]string{
		"Depends-On: example/policy#3":                             "trailer example/policy#3",
		"Some words\nDepends-On: #3, #4\nSigned-off-by: A Person":  "trailer #3, trailer #4",
		"depends-on: https://example.com/a/b/pulls/3\nFixes: #9":   "trailer https://example.com/a/b/pulls/3",
		"Depends-On: #3\nThe bug came with #9.":                    "trailer #3",
		"Some words\ndepends-on: #3\nand it is like #9":            "trailer #3",
		"Depends-On: the other one":                                "trailer the other one",
		"This depends on #3 and #4.":                               "#3, #4",
		"Blocked by policy#3.":                                     "policy#3",
		"Please merge after #3.":                                   "#3",
		"Do not merge until #3 is in.":                             "#3",
		"#3 must be merged first.":                                 "#3",
		"Depends on:\n- #3\n- #4 (like #9)\n\nFixes #8":            "#3, #4",
		"Depends-On: none":                                         "",
		"This no longer depends on #3.":                            "",
		"The clean-up is blocked by #3.":                           "",
		"#3 depends on this.":                                      "",
		"`Depends-On: #3` holds the check.\n\n> Depends-On: #4":    "",
		"It depends on the cluster's size, as the graph in #3 is.": "",
	} {
		var got []string
		for _, dependency := range prose.Parse(text).Dependencies() {
			if dependency.Trailer {
				dependency.Text = "trailer " + dependency.Text
			}
			got = append(got, dependency.Text)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestParseReference(t *testing.T) {
	for text, want := range map[string]prose.Reference{
		"#12":        {Number: 12},
		"PR#12":      {Number: 12},
		"GH-7":       {Number: 7},
		"api#12":     {Repo: "api", Number: 12},
		"ex/a.js#12": {Owner: "ex", Repo: "a.js", Number: 12},
		"OPS-12":     {},
		"https://example.com/ex/api/pull/12/files#diff-1": {Host: "example.com", Owner: "ex", Repo: "api", Number: 12},
		"http://example.test:3000/git/ex/api/pulls/12":    {Host: "example.test:3000", Owner: "ex", Repo: "api", Number: 12},
		"https://example.com/browse/OPS-12":               {},
	} {
		want.Text = text
		if got, ok := prose.ParseReference(text); !ok || got != want {
			t.Errorf("%q: got %+v, %t, want %+v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "#0", "#12ab", "UTF-8", "SHA-256", "CVE-2024-1234", "GPL-3.0", "https://example.com/docs", "#1 #2"} {
		if got, ok := prose.ParseReference(text); ok {
			t.Errorf("%q: got %+v, want no reference", text, got)
		}
	}
}

func FuzzDocument(f *testing.F) {
	f.Add("## Next steps\n- [ ] a `b` \"c\" (#1)\n\n> q\n\nDepends-On: a/b#2\n| x |\n|-|\n| § follow-up |")
	f.Add("Follow-up to #1; İ will fix it — later (see https://example.com/a/b/issues/2). <code>x</code>\xff")
	f.Fuzz(func(t *testing.T, text string) {
		document := prose.Parse(text)
		for _, promise := range document.Promises(prose.Phrases{Owed: []string{"parking lot"}}) {
			if promise.Quote == "" || strings.Contains(promise.Quote, "\n") {
				t.Errorf("the quotation %q is not one line of text", promise.Quote)
			}
			document.LinksFor(promise, true)
		}
		for _, dependency := range document.Dependencies() {
			if dependency.Text == "" {
				t.Errorf("a dependency with no text: %+v", dependency)
			}
		}
		if left := document.Without(document).Closes(); len(left) > len(document.Closes()) {
			t.Errorf("dropping a template added references: %v", left)
		}
	})
}

// BenchmarkLongestText reads texts that are as long as can be, and as costly as is known.
func BenchmarkLongestText(b *testing.B) {
	for name, unit := range map[string]string{
		"prose":      "The pod will restart once the probe fails, and the rest of it stays as it is. ",
		"references": "#1 ",
		"promises":   "Paging comes in a follow-up.\n\nOpened #1 for exports.\n\n",
		"stopgaps":   "It came from #1, #2, #3 and #4. Skip it until that issue is fixed. Part 1 of 2. ",
		"brackets":   "[a](",
		"quotations": "> ",
	} {
		b.Run(name, func(b *testing.B) {
			text := strings.Repeat(unit, prose.MaxLength/len(unit))
			for b.Loop() {
				document := prose.Parse(text)
				document.Promises(prose.Phrases{})
				document.Dependencies()
			}
		})
	}
}
