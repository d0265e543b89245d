package naming_test

import (
	"testing"

	"crosscheck/internal/naming"
)

func TestLikeness(t *testing.T) {
	for _, test := range []struct {
		a, b            string
		misspelt, alike bool
	}{
		{"logLevel", "LOG_LEVEL", true, true},
		{"BATCH_SIZE", "BACTH_SIZE", true, true},
		{"TIMEOUT", "TIMEOUTS", true, true},
		{"user", "username", false, true},
		{"skip_dirs", "local_skip_dirs", false, true},
		{"same", "same", false, false},
		{"SHARD_1", "SHARD_2", false, false},
		{"DB_HOST", "DC_HOST", false, false},
		{"http_proxy", "https_proxy", false, false},
		{"tls.crt", "tls.key", false, false},
		{"key", "old-signing-key", false, false},
		{"", "name", false, false},
	} {
		for _, pair := range [][2]string{{test.a, test.b}, {test.b, test.a}} {
			if got := naming.Misspelt(pair[0], pair[1]); got != test.misspelt {
				t.Errorf("Misspelt%q = %v", pair, got)
			}
			if got := naming.Alike(pair[0], pair[1]); got != test.alike {
				t.Errorf("Alike%q = %v", pair, got)
			}
		}
	}
}

func TestWordsMatchWhole(t *testing.T) {
	if !naming.Holds("agent.logShipper.debug", "log-shipper") || naming.Holds("catalog", "log") || naming.Holds("name", "") {
		t.Error("Holds must match whole words, side by side")
	}
	if !naming.Leads("LOG_SHIPPER_MODE", "log-shipper") || naming.Leads("LOG_SHIPPER", "log-shipper") {
		t.Error("Leads must need a word after the prefix")
	}
}
