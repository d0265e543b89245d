package forge

import (
	"errors"
	"fmt"
	"time"
)

// The lasting failures that a caller may want to tell apart, with errors.Is.
var (
	ErrNotFound      = errors.New("not found")
	ErrUnauthorized  = errors.New("the forge does not accept the credentials")
	ErrForbidden     = errors.New("no permission")
	ErrRefused       = errors.New("refused")
	ErrAccessUnknown = errors.New("access cannot be established")
)

// ErrPassing is a failure that may go away: a server error, a time-out, a rate limit, an expired token.
// A write that failed so may still have happened.
var ErrPassing = errors.New("passing failure")

// Error is a failed request. Its text holds no credentials.
type Error struct {
	Request    string // method and path
	Status     int    // 0 when no answer came
	Message    string
	Class      error         // one of the Err values
	RetryAfter time.Duration // when the forge named a time
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return fmt.Sprintf("%s: %s", e.Request, e.Message)
	}
	return fmt.Sprintf("%s: %d %s", e.Request, e.Status, e.Message)
}

func (e *Error) Unwrap() error { return e.Class }

// Passing reports whether trying again may help, and the least time to wait, which is 0 when the forge named none.
func Passing(err error) (wait time.Duration, passing bool) {
	if failure, ok := errors.AsType[*Error](err); ok {
		wait = failure.RetryAfter
	}
	return wait, errors.Is(err, ErrPassing)
}

// Lasting reports whether a forge refused in a way that trying again will not change.
// An error that did not come from a forge is neither passing nor lasting.
func Lasting(err error) bool {
	_, fromForge := errors.AsType[*Error](err)
	return errors.Is(err, ErrAccessUnknown) || (fromForge && !errors.Is(err, ErrPassing))
}
