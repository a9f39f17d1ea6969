//go:build sandbox && linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/scaffold"
)

// BenchmarkExec runs `true` under Writ and under npm's @anthropic-ai/sandbox-runtime in turn.
func BenchmarkExec(b *testing.B) {
	peer := os.Getenv("WRIT_TEST_SRT")
	if peer == "" {
		b.Skip("WRIT_TEST_SRT does not name sandbox-runtime's program srt")
	}
	home, program := b.TempDir(), filepath.Join(b.TempDir(), "writ")
	work := filepath.Join(home, "work")
	must(b, scaffold.Init(app.CodingProject(home), scaffold.Mailbox{}, "coding"))
	must(b, exec.Command("go", "build", "-buildvcs=false", "-o", program, ".").Run())
	must(b, exec.Command("git", "init", work).Run())
	run := func(name string, args ...string) time.Duration {
		cmd := exec.CommandContext(b.Context(), name, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = work, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, b.Output()
		start := time.Now()
		must(b, cmd.Run())
		return time.Since(start)
	}
	run(program, "exec", "true") // the first run makes the home
	var ours, theirs []time.Duration
	for b.Loop() {
		ours, theirs = append(ours, run(program, "exec", "--", "true")), append(theirs, run(peer, "true"))
	}
	median := func(all []time.Duration) float64 { slices.Sort(all); return all[len(all)/2].Seconds() * 1e3 }
	b.ReportMetric(median(ours), "ms/writ")
	b.ReportMetric(median(theirs), "ms/srt")
	b.ReportMetric(median(ours)/median(theirs), "writ/srt")
}
