//go:build samples

package calendar_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func sampleFolder(t *testing.T) string {
	folder := os.Getenv("WRIT_TEST_SAMPLES")
	if folder == "" {
		t.Fatal("set WRIT_TEST_SAMPLES to the folder that holds ics/")
	}
	return filepath.Join(folder, "ics")
}

// sample returns a rig for a sample with some text replaced. It reads a fresh copy, which cannot be stale.
func sample(t *testing.T, name string, oldNew ...string) rig {
	data, err := os.ReadFile(filepath.Join(sampleFolder(t), name+".ics"))
	enginetest.Must(t, err)
	return newRig(t, sources(file(t, strings.NewReplacer(oldNew...).Replace(string(data)))))
}

// wantBetween takes the window and then each interval, all as two times.
func (r rig) wantBetween(times ...string) {
	r.t.Helper()
	var p params
	enginetest.Must(r.t, p.From.UnmarshalText([]byte(times[0])))
	enginetest.Must(r.t, p.To.UnmarshalText([]byte(times[1])))
	var got []string
	for _, i := range r.busy(p) {
		got = append(got, i.Start.Format(time.RFC3339), i.End.Format(time.RFC3339))
	}
	if strings.Join(got, " ") != strings.Join(times[2:], " ") {
		r.t.Errorf("from %s:\n got %v\nwant %v", times[0], got, times[2:])
	}
}

// The expectations are those of python's recurring-ical-events 2.0.1: see samples.py beside the file.
func TestSamples(t *testing.T) {
	data, err := os.ReadFile("../../testdata/calendar/samples.txt")
	enginetest.Must(t, err)
	expected := map[string]bool{}
	for block := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		fields := strings.Fields(block)
		expected[fields[0]+".ics"] = true
		t.Run(fields[0], func(t *testing.T) { sample(t, fields[0]).wantBetween(fields[1:]...) })
	}
	paths, err := filepath.Glob(filepath.Join(sampleFolder(t), "*.ics"))
	enginetest.Must(t, err)
	for _, path := range paths {
		if !expected[filepath.Base(path)] {
			t.Errorf("%s has no expectation", filepath.Base(path))
		}
	}
}

// These samples' events are free or take no time, which would hide a wrong reading of them. The expectations are
// worked out from the files and RFC 5545.
func TestFreeSamplesMadeBusy(t *testing.T) {
	opaque := []string{"TRANSP:TRANSPARENT", "TRANSP:OPAQUE", "BUSYSTATUS:FREE", "BUSYSTATUS:BUSY"}

	r := sample(t, "outlook-all-day-moved", opaque...)
	r.wantBetween("2026-02-23T00:00:00+01:00", "2026-03-02T00:00:00+01:00", // Thursday has moved to Friday
		"2026-02-24T00:00:00+01:00", "2026-02-25T00:00:00+01:00", "2026-02-27T00:00:00+01:00", "2026-02-28T00:00:00+01:00")
	r.wantBetween("2026-08-15T00:00:00+02:00", "2026-09-01T00:00:00+02:00", // UNTIL is the last day's midnight
		"2026-08-18T00:00:00+02:00", "2026-08-19T00:00:00+02:00")

	sample(t, "outlook-windows-zones", opaque...).wantBetween( // the misquoted DTSTART
		"2020-06-01T00:00:00+02:00", "2020-06-10T00:00:00+02:00", "2020-06-09T09:00:00+02:00", "2020-06-09T09:30:00+02:00")

	sample(t, "status-cancelled", "SUMMARY:", "DURATION:PT1H\nSUMMARY:").wantBetween(
		"2025-01-02T00:00:00+01:00", "2025-02-01T00:00:00+01:00",
		"2025-01-02T11:00:00+01:00", "2025-01-02T12:00:00+01:00", "2025-01-04T11:00:00+01:00", "2025-01-04T12:00:00+01:00")
}
