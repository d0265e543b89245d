package config

// FollowUps configures follow-up-link.
type FollowUps struct {
	// Phrases mark a sentence as a promise.
	Phrases []string `yaml:"phrases"`
	// IgnorePhrases mark a sentence as no promise, whatever else it says.
	IgnorePhrases []string `yaml:"ignore-phrases"`
}
