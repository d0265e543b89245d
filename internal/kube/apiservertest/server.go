// Package apiservertest runs a real kube-apiserver and etcd on loopback, with RBAC and an audit
// log. No scheduler or kubelet runs, nor any controller unless asked for: objects are stored and
// requests are authorised, but pods never start.
package apiservertest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/testenv"
)

// Server is a running API server. Starting one takes seconds, so share it between subtests.
type Server struct {
	URL string
	// Kubeconfig is the path of a file that signs in as a cluster administrator.
	Kubeconfig string

	dir    string
	token  string
	client *http.Client
}

const (
	startTimeout = 3 * time.Minute
	adminUser    = "test-admin"
)

// The first stage is left out because it comes before impersonation is resolved.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, users: ["system:apiserver"]}
  - {level: None, resources: [{group: authorization.k8s.io, resources: [subjectaccessreviews]}]}
  - {level: Metadata}
`

// Start runs a server until the test ends. Flags are added to kube-apiserver's own.
func Start(tb testing.TB, flags ...string) *Server {
	tb.Helper()
	etcd, apiserver := testenv.Tool(tb, "etcd"), testenv.Tool(tb, "kube-apiserver")
	s := &Server{dir: tb.TempDir(), token: rand.Text()}

	store, peer := "http://"+testenv.FreeAddress(tb), "http://"+testenv.FreeAddress(tb)
	s.run(tb, etcd, "--data-dir="+s.path("etcd-data"), "--unsafe-no-fsync",
		"--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	address := testenv.FreeAddress(tb)
	host, port, _ := net.SplitHostPort(address)
	s.URL = "https://" + address
	key := s.write(tb, "signing.key", signingKey(tb))
	exited := s.run(tb, apiserver, append([]string{
		"--etcd-servers=" + store, "--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port,
		"--endpoint-reconciler-type=none", "--cert-dir=" + s.path("certs"), "--authorization-mode=RBAC",
		"--token-auth-file=" + s.write(tb, "tokens.csv", s.token+","+adminUser+",1,system:masters\n"),
		"--service-account-key-file=" + key, "--service-account-signing-key-file=" + key,
		"--service-account-issuer=https://issuer.example.test", "--service-cluster-ip-range=10.0.0.0/24",
		"--disable-admission-plugins=ServiceAccount", "--enable-priority-and-fairness=false",
		"--audit-policy-file=" + s.write(tb, "audit-policy.yaml", auditPolicy),
		"--audit-log-path=" + s.path("audit.log"), "--audit-log-mode=blocking",
	}, flags...)...)

	s.awaitReady(tb, exited)
	s.Kubeconfig = s.KubeconfigAs(tb, "", "default")
	return s
}

// RunControllers runs some of Kubernetes' own controllers, such as "clusterrole-aggregation",
// until the test ends. It does not wait for them.
func (s *Server) RunControllers(tb testing.TB, names ...string) {
	tb.Helper()
	s.run(tb, testenv.Tool(tb, "kube-controller-manager"), "--kubeconfig="+s.Kubeconfig, "--secure-port=0",
		"--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500", "--controllers="+strings.Join(names, ","))
}

// KubeconfigAs writes a kubeconfig that acts as a user, in a namespace by default, and returns its
// path. An empty user is the administrator; see Account for a ServiceAccount's name.
func (s *Server) KubeconfigAs(tb testing.TB, user, namespace string) string {
	tb.Helper()
	return s.write(tb, "kubeconfig-"+rand.Text(), fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: %q}}]
users: [{name: test, user: {token: %q, as: %q}}]
`, s.URL, s.certificate(), namespace, s.token, user))
}

// Account is the user name of a ServiceAccount.
func Account(namespace, name string) string {
	return "system:serviceaccount:" + namespace + ":" + name
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) certificate() string { return s.path("certs/apiserver.crt") }

func (s *Server) write(tb testing.TB, name, content string) string {
	tb.Helper()
	if err := os.WriteFile(s.path(name), []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
	return s.path(name)
}

// run starts a program that is killed when the test ends. The channel closes when it has exited.
func (s *Server) run(tb testing.TB, program string, args ...string) <-chan struct{} {
	tb.Helper()
	log, err := os.Create(s.path(filepath.Base(program) + ".log"))
	if err != nil {
		tb.Fatal(err)
	}
	defer log.Close()
	cmd := exec.CommandContext(tb.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It only ever ends by being killed, or by a failure that awaitReady reports.
		close(exited)
	}()
	tb.Cleanup(func() { <-exited })
	return exited
}

func (s *Server) awaitReady(tb testing.TB, exited <-chan struct{}) {
	tb.Helper()
	deadline := time.After(startTimeout)
	for !s.ready(tb) {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		log, _ := os.ReadFile(s.path("kube-apiserver.log"))
		tb.Fatalf("kube-apiserver did not become ready:\n%s", log[max(0, len(log)-4000):])
	}
}

func (s *Server) ready(tb testing.TB) bool {
	tb.Helper()
	if s.client == nil {
		roots := x509.NewCertPool()
		certificates, _ := os.ReadFile(s.certificate())
		if !roots.AppendCertsFromPEM(certificates) {
			return false
		}
		s.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
		tb.Cleanup(s.client.CloseIdleConnections)
	}
	status, _, err := s.send(tb.Context(), Request{Method: http.MethodGet, Path: "/readyz"})
	return err == nil && status == http.StatusOK
}

func signingKey(tb testing.TB) string {
	tb.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		tb.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}
