package config_test

import (
	"strings"
	"testing"

	"crosscheck/internal/config"
)

func TestProgramKeysRefuseWhatCannotWork(t *testing.T) {
	for text, want := range map[string]string{
		"sources: [{repository: a/b}]":                              "needs an image",
		"sources: [{image: 'app:1.0'}]":                             "has a tag",
		"sources: [{image: app, ref: main}]":                        "ref needs a repository",
		"sources: [{image: app, repository: a/b, ref: '{commit}'}]": "but not {commit}",
		"sources: [{image: app, entry: ../main.py}]":                "not a path inside",
		"manifests: [{paths: [chart]}]":                             "needs a repository",
		"needs: [{resources: [pods], verbs: [get]}]":                "an image, a workload or a container",
		"needs: [{image: app, resources: [pods]}]":                  "resources and verbs",
	} {
		if _, err := config.Parse(config.File{Name: ".crosscheck.yml", Text: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestImagePatternMatchesWholeSegmentsFromTheEnd(t *testing.T) {
	for pattern, want := range map[config.ImagePattern]bool{
		"worker": true, "acme/worker": true, "example.test:5000/acme/worker": true, "acme/*": true, "orker": false, "acme": false, "other/worker": false,
	} {
		if got := pattern.Match("example.test:5000/acme/worker"); got != want {
			t.Errorf("%s: got %t", pattern, got)
		}
	}
}
