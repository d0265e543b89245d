package apiservertest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"crosscheck/internal/testenv"
)

// Request is one HTTP request to the server.
type Request struct {
	Method string
	Path   string
	Body   string
	// ContentType is JSON unless set.
	ContentType string
	// As is the user to act as; empty is the administrator.
	As string
}

// Do sends a request and returns the status and body of its answer.
func (s *Server) Do(tb testing.TB, request Request) (status int, body []byte) {
	tb.Helper()
	status, body, err := s.send(tb.Context(), request)
	if err != nil {
		tb.Fatal(err)
	}
	return status, body
}

// Get decodes the JSON at a path, as the administrator.
func (s *Server) Get(tb testing.TB, path string, into any) {
	tb.Helper()
	s.exchange(tb, Request{Method: http.MethodGet, Path: path}, into)
}

// Post sends an object as JSON, as the administrator, and decodes the answer unless into is nil.
func (s *Server) Post(tb testing.TB, path string, object, into any) {
	tb.Helper()
	body, err := json.Marshal(object)
	if err != nil {
		tb.Fatal(err)
	}
	s.exchange(tb, Request{Method: http.MethodPost, Path: path, Body: string(body)}, into)
}

func (s *Server) exchange(tb testing.TB, request Request, into any) {
	tb.Helper()
	status, body := s.Do(tb, request)
	if status >= http.StatusMultipleChoices {
		tb.Fatalf("%s %s: %d %s", request.Method, request.Path, status, body)
	}
	if into == nil {
		return
	}
	if err := json.Unmarshal(body, into); err != nil {
		tb.Fatalf("%s %s: %v", request.Method, request.Path, err)
	}
}

func (s *Server) send(ctx context.Context, request Request) (status int, body []byte, err error) {
	sent, err := http.NewRequestWithContext(ctx, request.Method, s.URL+request.Path, strings.NewReader(request.Body))
	if err != nil {
		return 0, nil, err
	}
	sent.Header.Set("Authorization", "Bearer "+s.token)
	sent.Header.Set("Content-Type", cmp.Or(request.ContentType, "application/json"))
	if request.As != "" {
		sent.Header.Set("Impersonate-User", request.As)
	}
	answer, err := s.client.Do(sent)
	if err != nil {
		return 0, nil, err
	}
	defer answer.Body.Close()
	body, err = io.ReadAll(answer.Body)
	return answer.StatusCode, body, err
}

// Kubectl prepares the real kubectl, signed in with a kubeconfig.
func (s *Server) Kubectl(tb testing.TB, kubeconfig string, args ...string) *exec.Cmd {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), testenv.Tool(tb, "kubectl"), args...)
	cmd.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + s.dir, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// Apply applies YAML documents as the administrator, and fails the test if any is refused.
func (s *Server) Apply(tb testing.TB, manifests string) {
	tb.Helper()
	cmd := s.Kubectl(tb, s.Kubeconfig, "apply", "--server-side", "--force-conflicts", "-f", "-")
	cmd.Stdin = strings.NewReader(manifests)
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("kubectl apply: %v\n%s", err, output)
	}
}

// Audited is one request for a resource, as the authorizer saw it.
type Audited struct {
	Verb  string
	Group string
	// Resource includes any subresource: pods/exec.
	Resource  string
	Namespace string
	Name      string
}

// Audit returns every request for a resource made so far as the user, allowed or not, oldest
// first. Give each subtest a user of its own to tell their requests apart.
func (s *Server) Audit(tb testing.TB, user string) []Audited {
	tb.Helper()
	// An event is written just after its answer is sent; a round trip lets the last one land.
	s.Do(tb, Request{Method: http.MethodGet, Path: "/readyz"})
	log, err := os.ReadFile(s.path("audit.log"))
	if err != nil {
		tb.Fatal(err)
	}
	var requests []Audited
	seen := map[string]bool{} // A watch is logged when it starts and again when it ends.
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // Still being written.
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			tb.Fatal(err)
		}
		if ref := event.ObjectRef; ref != nil && !seen[event.AuditID] && cmp.Or(event.ImpersonatedUser.Username, event.User.Username) == user {
			seen[event.AuditID] = true
			resource := strings.TrimSuffix(ref.Resource+"/"+ref.Subresource, "/")
			requests = append(requests, Audited{event.Verb, ref.APIGroup, resource, ref.Namespace, ref.Name})
		}
	}
	return requests
}

type auditEvent struct {
	AuditID, Verb          string
	User, ImpersonatedUser struct{ Username string }
	ObjectRef              *struct{ APIGroup, Resource, Subresource, Namespace, Name string }
}
