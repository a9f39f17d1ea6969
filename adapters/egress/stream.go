package egress

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/secret"
)

// Stream is [Client.Do] for a request and an answer of any size. It sends body in place of r.Body, and bounds neither
// time nor size: the exchange lasts until the context ends, which it must. The answer's body is masked as it is read,
// and keeps its length.
//
// An origin that gets a credential could repeat it, so its answer comes whole and unpacked, and without cookies.
func (c *Client) Stream(
	ctx context.Context, p engine.Permit, r Request, body *io.SectionReader,
) (*http.Response, error) {
	req, origin, err := c.prepare(ctx, r)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", engine.ErrRefused, err)
	}
	if body.Size() > 0 {
		req.Body, req.GetBody, req.ContentLength = io.NopCloser(body), nil, body.Size()
	}
	guarded := len(c.Keyring.Headers(origin)) > 0
	if guarded {
		req.Header.Del("Range")
	} else {
		req.Header["Accept-Encoding"] = append(r.Header.Values("Accept-Encoding"), "identity")[:1]
	}
	resp, err := c.send(ctx, p, req, origin)
	if err != nil {
		return nil, err
	}
	empty := req.Method == http.MethodHead || resp.ContentLength == 0 // a 304 may name the encoding of the copy
	if encoding := resp.Header.Get("Content-Encoding"); resp.StatusCode == http.StatusSwitchingProtocols ||
		guarded && !empty && encoding != "" && encoding != "identity" {
		_ = resp.Body.Close()
		return nil, fmt.Errorf("%s answered in a protocol or an encoding that it was not asked for", origin)
	} else if guarded {
		resp.Header.Del("Set-Cookie")
	}
	secrets := secret.NewSet(c.Keyring.Secrets()...).Long()
	maskHeader(resp.Header, secrets)
	if len(secrets) > 0 {
		resp.Body = &maskingReader{ReadCloser: resp.Body, secrets: secrets}
	}
	return resp, nil
}

// A maskingReader holds back only an end that could be the beginning of a secret, so that events pass as they come.
type maskingReader struct {
	io.ReadCloser
	secrets secret.Set

	ready, held []byte
	err         error
}

func (m *maskingReader) Read(p []byte) (int, error) {
	for len(m.ready) == 0 && m.err == nil {
		m.fill(p)
	}
	n := copy(p, m.ready)
	if m.ready = m.ready[n:]; len(m.ready) > 0 {
		return n, nil
	}
	return n, m.err
}

// fill masks in the caller's buffer if that has room, which spares a download one copy.
func (m *maskingReader) fill(buffer []byte) {
	if len(buffer) <= len(m.held) {
		buffer = make([]byte, len(m.held)+1)
	}
	n, err := m.ReadCloser.Read(buffer[copy(buffer, m.held):])
	data, hold := buffer[:len(m.held)+n], 0
	for _, s := range m.secrets {
		for rest := data; ; {
			at := bytes.Index(rest, []byte(s))
			if at < 0 {
				break
			}
			rest = rest[at+copy(rest[at:at+len(s)], secret.Marker+strings.Repeat("*", len(s))):]
		}
	}
	if err != io.EOF { // only the end itself lets the rest go; a stream that is cut keeps it
		hold = cutSecret(string(data[max(0, len(data)-len(m.secrets[0])):]), m.secrets)
	}
	m.ready, m.held, m.err = data[:len(data)-hold], append(m.held[:0], data[len(data)-hold:]...), err
}
