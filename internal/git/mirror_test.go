package git

import (
	"errors"
	"testing"
)

func TestFetchFailuresAreNamed(t *testing.T) {
	pool, err := OpenMirrors(t.TempDir(), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	for stderr, want := range map[string]error{
		"error: file write error: No space left on device\nfatal: unpack-objects failed":                 ErrDiskFull,
		"fatal: write error: Disk quota exceeded":                                                        ErrDiskFull,
		"fatal: unable to access 'https://example.test/a/b.git/': The requested URL returned error: 403": ErrDenied,
		"remote: Not found.\nfatal: repository 'https://example.test/a/b.git/' not found":                ErrDenied,
		"fatal: unable to access 'https://example.test/a/b.git/': The requested URL returned error: 503": nil,
	} {
		got := pool.Use("shop").diagnose(t.Context(), &Error{Command: "fetch", Stderr: stderr})
		for _, lasting := range []error{ErrDiskFull, ErrDenied} {
			if got == nil || errors.Is(got, lasting) != errors.Is(want, lasting) {
				t.Errorf("%q gave %v, want %v", stderr, got, want)
			}
		}
	}
}
