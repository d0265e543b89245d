package wire

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"crosscheck/internal/forge"
)

// unnamedWait is what GitHub asks for after a secondary rate limit that names no time.
const unnamedWait = time.Minute

func failure(request *http.Request, status int, class error, message string) *forge.Error {
	if _, credential, _ := strings.Cut(request.Header.Get("Authorization"), " "); credential != "" {
		message = strings.ReplaceAll(message, credential, "***")
	}
	return &forge.Error{Request: request.Method + " " + request.URL.EscapedPath(), Status: status, Class: class, Message: oneLine(message)}
}

func refusal(request *http.Request, response *http.Response, body []byte) *forge.Error {
	status, message := response.StatusCode, explanation(response.StatusCode, body)
	if needed := response.Header.Get("X-Accepted-GitHub-Permissions"); needed != "" && status == http.StatusForbidden {
		message += " (needs " + needed + ")"
	}
	failed := failure(request, status, forge.ErrRefused, message)
	wait, named := namedWait(response.Header)
	limited := named || strings.Contains(strings.ToLower(message), "rate limit")
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && limited:
		failed.Class, failed.RetryAfter = forge.ErrPassing, unnamedWait
		if named {
			failed.RetryAfter = wait
		}
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		failed.Class, failed.RetryAfter = forge.ErrPassing, wait
	case status == http.StatusUnprocessableEntity && strings.Contains(message, "submitted too quickly"):
		failed.Class, failed.RetryAfter = forge.ErrPassing, unnamedWait
	case status == http.StatusUnauthorized:
		failed.Class = forge.ErrUnauthorized
	case status == http.StatusForbidden, status == http.StatusLocked:
		failed.Class = forge.ErrForbidden
	case status == http.StatusNotFound, status == http.StatusGone:
		failed.Class = forge.ErrNotFound
	}
	return failed
}

// namedWait counts from the forge's own clock, where it sends one.
func namedWait(header http.Header) (time.Duration, bool) {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 20); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if until, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(until.Sub(now), 0), true
	}
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(now), time.Second), true
	}
	return 0, false
}

// explanation reads either forge's error document. Any other body, such as a proxy's page, is left out.
func explanation(status int, body []byte) string {
	var document struct {
		Message string
		Errors  []json.RawMessage
	}
	if json.Unmarshal(body, &document) != nil || document.Message == "" {
		return http.StatusText(status)
	}
	parts := []string{document.Message}
	for _, raw := range document.Errors {
		var text string
		var detail struct{ Field, Code, Message string }
		if json.Unmarshal(raw, &text) != nil && json.Unmarshal(raw, &detail) == nil {
			text = strings.TrimSpace(detail.Field + " " + detail.Code + " " + detail.Message)
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ": ")
}

func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	return forge.Clip(strings.Join(words, " "), 400)
}
