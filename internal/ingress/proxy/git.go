package proxy

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	maxUpdates = 2000    // in one push
	maxCommit  = 1 << 20 // bytes
)

// A refUpdate is what a push asks of one ref.
type refUpdate struct {
	Ref     string `json:"ref"`
	Deletes bool   `json:"deletes"`
	// Rewrites is set if the ref is there, and the push does not show that its new commit descends from the old one.
	Rewrites bool `json:"rewrites"`

	from, to string
}

func isPush(params action.HTTPRequestParams) bool {
	u, err := engine.ParseURL(params.URL)
	return err == nil && strings.Contains(strings.ToLower(u.Path+params.Headers["Content-Type"]), "git-receive-pack")
}

var pushCommand = lazyregexp.New(`(?i)^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) ([^\x00\n]*)`)

// readPush returns the updates of a push, and writes all else that it has, unpacked. The format is in Git's
// gitprotocol-pack and gitformat-pack.
func readPush(in *bufio.Reader, to io.Writer) ([]refUpdate, error) {
	commits := &history{byName: map[string][]byte{}, byOffset: map[int64][]byte{}}
	updates, err := readUpdates(in, to, commits)
	for i, u := range updates {
		updates[i].Rewrites = !u.Deletes && !isAbsent(u.from) && !commits.descends(u.to, u.from)
	}
	return updates, err
}

func isAbsent(object string) bool { return strings.Trim(object, "0") == "" }

func readUpdates(in *bufio.Reader, to io.Writer, commits *history) ([]refUpdate, error) {
	updates := []refUpdate{}
	for {
		head, err := in.Peek(4)
		if errors.Is(err, io.EOF) && len(head) == 0 {
			return updates, nil
		} else if string(head) == "PACK" {
			return updates, readPack(in, to, commits)
		}
		size, sizeErr := strconv.ParseUint(string(head), 16, 16)
		if err != nil || sizeErr != nil || len(updates) == maxUpdates {
			return nil, fmt.Errorf("it is no Git push of at most %d refs", maxUpdates)
		}
		line := make([]byte, max(size, 4))
		if _, err := io.ReadFull(in, line); err != nil {
			return nil, err
		} else if m := pushCommand.Compiled().FindSubmatch(line[4:]); m != nil {
			ref := strings.ToValidUTF8(string(m[3][:min(len(m[3]), 2*maxKept)]), "")
			updates = append(updates, refUpdate{Ref: ref, Deletes: isAbsent(string(m[2])), from: string(m[1]), to: string(m[2])})
			commits.sha256 = len(m[2]) > 40
		}
		if _, err := to.Write(line); err != nil {
			return nil, err
		}
	}
}

// A counter counts the bytes that are read through it.
type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

func readPack(pack io.Reader, to io.Writer, commits *history) error {
	read := &counter{Reader: pack}
	in := bufio.NewReader(read)
	var header struct{ Signature, Version, Objects uint32 }
	if err := binary.Read(in, binary.BigEndian, &header); err != nil {
		return err
	}
	var object io.ReadCloser
	buffer := make([]byte, 32<<10)
	for range header.Objects {
		offset := read.n - int64(in.Buffered())
		head, err := readObjectHeader(in, offset, commits)
		if err == nil && object == nil {
			object, err = zlib.NewReader(in) // which reads no further than it must, since in has ReadByte
		} else if err == nil {
			err = object.(zlib.Resetter).Reset(in, nil)
		}
		var kept []byte
		if err == nil && (head.isCommit || head.base != nil) {
			kept, err = io.ReadAll(io.LimitReader(object, maxCommit))
		}
		if err == nil {
			_, err = io.CopyBuffer(to, io.MultiReader(bytes.NewReader(kept), object, strings.NewReader("\n")), buffer)
		}
		if err != nil {
			return err
		} else if head.base != nil {
			kept = patch(head.base, kept)
		}
		commits.add(offset, kept) // one that is cut short gets another name
	}
	_, err := io.Copy(to, in) // its checksum, and whatever a client may have put after it
	return err
}

type objectHeader struct {
	isCommit bool
	base     []byte // the commit of which it is a delta, if any
}

func readObjectHeader(in *bufio.Reader, offset int64, commits *history) (head objectHeader, err error) {
	const commit, offsetDelta, refDelta = 1, 6, 7
	first, err := in.Peek(1)
	if err != nil {
		return head, err
	}
	kind := first[0] >> 4 & 7
	if _, err := binary.ReadUvarint(in); err != nil { // its size
		return head, err
	}
	switch kind {
	case offsetDelta:
		back := int64(-1)
		for b := byte(0x80); b >= 0x80 && err == nil; back = (back+1)<<7 | int64(b&0x7f) {
			b, err = in.ReadByte()
		}
		head.base = commits.byOffset[offset-back]
	case refDelta:
		name := make([]byte, map[bool]int{false: 20, true: 32}[commits.sha256])
		_, err = io.ReadFull(in, name)
		head.base = commits.byName[hex.EncodeToString(name)]
	}
	head.isCommit = kind == commit
	return head, err
}

// describeUpdates is for the person who reviews a push.
func describeUpdates(updates []refUpdate) string {
	var lines []string
	for _, u := range updates {
		verb := "updates "
		if u.Deletes {
			verb = "deletes "
		} else if u.Rewrites {
			verb = "may overwrite "
		}
		lines = append(lines, verb+u.Ref)
	}
	return strings.Join(lines, "\n")
}
