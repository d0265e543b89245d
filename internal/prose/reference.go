package prose

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Reference names an issue or a pull request, on a forge or in another tracker.
type Reference struct {
	// Text is the reference as it was written.
	Text string
	// Host, Owner and Repo are empty where the text leaves them to be understood.
	Host, Owner, Repo string
	// Number is 0 for what is not on a forge: a tracker's key or address.
	Number int
	// Word is the word before a bare number if it may name a repository, as in "backend #12".
	Word string
}

// ParseReference reads a text that is one reference and nothing else.
func ParseReference(text string) (Reference, bool) {
	text = strings.TrimSpace(text)
	if found := findReferences(text); len(found) == 1 && found[0].start == 0 && found[0].end == len(text) {
		return found[0].Reference, true
	}
	return Reference{}, false
}

// HasReference reports whether a plain text holds a reference, or any web address.
func HasReference(text string) bool {
	return len(findReferences(text)) > 0 || strings.Contains(text, "https://") || strings.Contains(text, "http://")
}

type foundReference struct {
	Reference
	start, end int
}

var (
	referenceShape = regexp.MustCompile(`(https?://[^\s<>()\[\]]+)` +
		`|(?:(?:([A-Za-z0-9][\w.-]*)/)?([A-Za-z0-9][\w.-]*))?#(\d{1,9})\b` +
		`|\b(?:GH-|gh-|(?:[Ii]ssue|PR) )(\d{1,9})\b` +
		`|\b([A-Z][A-Z0-9]{1,14})-\d{1,9}\b`)
	forgePath   = regexp.MustCompile(`/([\w.-]+)/([\w.-]+)/(?:issues|pulls?)/(\d{1,9})(?:/|$)`)
	trackerPath = regexp.MustCompile(`(?i)(?:issues?|bugs?|tickets?|tasks?|stor(?:y|ies)|browse|merge_requests|discussions|work_?items|show_bug|trello\.com/c|asana\.com|clickup\.com)\b.*\d|/[A-Z]{2,}-\d+`)
	wordBefore  = regexp.MustCompile(`(?:^|[\s(])([A-Za-z][\w.-]*\w) $`)
	// A key that goes on is a version, a date or a name: CVE-2024-1234, GPL-3.0.
	keyGoesOn = regexp.MustCompile(`^[-.]\d|^-[A-Za-z]`)
)

// standards look like the keys of a tracker, and are not.
var standards = strings.Fields(`ADR AES AGPL AMD ANSI APACHE ARM ASCII BASE BCP BSD CC CIS COVID CP CRC CVE CWE DES DH ECMA EIP ERC ES FIPS
	GEP GMT GPL GPT HMAC HTTP IEC IEEE IPV ISO JDK JEP JSR KEP LATIN LGPL MD MPL NIST OCP PEP PHASE PKCS PSR RFC RHEL RSA SHA SHA2 SHA3 SOC SSL STEP
	TLS UBI UCS UTC UTF WCAG WIN WINDOWS X86`)

// commonWords come before a number without naming a repository.
var commonWords = strings.Fields(`a after also an and are as at before bug by cc close closes fix fixes follow-up followup for from gh github
	here in into is issue issues it merge needs of on once or per pr prs ref refs request requires resolves see than that the then
	this ticket to todo tracked tracking tracks under until via was when with`)

func findReferences(text string) []foundReference {
	var found []foundReference
	for _, at := range referenceShape.FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string {
			if at[2*n] < 0 {
				return ""
			}
			return text[at[2*n]:at[2*n+1]]
		}
		start, end := at[0], at[1]
		var reference Reference
		var ok bool
		switch {
		case group(1) != "":
			address := strings.TrimRight(group(1), `.,;:!?'"*_`)
			reference, ok = parseAddress(address)
			end = start + len(address)
		case group(6) != "":
			ok = !slices.Contains(standards, group(6)) && !keyGoesOn.MatchString(text[end:]) && !strings.HasSuffix(text[:start], "-")
		default:
			reference.Owner, reference.Repo = group(2), group(3)
			reference.Number, _ = strconv.Atoi(group(4) + group(5))
			// "PR 2" is the second of a series.
			ordinal := reference.Number < 10 && strings.Contains(group(0), " ")
			ok = reference.Number > 0 && !ordinal && !strings.HasSuffix(text[:start], "&")
			if reference.Owner == "" && slices.Contains(commonWords, strings.ToLower(reference.Repo)) {
				reference.Repo = ""
			}
			word := wordBefore.FindStringSubmatch(text[max(0, start-102):start])
			if text[start] == '#' && word != nil && !slices.Contains(commonWords, strings.ToLower(word[1])) {
				reference.Word = word[1]
			}
		}
		if ok {
			reference.Text = text[start:end]
			found = append(found, foundReference{reference, start, end})
		}
	}
	return found
}

func parseAddress(address string) (Reference, bool) {
	parsed, err := url.Parse(address)
	if err != nil {
		return Reference{}, false
	}
	if parts := forgePath.FindStringSubmatch(parsed.Path); parts != nil && parts[2] != "-" {
		number, _ := strconv.Atoi(parts[3])
		return Reference{Host: strings.TrimPrefix(strings.ToLower(parsed.Host), "www."), Owner: parts[1], Repo: parts[2], Number: number}, number > 0
	}
	return Reference{}, trackerPath.MatchString(address) && !strings.Contains(parsed.Path, "/blob/")
}
