package gateway

import (
	"io"
	"slices"
	"sync"

	"github.com/writ-engine/writ/internal/plainjson"
)

// output is the stream to the caller. The SDK would read and copy a large result three times on its way here, so it
// gets the outline, and the long strings join it only now. The SDK writes each answer once, and in one piece.
type output struct {
	to io.Writer

	mu      sync.Mutex
	waiting []plainjson.Long
}

func (o *output) expect(long plainjson.Long) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting = append(o.waiting, long)
}

func (o *output) Write(message []byte) (int, error) {
	filled := message
	o.mu.Lock()
	o.waiting = slices.DeleteFunc(o.waiting, func(long plainjson.Long) bool {
		filled = long.Fill(filled)
		return long.In(message)
	})
	o.mu.Unlock()
	if _, err := o.to.Write(filled); err != nil {
		return 0, err
	}
	return len(message), nil
}

func (*output) Close() error { return nil }
