// Package install connects the bot to a forge, and checks that connection.
package install

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/git"
)

const webhookSecret = "CROSSCHECK_WEBHOOK_SECRET"

// settingsFile holds NAME=value lines. Its values need no quotes, which is the one form that a shell, systemd,
// Compose, "docker run" and "kubectl create secret" all read alike.
type settingsFile struct {
	path  string
	lines []string
}

// openSettings also proves that the file can be written, since GitHub gives an App's key only once.
func openSettings(path string) (*settingsFile, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	file := &settingsFile{path: path}
	for line := range strings.Lines(git.Text(string(text))) {
		file.lines = append(file.lines, strings.TrimRight(line, "\r\n"))
	}
	draft, err := file.draft()
	if err != nil {
		return nil, err
	}
	return file, os.Remove(draft)
}

func (f *settingsFile) index(name string) int {
	return slices.IndexFunc(f.lines, func(line string) bool {
		return strings.HasPrefix(strings.TrimPrefix(strings.TrimSpace(line), "export "), name+"=")
	})
}

func (f *settingsFile) get(name string) string {
	index := f.index(name)
	if index < 0 {
		return ""
	}
	_, value, _ := strings.Cut(f.lines[index], "=")
	return strings.Trim(strings.TrimSpace(value), `"'`)
}

var plainValue = regexp.MustCompile(`^[\w@%+=:,./-]*$`)

func (f *settingsFile) set(name, value string) {
	if !plainValue.MatchString(value) { // only a secret that someone chose
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	if index := f.index(name); index >= 0 {
		f.lines[index] = name + "=" + value
	} else {
		f.lines = append(f.lines, name+"="+value)
	}
}

// secret is the webhook secret that the service has already, here or in the environment.
func (f *settingsFile) secret(fromEnvironment string) (string, error) {
	stored := f.get(webhookSecret)
	if stored != "" && fromEnvironment != "" && stored != fromEnvironment {
		return "", fmt.Errorf("%s in the environment is not the one in %s: the service takes one secret", webhookSecret, f.path)
	}
	if stored == "" && fromEnvironment != "" {
		f.set(webhookSecret, fromEnvironment)
		return fromEnvironment, nil
	}
	return stored, nil
}

// save replaces the file in one step, with one that only its owner can read.
func (f *settingsFile) save() error {
	draft, err := f.draft()
	if err != nil {
		return err
	}
	return os.Rename(draft, f.path)
}

func (f *settingsFile) draft() (path string, err error) {
	draft, err := os.CreateTemp(filepath.Dir(f.path), filepath.Base(f.path)+".*")
	if err != nil {
		return "", fmt.Errorf("cannot write %s: %w", f.path, errors.Unwrap(err))
	}
	_, err = draft.WriteString(strings.Join(f.lines, "\n") + "\n")
	if err = errors.Join(err, draft.Close()); err != nil {
		os.Remove(draft.Name())
	}
	return draft.Name(), err
}

// webhookURL takes the service's address, with or without the webhook's path.
func webhookURL(address string) (string, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || parsed.User != nil || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return "", errors.New("--webhook-url must be the address at which the forge reaches the service, such as https://crosscheck.example.com/webhook")
	}
	if parsed.Path = strings.TrimRight(parsed.Path, "/"); parsed.Path == "" {
		parsed.Path = "/webhook"
	}
	return parsed.String(), nil
}
