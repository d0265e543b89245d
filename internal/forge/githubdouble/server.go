// Package githubdouble stands in for GitHub Enterprise Server in tests. It keeps state, serves git over HTTP,
// checks the App's JWT and permissions, signs webhooks, and enforces GitHub's limits on sizes, anchors, pages and requests an hour.
//
// Every request, answer and webhook is checked against GitHub's OpenAPI description, and one that departs
// from it fails the test. Behaviour that the description does not hold is written from GitHub's documentation.
package githubdouble

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"crosscheck/internal/forge/github"
)

// The App that is installed on the organization.
const (
	AppID   = 4242
	AppSlug = "crosscheck"
)

// appKey is shared, since making one takes longer than most tests.
var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// PrivateKey is the App's, in PEM form.
func PrivateKey() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())})
}

// Server is one GitHub with one organization.
type Server struct {
	URL string

	tb          testing.TB
	description *Description
	dir         string
	sending     sync.WaitGroup

	mutex          sync.Mutex // guards all below, and every repository
	lastID         int64
	organization   string
	owner          string
	users          map[string]bool
	teams          map[string]*team
	secrets        secretScopes
	repos          map[string]*repository
	manifest       github.Manifest
	manifestCode   string
	installationID int64 // 0 when the App is not installed
	tokens         map[string]*credential
	requestsLeft   int
	hookSecret     string
	deliveries     []*delivery
}

// Start serves on loopback until the test ends. The App has the permissions and events of app.yml.
func Start(tb testing.TB, description *Description, organization, owner string) *Server {
	s := &Server{
		tb: tb, description: description, dir: tb.TempDir(), lastID: 1000, organization: organization, owner: owner,
		users: map[string]bool{owner: true}, teams: map[string]*team{}, secrets: secretScopes{}, repos: map[string]*repository{},
		manifest: github.DefaultManifest(), installationID: 1, tokens: map[string]*credential{}, requestsLeft: 15000,
	}
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.Handle(route.method+" /api/v3"+route.path, s.endpoint(route))
	}
	mux.HandleFunc("/", s.serveOther)
	server := httptest.NewServer(mux)
	s.URL = server.URL
	tb.Cleanup(func() {
		server.Close()
		s.sending.Wait()
	})
	return s
}

// lock is for "defer s.lock()()".
func (s *Server) lock() (unlock func()) {
	s.mutex.Lock()
	return s.mutex.Unlock
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// now is the time as GitHub keeps it.
func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
