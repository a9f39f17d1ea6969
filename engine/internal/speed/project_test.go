package speed

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

// A project is a folder with the default bundle, in which programs run.
type project struct {
	b    *testing.B
	dir  string
	writ string
}

// newProject has a build make its own default project, in which the agent default may write to an origin and call the
// tools of [toolServer].
func newProject(b *testing.B, writ, origin string) project {
	p := project{b, b.TempDir(), writ}
	p.run(nil, writ, "init", ".")
	file := filepath.Join(p.dir, "policies", "settings", "data.yaml")
	text, err := os.ReadFile(file)
	var all, changes map[string]any
	must(b, errors.Join(err, yaml.Unmarshal(text, &all), yaml.Unmarshal([]byte(settings(origin)+toolSettings), &changes)))
	text, err = yaml.Marshal(merge(all, changes))
	must(b, errors.Join(err, os.WriteFile(file, text, 0o600)))

	self, err := os.Executable()
	must(b, errors.Join(err, os.WriteFile(filepath.Join(p.dir, "secret"), []byte(rand.Text()), 0o600),
		os.WriteFile(p.config(), fmt.Appendf(nil, config, "http://"+freeAddress(b), self, toolServerArgument), 0o600)))
	return p
}

// The server has a secret, so that each result is searched for it.
const config = `
bundle: policies
ledger: state/writ.db
model: {url: %[1]q, name: none}
moltbook: {url: %[1]q}
agents: {default: {autonomy: guarded}, claude-code: {autonomy: guarded}}
mcp: {servers: [{name: kit, command: %[2]q, args: [%[3]s], env: [{name: TOKEN, secret_file: secret}]}]}
`

func merge(all, changes map[string]any) map[string]any {
	for key, value := range changes {
		below, wasMap := all[key].(map[string]any)
		if above, isMap := value.(map[string]any); wasMap && isMap {
			value = merge(below, above)
		}
		all[key] = value
	}
	return all
}

func (p project) config() string { return filepath.Join(p.dir, "writ.yaml") }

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

func expect(answer []byte, want string) error {
	if !bytes.Contains(answer, []byte(want)) {
		return fmt.Errorf("the answer lacks %s: %.1000s", want, answer)
	}
	return nil
}

const allowed = `"verdict":"allow"`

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

// megabytes reads a field of a process's status.
func megabytes(b *testing.B, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(b, err)
	kB, err := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	must(b, err)
	return kB * 1024 / 1e6
}
