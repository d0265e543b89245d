// Package server is the service: its settings, its HTTP endpoints, and its start and stop.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"crosscheck/internal/bot"
	"crosscheck/internal/forge"
	"crosscheck/internal/git"
	"crosscheck/internal/review"
	"crosscheck/internal/store"
)

// readTimeout is the longest that any forge waits for an answer.
const readTimeout = 30 * time.Second

// service is a running server's parts.
type service struct {
	*Settings
	log      *slog.Logger
	registry *prometheus.Registry
	queue    *store.Queue
	bots     bots
}

// Run serves until ctx ends, and then drains.
func Run(ctx context.Context, settings *Settings, engine review.Engine, version string, logs io.Writer) error {
	engine, fleetErr := settings.withFleet(engine)
	forges, forgeErr := settings.Forges()
	if err := errors.Join(settings.validate(), forgeErr, fleetErr); err != nil {
		return err
	}
	lock, err := lockDataDir(settings.DataDir)
	if err != nil {
		return err
	}
	defer lock.Close()
	mirrors, err := git.OpenMirrors(filepath.Join(settings.DataDir, "mirrors"), int64(settings.mirrorBudget))
	if err != nil {
		return err
	}
	database, err := store.Open(ctx, settings.Location())
	if err != nil {
		return err
	}
	defer database.Close()

	s := &service{Settings: settings, log: settings.logger(logs), registry: prometheus.NewRegistry(), bots: bots{}}
	s.queue, err = store.NewQueue(database, store.Options{
		Workers: s.workers, RepoWorkers: s.repoWorkers, Lease: s.lease, Backoff: s.backoff, Attempts: s.attempts, Log: s.log,
	})
	if err != nil {
		return err
	}
	s.registry.MustRegister(newGauges(database, forges), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	options := bot.Options{
		Engine: engine, Queue: s.queue, Mirrors: mirrors, Metrics: bot.NewMetrics(s.registry),
		Repositories: s.allowList(), ReviewTimeout: s.reviewTimeout, Version: version,
		LedgerKey: []byte(s.WebhookSecret.Value()),
	}
	for _, options.Forge = range forges {
		s.bots[options.Forge.Site().Kind] = bot.New(options)
	}
	return s.serve(ctx, version)
}

// lockDataDir keeps a second process away from the mirrors, and from SQLite's queue.
func lockDataDir(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("the data folder is not writable: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another crosscheck is using %s: each process needs a data folder of its own", dir)
	}
	return lock, nil
}

func (s *service) serve(ctx context.Context, version string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.listen)
	if err != nil {
		return fmt.Errorf("%s: %w", variable("listen"), err)
	}
	defer listener.Close()
	if err := s.queue.Start(ctx, s.bots); err != nil {
		return fmt.Errorf("start the queue: %w", err)
	}
	server := &http.Server{
		Handler: s.routes(ctx), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: readTimeout, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	s.sweep(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	s.log.InfoContext(ctx, "serving", "address", listener.Addr().String(), "version", version)

	sweeps := time.NewTicker(s.sweepInterval)
	defer sweeps.Stop()
	for err == nil && ctx.Err() == nil {
		select {
		case <-sweeps.C:
			s.sweep(ctx)
		case err = <-stopped:
		case <-ctx.Done():
		}
	}

	// Webhooks are taken for as long as possible: no forge sends one twice.
	s.log.InfoContext(ctx, "draining", "timeout", s.drainTimeout.String())
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.drainTimeout)
	defer cancel()
	err = errors.Join(err, s.queue.Stop(drain))
	answer, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(answer) // What a slow client has not sent by now, the next sweep finds.
	return err
}

func (s *service) sweep(ctx context.Context) {
	for _, b := range s.bots {
		if err := s.queue.Add(ctx, b.Sweep()); err != nil && ctx.Err() == nil {
			s.log.ErrorContext(ctx, "cannot queue a sweep", "error", err)
		}
	}
}

func (s *service) routes(running context.Context) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /webhook", &webhook{
		secret: s.WebhookSecret.Value(), bots: s.bots, queue: s.queue, large: make(chan struct{}, largeAtOnce), log: s.log,
		deliveries: promauto.With(s.registry).NewCounterVec(prometheus.CounterOpts{
			Name: "crosscheck_webhooks_total", Help: "Deliveries, by the HTTP status of the answer.",
		}, []string{"status"}),
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, "ok") })
	// The forge is left out: while it is down, its events must still be taken.
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), scrapeTimeout)
		defer cancel()
		if running.Err() != nil {
			reply(w, http.StatusServiceUnavailable, "draining")
		} else if err := s.queue.Ready(ctx); err != nil {
			s.log.ErrorContext(ctx, "not ready", "error", err)
			reply(w, http.StatusServiceUnavailable, "the database cannot be written: see the log")
		} else {
			reply(w, http.StatusOK, "ready")
		}
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	return mux
}

// bots hands each task to the bot of its forge.
type bots map[forge.Kind]*bot.Bot

func (all bots) Work(ctx context.Context, run *store.Run) error {
	if b := all[bot.ForgeOf(run.Key)]; b != nil {
		return b.Work(ctx, run)
	}
	return store.Lasting(fmt.Errorf("this service has no credentials for %s", bot.ForgeOf(run.Key)))
}

func (all bots) GiveUp(ctx context.Context, run *store.Run, cause error) error {
	if b := all[bot.ForgeOf(run.Key)]; b != nil {
		return b.GiveUp(ctx, run, cause)
	}
	return nil
}
