//go:build sandbox && linux

package main

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// These stories are about what happens outside while a sandbox runs.
func TestSandboxHoldsWhileTheOutsideChanges(t *testing.T) {
	inOwnNetwork(t, map[string]func(*box){
		"sockets":               func(b *box) { reachesNoLaterSocket(b, false) },
		"sockets on old kernel": func(b *box) { reachesNoLaterSocket(b, true) },
		"git config":            letsThePersonConfigureGit, "killed": leavesARepositoryThatWorks,
		"replaced": putsAReplacedFileBack, "removed": goesOnWithoutARemovedFile, "links": protectsLinks,
	})
}

// A script says that it has started, and waits until the test has done its part.
const pause = "\necho y > started; until test -e over; do sleep 0.05; done\n"

func (b *box) awaitPause() {
	b.t.Helper()
	b.await("the start", func() bool { return b.read("started") != "" })
}

// withoutLandlock runs a program to which the kernel seems to have none.
const withoutLandlock = `#!/usr/bin/python3
import ctypes, os, struct, sys
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in (
    (0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | 38), (6, 0, 0, 0x7fff0000))))
prctl, zero = ctypes.CDLL(None).prctl, ctypes.c_long(0)
assert prctl(38, ctypes.c_long(1), zero, zero, zero) == 0
assert prctl(22, ctypes.c_long(2), struct.pack("HP", 4, ctypes.addressof(code))) == 0
os.execv("/usr/bin/bwrap", sys.argv)
`

const socketProbe = `
import ctypes, os, socket, sys, threading
from socket import AF_UNIX, SOCK_DGRAM, SOCK_SEQPACKET, SOCK_STREAM
def fails(attempt):
    try:
        attempt()
    except OSError:
        return True
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0) # not dumpable, as ssh-agent
for i, folder in enumerate(sys.argv[1:]):
    os.symlink(os.path.abspath(folder + "/stream"), "/tmp/link%d" % i)
    for path in (folder + "/stream", "/tmp/link%d" % i, "/proc/self/fd/%d" % os.open(folder + "/stream", os.O_PATH)):
        assert os.path.exists(path) and fails(lambda: socket.socket(AF_UNIX).connect(path)), path
    for kind in (SOCK_DGRAM, socket.SOCK_RAW):
        assert fails(lambda: socket.socket(AF_UNIX, kind).sendto(b"x", folder + "/datagram"))
        pair = socket.socketpair(AF_UNIX, kind)
        fails(lambda: pair[0].sendmsg([b"x"], [], 0, folder + "/datagram"))
        fails(lambda: (pair[0].connect(folder + "/datagram"), pair[0].send(b"x")))

def talk(family, kind, address, name=None):
    server, client = socket.socket(family, kind), socket.socket(family, kind)
    server.bind(address)
    server.listen()
    thread = threading.Thread(target=client.connect, args=(name or server.getsockname(),))
    thread.start()
    thread.join()
    client.send(b"own")
    assert server.accept()[0].recv(9) == b"own"
for path in ("/tmp/own", os.path.expanduser("~/own"), "own", "\0own"):
    talk(AF_UNIX, SOCK_STREAM, path)
    talk(AF_UNIX, SOCK_SEQPACKET, path + "2")
talk(AF_UNIX, SOCK_STREAM, "/tmp/long", "/proc/self/fd/%d/long" % os.open("/tmp", os.O_PATH))
talk(socket.AF_INET, SOCK_STREAM, ("127.0.0.1", 0))
for kind in (SOCK_STREAM, SOCK_DGRAM):
    one, other = socket.socketpair(AF_UNIX, kind)
    one.send(b"pair")
    assert other.recv(9) == b"pair"
import multiprocessing
with multiprocessing.Manager() as manager: # it serves on a socket in /tmp
    assert manager.list([1])[0] == 1
assert socket.if_nametoindex("lo") == 1
os.mkdir("folder")
os.rename("own", "folder/own")
assert fails(lambda: socket.socket(socket.AF_VSOCK))
assert ctypes.CDLL(None).syscall(425, 1, ctypes.create_string_buffer(120)) == -1 # io_uring_setup
if fails(lambda: socket.socket(AF_UNIX, SOCK_DGRAM)):
    print("through the", "broker")
`

func reachesNoLaterSocket(b *box, oldKernel bool) {
	b.home = shortLink(b)
	b.write("probe.py", socketProbe)
	b.write("call.json", hookInput(b.work, "s", "Bash", `{"command": "ls"}`))
	b.outside("mkdir ../r ../w")
	if oldKernel {
		b.write("../old/bwrap", withoutLandlock)
		b.onPath(filepath.Join(b.work, "../old"))
	}
	_, wait := b.meanwhile(pause+`python3 probe.py . ../r ../w; writ hook codex < call.json || true
		node -e 'net.createServer(c => c.end()).listen("/tmp/node", () => net.connect("/tmp/node", process.exit))'
		curl -s http://10.77.0.1:1/ | grep 'Writ denies'`, "--read", "../r", "--write", "../w")
	b.awaitPause()
	var streams []*net.UnixListener
	var datagrams []net.PacketConn
	for _, folder := range []string{"work", "r", "w"} {
		stream, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(b.home, folder, "stream")})
		must(b.t, err)
		defer stream.Close()
		datagram, err := net.ListenPacket("unixgram", filepath.Join(b.home, folder, "datagram"))
		must(b.t, err)
		defer datagram.Close()
		streams, datagrams = append(streams, stream), append(datagrams, datagram)
	}
	b.write("over", "")
	if out := wait(); oldKernel {
		b.wantIn(out, "through the broker")
	}
	for i := range streams {
		must(b.t, streams[i].SetDeadline(time.Now().Add(50*time.Millisecond)))
		_, streamErr := streams[i].Accept()
		must(b.t, datagrams[i].SetDeadline(time.Now().Add(50*time.Millisecond)))
		_, _, datagramErr := datagrams[i].ReadFrom(make([]byte, 1))
		if !errors.Is(streamErr, os.ErrDeadlineExceeded) || !errors.Is(datagramErr, os.ErrDeadlineExceeded) {
			b.t.Errorf("%s was reached: %v, %v", streams[i].Addr(), streamErr, datagramErr)
		}
	}
	if !slices.ContainsFunc(b.lines("log"), func(r recorded) bool { return r.Kind == "tool.call" }) {
		b.t.Error("the hook did not reach the parent")
	}
}

// shortLink returns a path of the home that leaves room for a socket's name.
func shortLink(b *box) string {
	dir, err := os.MkdirTemp("", "") //nolint:usetesting // that one's name is long
	must(b.t, err)
	b.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(b.t, os.Symlink(b.home, filepath.Join(dir, "h")))
	return filepath.Join(dir, "h")
}

const scribble = `
import os, sys
config, folder = os.open(".git/config", os.O_RDONLY), os.open(".git", os.O_PATH)
open("started", "w").write("y")
while not os.path.exists("over"):
    real = os.path.realpath(".git/config")
    for path in (".git/config", ".git/config.lock", real, real + ".lock", "/proc/self/fd/%d" % config,
            "/proc/self/fd/%d/config" % folder):
        try:
            os.write(os.open(path, os.O_WRONLY | os.O_APPEND), b"[agent]\nwrote = this\n")
            sys.exit(path + " was written")
        except OSError:
            pass
`

func letsThePersonConfigureGit(b *box) {
	b.write("scribble.py", scribble)
	b.outside("git init -q; git init -q --bare ../remote; git commit -qm one --allow-empty; ls -A .git > ../before")
	_, wait := b.meanwhile(untouchable + `python3 scribble.py
		test "$(git config my.n30)" = 30; untouchable .git; no git config a.b c; no ln -sf x .git/config
		no mv .git/writ-protected .git/aside; git commit -qm two --allow-empty`)
	b.awaitPause()
	b.inside("true") // one that ends leaves the other its protection
	b.outside(`for i in $(seq 30); do git config my.n$i $i; done
		git remote add origin ../remote; git push -qu origin HEAD`)
	b.write("over", "")
	wait()
	b.outside(`no test -L .git/config; no grep agent .git/config; ls -A .git | diff ../before -
		test $(git config --get-regexp '^my' | wc -l) = 30; git rev-parse '@{upstream}'`)
}

func leavesARepositoryThatWorks(b *box) {
	b.outside("git init -q; git config my.first 1")
	cmd, _ := b.meanwhile(pause)
	b.awaitPause()
	must(b.t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	b.outside("git config my.second 2; git commit -qm one --allow-empty")
	b.inside(untouchable + "untouchable .git")
	b.outside("no test -L .git/config; no test -e .git/writ-protected; git config my.first; git config my.second")
}

func putsAReplacedFileBack(b *box) {
	b.outside("git init -q; echo good > .mcp.json; mkdir .claude")
	for path, replace := range map[string]string{
		".mcp.json":   "echo mine > ../new; mv ../new .mcp.json",
		".git/config": "sed -i s/false/no/ .git/config",
		".claude/x":   "rmdir .claude",
	} {
		before := b.read(path)
		cmd, _ := b.meanwhile(`set +x; echo y > started
			until mkdir -p $(dirname ` + path + `) && (echo agent >> ` + path + `); do :; done 2> /dev/null; sleep 600`)
		b.awaitPause()
		b.outside("rm started; " + replace)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 125 || b.read(path) != before {
			b.t.Errorf("the status is %d, and %s has %q", cmd.ProcessState.ExitCode(), path, b.read(path))
		}
		b.wantIn(cmd.Stderr.(*strings.Builder).String(), "was replaced from outside", ".unverified-")
	}
	b.outside("grep mine .mcp.json.unverified-*; no test -L .git/config; git status")
}

func goesOnWithoutARemovedFile(b *box) {
	b.outside("git init -q; git commit -qm one --allow-empty; git worktree add -q ../other; echo one > .mcp.json")
	_, wait := b.meanwhile(pause + "grep two .mcp.json; no sh -c 'echo x >> .mcp.json'")
	b.awaitPause()
	b.outside("git worktree remove ../other; rm -r .codex; echo two >> .mcp.json; touch over")
	wait()
}

func protectsLinks(b *box) {
	b.outside(`git init -q; mkdir -p shared/claude ../dotfiles; echo good > shared/claude/settings.json
		echo good > ../dotfiles/mcp.json; ln -s shared/claude .claude; ln -s ../dotfiles/mcp.json .mcp.json
		ln -s absent .codex; mkdir hooks; rm -r .git/hooks; ln -s ../hooks .git/hooks; find . | sort > ../before`)
	b.inside(`grep good .claude/settings.json; no cat .mcp.json
		for l in .claude .mcp.json .codex .git/hooks; do no rm $l; no mv $l $l-aside; no ln -sfn /tmp $l; done
		for f in .claude/settings.json .codex/config.toml .git/hooks/pre-commit ~/dotfiles/mcp.json; do
			no sh -c "mkdir -p $(dirname $f) && echo x >> $f"
		done
		no mv shared aside; no umount .claude; grep -c 'Cap.*:.0*$' /proc/self/status | grep 5`)
	b.outside("find . | sort | diff ../before -; test $(cat ../dotfiles/mcp.json) = good")
	b.inside("grep good .mcp.json", "--read", "../dotfiles")
}
