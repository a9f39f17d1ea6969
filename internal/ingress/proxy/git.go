package proxy

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const maxUpdates = 2000 // in one push

// A refUpdate is what a push asks of one ref.
type refUpdate struct {
	Ref     string `json:"ref"`
	Deletes bool   `json:"deletes"`
}

func isPush(params action.HTTPRequestParams) bool {
	u, err := engine.ParseURL(params.URL)
	return err == nil && strings.Contains(strings.ToLower(u.Path+params.Headers["Content-Type"]), "git-receive-pack")
}

var pushCommand = regexp.MustCompile(`(?i)^[0-9a-f]{40,64} ([0-9a-f]{40,64}) ([^\x00\n]*)`)

// readPush returns the updates of a push, and writes all else that it has, unpacked. The format is in Git's
// gitprotocol-pack and gitformat-pack.
func readPush(in *bufio.Reader, to io.Writer) ([]refUpdate, error) {
	updates := []refUpdate{}
	for {
		head, err := in.Peek(4)
		if errors.Is(err, io.EOF) && len(head) == 0 {
			return updates, nil
		} else if string(head) == "PACK" {
			return updates, readPack(in, to)
		}
		size, sizeErr := strconv.ParseUint(string(head), 16, 16)
		if err != nil || sizeErr != nil || len(updates) == maxUpdates {
			return nil, fmt.Errorf("it is no Git push of at most %d refs", maxUpdates)
		}
		line := make([]byte, max(size, 4))
		if _, err := io.ReadFull(in, line); err != nil {
			return nil, err
		} else if m := pushCommand.FindSubmatch(line[4:]); m != nil {
			ref := strings.ToValidUTF8(string(m[2][:min(len(m[2]), 2*maxKept)]), "")
			updates = append(updates, refUpdate{ref, strings.Trim(string(m[1]), "0") == ""})
		}
		if _, err := to.Write(line); err != nil {
			return nil, err
		}
	}
}

func readPack(in *bufio.Reader, to io.Writer) error {
	var header struct{ Signature, Version, Objects uint32 }
	if err := binary.Read(in, binary.BigEndian, &header); err != nil {
		return err
	}
	var object io.ReadCloser
	buffer := make([]byte, 32<<10)
	for range header.Objects {
		err := skipObjectHeader(in)
		if err == nil && object == nil {
			object, err = zlib.NewReader(in) // which reads no further than it must, since in has ReadByte
		} else if err == nil {
			err = object.(zlib.Resetter).Reset(in, nil)
		}
		if err == nil {
			_, err = io.CopyBuffer(to, io.MultiReader(object, strings.NewReader("\n")), buffer)
		}
		if err != nil {
			return err
		}
	}
	_, err := io.Copy(to, in) // its checksum, and whatever a client may have put after it
	return err
}

func skipObjectHeader(in *bufio.Reader) error {
	const offsetDelta, refDelta = 6, 7
	first, err := in.Peek(1)
	if err != nil {
		return err
	}
	kind := first[0] >> 4 & 7
	if _, err = binary.ReadUvarint(in); err == nil && kind == offsetDelta { // only its length counts here
		_, err = binary.ReadUvarint(in)
	} else if err == nil && kind == refDelta {
		err = skipObjectID(in)
	}
	return err
}

// skipObjectID passes over one of SHA-1, or else one of SHA-256. A zlib stream follows it.
func skipObjectID(in *bufio.Reader) error {
	next, err := in.Peek(22)
	size := 32
	if err != nil || next[20]&0x0f == 8 && binary.BigEndian.Uint16(next[20:])%31 == 0 {
		size = 20
	}
	_, err = in.Discard(size)
	return err
}

// describeUpdates is for the person who reviews a push.
func describeUpdates(updates []refUpdate) string {
	var lines []string
	for _, u := range updates {
		lines = append(lines, map[bool]string{true: "deletes ", false: "updates "}[u.Deletes]+u.Ref)
	}
	return strings.Join(lines, "\n")
}
