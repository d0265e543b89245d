package e2e

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/server/servertest"
)

type delivery struct {
	at     time.Time
	header http.Header
	body   []byte
}

// tap starts a service, and copies the pull_request deliveries that it gets.
func tap(b *testing.B, h *forgetest.Harness) (*servertest.Service, <-chan delivery) {
	b.Helper()
	service, deliveries := servertest.New(b, h), make(chan delivery, 100)
	service.Start()
	for !service.Idle() {
		time.Sleep(200 * time.Millisecond)
	}
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d := delivery{at: time.Now(), header: r.Header.Clone()}
		d.body, _ = io.ReadAll(r.Body)
		status, _ := service.Request(http.MethodPost, "/webhook", r.Header, d.body)
		if r.Header.Get("X-GitHub-Event") == "pull_request" && !bytes.Contains(d.body, []byte(`"closed"`)) {
			deliveries <- d
		}
		w.WriteHeader(max(status, http.StatusOK))
	}))
	b.Cleanup(relay.Close)
	h.AddWebhook(relay.URL)
	return service, deliveries
}

func reportPercentiles(b *testing.B, times []time.Duration, percents ...int) {
	b.Helper()
	slices.Sort(times)
	for _, percent := range percents {
		b.ReportMetric(times[(len(times)*percent+99)/100-1].Seconds()*1000, fmt.Sprintf("p%d-ms", percent))
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkDeliveries sends 200 deliveries a second, whether or not the earlier ones have been
// answered, while the reviews that they cause run. Use -benchtime 60s.
func BenchmarkDeliveries(b *testing.B) {
	const interval, pulls = time.Second / 200, 20
	h := forgetest.New(b, forge.GitHub)
	repo := h.NewRepo("shop", note("shop"))
	service, tapped := tap(b, h)
	var payloads []delivery
	for i := range pulls {
		repo.Open(forgetest.Proposal{Files: note(fmt.Sprint(i))})
		payloads = append(payloads, <-tapped)
	}
	service.Settle()

	var mu sync.Mutex
	var sending sync.WaitGroup
	var times []time.Duration
	var memory []float64
	sent, start := 0, time.Now()
	for b.Loop() {
		due, id, payload := start.Add(time.Duration(sent)*interval), fmt.Sprint("load-", sent), payloads[sent%pulls]
		time.Sleep(time.Until(due))
		sample := sent%200 == 0
		sending.Go(func() {
			header := payload.header.Clone()
			header.Set("X-GitHub-Delivery", id)
			if status, answer := service.Request(http.MethodPost, "/webhook", header, payload.body); status != http.StatusAccepted {
				b.Errorf("%s: %d %s", id, status, answer)
			}
			took, resident := time.Since(due), 0.0
			if sample {
				resident = service.Metric("process_resident_memory_bytes") / (1 << 20)
			}
			mu.Lock()
			defer mu.Unlock()
			if times = append(times, took); sample {
				memory = append(memory, resident)
			}
		})
		sent++
	}
	sending.Wait()
	service.Settle()

	// Deliveries coalesce, so none is lost if a review has followed each pull request's last one.
	lost := 0
	for i := max(0, sent-pulls); i < sent; i++ {
		if !strings.Contains(service.Log(), fmt.Sprintf("delivery=load-%d attempt=", i)) {
			lost++
		}
	}
	reportPercentiles(b, times, 50, 99)
	b.ReportMetric(float64(sent), "sent")
	b.ReportMetric(float64(lost), "lost")
	b.ReportMetric(memory[len(memory)/4], "MiB-at-quarter")
	b.ReportMetric(memory[len(memory)-1], "MiB-at-end")
}

func awaitReview(service *servertest.Service, d delivery) {
	for !strings.Contains(service.Log(), "delivery="+d.header.Get("X-GitHub-Delivery")+" attempt=") {
		time.Sleep(5 * time.Millisecond)
	}
}

// BenchmarkWebhookToStatus times a push to a program and its chart on real Gitea, from the
// webhook's arrival to the final status, with the mirror warm. Use -benchtime 40x.
func BenchmarkWebhookToStatus(b *testing.B) {
	h := forgetest.New(b, forge.Gitea)
	repo := h.NewRepo("shop", merged(rotator(false), chart("get")))
	service, tapped := tap(b, h)
	pull := repo.Open(forgetest.Proposal{Files: rotator(true)})
	awaitReview(service, <-tapped)
	var times []time.Duration
	for b.Loop() {
		verbs, want := "get, patch", forge.GatePassed
		if len(times)%2 == 1 {
			verbs, want = "get", forge.GateFailed
		}
		took := make(chan time.Duration)
		go func() {
			d := <-tapped
			awaitReview(service, d)
			took <- time.Since(d.at)
		}()
		pull.Push("Change the verbs", chart(verbs))
		times = append(times, <-took)
		wantGate(b, pull, want)
	}
	reportPercentiles(b, times, 50, 95)
}

// BenchmarkEventAmongMany times a push to one of many open pull requests, which collide in pairs,
// until its rival has been reviewed again too. Use -benchtime 10x.
func BenchmarkEventAmongMany(b *testing.B) {
	for _, open := range []int{50, 500} {
		b.Run(fmt.Sprint("open=", open), func(b *testing.B) {
			h := forgetest.New(b, forge.GitHub)
			packages := files{}
			for i := range open / 2 {
				maps.Copy(packages, version(fmt.Sprint("package", i), "1.0.0"))
			}
			repo := h.NewRepo("shop", packages)
			var pulls []*forgetest.Pull
			for i := range open {
				pulls = append(pulls, repo.Open(forgetest.Proposal{Files: merged(version(fmt.Sprint("package", i/2), "1.1.0"), note(fmt.Sprint(i)))}))
			}
			service, tapped := tap(b, h)
			var times []time.Duration
			h.Proxy.Take()
			for b.Loop() {
				pair := len(times) % (open / 2)
				pull, rival := pulls[2*pair], pulls[2*pair+1]
				before := reviewsOf(service, rival)
				pull.Push("Take another version", version(fmt.Sprint("package", pair), fmt.Sprintf("1.%d.0", 2+len(times))))
				d := <-tapped
				for awaitReview(service, d); reviewsOf(service, rival) == before; {
					time.Sleep(5 * time.Millisecond)
				}
				times = append(times, time.Since(d.at))
				service.Settle()
				wantText(b, summaryOf(b, rival).Body, "1 fixed")
			}
			reportPercentiles(b, times, 50, 100)
			b.ReportMetric(float64(len(h.Proxy.Take()))/float64(len(times)), "requests/event")
		})
	}
}
