package ignorecomment_test

import (
	"testing"

	"crosscheck/internal/ruletest"
	"crosscheck/rules/ignorecomment"
)

func TestFixtures(t *testing.T) { ruletest.Run(t, ruletest.Fault, ignorecomment.Rule) }

func TestAnAddedCommentHasNoEffectWhenNoRuleAnswersForIt(t *testing.T) {
	report := ruletest.Load(t, "testdata/added.txtar").Report(t, ruletest.Fault)
	ruletest.Check(t, report, "error fault app.yaml:3\nwaived 0")
}
