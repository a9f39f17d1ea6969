package proxy

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/plainjson"
)

const (
	maxJSON    = 64 << 20 // bytes that are read as JSON; more is scanned as any other text
	pieceSize  = 512 << 10
	overlap    = 8 << 10 // of two pieces, so that no credential falls between them
	shownBytes = 1 << 10
	shortest   = 6 // letters in a row that count as text among other bytes
)

// bodyFacts are input.effect.local.body.
type bodyFacts struct {
	Outline any         `json:"outline,omitempty"` // of JSON, in which each credential is masked
	Git     []refUpdate `json:"git,omitzero"`      // of a push
}

// A scanner has policy read a body unpacked, piece by piece.
type scanner struct {
	ctx    context.Context
	engine *engine.Engine
	body   *body

	piece    []byte
	run      int // of letters at the end of the piece
	unpacked int64
	start    string
	found    map[string]bool
	personal engine.Personal
}

// scan fills in the body's facts and texts. If the body is JSON with a credential, it returns it masked.
func (s *scanner) scan(encoding string, pushes bool) (masked []byte, err error) {
	s.found = map[string]bool{}
	source, err := unpack(s.body.reader(), encoding)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	in := bufio.NewReader(source)
	switch first, _ := in.Peek(16); {
	case pushes:
		s.body.facts.Git, err = readPush(in, s)
	case bytes.HasPrefix(bytes.TrimSpace(first), []byte("{")):
		masked, err = s.scanJSON(in)
	case bytes.HasPrefix(first, []byte("\x1f\x8b")): // a packed file, for which no header says so
		err = s.scanFile(in)
	default:
		_, err = io.Copy(s, in)
	}
	if err == nil {
		err = s.flush(0)
	}
	if err != nil && !errors.Is(err, errTooLarge) {
		err = fmt.Errorf("the request's body could not be scanned: %w", err)
	}
	// These stand for the body. No such member is in the params, so none can be edited or redacted.
	add := func(name, text string) {
		if text != "" {
			s.body.texts = append(s.body.texts, engine.Text{Path: "/body_" + name, Text: text})
		}
	}
	add("findings", strings.Join(slices.Sorted(maps.Keys(s.found)), "\n"))
	if s.personal != (engine.Personal{}) {
		s.body.texts = append(s.body.texts, engine.Text{Path: "/body_digest", Personal: s.personal})
	}
	if add("updates", describeUpdates(s.body.facts.Git)); !pushes {
		add("start", s.start)
	}
	return masked, err
}

func unpack(packed io.Reader, encoding string) (io.ReadCloser, error) {
	var reader io.ReadCloser
	var err error
	switch encoding {
	case "", "identity":
		reader = io.NopCloser(packed)
	case "gzip", "x-gzip":
		reader, err = gzip.NewReader(packed)
	case "deflate":
		reader, err = zlib.NewReader(packed)
	case "zstd":
		var decoder *zstd.Decoder
		decoder, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(32<<20))
		if err == nil {
			reader = decoder.IOReadCloser()
		}
	default:
		err = errors.New("use gzip, deflate, zstd or none")
	}
	if err != nil {
		return nil, fmt.Errorf("policy cannot read a body with the Content-Encoding %.40q: %w", encoding, err)
	}
	return reader, nil
}

func (s *scanner) scanFile(in io.Reader) error {
	if file, err := gzip.NewReader(in); err == nil {
		if _, err := io.Copy(s, io.LimitReader(file, maxBody+1)); errors.Is(err, errTooLarge) {
			return err
		}
	}
	_, err := io.Copy(s, s.body.reader()) // it may only begin as such a file does
	return err
}

func (s *scanner) scanJSON(in io.Reader) (masked []byte, err error) {
	data, err := io.ReadAll(io.LimitReader(in, maxJSON))
	var tree any
	if err != nil {
		return nil, err
	} else if len(data) == maxJSON || !utf8.Valid(data) || !json.Valid(data) || plainjson.Unmarshal(data, &tree) != nil ||
		countStrings(tree) != countLiterals(data) { // see repeatsKey
		_, err = io.Copy(s, io.MultiReader(bytes.NewReader(data), in))
		return nil, err
	}
	words, _ := withoutOpaque(tree)
	sifted, err := s.engine.Sift(s.ctx, words)
	if err != nil {
		return nil, err
	}
	s.note(sifted)
	restoreOpaque(sifted.Value, tree)
	s.body.facts.Outline = outline(sifted.Value)
	if sifted.Masked {
		data, err = plainjson.Marshal(sifted.Value)
		masked = data
	}
	s.start = beginning(string(data[:min(len(data), 2*shownBytes)]))
	return masked, err
}

// Write takes unpacked bytes. Of what is no text, it keeps only the longer runs of letters.
func (s *scanner) Write(data []byte) (int, error) {
	if s.unpacked += int64(len(data)); s.unpacked > maxBody {
		return 0, errTooLarge
	}
	if inner := bytes.TrimFunc(data, func(r rune) bool { return r == utf8.RuneError }); utf8.Valid(inner) &&
		len(inner)+2*utf8.UTFMax > len(data) && !bytes.ContainsRune(data, 0) {
		s.piece, s.run = append(s.piece, data...), shortest
	} else {
		s.keepLetters(data)
	}
	if len(s.piece) < pieceSize {
		return len(data), nil
	}
	return len(data), s.flush(overlap)
}

func (s *scanner) keepLetters(data []byte) {
	for _, c := range data {
		switch {
		case c >= ' ' && c <= '~' || c == '\n' || c == '\r' || c == '\t':
			s.piece, s.run = append(s.piece, c), s.run+1
		case c == 0: // as between the letters of UTF-16
		case s.run >= shortest:
			s.piece, s.run = append(s.piece, '\n'), 0
		default:
			s.piece, s.run = s.piece[:len(s.piece)-s.run], 0
		}
	}
}

func (s *scanner) flush(keep int) error {
	if len(s.piece) == 0 {
		return nil
	}
	sifted, err := s.engine.Sift(s.ctx, strings.ToValidUTF8(string(s.piece), ""))
	if s.note(sifted); s.start == "" {
		text, _ := sifted.Value.(string)
		s.start = beginning(text)
	}
	s.piece = append(s.piece[:0], s.piece[len(s.piece)-keep:]...)
	return err
}

func (s *scanner) note(sifted engine.Sifted) {
	for _, finding := range sifted.Findings {
		s.found[finding] = true
	}
	s.personal = s.personal.Or(sifted.Personal)
}

func beginning(text string) string { return strings.ToValidUTF8(text[:min(len(text), shownBytes)], "") }
