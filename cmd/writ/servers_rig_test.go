//go:build servers

package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	netmail "net/mail"
	"net/smtp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"text/template"
	"time"

	"github.com/writ-engine/writ/internal/testkit/mailtest"
)

const domain = "example.test"

// servers are Debian's Dovecot and Postfix, and on request Radicale and searx, on free loopback ports with a folder of
// their own. Starting them takes root. The exported fields fill in the files in testdata/servers.
type servers struct {
	Dir, Password string
	Ports         map[string]int

	t           *testing.T
	stopDovecot func()
}

func newServers(t *testing.T) *servers {
	dir, err := os.MkdirTemp("", "writ-servers-") // short enough for a socket's path, and open to the servers' users
	must(t, err)
	s := &servers{Dir: dir, Password: rand.Text(), Ports: map[string]int{}, t: t}
	t.Cleanup(s.remove)
	var reserved []net.Listener
	for name := range strings.FieldsSeq("imaps submission submissions lmtp signed unsigned relay caldav search") {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		reserved, s.Ports[name] = append(reserved, l), l.Addr().(*net.TCPAddr).Port
	}
	for _, l := range reserved {
		must(t, l.Close())
	}
	s.configure()
	s.startDovecot()
	s.do("postfix", "-c", s.path("etc"), "start")
	t.Cleanup(func() { s.do("postfix", "-c", s.path("etc"), "stop") })
	s.await(t.Context(), "signed")
	return s
}

func (s *servers) path(name string) string    { return filepath.Join(s.Dir, name) }
func (s *servers) address(port string) string { return fmt.Sprint("127.0.0.1:", s.Ports[port]) }

func (s *servers) configure() {
	must(s.t, os.Chmod(s.Dir, 0o755))
	s.do("install", "-d", s.path("etc"), s.path("queue"))
	s.do("install", "-d", "-o", "nobody", "-g", "nogroup", s.path("mail"))
	s.do("install", "-d", "-o", "postfix", s.path("postfix-data"))
	key, err := x509.MarshalPKCS8PrivateKey(mailtest.TLS().Certificates[0].PrivateKey)
	must(s.t, err)
	must(s.t, os.WriteFile(s.path("key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	must(s.t, os.WriteFile(s.path("cert.pem"), mailtest.Authority(), 0o644))

	files, err := template.ParseGlob("../../testdata/servers/*")
	must(s.t, err)
	for _, file := range files.Templates() {
		var text bytes.Buffer
		path, earlier := s.path("etc/"+file.Name()), time.Now().Add(-time.Minute)
		must(s.t, file.Execute(&text, s))
		must(s.t, os.WriteFile(path, text.Bytes(), 0o644))
		must(s.t, os.Chtimes(path, earlier, earlier)) // Postfix waits for a file that may still be changing
	}
}

func (s *servers) remove() {
	logs, _ := filepath.Glob(s.path("*.log")) // the pattern is well formed
	for _, name := range logs {
		if text, err := os.ReadFile(name); err == nil && s.t.Failed() {
			s.t.Logf("%s:\n%s", filepath.Base(name), text[max(0, len(text)-2000):])
		}
	}
	must(s.t, os.RemoveAll(s.Dir))
}

func (s *servers) do(args ...string) {
	s.t.Helper()
	if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		s.t.Fatalf("%q: %v: %s", args, err, out)
	}
}

// serve starts a server that stays in the foreground, and waits for its port.
func (s *servers) serve(port string, args ...string) (stop func()) {
	s.t.Helper()
	log, err := os.Create(s.path(port + ".log"))
	must(s.t, err)
	defer log.Close()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	must(s.t, cmd.Start())
	running, ended := context.WithCancelCause(context.Background())
	go func() { ended(cmd.Wait()) }()
	stop = func() {
		if running.Err() == nil {
			must(s.t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)) // with the children that hold connections
			<-running.Done()
		}
	}
	s.t.Cleanup(stop)
	s.await(running, port)
	return stop
}

func (s *servers) await(running context.Context, port string) {
	s.t.Helper()
	eventually(s.t, port+" listens", func() bool {
		must(s.t, context.Cause(running))
		conn, err := net.Dial("tcp", s.address(port))
		return err == nil && conn.Close() == nil
	})
}

func (s *servers) startDovecot() {
	must(s.t, os.RemoveAll(s.path("run"))) // what a killed one left
	s.stopDovecot = s.serve("imaps", "dovecot", "-F", "-c", s.path("etc/dovecot.conf"))
}

// startCalendar returns the URL of a calendar that has the event.
func (s *servers) startCalendar(event string) string {
	s.serve("caldav", "radicale", "--config", s.path("etc/radicale.conf"))
	url := "http://" + s.address("caldav") + "/owner/work/"
	for _, step := range [][3]string{{"MKCALENDAR", url, ""}, {"PUT", url + "event.ics", event}} {
		request, err := http.NewRequestWithContext(s.t.Context(), step[0], step[1], strings.NewReader(step[2]))
		must(s.t, err)
		request.SetBasicAuth("owner", s.Password)
		response, err := http.DefaultClient.Do(request)
		must(s.t, err)
		if must(s.t, response.Body.Close()); response.StatusCode != http.StatusCreated {
			s.t.Fatalf("%s: %s", step[0], response.Status)
		}
	}
	return url
}

// startSearch returns the URL of a search server that knows one page.
func (s *servers) startSearch(content string) string {
	db, err := sql.Open("sqlite3", s.path("pages.db"))
	must(s.t, err)
	defer db.Close()
	_, err = db.ExecContext(s.t.Context(),
		`CREATE TABLE pages AS SELECT 'https://cafe.example.test/' AS url, 'Cafe' AS title, ? AS content`, content)
	must(s.t, err)
	s.serve("search", "env", "SEARX_SETTINGS_PATH="+s.path("etc/searx.yml"), "searx-run")
	return "http://" + s.address("search")
}

// office makes a project on these servers. More is the rest of writ.yaml.
func (s *servers) office(outbox, more string, mailOrigins, drafterOrigins []string) *office {
	inbox := "imaps://" + s.address("imaps")
	config := fmt.Sprintf("mail: {address: assistant@%[1]s, owner: owner@%[1]s, receiver: own, receiver_name: mx.%[1]s, "+
		"inbox: %q, outbox: %q, ca_file: ca.pem, password_file: password}\n", domain, inbox, outbox)
	return newOffice(s.t, config+more, s.Password, append(mailOrigins, inbox, outbox), drafterOrigins)
}

// deliver hands Postfix a message for the assistant, on the port "signed" or "unsigned", and waits until it is stored.
func (s *servers) deliver(port, message string) {
	s.t.Helper()
	before := len(s.mailbox("assistant", ""))
	must(s.t, smtp.SendMail(s.address(port), nil, "owner@"+domain, []string{"assistant@" + domain}, []byte(message)))
	eventually(s.t, "the message is stored", func() bool { return len(s.mailbox("assistant", "")) > before })
}

// mailbox reads a user's folder from Dovecot's files.
func (s *servers) mailbox(user, folder string) (messages []*netmail.Message) {
	s.t.Helper()
	files, err := filepath.Glob(filepath.Join(s.path("mail"), user+"@"+domain, folder, "[nc][eu][wr]", "*"))
	must(s.t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		if os.IsNotExist(err) { // Dovecot has just moved it
			return s.mailbox(user, folder)
		}
		m, err := netmail.ReadMessage(bytes.NewReader(data))
		must(s.t, err)
		messages = append(messages, m)
	}
	return messages
}

// replies checks that the owner has one reply to each of these subjects, and no other mail.
func (s *servers) replies(subjects ...string) []*netmail.Message {
	s.t.Helper()
	eventually(s.t, "Postfix has delivered all", func() bool {
		queued, err := filepath.Glob(s.path("queue/[aid][cne]*/*")) // active, incoming, deferred
		return err == nil && len(queued) == 0
	})
	messages, answered := s.mailbox("owner", ""), map[string]int{}
	for _, m := range messages {
		answered[m.Header.Get("In-Reply-To")]++
	}
	for _, subject := range subjects {
		if answered["<"+subject+"@"+domain+">"] != 1 || len(messages) != len(subjects) {
			s.t.Fatalf("the owner has replies to %v, want one to each of %q", answered, subjects)
		}
	}
	return messages
}
