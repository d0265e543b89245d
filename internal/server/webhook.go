package server

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"crosscheck/internal/forge"
	"crosscheck/internal/store"
)

const (
	// maxPayload is the most that GitHub ever sends.
	maxPayload = 25 << 20
	// smallPayload covers nearly every delivery. Larger ones take turns, since a body must be
	// held in memory before its signature can be checked.
	smallPayload = 1 << 20
	largeAtOnce  = 4
)

// webhook answers 202 only when what a delivery asks for is on disk.
type webhook struct {
	secret     string
	bots       bots
	queue      *store.Queue
	large      chan struct{}
	deliveries *prometheus.CounterVec
	log        *slog.Logger
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, answer := h.receive(w, r)
	h.deliveries.WithLabelValues(fmt.Sprint(status)).Inc()
	level := slog.LevelDebug
	if status != http.StatusAccepted {
		level = slog.LevelWarn
	}
	// Gitea sends this header too.
	h.log.Log(r.Context(), level, "webhook", "delivery", forge.Clip(r.Header.Get("X-GitHub-Delivery"), 64), "status", status, "answer", answer)
	reply(w, status, answer)
}

func (h *webhook) receive(w http.ResponseWriter, r *http.Request) (status int, answer string) {
	tooLarge := fmt.Sprintf("the payload is larger than %d MiB", maxPayload>>20)
	if r.ContentLength > maxPayload {
		return http.StatusRequestEntityTooLarge, tooLarge
	}
	if r.ContentLength < 0 || r.ContentLength > smallPayload {
		select {
		case h.large <- struct{}{}:
			defer func() { <-h.large }()
		case <-time.After(readTimeout):
			return http.StatusServiceUnavailable, "too many large payloads at once"
		}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if errors.As(err, new(*http.MaxBytesError)) {
		return http.StatusRequestEntityTooLarge, tooLarge
	}
	if err != nil {
		return http.StatusBadRequest, "the payload was cut short"
	}
	if err := forge.Verify(h.secret, r.Header, body); err != nil {
		return http.StatusUnauthorized, err.Error()
	}
	origin := forge.Origin(r.Header)
	if origin == "" {
		return http.StatusBadRequest, "there is no X-GitHub-Event or X-Gitea-Event header"
	}
	bot, configured := h.bots[origin]
	if !configured {
		return http.StatusBadRequest, "this service has no credentials for " + string(origin)
	}
	tasks, err := bot.Tasks(r.Header, body)
	if err != nil {
		return http.StatusBadRequest, err.Error()
	}
	if len(tasks) == 0 {
		return http.StatusAccepted, "nothing to do"
	}
	if err := h.queue.Add(r.Context(), tasks...); err != nil {
		return http.StatusServiceUnavailable, "cannot store the event: " + err.Error()
	}
	return http.StatusAccepted, "queued"
}

func reply(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text+"\n")
}
