//go:build servers

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestRsyslogCollectsEachEventOnceAcrossRestarts(t *testing.T) {
	a := newAudited(t)
	example, err := os.ReadFile("../../docs/examples/audit/rsyslog.conf")
	must(t, err)
	here := strings.NewReplacer("/var/log/writ", a.dir, "/var/spool/rsyslog", a.dir)
	a.put("rsyslog.conf", here.Replace(string(example)))
	collect := func() *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "/usr/sbin/rsyslogd", "-n", "-f", a.path("rsyslog.conf"), "-i", a.path("pid"))
		cmd.Env, cmd.Stderr = []string{}, t.Output()
		must(t, cmd.Start())
		return cmd
	}
	a.request("POST")
	a.deny(5)
	follower, collector := a.follow(), collect()
	a.arrives("collected.jsonl")

	a.end(collector)
	a.deny(5)
	a.arrives("audit.jsonl")
	a.end(follower)
	a.deny(5)
	follower, collector = a.follow(), collect()
	a.deny(5)
	a.arrives("collected.jsonl")
	a.end(follower)
	a.end(collector)

	a.arrives("collected.jsonl")
	if denials := a.text("denials.log"); strings.Count(denials, "engine.unknown_kind") != 20 {
		t.Errorf("rsyslog has picked these denials: %s", denials)
	}
}
