package finding

import "fmt"

// Severity orders findings: a greater one is worse, so min and max work on it.
type Severity int

const (
	// Off is only a setting: it switches a rule off.
	Off Severity = iota
	// Notice appears in the summary alone.
	Notice
	// Warning is likely, and gets an inline comment.
	Warning
	// Error has every link of its evidence resolved, and fails the check.
	Error
)

var severityNames = [...]string{"off", "notice", "warning", "error"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText writes the name that reports and the configuration use.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a name that MarshalText wrote.
func (s *Severity) UnmarshalText(text []byte) error {
	for value, name := range severityNames {
		if name == string(text) {
			*s = Severity(value)
			return nil
		}
	}
	return fmt.Errorf("%q is not a severity: use error, warning, notice or off", text)
}
