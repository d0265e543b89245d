package tailnetgrant_test

import (
	"testing"

	"crosscheck/internal/ruletest"
	"crosscheck/rules/tailnetgrant"
)

func TestFixtures(t *testing.T) { ruletest.Run(t, tailnetgrant.Rule) }

func TestALinkClearsAnInertTag(t *testing.T) {
	const warning = "warning tailnet-grant policy.hujson:4"
	for body, want := range map[string]string{
		"Applying the tag is tracked in example/cluster#12.":  "",
		"Depends-On: example/cluster#12":                      "",
		"The tag will be applied in a follow-up.\n\nFixes #3": warning,
	} {
		fixture := ruletest.Load(t, "testdata/inert.txtar")
		fixture.Files["body"] = body
		ruletest.Check(t, fixture.Report(t, tailnetgrant.Rule), want)
	}
}

func TestAnUnreachableRepositoryMayApplyTheTag(t *testing.T) {
	fixture := ruletest.Load(t, "testdata/inert.txtar")
	fixture.Files["base/.crosscheck.yml"] = "tailnet: {applied-in: [example/cluster, example/secret]}"
	ruletest.Check(t, fixture.Report(t, tailnetgrant.Rule), "notice tailnet-grant policy.hujson:4\nnot-covered example/secret")
}
