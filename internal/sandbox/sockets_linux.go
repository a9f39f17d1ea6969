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

// confineSockets keeps the programs that this thread starts from the sockets that a network namespace leaves open:
// Unix sockets with a path, also on a read-only mount, and a virtual machine's to its host.
func confineSockets() error {
	brokered := landlock() != nil
	listener, err := filterSockets(brokered)
	if err != nil {
		return fmt.Errorf("the kernel cannot keep the command from outside sockets: %w", err)
	} else if brokered {
		go broker(listener).serve() // on other threads, which have no filter
	}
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
	rule := unix.LandlockPathBeneathAttr{Allowed_access: unix.LANDLOCK_ACCESS_FS_REFER}
	rule.Parent_fd = int32(root.Fd()) //nolint:gosec // a descriptor fits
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
	skip := uint8(len(then)) //nolint:gosec // the whole filter is shorter
	return append(filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: skip}}, then...)
}

// socketFilter refuses vsock, and the ways to make a socket that it cannot look into. If brokered, it also hands each
// connect to the broker, and refuses Unix datagrams, which can be sent to any path.
func socketFilter(brokered bool) (filter, error) {
	arch, known := architectures[runtime.GOARCH]
	if !known {
		return nil, errors.New("that needs x86-64 or ARM64, and this is " + runtime.GOARCH)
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
	socket, others := allow, filter{}
	if brokered {
		socket = forDatagrams(verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)))
		others = slices.Concat(when(is, arch.connect, ask), when(is, arch.socketpair, forDatagrams(ask)))
	}
	unsupported := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EAFNOSUPPORT))
	compat := load(number)
	for _, call := range append(arch.compatCalls, ioURingSetup) {
		compat = append(compat, when(is, call, absent)...)
	}
	return slices.Concat(load(architecture),
		when(is, arch.native, load(number),
			when(unix.BPF_JGE, x32, absent),
			when(is, ioURingSetup, absent),
			when(is, arch.socket, load(family), when(is, unix.AF_VSOCK, unsupported), socket),
			others, allow),
		when(is, arch.compat, compat, allow),
		absent), nil
}

const socketKind = 0xf // the bits of a socket's type that are no flags

// filterSockets returns the descriptor on which the calls arrive, if they are brokered.
func filterSockets(brokered bool) (int, error) {
	code, err := socketFilter(brokered)
	if err != nil {
		return 0, err
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]} //nolint:gosec // it is short
	choices := []uintptr{0}
	if brokered {
		// Without the first, which needs Linux 5.19, a signal can make a program repeat a call that the broker has made.
		const listen = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
		choices = []uintptr{listen | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, listen}
	}
	for _, flags := range choices {
		listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			flags, uintptr(unsafe.Pointer(&program))) //nolint:gosec // no wrapper
		if err = os.NewSyscallError("seccomp", errno); errno == 0 {
			return int(listener), nil
		}
	}
	return 0, err
}
