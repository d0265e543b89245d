package config

// Tailnet configures tailnet-grant.
type Tailnet struct {
	// AppliedIn names further repositories, as owner/name, that may apply the policy's tags.
	AppliedIn []string `yaml:"applied-in"`
}
