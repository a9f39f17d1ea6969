package egress

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/writ-engine/writ/internal/secret"
)

func TestAStreamIsMaskedWhateverTheSizeOfItsPieces(t *testing.T) {
	const key = "a-secret-that-only-writ-holds"
	text := "a-secret " + key + key + " a-se" + key + " a-secret-that"
	want := strings.ReplaceAll(text, key, (secret.Marker + strings.Repeat("*", len(key)))[:len(key)])
	for size := 1; size <= len(text); size++ {
		for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			m := &maskingReader{ReadCloser: io.NopCloser(source), secrets: secret.NewSet(key)}
			var got strings.Builder
			for buffer, err := make([]byte, size), error(nil); err == nil; clear(buffer) {
				var n int
				n, err = m.Read(buffer)
				got.Write(buffer[:n])
			}
			if got.String() != want {
				t.Fatalf("in pieces of %d: got %q", size, &got)
			}
		}
	}
}
