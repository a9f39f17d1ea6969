package main

import (
	"strings"
	"testing"
)

func TestStatusShowsTheTierOfAGatewayWhileItRuns(t *testing.T) {
	t.Parallel()
	s := newToolSite(t, oneServer, "", "")
	h := s.host("--auto")
	s.match(s.run(0, "", "status"), "default: acts at auto", "auto is asked for by a running `writ mcp`")
	h.leave()
	s.match(s.run(0, "", "status"), "default: acts at guarded")
}

func TestStatusShowsTheTierOfALongSubmitWhileItRuns(t *testing.T) {
	t.Parallel()
	s := newToolSite(t, oneServer, "", "")
	submit := s.command("submit", "--auto")
	stdin, err := submit.StdinPipe()
	must(t, err)
	must(t, submit.Start())
	s.await("its tier", func() bool {
		return strings.Contains(s.run(0, "", "status"), "auto is asked for by a running `writ submit`")
	})
	must(t, stdin.Close())
	must(t, submit.Wait())
	s.match(s.run(0, "", "status"), "default: acts at guarded")
}
