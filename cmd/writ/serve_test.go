package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/writ-engine/writ/engine/action"
)

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), "writ", args...)
	cmd.Dir, cmd.Env = s.dir, childEnv()
	return cmd
}

// writ runs a command that must succeed, and returns its stdout.
func (s *site) writ(args ...string) string {
	s.t.Helper()
	var log strings.Builder
	cmd := s.command(args...)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("writ %s: %v: %s", args, err, &log)
	}
	return strings.TrimSpace(string(out))
}

// startServing starts a command that serves the API on a free port, and returns its URL.
func (s *site) startServing(args ...string) (*exec.Cmd, string) {
	s.t.Helper()
	cmd := s.command(append(args, "--listen", "127.0.0.1:0", "--json")...)
	out, err := cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	var started struct{ URL string }
	must(s.t, json.NewDecoder(bufio.NewReader(out)).Decode(&started))
	return cmd, started.URL
}

func submitTo(t *testing.T, url, token, body string) (d action.Decision) {
	request, _ := http.NewRequestWithContext(t.Context(), "POST", url+"/v1/submit", strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return d
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); json.Unmarshal(answer, &d) != nil || response.StatusCode != http.StatusOK {
		t.Errorf("%s: %s", response.Status, answer)
	}
	return d
}

func TestSIGTERMFinishesWhatIsInFlight(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := newSite(t, release)
	token := s.writ("token", "create")
	server, url := s.startServing("serve")
	idle, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	must(t, err)
	defer idle.Close()
	answer := make(chan action.Decision)
	go func() { answer <- submitTo(t, url, token, s.note("one")) }()
	eventually(t, "the request arrives", func() bool { return s.requests.Load() == 1 })

	must(t, server.Process.Signal(syscall.SIGTERM))
	_, _ = io.Copy(io.Discard, idle) // until the server has sent its idle clients away
	close(release)
	if d := <-answer; d.Outcome != action.Done {
		t.Errorf("got %+v", d)
	}
	must(t, server.Wait())
	s.verify(1)
}

func TestOtherCommandsKnowTheFlagsOfARunningProcess(t *testing.T) {
	t.Parallel()
	s := &site{t: t, dir: t.TempDir()}
	s.writ("init")
	must(t, os.MkdirAll(filepath.Join(s.dir, "mail", "inbox", "new"), 0o700))
	agent, url := s.startServing("run", "mail", "--auto")
	if link := s.writ("token", "link"); !strings.HasPrefix(link, url+"/signin") {
		t.Errorf("the console is at %s, and the link is %s", url, link)
	}
	eventually(t, "status has the process's tier", func() bool {
		return strings.Contains(s.writ("status"), "auto is asked for by a running `writ run mail`")
	})
	must(t, agent.Process.Signal(syscall.SIGTERM))
	must(t, agent.Wait())
	if status := s.writ("status"); strings.Contains(status, "asks for auto") {
		t.Errorf("after its end: %s", status)
	}
}
