package proxy

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // Git names its objects so
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
)

const maxHistory = 32 << 20 // bytes of a push's commits that are kept

// A history is the commits of one push. It computes their names itself, so a client cannot claim a descent.
type history struct {
	sha256   bool
	size     int
	byName   map[string][]byte
	byOffset map[int64][]byte
}

func (h *history) add(offset int64, commit []byte) {
	if len(commit) == 0 || h.size > maxHistory {
		return
	}
	hash := sha1.New() //nolint:gosec // as above
	if h.sha256 {
		hash = sha256.New()
	}
	_, _ = fmt.Fprintf(hash, "commit %d\x00%s", len(commit), commit) // a hash takes all
	const overhead = 256                                             // of the two entries
	h.size += len(commit) + overhead
	h.byName[fmt.Sprintf("%x", hash.Sum(nil))], h.byOffset[offset] = commit, commit
}

// descends reports whether these commits lead from a tip back to an ancestor.
func (h *history) descends(tip, ancestor string) bool {
	seen := map[string]bool{}
	for next := []string{tip}; len(next) > 0; next = next[1:] {
		name := next[0]
		if name == ancestor {
			return true
		} else if seen[name] {
			continue
		}
		seen[name] = true
		_, rest, _ := bytes.Cut(h.byName[name], []byte("\n")) // the parents follow the tree
		for line := range bytes.Lines(rest) {
			parent, found := bytes.CutPrefix(line, []byte("parent "))
			if !found {
				break
			}
			next = append(next, strings.TrimSpace(string(parent)))
		}
	}
	return false
}

// patch applies a delta of gitformat-pack. It returns nil if that is faulty, or its result too large.
func patch(base, delta []byte) (result []byte) {
	in := bytes.NewBuffer(delta)
	_, _ = binary.ReadUvarint(in) // the base's size; after an error, the next read fails too
	size, err := binary.ReadUvarint(in)
	if err != nil || size > maxCommit {
		return nil
	}
	for in.Len() > 0 && uint64(len(result)) < size {
		op := in.Next(1)[0]
		if op < 0x80 {
			result = append(result, in.Next(int(op))...)
			continue
		}
		var fields [8]byte // four of the offset, and three of the length
		for bit := range 7 {
			if op>>bit&1 == 1 {
				copy(fields[bit:], in.Next(1))
			}
		}
		start, length := uint64(binary.LittleEndian.Uint32(fields[:])), uint64(binary.LittleEndian.Uint32(fields[4:]))
		if length == 0 {
			length = 1 << 16
		}
		if start+length > uint64(len(base)) {
			return nil
		}
		result = append(result, base[start:start+length]...)
	}
	if in.Len() > 0 || uint64(len(result)) != size {
		return nil
	}
	return result
}
