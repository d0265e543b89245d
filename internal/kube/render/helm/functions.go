package helm

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"crosscheck/internal/kube"
)

type certificate struct{ Cert, Key string }

// steadyFunctions replaces the functions whose result differs from run to run, so that the two
// sides of a change differ only where it does. Making real keys would also take seconds.
func steadyFunctions() template.FuncMap {
	letters := func(count int) string { return strings.Repeat(kube.Placeholder, count/len(kube.Placeholder)+1)[:count] }
	secret := func(...any) string { return kube.Placeholder }
	pair := func(...any) certificate { return certificate{kube.Placeholder, kube.Placeholder} }
	return template.FuncMap{
		"randAlphaNum": letters, "randAlpha": letters, "randAscii": letters,
		"randNumeric": func(count int) string { return strings.Repeat("1", count) },
		"randBytes":   func(count int) string { return base64.StdEncoding.EncodeToString([]byte(letters(count))) },
		"randInt":     func(least, _ int) int { return least },
		"shuffle":     func(text string) string { return text },
		"uuidv4":      func() string { return "a0000000-0000-4000-8000-000000000000" },
		"now":         func() time.Time { return time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC) },
		"ago":         func(any) string { return "0s" },

		"genPrivateKey": secret, "bcrypt": secret, "htpasswd": secret, "encryptAES": secret, "derivePassword": secret,
		"genCA": pair, "genCAWithKey": pair, "genSelfSignedCert": pair, "genSelfSignedCertWithKey": pair,
		"genSignedCert": pair, "genSignedCertWithKey": pair, "buildCustomCert": pair,

		"keys": sortedKeys,
		"values": func(table map[string]any) []any {
			values := []any{}
			for _, key := range sortedKeys(table) {
				values = append(values, table[key])
			}
			return values
		},
	}
}

func sortedKeys(tables ...map[string]any) []string {
	keys := []string{}
	for _, table := range tables {
		keys = append(keys, slices.Sorted(maps.Keys(table))...)
	}
	return keys
}
