// Package testenv finds the real programs that tests run against.
package testenv

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Tool returns the path of a program that "make tools" installs, or else one on PATH.
// Without it the test is skipped; under CI=true it fails. Under -short it is always skipped.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	if testing.Short() {
		tb.Skipf("-short: needs %s", name)
	}
	if installed, _ := filepath.Glob(filepath.Join(ToolsDir(tb), "*", "bin", name)); len(installed) > 0 {
		return installed[0]
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name)
	}
	return path
}

// Missing skips a test that needs something absent, or fails it under CI=true.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s is not installed, and CI may skip no test: run make tools", what)
	}
	tb.Skipf("%s is not installed: run make tools", what)
}

// ToolsDir is the ignored folder that "make tools" fills.
func ToolsDir(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(Root(tb), ".tools")
}

// Root is the top of the checkout.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			tb.Fatal("no go.mod above the working directory")
		}
		dir = filepath.Dir(dir)
	}
}

// FreeAddress returns a loopback host:port that was free a moment ago.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
