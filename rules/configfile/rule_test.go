package configfile_test

import (
	"testing"

	"crosscheck/internal/ruletest"
	"crosscheck/rules/configfile"
)

func TestFixtures(t *testing.T) { ruletest.Run(t, configfile.Rule) }
