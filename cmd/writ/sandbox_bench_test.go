//go:build sandbox && linux

package main

import (
	"bufio"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/scaffold"
)

// benchProject builds the real program, and returns the way to run a command in a new repository of a new user's.
func benchProject(b *testing.B) (home, program string, command func(string, ...string) *exec.Cmd) {
	home, program = b.TempDir(), filepath.Join(b.TempDir(), "writ")
	work := filepath.Join(home, "work")
	must(b, scaffold.Init(app.CodingProject(home), scaffold.Mailbox{}, "coding"))
	must(b, exec.Command("go", "build", "-buildvcs=false", "-o", program, ".").Run())
	must(b, exec.Command("git", "init", work).Run())
	return home, program, func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(b.Context(), name, args...)
		cmd.Dir, cmd.Env = work, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		return cmd
	}
}

func median(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }

// BenchmarkExec runs `true` under Writ and under npm's @anthropic-ai/sandbox-runtime in turn.
func BenchmarkExec(b *testing.B) {
	peer := os.Getenv("WRIT_TEST_SRT")
	if peer == "" {
		b.Skip("WRIT_TEST_SRT does not name sandbox-runtime's program srt")
	}
	_, program, command := benchProject(b)
	run := func(name string, args ...string) float64 {
		cmd, start := command(name, args...), time.Now()
		cmd.Stderr = b.Output()
		must(b, cmd.Run())
		return time.Since(start).Seconds() * 1e3
	}
	run(program, "exec", "true") // the first run makes the home
	var ours, theirs []float64
	for b.Loop() {
		ours, theirs = append(ours, run(program, "exec", "--", "true")), append(theirs, run(peer, "true"))
	}
	b.ReportMetric(median(ours), "ms/writ")
	b.ReportMetric(median(theirs), "ms/srt")
	b.ReportMetric(median(ours)/median(theirs), "writ/srt")
}

// BenchmarkDownload has curl fetch 1 GB over TLS, under `writ exec` and directly in turn.
func BenchmarkDownload(b *testing.B) {
	const megabytes = 1000
	block := make([]byte, 1e6)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(megabytes*len(block)))
		for range megabytes {
			_, _ = w.Write(block) // curl fails if any is missing
		}
	}))
	defer server.Close()
	home, program, command := benchProject(b)
	certificate := filepath.Join(home, "server.pem")
	for path, text := range map[string][]byte{
		certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		filepath.Join(app.CodingProject(home), "policies/settings/data.yaml"): fmt.Appendf(nil,
			"agents: {default: {kinds: [http.request], routes: [site]}}\n"+
				"routes: {site: {origin: %q, methods: [GET], query: [], traits: [untrusted]}}", server.URL),
		// Each answer is searched for this secret.
		filepath.Join(app.CodingProject(home), "writ.yaml"): []byte(
			"bundle: policies\ncredentials: [{origin: \"https://api.example\", secret_env: TOKEN}]"),
	} {
		must(b, os.WriteFile(path, text, 0o600))
	}
	curl := `curl -fsS --noproxy "" -o /dev/null -w '%{speed_download}\n' ` + server.URL
	var proxied, direct []float64
	var outer, inner float64
	for b.Loop() {
		out, err := command("sh", "-c", curl+" --cacert "+certificate).Output()
		must(b, err)
		direct = append(direct, firstNumber(b, string(out))/1e6)

		// The first request waits for the bundle, so one that is denied goes ahead.
		cmd := command(program, "exec", "--", "sh", "-c",
			`curl -s --noproxy "" -o /dev/null -X PUT `+server.URL+"; "+curl+" && grep VmHWM /proc/1/status && cat")
		cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+certificate, "TOKEN="+realToken)
		stdin, inErr := cmd.StdinPipe()
		stdout, outErr := cmd.StdoutPipe()
		must(b, errors.Join(inErr, outErr, cmd.Start()))
		lines := bufio.NewReader(stdout)
		rate, _ := lines.ReadString('\n') // firstNumber fails on a line that is missing
		peak, _ := lines.ReadString('\n')
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		must(b, errors.Join(err, stdin.Close(), cmd.Wait()))
		_, own, _ := strings.Cut(string(status), "VmHWM")
		proxied = append(proxied, firstNumber(b, rate)/1e6)
		outer, inner = max(outer, firstNumber(b, own)*1024/1e6), max(inner, firstNumber(b, peak)*1024/1e6)
	}
	b.ReportMetric(median(proxied), "proxied-MB/s")
	b.ReportMetric(median(direct), "direct-MB/s")
	b.ReportMetric(outer, "peak-MB-outside")
	b.ReportMetric(inner, "peak-MB-inside")
}

// firstNumber reads one from a text.
func firstNumber(b *testing.B, text string) float64 {
	n, err := strconv.ParseFloat(regexp.MustCompile(`\d+`).FindString(text), 64)
	must(b, err)
	return n
}
