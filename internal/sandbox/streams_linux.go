package sandbox

import (
	"io"
	"io/fs"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/term"
)

const noTerminal = "none"

// streams connects the command to the user's three. It gets a pipe or a socket as it is, and nothing else: it could
// type into the user's terminal, and open a file again through /proc with other rights.
type streams struct {
	user     [3]*os.File
	terminal *terminal // nil if none of them is one

	theirs, ours []*os.File // the ends of pipes
	input        func()
	outputs      []func()
}

// terminals returns the numbers of the streams that are one.
func (s *streams) terminals() (numbers string) {
	for i, f := range s.user {
		if isTerminal(f) {
			numbers += strconv.Itoa(i)
		}
	}
	if numbers == "" {
		return noTerminal
	}
	return numbers
}

func isTerminal(f *os.File) bool { return f != nil && term.IsTerminal(int(f.Fd())) }

// open returns the command's. Where it is to have a terminal, that is nil.
func (s *streams) open() ([]*os.File, error) {
	files := make([]*os.File, len(s.user))
	var infos [3]fs.FileInfo
	for i, user := range s.user {
		infos[i], _ = user.Stat() // one that is closed gets a pipe that leads nowhere
		switch {
		case isTerminal(user):
		case infos[i] != nil && infos[i].Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0:
			files[i] = user
		case i == 2 && os.SameFile(infos[1], infos[2]): // one pipe keeps their order
			files[2] = files[1]
		default:
			r, w, err := os.Pipe()
			if err != nil {
				return nil, err
			}
			if i == 0 {
				files[i], s.ours, s.input = r, append(s.ours, w), func() { _, _ = io.Copy(w, user); closeAll(w) }
			} else {
				files[i], s.ours = w, append(s.ours, r)
				s.outputs = append(s.outputs, func() { _, _ = io.Copy(user, r); closeAll(r) })
			}
			s.theirs = append(s.theirs, files[i])
		}
	}
	return files, nil
}

func (s *streams) handedOver() { closeAll(s.theirs...) }

// connect starts copying. The function that it returns waits for the last output, and gives the terminal back.
func (s *streams) connect() (finish func()) {
	if s.input != nil {
		go s.input()
	}
	if s.terminal != nil {
		s.terminal.attach()
		s.outputs = append(s.outputs, s.terminal.show)
	}
	var copies sync.WaitGroup
	for _, output := range s.outputs {
		copies.Go(output)
	}
	return func() {
		done := make(chan struct{})
		go func() { copies.Wait(); close(done) }()
		select {
		case <-done:
		case <-time.After(grace): // the command may have sent its end over a socket, where nobody takes it
		}
		s.terminal.detach()
	}
}

func (s *streams) close() {
	closeAll(s.ours...)
	if s.terminal != nil {
		closeAll(s.terminal.master)
	}
}
