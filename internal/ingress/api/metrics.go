package api

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
)

// No label takes its value from a request. Agents and rules come from the operator's files, and are capped besides.
const (
	maxNames = 100
	other    = "(other)"
)

var (
	decisions = prometheus.NewDesc("writ_decisions_total", "Recorded decisions.", []string{"agent", "verdict"}, nil)
	ruleHits  = prometheus.NewDesc("writ_rule_hits_total", "Decisions with the rule as a reason.", []string{"rule"}, nil)
	warnings  = prometheus.NewDesc("writ_warnings_total", "Decisions with the rule as a warning.", []string{"rule"}, nil)
	pending   = prometheus.NewDesc("writ_holds_pending", "Holds that wait for a review.", nil, nil)
	unknown   = prometheus.NewDesc("writ_unknown_outcomes", "Unknown outcomes without a finding.", nil, nil)
	stopped   = prometheus.NewDesc("writ_stopped", "1 while the kill switch is on.", nil, nil)
	stoppedBy = prometheus.NewDesc("writ_agent_stopped", "1 while the agent is stopped by name.", []string{"agent"}, nil)
	stale     = prometheus.NewDesc("writ_bundle_stale",
		"1 while the last good bundle stands in for a faulty one.", nil, nil)
	running   = prometheus.NewDesc("writ_agent_running", "1 while `writ run` runs the agent.", []string{"agent"}, nil)
	goodRound = prometheus.NewDesc("writ_agent_good_round_timestamp_seconds", "When the agent last ended a round well.",
		[]string{"agent"}, nil)
)

// metrics counts this process's requests, and reads all else from the ledger, so that it covers every process.
type metrics struct {
	live     *app.Live
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(live *app.Live) *metrics {
	return &metrics{
		live: live,
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "writ_api_requests_total", Help: "Requests to this process's API.",
		}, []string{"route", "code"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "writ_api_request_seconds", Help: "How long they took, the action included.",
		}, []string{"route"}),
	}
}

func (m *metrics) count(pattern string, next http.Handler) http.Handler {
	route := prometheus.Labels{"route": pattern}
	return promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(route),
		promhttp.InstrumentHandlerDuration(m.seconds.MustCurryWith(route), next))
}

func (m *metrics) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.requests, m.seconds, m)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

func (*metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		decisions, ruleHits, warnings, pending, unknown, stopped, stoppedBy, stale, running, goodRound,
	} {
		out <- desc
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	totals, totalsErr := m.live.Ledger.Totals(context.Background())
	s, err := m.live.Ledger.Summary(context.Background())
	if err := errors.Join(totalsErr, err); err != nil {
		out <- prometheus.NewInvalidMetric(decisions, errors.New("the ledger cannot be read"))
		return
	}
	agents, rules := names{}, names{}
	byVerdict, byRule := map[[2]string]int64{}, map[string]int64{}
	for _, c := range totals {
		if c.Rule == "" {
			byVerdict[[2]string{agents.label(c.Agent), string(c.Verdict)}] += c.Count
		} else {
			byRule[rules.label(c.Rule)] += c.Count
		}
	}
	for labels, n := range byVerdict {
		out <- prometheus.MustNewConstMetric(decisions, prometheus.CounterValue, float64(n), labels[:]...)
	}
	for rule, n := range byRule {
		desc := ruleHits
		if name, watched := strings.CutPrefix(rule, ledger.Watched); watched {
			desc, rule = warnings, name
		}
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(n), rule)
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	one := map[bool]float64{true: 1}
	gauge(pending, float64(len(s.Waiting)))
	gauge(unknown, float64(s.UnknownCount))
	gauge(stopped, one[s.Stopped])
	for _, stop := range s.AgentStops {
		if label := agents.label(stop.Agent); label != other {
			gauge(stoppedBy, 1, label)
		}
	}
	gauge(stale, one[m.live.BundleFault() != nil])
	for agent, pulse := range s.Pulses { // only the built-in agents have one
		gauge(running, one[pulse.Running], agent)
		if !pulse.GoodRound.IsZero() {
			gauge(goodRound, float64(pulse.GoodRound.Unix()), agent)
		}
	}
}

// names are the values that a label has had.
type names map[string]bool

func (n names) label(name string) string {
	if !n[name] && len(n) == maxNames || !utf8.ValidString(name) {
		return other
	}
	n[name] = true
	return name
}
