package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/forge"
)

const token = "s3cr3t-token"

func send(ctx context.Context, t *testing.T, method string, server *httptest.Server) error {
	t.Helper()
	t.Cleanup(server.Close)
	transport, err := NewTransport(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	request, _ := http.NewRequestWithContext(ctx, method, server.URL+"/thing", nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := Client(transport).Do(request)
	if err == nil {
		response.Body.Close()
	}
	return Cause(err)
}

func serve(handler http.HandlerFunc) *httptest.Server { return httptest.NewServer(handler) }

func TestRefusalsAreClassed(t *testing.T) {
	const date, unix = "Mon, 01 Jan 2024 00:00:00 GMT", 1704067200
	for _, test := range []struct {
		status        int
		header, body  string
		class         error
		wait          time.Duration
		says, omitted string
	}{
		{status: 502, body: "<html>proxy</html>", class: forge.ErrPassing, says: "GET /thing: 502 Bad Gateway", omitted: "html"},
		{status: 503, header: "Retry-After=7", class: forge.ErrPassing, wait: 7 * time.Second},
		{status: 429, class: forge.ErrPassing, wait: time.Minute},
		{status: 429, header: "Retry-After=0", class: forge.ErrPassing},
		{status: 429, header: "Retry-After=Mon, 01 Jan 2024 00:00:30 GMT", class: forge.ErrPassing, wait: 30 * time.Second},
		{status: 403, header: fmt.Sprint("X-RateLimit-Remaining=0;X-RateLimit-Reset=", unix+600), class: forge.ErrPassing, wait: 10 * time.Minute},
		{status: 403, body: `{"message": "You have exceeded a secondary rate limit"}`, class: forge.ErrPassing, wait: time.Minute},
		{status: 403, header: fmt.Sprint("X-RateLimit-Remaining=9;X-RateLimit-Reset=", unix+600), class: forge.ErrForbidden},
		{status: 401, body: `{"message": "no such token [` + token + `]"}`, class: forge.ErrUnauthorized, says: "no such token", omitted: token},
		{status: 410, class: forge.ErrNotFound},
		{status: 422, body: `{"message": "Failed", "errors": ["one\n\u001b[31m", {"field": "line", "code": "invalid"}]}`, class: forge.ErrRefused, says: "Failed: one [31m: line invalid"},
		{status: 422, body: `{"message": "Failed", "errors": [{"message": "was submitted too quickly"}]}`, class: forge.ErrPassing, wait: time.Minute},
	} {
		err := send(t.Context(), t, http.MethodGet, serve(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", date)
			for field := range strings.SplitSeq(test.header, ";") {
				if name, value, ok := strings.Cut(field, "="); ok {
					w.Header().Set(name, value)
				}
			}
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		}))
		wait, passing := forge.Passing(err)
		if !errors.Is(err, test.class) || wait != test.wait || passing == forge.Lasting(err) ||
			!strings.Contains(err.Error(), test.says) || (test.omitted != "" && strings.Contains(err.Error(), test.omitted)) {
			t.Errorf("%+v: got %q, after %s", test, err, wait)
		}
	}
}

func TestRedirects(t *testing.T) {
	elsewhere := serve(func(http.ResponseWriter, *http.Request) { t.Error("another server got the request") })
	defer elsewhere.Close()
	for _, test := range []struct {
		method, to string
		status     int
		want       error
	}{
		{http.MethodGet, elsewhere.URL, http.StatusFound, forge.ErrRefused},
		{http.MethodGet, "/renamed", http.StatusMovedPermanently, nil},
		{http.MethodPost, "/renamed", http.StatusTemporaryRedirect, nil},
		{http.MethodPost, "/renamed", http.StatusMovedPermanently, forge.ErrRefused},
		{http.MethodGet, "/thing", http.StatusFound, forge.ErrRefused},
	} {
		err := send(t.Context(), t, test.method, serve(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/thing" {
				http.Redirect(w, r, test.to, test.status)
			}
		}))
		if !errors.Is(err, test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestRequestsWithNoWholeAnswer(t *testing.T) {
	short := serve(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "10") })
	if err := send(t.Context(), t, http.MethodPost, short); !errors.Is(err, forge.ErrPassing) {
		t.Errorf("an answer cut short: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	slow := serve(func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	if err := send(ctx, t, http.MethodGet, slow); !errors.Is(err, context.Canceled) || forge.Lasting(err) {
		t.Errorf("a cancelled request: %v", err)
	}
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	if err := send(t.Context(), t, http.MethodGet, untrusted); !forge.Lasting(err) || !strings.Contains(err.Error(), "SSL_CERT_FILE") {
		t.Errorf("an unknown authority: %v", err)
	}
}
