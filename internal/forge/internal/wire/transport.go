// Package wire is the HTTP that both adapters share: one origin, bounded answers, and classed errors.
package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"crosscheck/internal/forge"
)

const (
	requestTimeout = time.Minute
	answerLimit    = 64 << 20 // Gitea sends a whole conversation in one answer
	redirectLimit  = 5
)

// Transport sends requests to one origin alone, and turns every failure into a *forge.Error.
type Transport struct {
	origin *url.URL
	base   http.RoundTripper
}

// NewTransport confines requests to the scheme, host and port of apiURL.
func NewTransport(apiURL string) (*Transport, error) {
	origin, err := url.Parse(apiURL)
	if err != nil {
		return nil, err
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = 16
	return &Transport{origin: origin, base: base}, nil
}

// RoundTrip implements http.RoundTripper. It reads the whole answer, so that one cut short is a failure here.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != t.origin.Scheme || !strings.EqualFold(request.URL.Host, t.origin.Host) {
		return nil, failure(request, 0, forge.ErrRefused, fmt.Sprintf(
			"redirected to %s://%s, which is not the configured forge", request.URL.Scheme, request.URL.Host))
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	defer cancel()
	response, err := t.base.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, unanswered(request, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, answerLimit+1))
	switch {
	case err != nil:
		return nil, unanswered(request, err)
	case len(body) > answerLimit:
		return nil, failure(request, response.StatusCode, forge.ErrRefused, fmt.Sprintf("the answer is larger than %d MiB", answerLimit>>20))
	case response.StatusCode >= http.StatusBadRequest:
		return nil, refusal(request, response, body)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func unanswered(request *http.Request, err error) error {
	if cause := request.Context().Err(); cause != nil {
		return cause
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return failure(request, 0, forge.ErrRefused, err.Error()+" (SSL_CERT_FILE names a private authority's certificate)")
	}
	return failure(request, 0, forge.ErrPassing, "no answer: "+err.Error())
}

// Client follows redirects, as a renamed repository needs, but never one that turns a write into a read.
func Client(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if first := earlier[0]; next.Method != first.Method || len(earlier) > redirectLimit {
			return failure(first, next.Response.StatusCode, forge.ErrRefused, "redirected: the repository or the forge has moved")
		}
		return nil
	}}
}

// Cause strips what net/http and the client libraries wrap around a failed request.
// What else they return is about an answer that they could not decode, as a proxy's page would be.
func Cause(err error) error {
	if failed, ok := errors.AsType[*forge.Error](err); ok {
		return failed
	}
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return &forge.Error{Request: "reading the forge's answer", Message: oneLine(err.Error()), Class: forge.ErrPassing}
}

// Fetch takes a client library's three results, and keeps the value and the cause.
func Fetch[T, Response any](value T, _ Response, err error) (T, error) { return value, Cause(err) }

// Done is Fetch for a call whose value is not needed.
func Done[T, Response any](_ T, _ Response, err error) error { return Cause(err) }
