package oauth

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const maxPasted = 64 << 10 // bytes of a line

// A redirect waits for the provider's answer to one login, from a browser on this machine or as a pasted line. Any
// local program or web page can reach it, so what lacks the state changes nothing.
type redirect struct {
	uri, state string
	answer     chan url.Values // gets the first query that has the state, and a code or an error

	server *http.Server
	closed chan struct{}
}

// listen takes a port on 127.0.0.1, which the redirect URI calls host. For zero it takes a free one.
func listen(ctx context.Context, host string, wanted int, pasted <-chan string) (*redirect, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", wanted))
	if err != nil {
		return nil, fmt.Errorf("listening for the browser: %w", err)
	}
	_, port, _ := strings.Cut(listener.Addr().String(), ":")
	r := &redirect{
		uri: "http://" + host + ":" + port, state: rand.Text(),
		answer: make(chan url.Values, 1), closed: make(chan struct{}),
	}
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: time.Minute}
	r.server.SetKeepAlivesEnabled(false)
	go func() { _ = r.server.Serve(listener) }() // if it fails, a line can still be pasted
	go func() {
		for {
			select {
			case line := <-pasted:
				_, query, _ := strings.Cut(strings.Trim(line, " \t\"'<>"), "?")
				query, _, _ = strings.Cut(query, "#")
				r.offer(query)
			case <-r.closed:
				return
			}
		}
	}()
	return r, nil
}

// offer reports whether the query is an answer to this login, and passes it on if it is the first.
func (r *redirect) offer(rawQuery string) bool {
	query, _ := url.ParseQuery(rawQuery) // the pairs that are well formed
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(r.state)) != 1 ||
		query.Get("code") == "" && query.Get("error") == "" {
		return false
	}
	select {
	case r.answer <- query:
	default:
	}
	return true
}

// ServeHTTP repeats nothing from the request.
func (r *redirect) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if !r.offer(req.URL.RawQuery) {
		http.Error(w, "This is not the sign-in that Writ waits for. Open the address that it printed last.",
			http.StatusBadRequest)
		return
	}
	_, _ = io.WriteString(w, "Writ has the provider's answer. Close this page; the terminal says how it went.\n")
}

// close gives the browser a moment to get its page.
func (r *redirect) close() {
	close(r.closed)
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = r.server.Shutdown(ctx), r.server.Close() // the login does not depend on either
}

// lines reads until the input ends. A read cannot be interrupted, so one reader serves all logins. The channel is never
// closed: without input, there is still the browser to wait for.
func lines(input io.Reader) <-chan string {
	if input == nil {
		return nil
	}
	out := make(chan string)
	go func() {
		reader := bufio.NewReaderSize(input, maxPasted)
		for {
			line, _, err := reader.ReadLine() // a longer line comes in pieces
			if err != nil {
				return
			}
			out <- string(line)
		}
	}()
	return out
}
