package proxy_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"testing"
)

func TestADownloadThatIsReadAheadArrivesInOrderAndMasked(t *testing.T) {
	const piece = 256 << 10
	sent := make([]byte, 40*piece+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	for at := piece - 9; at < len(sent)-len(secret); at += piece {
		copy(sent[at:], secret)
	}
	r, headersCame := newRig(t, "", 0), make(chan struct{})
	r.answer = func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(sent)))
		_, _ = w.Write(sent[:10])
		_ = http.NewResponseController(w).Flush()
		select {
		case <-headersCame:
			_, _ = w.Write(sent[10:])
		case <-req.Context().Done():
		}
	}
	resp, err := r.client.Do(r.request("GET", site+"/packages/a", nil))
	must(t, err)
	defer resp.Body.Close()
	close(headersCame)
	got, err := io.ReadAll(resp.Body)
	must(t, err)
	mask := got[piece-9:][:len(secret)]
	if bytes.Contains(got, []byte(secret)) || !bytes.Equal(got, bytes.ReplaceAll(sent, []byte(secret), mask)) {
		t.Error("the download has the secret, or differs in more than that")
	}
}

func TestADownloadEndsWhenItsClientLeaves(t *testing.T) {
	r, ended := newRig(t, "", 0), make(chan struct{})
	r.answer = func(w http.ResponseWriter, _ *http.Request) {
		defer close(ended)
		w.Header().Set("Content-Length", strconv.Itoa(1<<40))
		for block, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(block)
		}
	}
	resp, err := r.client.Do(r.request("GET", site+"/packages/a", nil))
	must(t, err)
	must(t, resp.Body.Close())
	if d := <-r.decisions; !bytes.Contains(d.Result, []byte(`"truncated":true`)) {
		t.Errorf("the result is %s", d.Result)
	}
	<-ended
}
