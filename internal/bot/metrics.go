package bot

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics counts what the bots of one process do.
type Metrics struct {
	reviewTime prometheus.Histogram
	verdicts   *prometheus.CounterVec
	findings   *prometheus.CounterVec
}

// NewMetrics registers the metrics, unless registry is nil.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	factory := promauto.With(registry)
	return &Metrics{
		reviewTime: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "crosscheck_review_seconds", Help: "Time that the rules take for one review.",
			Buckets: []float64{.05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120, 300},
		}),
		verdicts: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "crosscheck_verdicts_total", Help: "Reviews, by the state that they gave the gate.",
		}, []string{"verdict"}),
		findings: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "crosscheck_findings_total", Help: "Findings that were raised, fixed or waived, each counted once for a pull request.",
		}, []string{"rule", "event"}),
	}
}

func (m *Metrics) count(before, now outcome) {
	m.verdicts.WithLabelValues(string(now.Gate.State)).Inc()
	for fingerprint, rule := range now.Findings {
		if before.Findings[fingerprint] == "" && before.Waived[fingerprint] == "" {
			m.findings.WithLabelValues(rule, "raised").Inc()
		}
	}
	for fingerprint, rule := range now.Waived {
		if before.Waived[fingerprint] == "" {
			m.findings.WithLabelValues(rule, "waived").Inc()
		}
	}
	for fingerprint, rule := range before.Findings {
		if now.Findings[fingerprint] == "" && now.Waived[fingerprint] == "" {
			m.findings.WithLabelValues(rule, "fixed").Inc()
		}
	}
}
