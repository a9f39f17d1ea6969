package sandbox

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// A message passes between Writ and the first process inside, on a socket that the command does not get.
type message struct {
	// From inside:
	Ready   bool     // with the two listeners, and the terminal if there is one
	Stopped bool     // the command is suspended
	Failed  string   // why it could not be started, or was ended
	Changes []Change // of new repositories

	// From outside:
	Env             []string // start the command with these
	Certificate     []byte
	Covers          covers
	NewRepositories []newRepository
	Signal          syscall.Signal
	Question        bool // with the socket on which it is asked and answered
}

const maxMessage = 208 << 10 // a socket's usual buffer

type control struct{ *net.UnixConn }

// socketPair returns one end to use, and one to hand over.
func socketPair(kind int) (*net.UnixConn, *os.File, error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, kind|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(fds[1]), "socket")
	ours, err := unixConn(os.NewFile(uintptr(fds[0]), "socket"))
	if err != nil {
		closeAll(theirs)
	}
	return ours, theirs, err
}

// unixConn closes the file.
func unixConn(f *os.File) (*net.UnixConn, error) {
	defer f.Close()
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

func (c control) send(m message, files ...*os.File) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var fds []int
	var rights []byte
	for _, f := range files {
		fds = append(fds, int(f.Fd()))
		rights = syscall.UnixRights(fds...)
	}
	_, _, err = c.WriteMsgUnix(data, rights, nil)
	return err
}

func (c control) receive() (m message, files []*os.File, err error) {
	data, rights := make([]byte, maxMessage), make([]byte, syscall.CmsgSpace(4*4))
	n, rightsLen, _, _, err := c.ReadMsgUnix(data, rights)
	if err != nil || n == 0 {
		return m, nil, errors.Join(io.EOF, err)
	}
	parts, err := syscall.ParseSocketControlMessage(rights[:rightsLen])
	for _, part := range parts {
		fds, _ := syscall.ParseUnixRights(&part) // any other sort has none
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	return m, files, errors.Join(err, json.Unmarshal(data[:n], &m))
}

// closeAll is for files that hold nothing unwritten.
func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
