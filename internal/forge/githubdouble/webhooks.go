package githubdouble

import (
	"bytes"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/forge"
)

type delivery struct {
	event  string
	sent   time.Time
	status int // 0 when no answer came
}

// AddWebhook sets the App's webhook.
func (s *Server) AddWebhook(_, url, secret string) error {
	defer s.lock()()
	s.manifest.Hook.URL, s.hookSecret = url, secret
	return nil
}

// emit sends an event to the App if it subscribes to it: once, and in no particular order, as GitHub does.
func (s *Server) emit(event, action string, repo *repository, sender string, payload object) {
	if s.manifest.Hook.URL == "" || s.installationID == 0 {
		return
	}
	if repo != nil {
		if repo.Owner != s.organization || !slices.Contains(s.manifest.Events, event) {
			return
		}
		payload["repository"], payload["installation"] = repo.render(), object{"id": s.installationID}
	}
	payload["sender"] = account(sender)
	name := event
	if action != "" {
		payload["action"], name = action, event+"-"+action
	}
	body, err := s.description.at("x-webhooks", strings.ReplaceAll(name, "_", "-"), "post", "requestBody").schema().answer(payload)
	if err != nil {
		s.tb.Errorf("GitHub double: the webhook %s departs from the description: %v", name, err)
		return
	}
	url, secret := s.manifest.Hook.URL, s.hookSecret
	s.sending.Go(func() {
		status := deliver(url, secret, event, body)
		defer s.lock()()
		s.deliveries = append(s.deliveries, &delivery{event: event, sent: now(), status: status})
	})
}

func deliver(url, secret, event string, body []byte) (status int) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", event)
	request.Header.Set("X-GitHub-Delivery", rand.Text())
	request.Header.Set("X-Hub-Signature-256", "sha256="+forge.Sign(secret, body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func (s *Server) getHook(*call) (any, error) {
	if s.manifest.Hook.URL == "" {
		return nil, errNotFound
	}
	return object{"url": s.manifest.Hook.URL, "content_type": "json"}, nil
}

func (s *Server) updateHook(c *call) (any, error) {
	s.hookSecret = read[struct{ Secret string }](c).Secret
	return s.getHook(c)
}

func (s *Server) listDeliveries(c *call) (any, error) {
	newestFirst := slices.Clone(s.deliveries)
	slices.Reverse(newestFirst)
	return page(c, newestFirst, func(d *delivery) object {
		return object{"event": d.event, "delivered_at": d.sent, "status_code": d.status, "status": http.StatusText(d.status)}
	}), nil
}
