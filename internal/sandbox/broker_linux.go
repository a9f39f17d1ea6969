package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A broker makes the calls that the socket filter has stopped. It never lets one go on, since another thread could
// change its address or descriptor after the check. It works on copies of both.
type broker int

// A call is the kernel's struct seccomp_notif.
type call struct {
	id                   uint64
	thread, _, number, _ uint32
	_                    uint64
	args                 [6]uint64
}

var native = binary.NativeEndian

func (b broker) ioctl(request uintptr, argument unsafe.Pointer) (int, error) {
	n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b), request, uintptr(argument))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

//nolint:gosec // x/sys has no wrappers
func (b broker) serve() {
	defer unix.Close(int(b)) // each call then fails
	for {
		c := new(call)
		_, err := b.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(c))
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.ENOENT) {
			continue
		} else if err != nil {
			return
		}
		go func() {
			perform := b.socketpair
			if c.number == architectures[runtime.GOARCH].connect {
				perform = b.connect
			}
			response := struct {
				id, _    uint64
				errno, _ int32
			}{id: c.id}
			if err := perform(c); err != nil {
				errno := unix.EACCES
				errors.As(err, &errno)
				response.errno = -int32(errno)
			}
			_, _ = b.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // the caller may have been killed
		}()
	}
}

type transfer func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error)

// memory reads or writes the caller's.
func (c *call) memory(move transfer, address uint64, data []byte) error {
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(len(data))
	n, err := move(int(c.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	if err == nil && n < len(data) {
		return unix.EFAULT
	}
	return err
}

// socketpair is asked for datagrams. It gives a pair that keeps messages apart too, but can send only to each other.
//
//nolint:gosec // x/sys has no wrappers
func (b broker) socketpair(c *call) error {
	flags := int(c.args[1]) &^ socketKind
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|flags, int(c.args[2]))
	if err != nil {
		return err
	}
	defer unix.Close(pair[0])
	defer unix.Close(pair[1])
	var numbers []byte
	for _, fd := range pair {
		add := struct {
			id                  uint64
			_, source, _, flags uint32
		}{id: c.id, source: uint32(fd), flags: uint32(flags & unix.SOCK_CLOEXEC)}
		theirs, err := b.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&add))
		if err != nil {
			return err
		}
		numbers = native.AppendUint32(numbers, uint32(theirs))
	}
	return c.memory(unix.ProcessVMWritev, c.args[3], numbers)
}

//nolint:gosec // the kernel takes the low halves of these arguments
func (broker) connect(c *call) error {
	size := uint32(c.args[2])
	if size < 2 || size > unix.SizeofSockaddrAny+16 {
		return unix.EINVAL
	}
	address := make([]byte, size)
	if err := c.memory(unix.ProcessVMReadv, c.args[1], address); err != nil {
		return err
	}
	socket, err := c.descriptor(int(int32(c.args[0])))
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if native.Uint16(address) == unix.AF_UNIX && size > 2 && address[2] != 0 {
		path, _, _ := bytes.Cut(address[2:], []byte{0})
		file, err := c.ownSocket(string(path))
		if err != nil {
			return err
		}
		defer unix.Close(file)
		address = fmt.Appendf(address[:2], "/proc/self/fd/%d", file) // the very file that was checked
	}
	_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(unsafe.Pointer(&address[0])),
		uintptr(len(address)))
	if errno != 0 {
		return errno
	}
	return nil
}

func (c *call) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, name) }

// descriptor returns a copy of one of the caller's.
func (c *call) descriptor(fd int) (int, error) {
	_, status, _ := strings.Cut(readSmall(c.proc("status")), "\nTgid:\t")
	status, _, _ = strings.Cut(status, "\n")
	pid, _ := strconv.Atoi(status) // 0 is refused next
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, fd, 0)
}

// Programs reach a socket whose path is too long by a descriptor of its folder.
var byDescriptor = lazyregexp.New(`^/(?:proc/self|proc/thread-self|dev)/fd/(\d{1,9})(/.*)?$`)

// ownSocket opens a path as the caller would, if a socket of this network namespace is bound to it.
func (c *call) ownSocket(path string) (int, error) {
	if m := byDescriptor.FindStringSubmatch(path); m != nil {
		theirs, _ := strconv.Atoi(m[1]) // it is digits
		fd, err := c.descriptor(theirs)
		if err != nil {
			return 0, err
		}
		defer unix.Close(fd)
		path = fmt.Sprintf("/proc/self/fd/%d%s", fd, m[2])
	} else if path[0] == '/' {
		path = c.proc("root") + path
	} else {
		path = c.proc("cwd/") + path
	}
	file, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	var stat unix.Statx_t
	err = unix.Statx(file, "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_MNT_ID, &stat)
	if err == nil {
		err = findBound(uint32(stat.Ino), c.device(stat.Mnt_id)) //nolint:gosec // the kernel reports no more of it
	}
	if err != nil {
		_ = unix.Close(file)
	}
	return file, err
}

// device returns the kernel's number for a mount's file system, or 0. On Btrfs and overlays, stat has another.
func (c *call) device(mount uint64) uint32 {
	table, _ := os.ReadFile(c.proc("mountinfo"))
	for line := range strings.Lines(string(table)) {
		var id, parent uint64
		var major, minor uint32
		if _, err := fmt.Sscanf(line, "%d %d %d:%d", &id, &parent, &major, &minor); err == nil && id == mount {
			return major<<20 | minor
		}
	}
	return 0
}

// findBound asks sock_diag, which lists the sockets of this network namespace alone. Any other file gets the error of a
// socket on which nobody listens, by which programs know a stale one of their own.
func findBound(inode, device uint32) error {
	diag, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer unix.Close(diag)
	const listening, showFile, fileAttribute, sizeofReply = 1 << 10, 2, 1, 16
	request, _ := binary.Append(nil, native, struct { // it has a fixed size
		unix.NlMsghdr
		Family                [4]uint8
		States, _, Show, _, _ uint32
	}{
		NlMsghdr: unix.NlMsghdr{Len: 40, Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP},
		Family:   [4]uint8{unix.AF_UNIX}, States: listening, Show: showFile,
	})
	if _, err := unix.Write(diag, request); err != nil {
		return err
	}
	wanted, _ := binary.Append(nil, native, struct {
		unix.NlAttr
		Inode, Device uint32
	}{unix.NlAttr{Len: 12, Type: fileAttribute}, inode, device})
	for buffer := make([]byte, 32<<10); ; {
		n, err := unix.Read(diag, buffer)
		if err != nil {
			return err
		}
		replies, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return err
		}
		for _, reply := range replies {
			if reply.Header.Type != unix.SOCK_DIAG_BY_FAMILY || len(reply.Data) < sizeofReply {
				return unix.ECONNREFUSED
			} else if bytes.HasPrefix(reply.Data[sizeofReply:], wanted) {
				return nil
			}
		}
	}
}
