//go:build sandbox && linux

package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/scaffold"
	"github.com/writ-engine/writ/internal/testkit/hosttest"
)

// The tests' servers have this address on loopback. Clients would take one in 127.0.0.0/8 past the proxy.
var outsideAddress = net.IPv4(10, 77, 0, 1).To4()

const realToken = "the-real-token-of-the-test"

// inOwnNetwork runs each story in a network namespace that has only loopback.
func inOwnNetwork(t *testing.T, stories map[string]func(*box)) {
	if !hosttest.Isolated(t) {
		return
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo:1")
	must(t, err)
	must(t, request.SetInet4Addr(outsideAddress))
	must(t, unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request))
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(newBox(t))
		})
	}
}

// A box is a user who has run `writ init --for coding`, and has a folder to work in.
type box struct {
	t                   *testing.T
	home, work, project string
	env                 []string
}

func newBox(t *testing.T) *box {
	b := &box{t: t, home: t.TempDir()}
	b.work, b.project = filepath.Join(b.home, "work"), app.CodingProject(b.home)
	must(t, scaffold.Init(b.project, scaffold.Mailbox{}, "coding"))
	must(t, os.Mkdir(b.work, 0o700))
	var path []string
	for _, name := range []string{"writ", "node", "go"} {
		program, err := exec.LookPath(name)
		must(t, err)
		path = append(path, filepath.Dir(program))
	}
	b.env = childEnv("HOME="+b.home, "PATH="+strings.Join(append(path, "/usr/bin", "/bin"), ":"), "TOKEN="+realToken)
	b.write("../.gitconfig", "[user]\nname = Ana\nemail = ana@example.com\n[protocol \"file\"]\nallow = always\n")
	return b
}

// write takes a path from the working directory, as read does.
func (b *box) write(name, text string) {
	path := filepath.Join(b.work, name)
	must(b.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(b.t, os.WriteFile(path, []byte(text), 0o700))
}

func (b *box) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(b.work, name))
	return string(text)
}

func (b *box) onPath(dirs ...string) {
	i := slices.IndexFunc(b.env, func(v string) bool { return strings.HasPrefix(v, "PATH=") })
	b.env[i] = "PATH=" + strings.Join(dirs, ":") + ":" + b.env[i][len("PATH="):]
}

// configure replaces the project's grants, and its writ.yaml.
func (b *box) configure(settings, config string) {
	must(b.t, os.WriteFile(filepath.Join(b.project, "policies/settings/data.yaml"), []byte(settings), 0o600))
	must(b.t, os.WriteFile(filepath.Join(b.project, "writ.yaml"), []byte("bundle: policies\n"+config), 0o600))
}

// command runs as an ordinary user. The test itself is root in its namespace, to set up the network.
func (b *box) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(b.t.Context(), 2*time.Minute)
	b.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = b.work, b.env, 5*time.Second
	user := []syscall.SysProcIDMap{{ContainerID: 1000, Size: 1}}
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: user, GidMappings: user}
	return cmd
}

// exits returns all that a command prints.
func (b *box) exits(status int, program string, args ...string) string {
	b.t.Helper()
	cmd := b.command(program, args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		b.t.Fatalf("%s %.30q: %v, want the status %d:\n%s", program, args, err, status, out)
	}
	return string(out)
}

// A script ends at the first command that fails, or that follows "no" and does not.
const prelude = `set -ex; no() { if "$@"; then echo "this worked: $*"; exit 1; fi; }` + "\n"

func (b *box) outside(script string) string {
	b.t.Helper()
	return b.exits(0, "sh", "-c", prelude+script)
}

func execArgs(script string, flags ...string) []string {
	return slices.Concat([]string{"exec"}, flags, []string{"--", "sh", "-c", prelude + script})
}

func (b *box) inside(script string, flags ...string) string {
	b.t.Helper()
	return b.exits(0, "writ", execArgs(script, flags...)...)
}

// meanwhile starts a script inside. The function that it returns waits for it to succeed.
func (b *box) meanwhile(script string, flags ...string) (cmd *exec.Cmd, wait func() string) {
	var out strings.Builder
	cmd = b.command("writ", execArgs(script, flags...)...)
	cmd.Stdout, cmd.Stderr = &out, &out
	must(b.t, cmd.Start())
	return cmd, func() string {
		b.t.Helper()
		if err := cmd.Wait(); err != nil {
			b.t.Fatalf("%v:\n%s", err, &out)
		}
		return out.String()
	}
}

func (b *box) operator(args ...string) string {
	b.t.Helper()
	cmd := b.command("writ", args...)
	cmd.Dir = b.project
	out, err := cmd.Output()
	must(b.t, err)
	return string(out)
}

type recorded struct{ ID, Kind, Agent, Run, Tier, Verdict, Outcome string }

func (b *box) lines(args ...string) (all []recorded) {
	for line := range strings.Lines(b.operator(append(args, "--json")...)) {
		var r recorded
		must(b.t, json.Unmarshal([]byte(line), &r))
		all = append(all, r)
	}
	return all
}

func (b *box) await(what string, happened func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("it did not come to pass: %s", what)
		}
	}
}

func (b *box) wantIn(text string, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// serve starts an HTTPS server outside, which Writ trusts, and returns its origin.
func (b *box) serve(handler http.Handler) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(b.t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{outsideAddress}, DNSNames: []string{"localhost"},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	must(b.t, err)
	b.write("../server.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	b.env = append(b.env, "SSL_CERT_FILE="+filepath.Join(b.home, "server.pem"))

	l, err := net.Listen("tcp4", ":0") //nolint:gosec // the network is the test's own
	must(b.t, err)
	server := &httptest.Server{
		Listener: l, Config: &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute},
		TLS: &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}},
	}
	server.StartTLS()
	b.t.Cleanup(server.Close)
	return fmt.Sprintf("https://%s:%d", outsideAddress, l.Addr().(*net.TCPAddr).Port)
}
