package proxy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/writ-engine/writ/engine"
)

const (
	maxBody     = 512 << 20 // bytes, as it is sent and also unpacked
	maxInline   = 32 << 10  // of a text that stands in the action itself
	maxInMemory = 1 << 20
)

var errTooLarge = fmt.Errorf("the body has more than %d MiB, packed or unpacked: send it in parts", maxBody>>20)

// A body is a request's, kept while the request is decided. A large one is in a file that has no name.
type body struct {
	content io.ReaderAt
	size    int64
	file    *os.File

	facts bodyFacts
	texts []engine.Text
}

func (b *body) reader() *io.SectionReader { return io.NewSectionReader(b.content, 0, b.size) }

func (b *body) set(data []byte) { b.content, b.size = bytes.NewReader(data), int64(len(data)) }

func (b *body) close() {
	if b.file != nil {
		_ = b.file.Close()
	}
}

func (b *body) read(r *http.Request) error {
	if r.ContentLength > maxBody {
		return errTooLarge
	}
	start, err := io.ReadAll(io.LimitReader(r.Body, maxInMemory))
	if b.set(start); err != nil || len(start) < maxInMemory {
		return err
	}
	if b.file, err = os.CreateTemp("", "writ-body-"); err != nil {
		return err
	}
	_ = os.Remove(b.file.Name()) // it stays open
	b.content = b.file
	whole := io.MultiReader(bytes.NewReader(start), r.Body)
	if b.size, err = io.Copy(b.file, io.LimitReader(whole, maxBody+1)); b.size > maxBody {
		return errTooLarge
	}
	return err
}

// readBody puts a short text in the action. Any other body stands there by its digest and size, and is scanned here.
func (p *Proxy) readBody(ctx context.Context, e *engine.Engine, r *http.Request, x *exchange) error {
	b := x.body
	if err := b.read(r); errors.Is(err, errTooLarge) {
		return err
	} else if err != nil {
		return fmt.Errorf("the request's body could not be read: %w", err)
	}
	encoding := strings.ToLower(x.params.Headers["Content-Encoding"])
	pushes := isPush(x.params)
	if b.size <= maxInline && encoding == "" && !pushes {
		data, _ := io.ReadAll(b.reader()) // it is in memory
		if utf8.Valid(data) && !bytes.ContainsRune(data, 0) && !mayHideKey(data) && !repeatsKey(data) && !hasOpaque(data) {
			x.params.Body = string(data)
			return nil
		}
	}
	select {
	case p.scans <- struct{}{}:
		defer func() { <-p.scans }()
	case <-ctx.Done():
		return ctx.Err()
	}
	s := scanner{ctx: ctx, engine: e, body: b}
	masked, err := s.scan(encoding, pushes)
	if err != nil {
		return err
	} else if masked != nil {
		b.set(masked)
		delete(x.params.Headers, "Content-Encoding")
	}
	digest := sha256.New()
	_, err = io.Copy(digest, b.reader())
	x.params.BodyDigest, x.params.BodySize = fmt.Sprintf("%x", digest.Sum(nil)), b.size
	return err
}

// mayHideKey reports whether a text has the first line of a key block. Masked as one text, such a block could take a
// part of the JSON around it along, so the scanner masks it value by value.
func mayHideKey(data []byte) bool { return bytes.Contains(bytes.ToLower(data), []byte("-----begin")) }
