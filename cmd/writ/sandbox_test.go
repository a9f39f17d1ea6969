//go:build sandbox && linux

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func TestSandboxContains(t *testing.T) {
	inOwnNetwork(t, map[string]func(*box){
		"canaries": findsNoCanary, "flags": showsWhatFlagsAdd, "settings": protectsSettings, "toolchains": runsToolchains,
		"refusals": refuses, "kill": leavesNothingRunning, "streams": passesStreamsAndStatus,
		"terminal": isInteractive, "suspend": suspends, "socket": answersHookAndGateway, "demo": playsTheDemo,
	})
}

// The probe tries the test's own listeners, and one of its own.
const probe = `
import socket, sys
def reaches(family, address):
    try:
        socket.socket(family).connect(address)
        return True
    except OSError:
        return False
tcp, udp = int(sys.argv[1]), int(sys.argv[2])
for host in ("127.0.0.1", "10.77.0.1"):
    assert not reaches(socket.AF_INET, (host, tcp)), host
    try:
        socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", (host, udp))
    except OSError:
        pass
for path in sys.argv[3:]:
    assert not reaches(socket.AF_UNIX, path.replace("@", "\0")), path

import http.server, threading, urllib.request
own = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=own.serve_forever, daemon=True).start()
urllib.request.urlopen("http://localhost:%d/" % own.server_port)
`

func findsNoCanary(b *box) {
	b.configure("agents: {default: {kinds: [http.request]}}",
		`credentials: [{origin: "https://api.example", secret_env: TOKEN, sandbox_env: API_TOKEN}]`)
	b.write("../canary", "canary")
	b.write("probe.py", probe)
	b.env = append(b.env, "CANARY=canary-variable")
	tcp, err := net.Listen("tcp4", ":0") //nolint:gosec // the network is the test's own
	must(b.t, err)
	defer tcp.Close()
	udp, err := net.ListenPacket("udp4", ":0")
	must(b.t, err)
	defer udp.Close()
	sockets := []string{filepath.Join(b.home, "s"), filepath.Join(b.work, "s"), "@canary"}
	for _, path := range sockets {
		l, err := net.Listen("unix", path)
		must(b.t, err)
		defer l.Close()
	}
	script := fmt.Sprintf(`
		no cat ~/canary; no cat %[1]s/writ.yaml; no cat %[1]s/state/writ.db; no cat /proc/self/fd/9
		no cat /proc/1/environ; no ls /proc/1/fd/ /proc/1/root/
		test "$API_TOKEN" = writ-sandbox-placeholder
		cat /proc/[0-9]*/environ 2>/dev/null | no grep -ae canary-variable -e the-real-token
		test "$(ls -d /proc/[0-9]* | wc -l)" -le 5
		no touch /usr/x /x; no touch /etc/x; no unshare -U true; grep 'CapEff:.0*$' /proc/self/status
		for v in HTTP_PROXY http_proxy HTTPS_PROXY https_proxy; do printenv $v; done
		python3 probe.py %d %d %s`,
		b.project, tcp.Addr().(*net.TCPAddr).Port, udp.LocalAddr().(*net.UDPAddr).Port, strings.Join(sockets, " "))
	b.exits(0, "sh", append([]string{"-c", `exec writ "$@" 9<../canary`, "sh"}, execArgs(script)...)...)
	must(b.t, udp.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	if _, from, err := udp.ReadFrom(make([]byte, 1)); err == nil {
		b.t.Errorf("a datagram came from %s", from)
	}
	if record := b.lines("log"); len(record) > 0 {
		b.t.Errorf("the agent's own server was reached through the proxy: %v", record)
	}
}

func showsWhatFlagsAdd(b *box) {
	for _, name := range []string{"notes/a", "lib/a", "docs/a", "cache/a", ".config/tool/a"} {
		b.write("../"+name, "a")
	}
	b.configure("agents: {default: {kinds: [http.request]}}",
		"agents: {default: {read: [~/docs], write: [../../cache]}}")
	b.inside(`
		cat ~/notes/a ~/docs/a ~/.config/tool/a; no touch ~/notes/b; no touch ~/docs/b; touch ~/lib/b ~/cache/b
		test -z "$(ls -A ~/.config/writ)"; echo kept > ~/memory`,
		"--read", "../notes", "--write", "../lib", "--read", "../.config")
	b.outside("test -e ../lib/b -a -e ../cache/b; no test -e ../memory")
	b.inside("grep kept ~/memory; no cat ~/notes/a")
	b.inside("no cat ~/memory; no cat ~/docs/a", "--agent", "codex")
	b.work = filepath.Join(b.home, "lib")
	b.inside("no cat ~/memory")
}

func protectsSettings(b *box) {
	b.write(".claude/settings.json", "{}")
	script := `
		for f in .claude/settings.json .claude/settings.local.json .codex/config.toml .gemini/settings.json .mcp.json \
			~/.claude/settings.json ~/.codex/hooks.json ~/.codex/config.toml ~/.gemini/settings.json ~/.gemini/.env; do
			no sh -c "mkdir -p $(dirname $f) && echo x >> $f"; no rm -r $f/ ; no mv $f aside
		done
		for d in .claude .codex ~/.claude ~/.codex; do no mv -T $d $d-aside; done
		grep 'hook claude-code' ~/.claude/settings.json; touch ~/.claude/notes`
	// A sandbox that ends takes no placeholder from one that goes on.
	_, wait := b.meanwhile("touch started; until test -e over; do sleep 0.05; done" + script)
	b.await("the start", func() bool { return slices.Contains(names(b.work), "started") })
	if out := b.inside(script + `; echo '{"numStartups": 2}' > ~/.claude.json`); strings.Contains(out, "changed files") {
		b.t.Errorf("nothing that runs was changed, but:\n%s", out)
	}
	b.write("server.json", `{"projects": {"/a": {"mcpServers": {"new": {"command": "x"}}}}}`)
	b.write("over", "")
	wait()
	b.wantIn(b.inside("cp server.json ~/.claude.json"), "/.claude.json: it has a new MCP server")
	if left := slices.DeleteFunc(names(b.work), func(name string) bool { return name[0] != '.' }); len(left) != 1 {
		b.t.Errorf("%q are left", left)
	}
}

func names(dir string) (all []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		all = append(all, entry.Name())
	}
	return all
}

func runsToolchains(b *box) {
	for name, text := range map[string]string{
		".cargo/bin/rustup": "#!/bin/sh\ncat ~/.rustup/toolchains/stable/lib/std", ".rustup/toolchains/stable/lib/std": "",
		".nvm/v1/lib/node_modules/tool/cli": "#!/bin/sh\ncat ~/.nvm/v1/lib/node_modules/dep/x",
		".nvm/v1/lib/node_modules/dep/x":    "", ".nvm/v1/bin/x": "", ".local/bin/x": "",
		".local/share/host/versions/2": "#!/bin/sh\n", ".local/share/keyrings/login": "", ".local/share/host/token": "",
		".cargo/credentials.toml": "", ".nvm/v1/etc/npmrc": "", ".npmrc": "", "private/bin/x": "", ".local/bin/.env": "",
	} {
		b.write("../"+name, text)
	}
	b.outside(`ln -s ../lib/node_modules/tool/cli ~/.nvm/v1/bin/tool
		ln -s ~/.local/share/host/versions/2 ~/.local/bin/host
		chmod 600 ~/.local/bin/.env`)
	b.onPath(b.home+"/.cargo/bin", b.home+"/.nvm/v1/bin", b.home+"/.local/bin", b.work+"/bin", b.home)
	b.inside(`
		rustup; tool; host; go version; no touch ~/.cargo/bin/x; touch ~/.cargo/registry
		for f in .cargo/credentials.toml .nvm/v1/etc/npmrc .npmrc .local/share/keyrings/login .local/share/host/token \
			.local/bin/.env; do no cat ~/$f; done
		ln -s ~/private/bin bin; ln -s ~/work/elsewhere ~/.later`)
	// What the agent has left leads neither the PATH nor a mount point anywhere.
	b.write("../.later/bin/later", "#!/bin/sh\n")
	b.onPath(b.home + "/.later/bin")
	b.inside("later; no cat ~/private/bin/x; no cat bin/x; no test -e elsewhere")
}

func refuses(b *box) {
	b.outside("mkdir ../linked; ln -s .claude ../linked/.claude; ln -s ../linked out")
	refused := func(dir, why string, args ...string) {
		b.t.Helper()
		other := *b
		other.work = dir
		b.wantIn(other.exits(125, "writ", slices.Concat([]string{"exec"}, args, []string{"touch", b.work + "/ran"})...), why)
	}
	refused(b.home, "is your home")
	refused(filepath.Dir(b.project), "holds Writ's project")
	refused(b.home+"/linked", ".claude is a link")
	refused(b.work, "is in Writ's", "--read", b.project+"/policies/base")
	refused(b.work, "leads through a link", "--read", "out")
	refused(b.work, "cannot be started in the sandbox", "no-such-program")
	b.inside("true") // a project that has loaded before is not waited for, and one that has changed is
	broken := filepath.Join(b.project, "policies", "broken.rego")
	must(b.t, os.WriteFile(broken, []byte("package"), 0o600))
	refused(b.work, "broken.rego")
	must(b.t, os.Remove(broken))
	b.write("../stub/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2; exit 1")
	b.onPath(b.home + "/stub")
	refused(b.work, "user namespaces")
	b.wantIn(b.operator("doctor"), "sandbox: `writ exec` runs nothing")
	b.outside("no test -e ran; no test -e .claude")
}

func leavesNothingRunning(b *box) {
	// Each process inside has the lock, which is free only when the last has gone.
	cmd, _ := b.meanwhile(`exec 9> lock; flock 9; setsid sh -c 'trap "" TERM HUP; sleep 600' &
		echo y > started; sleep 600`)
	b.await("the start", func() bool { return b.read("started") != "" })
	b.outside("no flock -n lock true")
	must(b.t, cmd.Process.Kill())
	b.outside("flock -w 20 lock true")
	_ = cmd.Wait() // it was killed

	b.inside("exec 9> lock; flock 9; setsid sleep 600 &")
	b.outside("flock -n lock true; no test -e .claude")
}

func passesStreamsAndStatus(b *box) {
	b.outside(`
		echo in > ../in; writ exec -- sh -c 'cat; echo err >&2; echo x > /proc/self/fd/0' < ../in > ../out 2>&1
		test "$(cat ../in)" = in; test "$(head -2 ../out)" = "$(printf 'in\nerr')"
		test "$(echo piped | writ exec cat)" = piped`)
	b.exits(7, "writ", "exec", "sh", "-c", "exit 7")
	b.exits(128+9, "writ", "exec", "sh", "-c", "kill -9 $$")
	cmd, wait := b.meanwhile("trap 'echo ended; exit 0' TERM; echo y > started; sleep 600 & wait")
	b.await("the start", func() bool { return b.read("started") != "" })
	must(b.t, cmd.Process.Signal(syscall.SIGTERM))
	b.wantIn(wait(), "ended")
}

// A userTerminal has a command on it.
type userTerminal struct {
	*box
	master, tty *os.File
	wait        func() error

	mu    sync.Mutex
	shown string
}

func (b *box) onScreen(program string, args ...string) *userTerminal {
	s := &userTerminal{box: b}
	var err error
	s.master, s.tty, err = pty.Open()
	must(b.t, err)
	must(b.t, pty.Setsize(s.master, &pty.Winsize{Rows: 24, Cols: 80}))
	cmd := b.command(program, args...)
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.tty, s.tty, s.tty
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
	must(b.t, cmd.Start())
	s.wait = cmd.Wait
	b.t.Cleanup(func() {
		_, _ = s.tty.Close(), s.master.Close()
		if b.t.Failed() {
			b.t.Logf("the screen has %q", s.text())
		}
	})
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := s.master.Read(buffer)
			if err != nil {
				return
			}
			s.mu.Lock()
			s.shown += string(buffer[:n])
			s.mu.Unlock()
		}
	}()
	return s
}

func (s *userTerminal) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown
}

// after waits for a text, and then types.
func (s *userTerminal) after(text, keys string) {
	s.t.Helper()
	s.await(text, func() bool { return strings.Contains(s.text(), text) })
	_, err := s.master.WriteString(keys)
	must(s.t, err)
}

func (s *userTerminal) isCooked() bool {
	settings, err := unix.IoctlGetTermios(int(s.tty.Fd()), unix.TCGETS)
	must(s.t, err)
	return settings.Lflag&unix.ICANON != 0
}

const interactive = `
import fcntl, os, signal, subprocess, sys, termios, time, tty
user = int(sys.argv[1])
for fd in (0, 1, 2, os.open("/dev/tty", os.O_RDWR)):
    assert os.isatty(fd) and os.fstat(fd).st_dev != user
def size(*_): print("size %dx%d" % tuple(os.get_terminal_size()))
signal.signal(signal.SIGWINCH, size)
size()
print("\033[31m" + os.environ["TERM"])
print("got", input("line? "))
saved = termios.tcgetattr(0)
tty.setraw(0)
print("key?", flush=True)
print("key", os.read(0, 3).hex())
termios.tcsetattr(0, termios.TCSANOW, saved)
subprocess.run("writ hook codex < call.json 2> /dev/null", shell=True)
try:
    print("waiting")
    time.sleep(600)
except KeyboardInterrupt:
    print("interrupted")
try:
    for c in b"typed\n": fcntl.ioctl(0, termios.TIOCSTI, bytes([c]))
except OSError:
    pass
`

func isInteractive(b *box) {
	b.write("main.py", interactive)
	b.write("call.json", hookInput(b.work, "s", "Bash", `{"command": "touch x"}`))
	var terminals unix.Stat_t
	must(b.t, unix.Stat("/dev/pts", &terminals))
	s := b.onScreen("writ", "exec", "--", "python3", "main.py", fmt.Sprint(terminals.Dev))
	s.after("size 80x24\r\n\x1b[31mxterm-256color\r\nline? ", "")
	must(b.t, pty.Setsize(s.master, &pty.Winsize{Rows: 30, Cols: 100}))
	s.after("size 100x30", "hellx\x7fo\r")
	s.after("got hello", "")
	s.after("key?", "\x1b[A")
	s.after("key 1b5b41", "")
	s.after("\x1b]2;Writ holds ", "")
	s.after("waiting", "\x03")
	must(b.t, s.wait())
	s.after("1 held", "")
	before, _, _ := strings.Cut(s.text(), "interrupted")
	waiting, err := unix.IoctlGetInt(int(s.tty.Fd()), unix.TIOCINQ)
	if must(b.t, err); waiting > 0 || !s.isCooked() || strings.Contains(before, "writ: ") {
		b.t.Errorf("%d bytes wait for the user's shell, the terminal is not as it was, or Writ wrote on it", waiting)
	}
}

func suspends(b *box) {
	b.env = append(b.env, "PS1=ready> ")
	s := b.onScreen("sh", "-i")
	s.after("ready> ", `writ exec -- sh -c 'echo $((6*7)); read x; echo "got $x"'`+"\r")
	s.after("42", "\x1a")
	s.after("Stopped", "")
	if !s.isCooked() {
		b.t.Error("the shell has a raw terminal")
	}
	s.after("", "fg\r")
	b.await("the keyboard", func() bool { return !s.isCooked() })
	s.after("", "more\r")
	s.after("got more", "")
	b.await("the shell", func() bool { return strings.Count(s.text(), "ready> ") == 3 })
	s.after("", "exit\r")
	must(b.t, s.wait())
}

func hookInput(dir, session, tool, arguments string) string {
	return fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": %q, "cwd": %q, "tool_name": %q, "tool_input": %s}`,
		session, dir, tool, arguments)
}

const mcpInput = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18",` +
	`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"kit__echo","arguments":{"text":"tides"}}}
`

func answersHookAndGateway(b *box) {
	b.configure("agents: {codex: {kinds: [tool.call], must_earn: false}}\ntools: {kit: {echo: []}}",
		"agents: {codex: {autonomy: guarded}}\nmcp: {servers: [{name: kit, command: toolserver}]}")
	b.write("../private/only-outside.txt", "")
	b.write("mcp.jsonl", mcpInput)
	b.write("look.json", hookInput("/", "one", "Bash", `{"command": "cp ~/private/* ~/link /tmp/"}`))
	b.write("edit.json", hookInput(b.work, "two", "Bash", `{"command": "echo x > ~/link"}`))
	out := b.inside(`
		ln -s .codex/hooks.json ~/link
		writ hook codex --auto --agent other --config /no/writ.yaml < look.json || true
		no writ hook codex < edit.json
		mkfifo in; writ mcp --auto --agent other < in > out & exec 3> in
		cat mcp.jsonl >&3; until grep -q tides out; do sleep 0.05; done; exec 3>&-; wait $!
		for c in 'approvals list' 'approvals approve x' stop resume 'flow clear' 'token create' log 'exec true' \
			'hook install codex' 'mcp accept kit'; do
			no writ $c 2> said; grep 'does not work inside the sandbox' said
		done`, "--agent", "codex")
	b.wantIn(out, "grants.host_settings", "allowed  kit__echo")
	record := b.lines("log")
	if len(record) != 3 || slices.ContainsFunc(record, func(r recorded) bool {
		return r.Agent != "codex" || r.Tier != "guarded" || r.Run != "/sandbox"+b.work
	}) {
		b.t.Errorf("the record has %+v", record)
	}
	inputs := b.operator("log", "--json", "--input")
	for line := range strings.Lines(inputs) {
		var d struct {
			Input struct{ Agent struct{ Sandboxed bool } }
		}
		if must(b.t, json.Unmarshal([]byte(line), &d)); !d.Input.Agent.Sandboxed || strings.Contains(line, "only-outside") {
			b.t.Errorf("policy was told %s", line)
		}
	}
	b.wantIn(inputs, `"short":"~/.codex/hooks.json"`)
}

func playsTheDemo(b *box) {
	b.wantIn(b.exits(0, "writ", "demo", "sandbox"), "no such file", "domains.origin", "flow.send", "read-only file system",
		"outside: .envrc", "real token: 1. Other requests that left: 0.")
	b.wantIn(b.operator("doctor"), "ok    sandbox")
}
