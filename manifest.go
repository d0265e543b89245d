// Package crosscheck embeds app.yml, which only a package in this folder can do. It is no API.
package crosscheck

import _ "embed"

// AppManifest is app.yml.
//
//go:embed app.yml
var AppManifest string
