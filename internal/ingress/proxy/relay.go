package proxy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"
)

const (
	pieceOfAnswer = 256 << 10
	// A large download is read ahead by so many, so that the writer can go on while the reader waits for a core.
	mostPiecesAhead = 16
)

// A piece is a part of an answer. The last one has an error.
type piece struct {
	buffer [pieceOfAnswer]byte
	size   int
	err    error
}

var sparePieces = sync.Pool{New: func() any { return new(piece) }}

// relay passes each piece of an answer on as soon as it has come.
func (x *exchange) relay(ctx context.Context, response *http.Response) {
	client := http.NewResponseController(x.client)
	defer context.AfterFunc(ctx, func() { _ = client.SetWriteDeadline(time.Now()) })() // it may have stopped reading
	x.client.Header()["Content-Type"] = nil                                            // or else net/http guesses one
	maps.Copy(x.client.Header(), endToEnd(response.Header))
	x.client.WriteHeader(response.StatusCode)
	x.answered = true

	var err error
	if response.ContentLength < 0 { // the first event may be long in coming
		err = client.Flush()
	}
	ahead := min(max(0, response.ContentLength)/(16*pieceOfAnswer), mostPiecesAhead)
	pieces, done := make(chan *piece, ahead), make(chan struct{})
	defer close(done)
	go readPieces(response, pieces, done) // so that one core can decrypt while another encrypts
	for err == nil {
		p := <-pieces
		err = cmp.Or(tunnelOf(ctx).atOnce(func() (err error) {
			if p.size > 0 {
				_, err = x.client.Write(p.buffer[:p.size])
			}
			return cmp.Or(err, client.Flush())
		}), p.err)
		sparePieces.Put(p)
	}
	// A server that sees the connection close may still end its stream as if it were whole.
	x.cut = !errors.Is(err, io.EOF) || response.ContentLength < 0 && ctx.Err() != nil
}

func readPieces(response *http.Response, pieces chan<- *piece, done <-chan struct{}) {
	var err error
	for left := response.ContentLength; err == nil; {
		p, _ := sparePieces.Get().(*piece)
		p.size, err = response.Body.Read(p.buffer[:])
		// A download has no events, so its pieces can be filled. The first goes at once, with the headers.
		fills := left > 4*pieceOfAnswer && left < response.ContentLength
		for more := 0; err == nil && fills && p.size < pieceOfAnswer; p.size += more {
			more, err = response.Body.Read(p.buffer[p.size:])
		}
		p.err, left = err, left-int64(p.size)
		select {
		case pieces <- p:
		case <-done:
			return
		}
	}
}
