package proxy_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// direct returns a client that reaches the rig's server without the proxy, and keeps its connection.
func (r *rig) direct() *http.Client {
	return &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: r.egress.RootCAs, MinVersion: tls.VersionTLS12},
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return r.egress.Dialer.Connect(ctx, netip.AddrPortFrom(netip.IPv4Unspecified(), 443))
		},
	}}
}

func (r *rig) timed(client *http.Client, url string, status int) float64 {
	start := time.Now()
	resp, err := client.Do(r.request("GET", url, nil))
	must(r.t, err)
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil || resp.StatusCode != status {
		r.t.Fatalf("got %d, %v", resp.StatusCode, err)
	}
	if client == r.client {
		<-r.decisions // the outcome is recorded after the answer, and counts too
	}
	return time.Since(start).Seconds()
}

type sendsNothing struct{ engine.Adapter }

func (sendsNothing) Execute(context.Context, engine.Permit) (engine.Result, error) {
	return engine.Result{Value: action.HTTPRequestResult{Status: 200}}, nil
}

// durableDecision returns a function that times a submit whose adapter sends nothing.
func (r *rig) durableDecision() func(url string) time.Duration {
	config := r.config
	config.Kinds = web.Kinds(r.egress)
	config.Kinds[0].Adapter = sendsNothing{config.Kinds[0].Adapter}
	e, err := engine.New(config)
	must(r.t, err)
	return func(url string) time.Duration {
		start, act := time.Now(), action.New(action.HTTPRequest, action.HTTPRequestParams{Method: "GET", URL: url}, "")
		if d := e.Agent("coder", engine.Guarded).Submit(r.t.Context(), act); d.Outcome != action.Done {
			r.t.Fatal(d)
		}
		return time.Since(start)
	}
}

func median(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }

// BenchmarkRequest has a request through the proxy, a direct one and a durable decision on the same request take turns.
func BenchmarkRequest(b *testing.B) {
	r := newRig(b, "", 0)
	client, decide := r.direct(), r.durableDecision()
	var proxied, direct, decisions []float64
	for i := 0; b.Loop(); i++ {
		url := site + "/packages/" + strconv.Itoa(i)
		proxied = append(proxied, r.timed(r.client, url, 200))
		direct = append(direct, r.timed(client, url, 200))
		decisions = append(decisions, decide(url).Seconds())
	}
	b.ReportMetric(1e3*median(proxied), "proxied-ms")
	b.ReportMetric(1e3*median(direct), "direct-ms")
	b.ReportMetric(1e3*median(decisions), "decision-ms")
	b.ReportMetric((median(proxied)-median(direct))/median(decisions), "decisions-more")
}
