package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// confineSockets keeps the programs that this thread starts from each Unix socket that was made outside. A network
// namespace does that only for abstract sockets, and a read-only mount not at all.
func confineSockets() error {
	if landlock() == nil {
		return nil
	}
	listener, err := filterSockets()
	if err != nil {
		return fmt.Errorf("the kernel cannot keep the command from outside sockets: %w", err)
	}
	go broker(listener).serve() // on other threads, which have no filter
	return nil
}

// landlock needs Linux 7.1. The right that it withholds is needed only for a socket from outside the new domain.
func landlock() error {
	attr := unix.LandlockRulesetAttr{
		Handled_access_fs: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX | unix.LANDLOCK_ACCESS_FS_REFER,
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0) //nolint:gosec // x/sys has no wrapper
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	root, err := os.Open("/")
	if err != nil {
		return err
	}
	defer root.Close()
	// Any domain forbids moving a file to another folder, unless a rule allows it.
	rule := unix.LandlockPathBeneathAttr{Allowed_access: unix.LANDLOCK_ACCESS_FS_REFER, Parent_fd: int32(root.Fd())}
	_, _, errno = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0) //nolint:gosec // x/sys has no wrapper
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	}
	if errno != 0 {
		return errno
	}
	return nil
}

// architectures has, for each that the filter knows, the numbers of the calls that it looks at.
var architectures = map[string]struct {
	native, socket, socketpair, connect uint32
	compat                              uint32   // its 32-bit programs
	compatCalls                         []uint32 // socketcall, socket, socketpair and connect
}{
	"amd64": {unix.AUDIT_ARCH_X86_64, 41, 53, 42, unix.AUDIT_ARCH_I386, []uint32{102, 359, 360, 362}},
	"arm64": {unix.AUDIT_ARCH_AARCH64, 198, 199, 203, unix.AUDIT_ARCH_ARM, []uint32{102, 281, 288, 283}},
}

type filter = []unix.SockFilter

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func verdict(action uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// when runs a block, which must end in a verdict, if the loaded word passes a test.
func when(test uint16, value uint32, block ...filter) filter {
	then := slices.Concat(block...)
	return append(filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}

// socketFilter hands each connect to the broker, and leaves no other way to name a socket: io_uring has its own connect,
// and a datagram can be sent to any path.
func socketFilter() (filter, error) {
	arch, known := architectures[runtime.GOARCH]
	if !known {
		return nil, errors.New("on " + runtime.GOARCH + " that needs Linux 7.1 with Landlock")
	}
	const (
		number, architecture, family, kind = 0, 4, 16, 24 // offsets in struct seccomp_data
		is, x32, ioURingSetup              = unix.BPF_JEQ, 0x40000000, 425
	)
	allow, ask := verdict(unix.SECCOMP_RET_ALLOW), verdict(unix.SECCOMP_RET_USER_NOTIF)
	absent := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
	forDatagrams := func(action filter) filter {
		return slices.Concat(load(family), when(is, unix.AF_UNIX,
			load(kind), filter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: socketKind}},
			when(is, unix.SOCK_STREAM, allow), when(is, unix.SOCK_SEQPACKET, allow), action), allow)
	}
	compat := load(number)
	for _, call := range append(arch.compatCalls, ioURingSetup) {
		compat = append(compat, when(is, call, absent)...)
	}
	return slices.Concat(load(architecture),
		when(is, arch.native, load(number),
			when(unix.BPF_JGE, x32, absent),
			when(is, ioURingSetup, absent),
			when(is, arch.connect, ask),
			when(is, arch.socketpair, forDatagrams(ask)),
			when(is, arch.socket, forDatagrams(verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.EACCES)))),
			allow),
		when(is, arch.compat, compat, allow),
		absent), nil
}

const socketKind = 0xf // the bits of a socket's type that are no flags

// filterSockets returns the descriptor on which the calls arrive.
func filterSockets() (int, error) {
	code, err := socketFilter()
	if err != nil {
		return 0, err
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// Without the first, which needs Linux 5.19, a signal can make a program repeat a call that the broker has made.
	for _, flag := range []uintptr{unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, 0} {
		listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|flag, uintptr(unsafe.Pointer(&program))) //nolint:gosec // no wrapper
		if err = os.NewSyscallError("seccomp", errno); errno == 0 {
			return int(listener), nil
		}
	}
	return 0, err
}
