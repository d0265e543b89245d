package review

import (
	"slices"

	"crosscheck/internal/finding"
)

// SignoffRule is the rule whose findings end by sign-off, never by waiver.
const SignoffRule = "signoff"

// guardsAuthority reports whether a rule decides who must approve. Leaving such a rule undetermined
// can be neither allowed nor waived, or that would be the way round it.
func guardsAuthority(rule string) bool { return rule == SignoffRule || rule == IgnoreRule }

// Decision is a person's word on a finding. Whoever hands it in has checked their authority.
type Decision struct {
	Fingerprint finding.Fingerprint
	// By is empty for an ignore comment.
	By     string
	Reason string
	// URL leads to where it was said.
	URL string
	// From is the pull request that it was inherited from, or 0.
	From int
	// Comment is where an ignore comment stands.
	Comment finding.Position
}

// Excused is a finding that a decision took out of the verdict.
type Excused struct {
	Finding finding.Finding
	Decision
}

// Waive takes a finding, or an undetermined rule, out of the verdict. It reports whether there was one to take.
func (r *Report) Waive(waiver Decision) bool {
	defer r.conclude()
	var stand finding.Finding
	for i, outcome := range r.Rules {
		// Even a rule whose findings may not be waived must not leave a pull request stuck.
		if outcome.Fingerprint == waiver.Fingerprint && outcome.blocksOnUndetermined && !guardsAuthority(outcome.ID) {
			r.Rules[i].blocksOnUndetermined = false
			stand = finding.Finding{Rule: outcome.ID, Severity: finding.Error, Title: "Something could not be checked", Message: outcome.undetermined}
		}
	}
	if stand.Rule != "" {
		r.Waived = append(r.Waived, Excused{stand, waiver})
		return true
	}
	return r.excuse(&r.Waived, waiver, func(rule string) bool { return rule != SignoffRule && r.Outcome(rule).Waivable })
}

// SignOff ends the wait for the sign-off that has the decision's fingerprint, and reports whether there was one.
func (r *Report) SignOff(signoff Decision) bool {
	defer r.conclude()
	return r.excuse(&r.Signoffs, signoff, func(rule string) bool { return rule == SignoffRule })
}

// Overrule passes the gate, and leaves the findings for all to see.
func (r *Report) Overrule(override Decision) {
	r.Override = &override
	r.conclude()
}

func (r *Report) excuse(list *[]Excused, decision Decision, allowed func(rule string) bool) bool {
	i := slices.IndexFunc(r.Findings, func(f finding.Finding) bool {
		return f.Fingerprint() == decision.Fingerprint && allowed(f.Rule)
	})
	if i < 0 {
		return false
	}
	*list = append(*list, Excused{r.Findings[i], decision})
	r.Findings = slices.Delete(r.Findings, i, i+1)
	return true
}
