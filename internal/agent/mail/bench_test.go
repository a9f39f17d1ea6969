package mail_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/app"
)

const (
	measuredArg = "be-measured"
	mostMemory  = 100e6 // bytes
)

// A measure is what a runner says of its own run.
type measure struct {
	Refused int
	Peak    float64 // resident bytes; zero where there is no /proc
}

// runMeasured reads its own peak, since the one that the kernel gives a parent is never below the parent's.
func runMeasured(config string) error {
	p, err := app.Load(app.Options{Config: config, NoEnv: true})
	if err != nil {
		return err
	}
	var m measure
	if err := runOnce(p, func(e mail.Event) {
		if e.Status == mail.Closed && e.Decision.Because("contacts.unknown_sender") {
			m.Refused++
		}
	}); err != nil {
		return err
	}
	if status, err := os.ReadFile("/proc/self/status"); err == nil {
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(peak, &m.Peak); err != nil {
			return err
		}
		m.Peak *= 1024
	}
	return json.NewEncoder(os.Stdout).Encode(m)
}

// BenchmarkRefusedMail times a process that finds a Maildir full of strangers' mail, from its start to its end.
func BenchmarkRefusedMail(b *testing.B) {
	sizes := []int{1000, 10_000}
	if testing.Short() {
		sizes = []int{100}
	}
	for _, n := range sizes {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var peak float64
			for b.Loop() {
				peak = max(peak, refuse(b, n))
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*n), "ms/message")
			b.ReportMetric(peak/1e6, "peak-MB")
			if peak > mostMemory {
				b.Errorf("the runner's memory peaked at %.0f MB", peak/1e6)
			}
		})
	}
}

func refuse(b *testing.B, n int) (peak float64) {
	b.StopTimer()
	s := newSite(b, options{})
	for i := range n {
		s.deliver(letter{
			id: fmt.Sprint("m", i), from: fmt.Sprintf("sender%d@unknown.example", i), cc: []string{owner},
			re: messageID(fmt.Sprint("unknown", i)), body: strings.Repeat("Would you like to buy this?\n", 150),
		})
	}
	self, err := os.Executable()
	must(b, err)
	runner := exec.CommandContext(b.Context(), self, measuredArg, s.path("writ.yaml"))
	runner.Stderr = os.Stderr

	b.StartTimer()
	out, err := runner.Output()
	b.StopTimer()
	defer b.StartTimer()

	must(b, err)
	var m measure
	must(b, json.Unmarshal(out, &m))
	equal(b, "messages refused", m.Refused, n)
	open, err := s.assistant.State.OpenWork(b.Context())
	must(b, err)
	equal(b, "messages that are open or new", len(open)+len(s.files("inbox", "new")), 0)
	equal(b, "questions to the model server", len(s.recorded(action.ModelInspect)), 0)
	s.did(0, 0, 0)
	s.charged(0)
	return m.Peak
}
