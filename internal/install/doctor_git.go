package install

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"crosscheck/internal/forge"
)

var gitVersion = regexp.MustCompile(`(\d+)\.(\d+)\S*`)

func (e *examination) checkGit(ctx context.Context) {
	output, err := exec.CommandContext(ctx, "git", "version").Output()
	match := gitVersion.FindStringSubmatch(string(output))
	if err == nil && match == nil {
		err = errors.New("it names no version")
	}
	if e.failed("run git", err) {
		return
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	e.expect(major > 2 || (major == 2 && minor >= 38), "git "+match[0], "git "+match[0]+" is too old: merging needs 2.38 or newer")
}

// checkFetch runs git as the service does, without the machine's git configuration.
func (e *examination) checkFetch(ctx context.Context, f forge.Forge, repo forge.Repo) {
	remote, err := f.Remote(ctx, repo)
	if e.failed("get credentials for git", err) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	list := exec.CommandContext(ctx, "git", "-c", "http.followRedirects=false", "ls-remote", "--end-of-options", remote.URL, "HEAD")
	list.Env = append(os.Environ(), "GIT_DIR="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: "+remote.Authorization)
	list.WaitDelay = time.Second
	output, err := list.CombinedOutput()
	last := strings.TrimSpace(string(output))
	e.expect(err == nil, "git can read it", "git cannot read it: "+last[strings.LastIndex(last, "\n")+1:])
}
