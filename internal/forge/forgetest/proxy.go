package forgetest

import (
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// Request is one that reached the proxy.
type Request struct {
	Method string
	Path   string
}

// Git reports whether git sent it, rather than the adapter.
func (r Request) Git() bool { return !strings.HasPrefix(r.Path, "/api/") }

// Write reports whether it asks for a change. Asking for a token does not.
func (r Request) Write() bool {
	return !r.Git() && r.Method != http.MethodGet && !strings.HasSuffix(r.Path, "/access_tokens")
}

// Fault is what the proxy does to a request. The zero value passes it on.
type Fault struct {
	Status     int // answer with this, and leave the forge alone
	Header     http.Header
	DropAnswer bool // let the forge do the work, then cut the connection
}

// Proxy counts the requests to a server on loopback, and can make them fail.
type Proxy struct {
	URL string

	mutex    sync.Mutex
	requests []Request
	decide   func(Request) Fault
	forward  *httputil.ReverseProxy
}

// NewProxy starts a proxy, which ends with the test.
func NewProxy(tb testing.TB, target string) *Proxy {
	tb.Helper()
	proxy := &Proxy{forward: httputil.NewSingleHostReverseProxy(must(url.Parse(target))(tb))}
	proxy.forward.ErrorLog = log.New(io.Discard, "", 0) // killing the bot cuts requests short
	server := httptest.NewServer(proxy)
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	proxy.URL = server.URL
	return proxy
}

// Inject has decide judge each request from now on; nil ends that. It is called concurrently,
// and may block to hold a request.
func (p *Proxy) Inject(decide func(Request) Fault) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.decide = decide
}

// Take returns the requests to the API since the last call, without git's.
func (p *Proxy) Take() []Request {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := Request{Method: r.Method, Path: r.URL.Path}
	p.mutex.Lock()
	if !request.Git() {
		p.requests = append(p.requests, request)
	}
	decide := p.decide
	p.mutex.Unlock()
	var fault Fault
	if decide != nil {
		fault = decide(request)
	}
	switch {
	case fault.Status != 0:
		maps.Copy(w.Header(), fault.Header)
		w.WriteHeader(fault.Status)
		fmt.Fprintf(w, `{"message": %q}`, http.StatusText(fault.Status))
	case fault.DropAnswer:
		p.forward.ServeHTTP(httptest.NewRecorder(), r)
		// With the answer begun, Go's client does not quietly send the request again.
		w.Header().Set("Content-Length", "1")
		w.WriteHeader(http.StatusOK)
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	default:
		p.forward.ServeHTTP(w, r)
	}
}
