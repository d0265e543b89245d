package config

import "crosscheck/internal/claims"

// Versions configures version-collision.
type Versions struct {
	// Patterns name further files that hold a version or a sequence number.
	Patterns claims.Patterns `yaml:"patterns"`
	// RequireChartBump makes it an error to change a Helm chart and not its version.
	RequireChartBump bool `yaml:"require-chart-bump"`
}
