package review_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
)

func TestFixtures(t *testing.T) { ruletest.Run(t, ruletest.Fault) }

type files = map[string]string

func reviewed(t *testing.T, engine review.Engine, fixture files) *review.Report {
	t.Helper()
	report, err := engine.Review(t.Context(), (&ruletest.Fixture{Files: fixture}).Request(t))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func engineOf(rules ...review.Rule) review.Engine {
	return review.Engine{Rules: append([]review.Rule{ruletest.Fault}, rules...)}
}

func onChange(id string, judge func(context.Context, *review.Change) (review.Result, error)) review.Rule {
	return review.Rule{ID: id, Severity: finding.Error, Change: judge}
}

func TestAPanicLeavesTheOtherRulesRunning(t *testing.T) {
	broken := onChange("broken", func(context.Context, *review.Change) (review.Result, error) { panic("boom") })
	idle := onChange("idle", func(context.Context, *review.Change) (review.Result, error) { return review.Result{}, nil })
	ruletest.Check(t, reviewed(t, engineOf(broken, idle), files{"head/a": "DOUBT(x)"}),
		"warning fault a:1\nundetermined broken\nstatus fault passed\nstatus idle not-applicable\nverdict undetermined")
}

func TestARuleThatOutlastsItsTimeIsUndetermined(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	stuck := onChange("stuck", func(context.Context, *review.Change) (review.Result, error) {
		cancel(errors.New("out of time"))
		<-t.Context().Done()
		return review.Result{}, nil
	})
	report, err := review.Engine{Rules: []review.Rule{stuck}}.Review(ctx, (&ruletest.Fixture{Files: files{"head/a": ""}}).Request(t))
	if err != nil {
		t.Fatal(err)
	}
	ruletest.Check(t, report, "undetermined stuck\n  out of time\nverdict undetermined")
}

func TestATimeLimitIsNoWayRoundASignoff(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	slow := onChange("slow", func(context.Context, *review.Change) (review.Result, error) {
		cancel()
		return review.Result{}, context.Canceled
	})
	signoff := review.Rule{ID: review.SignoffRule, Severity: finding.Error, After: func(ctx context.Context, _ *review.Side, _ *review.Report) (review.Result, error) {
		return review.Result{Findings: []finding.Finding{{Severity: finding.Error}}}, ctx.Err()
	}}
	fixture := ruletest.Fixture{Files: files{"base/.crosscheck.yml": "undetermined: allow", "head/a": ""}}
	report, err := review.Engine{Rules: []review.Rule{slow, signoff}}.Review(ctx, fixture.Request(t))
	if err != nil {
		t.Fatal(err)
	}
	ruletest.Check(t, report, "undetermined slow\nerror signoff -\nverdict fail")
}

func TestMendingAnUnreadableFileDoesNotBringWhatItConfirms(t *testing.T) {
	cautious := ruletest.Fault
	cautious.Tree = func(ctx context.Context, side *review.Side) (review.Result, error) {
		result, err := ruletest.Fault.Tree(ctx, side)
		if len(result.NotCovered) > 0 {
			for i := range result.Findings {
				result.Findings[i].Severity = finding.Warning
			}
		}
		return result, err
	}
	engine := review.Engine{Rules: []review.Rule{cautious}}
	mended := files{"base/a": "FAULT(x)", "base/b": "OPAQUE(broken)", "head/b": "readable"}
	if report := reviewed(t, engine, mended); len(report.Findings) != 0 {
		t.Errorf("an untouched fault was reported: %v", report.Findings)
	}
	mended["head/a"] = "FAULT(x) rewritten"
	ruletest.Check(t, reviewed(t, engine, mended), "error fault a:1")
}

func TestAFactIsComputedOnce(t *testing.T) {
	var computed atomic.Int32
	ask := func(_ context.Context, change *review.Change) (review.Result, error) {
		_, _ = review.Memo(change.Base, "fact", func() (int32, error) { return computed.Add(1), nil })
		_, err := review.Memo(change.Merge, "fact", func() (int32, error) { return computed.Add(1), nil })
		return review.Result{}, err
	}
	reviewed(t, engineOf(onChange("one", ask), onChange("two", ask)), files{"head/a": ""})
	if computed.Load() != 1 {
		t.Errorf("computed %d times", computed.Load())
	}
}

// Fingerprints are stored in comments, so this value may never change.
func TestFingerprintIsFixedAndHoldsNoLine(t *testing.T) {
	const released = "9f9e3d43ab552de7512d9cc4ac836fe5748ba2783c77f7dcf948a1ca50985e5c"
	for _, fixture := range []files{{"head/a": "FAULT(x)"}, {"moved/b": "", "head/a": "\r\n\r\nFAULT(x)\r\n"}} {
		if got := reviewed(t, engineOf(), fixture).Findings[0].Fingerprint(); got != released {
			t.Errorf("got %s", got)
		}
	}
}

func TestRaisingARuleLiftsOnlyWhatHasItsDefault(t *testing.T) {
	soft := ruletest.Fault
	soft.Severity = finding.Warning
	report := reviewed(t, review.Engine{Rules: []review.Rule{soft}},
		files{"base/.crosscheck.yml": "rules: {fault: error}", "head/a": "DOUBT(x)\nHINT(y)"})
	ruletest.Check(t, report, "error fault a:1\nnotice fault a:2")
}

func TestALockedRuleCannotBeLowered(t *testing.T) {
	engine := engineOf()
	engine.Fleet.Locked = []string{"fault"}
	for _, attempt := range []string{"rules: {fault: off}", "rules: {fault: notice}", "ignore: [a]", "mode: advisory"} {
		ruletest.Check(t, reviewed(t, engine, files{"base/.crosscheck.yml": attempt, "head/a": "FAULT(x)"}), "error fault a:1\nverdict fail")
	}
	engine.Fleet.Advisory = true
	ruletest.Check(t, reviewed(t, engine, files{"head/a": "FAULT(x)"}), "error fault a:1\nverdict pass")
}

func TestAnInvalidConfigurationOnTheBaseIsNamed(t *testing.T) {
	request := (&ruletest.Fixture{Files: files{"base/.crosscheck.yml": "\nrules: {falt: off}", "head/a": ""}}).Request(t)
	var mistake *config.Error
	if _, err := engineOf().Review(t.Context(), request); !errors.As(err, &mistake) || mistake.Line != 2 {
		t.Errorf("got %v", err)
	}
}

func TestWaivers(t *testing.T) {
	report := reviewed(t, engineOf(), files{"head/a": "FAULT(x)"})
	whole := report.Findings[0].Fingerprint()
	if report.Waive(review.Decision{Fingerprint: finding.Fingerprint(whole.Short())}) || report.SignOff(review.Decision{Fingerprint: whole}) {
		t.Error("a short fingerprint, or a sign-off, excused a finding")
	}
	report.Waive(review.Decision{Fingerprint: whole})
	ruletest.Check(t, report, "waived 1\nstatus fault passed\nverdict pass")

	report = reviewed(t, engineOf(), files{"base/.crosscheck.yml": "waivers: {forbid: [fault]}", "head/a": "FAULT(x)"})
	report.Waive(review.Decision{Fingerprint: whole})
	ruletest.Check(t, report, "error fault a:1\nverdict fail")

	report = reviewed(t, engineOf(), files{"head/a": "PANIC(x)"})
	report.Waive(review.Decision{Fingerprint: report.Outcome("fault").Fingerprint})
	ruletest.Check(t, report, "undetermined fault\nwaived 1\nverdict pass")
}

func TestExcerptsMaskSecretValues(t *testing.T) {
	report := reviewed(t, engineOf(), files{
		"head/env.yaml":    "- {name: DB, value: hunter2} # FAULT(a)\nvalue: {{ .Values.x }} # FAULT(b)\nurl: https://u:hunter2@db.test # FAULT(c)",
		"head/secret.yaml": "kind: Secret\n  anything: \"hunter2\" # FAULT(a)\n  name: shown # FAULT(b)",
		"head/app.py":      "os.getenv('API_TOKEN', 'hunter2') # FAULT(a)\npassword = \"hunter2\" # FAULT(b)\napi.patch_secret(name) # FAULT(c)",
	})
	var shown strings.Builder
	for _, line := range report.Excerpts {
		shown.WriteString(line + "\n")
	}
	for _, kept := range []string{"name: DB", "{{ .Values.x }}", "name: shown", "api.patch_secret(name)", "API_TOKEN"} {
		if !strings.Contains(shown.String(), kept) {
			t.Errorf("%q is not shown in:\n%s", kept, &shown)
		}
	}
	if strings.Contains(shown.String(), "hunter2") {
		t.Errorf("a secret is shown:\n%s", &shown)
	}
}
