package speed

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var served = flag.Int("decisions", 20_000, "how many decisions writ serve makes before its memory is read")

// memory has eight clients propose actions that all differ. One in ten is submitted, and so recorded and sent.
func (with *builds) memory(b *testing.B) []row {
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // the outcome says whether it arrived
	}))
	defer sink.Close()
	p, address := newProject(b, with.ours(b), sink.URL), freeAddress(b)
	token := strings.TrimSpace(string(p.run(nil, p.writ, "token", "create", "--guarded")))
	pid := p.serve(address, p.writ, "serve", "--listen", address)

	total, body := int64(sized(*served)), prose(1000)
	var begun atomic.Int64
	var clients sync.WaitGroup
	for b.Loop() {
		begun.Store(0)
		for range 8 {
			c := dial(b, address, token)
			clients.Go(func() {
				for n := begun.Add(1); n <= total && !b.Failed(); n = begun.Add(1) {
					path, want := "/v1/decide", allowed
					if n%10 == 0 {
						path, want = "/v1/submit", `"outcome":"done"`
					}
					if err := c.post(path, note(sink.URL, fmt.Sprint(n, body)), want); err != nil {
						b.Error(err)
					}
				}
			})
		}
		clients.Wait()
	}
	total *= int64(b.N)
	b.ReportMetric(float64(total)/b.Elapsed().Seconds(), "decisions/s")
	what := fmt.Sprintf("memory of writ serve after %d decisions; the bound", total)
	return []row{
		{what, megabytes(b, pid, "VmRSS"), 80, "MB", atMost(1)},
		{"  its peak; the same", megabytes(b, pid, "VmHWM"), 80, "MB", noTarget},
		{"  its part that is mapped files; the same", megabytes(b, pid, "RssFile"), 80, "MB", noTarget},
	}
}
