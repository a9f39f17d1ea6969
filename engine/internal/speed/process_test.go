package speed

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var served = flag.Int("decisions", 1_000_000, "how many decisions writ serve makes before its memory is read")

// A project is a folder with the default bundle, in which programs run.
type project struct {
	b   *testing.B
	dir string
}

func newProject(b *testing.B, origin string) project {
	p := project{b, b.TempDir()}
	enginetest.CreateLedger(b, p.dir)
	must(b, os.CopyFS(filepath.Join(p.dir, "policies"), enginetest.Bundle(b, settings(origin), nil)))
	config := "bundle: policies\nledger: state/writ.db\nmodel: {url: %[1]q, name: none}\nmoltbook: {url: %[1]q}\n"
	must(b, os.WriteFile(filepath.Join(p.dir, "writ.yaml"), fmt.Appendf(nil, config, "http://"+freeAddress(b)), 0o600))
	return p
}

func buildWrit(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "writ")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-buildvcs=false", "-o", program,
		"github.com/writ-engine/writ/cmd/writ").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return program
}

func (p project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.b.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, []string{"HOME=" + p.dir}, p.b.Output()
	return cmd
}

func (p project) run(input []byte, program string, args ...string) []byte {
	cmd := p.command(program, args...)
	cmd.Stdin = bytes.NewReader(input)
	out, err := cmd.Output()
	if err != nil {
		p.b.Fatalf("%s %q: %v: %s", program, args, err, out)
	}
	return out
}

// serve starts a program that listens at the address, and ends it with the benchmark.
func (p project) serve(address, program string, args ...string) (pid int) {
	cmd := p.command(program, args...)
	must(p.b, cmd.Start())
	p.b.Cleanup(func() { _ = cmd.Wait() }) // it was killed
	for range 600 {
		if conn, err := net.Dial("tcp", address); err == nil {
			must(p.b, conn.Close())
			return cmd.Process.Pid
		}
		time.Sleep(50 * time.Millisecond)
	}
	p.b.Fatalf("%s does not listen", program)
	return 0
}

func freeAddress(b *testing.B) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	defer l.Close()
	return l.Addr().String()
}

// A client keeps one connection alive, and has no goroutines of its own for a request to wait on.
type client struct {
	net.Conn
	replies *bufio.Reader
	token   string
}

func dial(b *testing.B, address, token string) client {
	conn, err := net.Dial("tcp", address)
	must(b, err)
	b.Cleanup(func() { must(b, conn.Close()) })
	return client{conn, bufio.NewReader(conn), token}
}

// post fails unless the answer has the text want.
func (c client) post(path string, body []byte, want string) error {
	if _, err := fmt.Fprintf(c, "POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		path, c.RemoteAddr(), c.token, len(body), body); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return errors.Join(err, expect(answer, want))
}

func expect(answer []byte, want string) error {
	if !bytes.Contains(answer, []byte(want)) {
		return fmt.Errorf("the answer lacks %s: %s", want, answer)
	}
	return nil
}

const allowed = `"verdict":"allow"`

// Writ does not compile a bundle's tests, so opa need not either.
var stockBundle = []string{"--bundle", "policies", "--ignore", "*_test.rego"}

func decision(b *testing.B) []row {
	r, address := newRig(b, enginetest.Options{}), freeAddress(b)
	newProject(b, origin).serve(address, "opa", append([]string{"run", "--server", "--addr", address,
		"--skip-version-check", "--log-level", "error", "--log-level-request", "debug", "--optimize-store-for-read-speed",
	}, stockBundle...)...)
	stock := dial(b, address, "none")

	masked, early, whole := r.inputs()
	query := func(name string, input any, want string) func() error {
		body, err := json.Marshal(map[string]any{"input": input})
		must(b, err)
		return func() error { return stock.post("/v1/data/writ/"+name, body, want) }
	}
	mask, needs, verdict := query("mask", masked, `"redact":[]`), query("needs", early, "limits.notes"),
		query("decision", whole, allowed)

	ms := interleave(b, 20, timed(func() { must(b, errors.Join(mask(), needs(), verdict())) }),
		r.deciding(usual), r.evaluating())
	return []row{
		{"a decision in process; opa run --server", ms[1], ms[0], "ms", 0.5, false},
		{"  its evaluation alone; the same", ms[2], ms[0], "ms", 0, false},
	}
}

func cold(b *testing.B) []row {
	p, writ := newProject(b, origin), buildWrit(b)
	input := p.run(usual, writ, "decide", "--guarded", "--input")
	eval := []string{"eval", "--stdin-input", "--format", "raw", "data.writ.decision"}
	running := func(input []byte, program string, args ...string) side {
		return timed(func() { must(b, expect(p.run(input, program, args...), allowed)) })
	}
	ms := interleave(b, 1, running(usual, writ, "decide", "--guarded"),
		running(input, "opa", slices.Concat(eval, stockBundle)...), running(input, "opa", append(eval, "-b", "policies")...))
	return []row{
		{"a cold writ decide; opa eval, told to ignore the tests", ms[0], ms[1], "ms", 1, false},
		{"  the same; opa eval on the whole folder", ms[0], ms[2], "ms", 0, false},
	}
}

// memory has eight clients propose actions that all differ. One in ten is submitted, and so recorded and sent.
func memory(b *testing.B) []row {
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // the outcome says whether it arrived
	}))
	defer sink.Close()
	p, writ, address := newProject(b, sink.URL), buildWrit(b), freeAddress(b)
	token := strings.TrimSpace(string(p.run(nil, writ, "token", "create", "--guarded")))
	pid := p.serve(address, writ, "serve", "--listen", address)

	total, body := int64(sized(sized(*served))), prose(1000)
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
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(b, err)
	megabytes := func(field string) float64 {
		kB, err := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
		must(b, err)
		return kB * 1024 / 1e6
	}
	return []row{
		{fmt.Sprintf("memory of writ serve after %d decisions; the bound", total), megabytes("VmRSS"), 80, "MB", 1, false},
		{"  its peak; the same", megabytes("VmHWM"), 80, "MB", 0, false},
		{"  its part that is mapped files; the same", megabytes("RssFile"), 80, "MB", 0, false},
	}
}
