package proxy_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var ana = ledger.Act{By: "ana"}

func TestEachRequestIsAnActionOfTheAgent(t *testing.T) {
	r := newRig(t, "", 0)
	got := r.passes(r.request("GET", site+"/packages/a", nil, "User-Agent", "npm", "Connection", "X-Hop", "X-Hop", "1"))
	if got.Host != "example.com" || got.UserAgent() != "npm" || got.Header.Get("X-Hop") != "" {
		t.Errorf("it arrived as %+v", got.Request)
	}
	r.refused(r.request("GET", "https://other.example.com/", nil), 403, "domains.origin: ")
	r.refused(r.request("GET", "http://other.example.com/", nil), 403, "hint: add it to agents.coder.origins")
	r.refused(r.request("GET", model+"/v1/files", nil), 403, "domains.route")
	// The run began with private data, and a package is untrusted.
	r.passes(r.request("GET", site+"/packages/b", nil))
	held := r.refused(r.request("POST", "http://example.com/", strings.NewReader("a")), 403, "its working directory")
	r.refused(r.request("POST", "http://example.com/", strings.NewReader("a")), 403, "approve "+held.ID)
	must(t, r.Ledger.Approve(t.Context(), held.ID, ana))
	r.refused(r.request("POST", "http://example.com/", strings.NewReader("b")), 403, "flow.send")
	r.passes(r.request("POST", "http://example.com/", strings.NewReader("a")))
	r.Advance(48 * time.Hour)
	r.refused(r.request("GET", site+"/packages/b?q=1", nil), 403, "flow.send")
}

func TestAHeldRequestWaitsForItsAnswer(t *testing.T) {
	r := newRig(t, "", time.Minute)
	for _, tt := range []struct {
		answer func(id string) error
		want   string
	}{
		{func(id string) error { return r.Ledger.Approve(t.Context(), id, ana) }, "200 fine"},
		{func(id string) error { return r.Ledger.Reject(t.Context(), id, ana) }, "autonomy.rejected"},
	} {
		var person sync.WaitGroup
		person.Go(func() {
			if held := <-r.decisions; !held.Because("harm.destroys") || tt.answer(held.ID) != nil {
				t.Errorf("got %+v", held)
			}
		})
		got, _ := r.do(r.request("DELETE", site+"/a", nil))
		person.Wait()
		if <-r.decisions; !strings.Contains(got, tt.want) || r.count() != 1 {
			t.Errorf("got %s, and %d arrived", got, r.count())
		}
	}
}

func TestALimitOf50LetsExactly50Of200Arrive(t *testing.T) {
	r := newRig(t, "limits: {few: {kinds: [http.request], per: agent, max: 50, window: 1h}}", 0)
	var clients sync.WaitGroup
	limited := make(chan bool, 200)
	for range 200 {
		clients.Go(func() {
			if got, header := r.do(r.request("GET", site+"/packages/a", nil)); strings.HasPrefix(got, "429 ") {
				limited <- strings.Contains(got, "limits.few") && len(header.Get("Retry-After")) == 4
			}
		})
	}
	if clients.Wait(); r.count() != 50 || len(limited) != 150 || !<-limited {
		t.Errorf("%d arrived, and %d met the limit", r.count(), len(limited))
	}
}

func TestWhatPolicyCannotReadIsRefusedWithTheReason(t *testing.T) {
	r := newRig(t, "", 0)
	other := r.request("GET", site+"/packages/a", nil)
	other.Host = "other.example.com"
	r.refused(other, 403, `Host header or TLS name is "other.example.com"`)
	r.refused(r.request("GET", site+"/", nil, "Connection", "Upgrade", "Upgrade", "websocket"), 426, "WebSocket")
	r.refused(r.request("GET", site+"/", nil, "X-HTTP-Method-Override", "DELETE"), 403, "where or how")
	r.refused(r.request("POST", site+"/", strings.NewReader("a"), "Content-Encoding", "br"), 403, `Encoding "br"`)
	r.refused(r.request("POST", site+"/", strings.NewReader("a"), "Content-Encoding", "gzip"), 403, "cannot read")
	r.refused(r.request("POST", site+"/a/git-receive-pack", strings.NewReader("what")), 403, "no Git push")

	for first, want := range map[string]string{
		"SSH-2.0-a\r\n": "only HTTP and HTTPS",
		"POST / HTTP/1.1\r\nHost: example.com:80\r\nContent-Length: 999999999\r\n\r\n": " 413 ",
		"CONNECT example.com:80 HTTP/1.1\r\nHost: example.com:80\r\n\r\n":              " 403 ", "TLS": " 403 ",
	} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", r.address)
		must(t, err)
		defer conn.Close()
		fmt.Fprint(conn, "CONNECT example.com:80 HTTP/1.1\r\nHost: example.com:80\r\n\r\n")
		_, err = io.ReadFull(conn, make([]byte, len("HTTP/1.1 200 Connection established\r\n\r\n")))
		if must(t, err); first == "TLS" {
			config := r.client.Transport.(*http.Transport).TLSClientConfig.Clone()
			config.ServerName = "other.example.com"
			conn, first = tls.Client(conn, config), "GET / HTTP/1.1\r\nHost: example.com:80\r\n\r\n"
		}
		fmt.Fprint(conn, first)
		if got, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(got, want) || r.count() > 0 {
			t.Errorf("%q: got %q, %v", first, got, err)
		}
		if d := <-r.decisions; !d.Because(action.RuleInvalid) {
			t.Errorf("%q is on the record as %+v", first, d)
		}
	}
}

func TestOnlyWritsCredentialReachesItsOriginAndNoneComesBack(t *testing.T) {
	r := newRig(t, `flow: {trusted: ["https://keyed.example.com", "https://example.com"]}`, 0)
	r.answer = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Echo", secret)
		w.Header().Set("Set-Cookie", "session=1")
		for _, piece := range []string{"a " + secret[:5], secret[5:] + " b " + secret[:3]} {
			_, _ = io.WriteString(w, piece)
			must(t, http.NewResponseController(w).Flush())
		}
	}
	theirs := []string{"Authorization", "Bearer theirs", "Cookie", "s=theirs", "X-Goog-Api-Key", "theirs",
		"X-Own", "theirs",
		"Private-Token", "theirs", "Accept", "text/plain", "Range", "bytes=0-9"}
	got, header := r.do(r.request("GET", keyed+"/a?key=theirs&page_token=2;%61ccess_token=theirs", nil, theirs...))
	arrived := r.arrivals[0]
	if !strings.HasPrefix(got, "200 a [CREDENTIAL:writ]*") || !strings.HasSuffix(got, "* b a-s") ||
		strings.Contains(fmt.Sprint(header), secret) || header.Get("Set-Cookie") != "" {
		t.Errorf("the client got %s, %v", got, header)
	}
	seen := fmt.Sprint(arrived.URL, arrived.Header)
	if strings.Contains(seen, "theirs") || strings.Contains(seen, "Range") ||
		arrived.Header.Get("X-Own") != secret || arrived.URL.RawQuery != "page_token=2" || arrived.Header["Accept"] == nil {
		t.Errorf("it arrived as %s", seen)
	}
	<-r.decisions
	if stored := enginetest.Stored(t, r.Path); strings.Contains(stored, "theirs") || strings.Contains(stored, secret) {
		t.Error("policy saw a credential")
	}
	if elsewhere := r.passes(r.request("GET", site+"/a", nil, "Cookie", "s=1")); elsewhere.Header.Get("X-Own") != "" ||
		elsewhere.Header.Get("Cookie") != "s=1" {
		t.Errorf("another origin got %v", elsewhere.Header)
	}
}

func TestAReplyStreamsEventByEventUntilAStop(t *testing.T) {
	t.Run("of all agents", func(t *testing.T) {
		streamUntil(t, func(r *rig) error { return r.Ledger.Stop(t.Context(), ana) })
	})
	t.Run("of this agent", func(t *testing.T) {
		streamUntil(t, func(r *rig) error { return r.Ledger.StopAgent(t.Context(), "coder", ana) })
	})
}

func streamUntil(t *testing.T, stop func(*rig) error) {
	r := newRig(t, "", 0)
	next, ended := make(chan bool), make(chan bool)
	r.answer = func(w http.ResponseWriter, req *http.Request) {
		defer close(ended)
		for i := 0; ; i++ {
			fmt.Fprintf(w, "data: %d\n", i)
			_ = http.NewResponseController(w).Flush()
			select {
			case <-next:
			case <-req.Context().Done():
				return
			}
		}
	}
	resp, err := r.client.Do(r.request("POST", model+"/v1/messages", strings.NewReader("{}")))
	must(t, err)
	defer resp.Body.Close()
	events := bufio.NewReader(resp.Body)
	for i := range 3 { // the server sends no event before the last one has arrived
		if line, err := events.ReadString('\n'); line != fmt.Sprintf("data: %d\n", i) {
			t.Fatalf("got %q, %v", line, err)
		}
		next <- true
	}
	must(t, stop(r))
	if _, err := io.ReadAll(events); err == nil {
		t.Error("the stream ended as if it were whole")
	}
	<-ended
	if d := <-r.decisions; d.Outcome != action.Done || !strings.Contains(string(d.Result), `"truncated":true`) {
		t.Errorf("got %+v", d)
	}
	r.refused(r.request("GET", site+"/packages/a", nil), 403, "engine.stopped")
}

func TestALostAnswerLeavesOnlyAWriteUnknown(t *testing.T) {
	r := newRig(t, `flow: {trusted: ["https://example.com"]}`, 0)
	r.answer = func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for url, want := range map[string][2]string{
		model + "/v1/messages": {"502 The request failed", "502 The request failed"},
		site + "/orders":       {"502 It is unknown", "403 Writ holds"},
	} {
		for _, want := range want {
			if got, _ := r.do(r.request("POST", url, strings.NewReader("{}"))); !strings.HasPrefix(got, want) {
				t.Errorf("%s: got %s, want %s", url, got, want)
			}
		}
	}
	if r.count() != 3 {
		t.Errorf("%d arrived", r.count())
	}
}

func TestWhatIsNoCredentialReachesItsOriginUnchanged(t *testing.T) {
	r := newRig(t, `flow: {trusted: ["https://keyed.example.com"]}`, 0)
	for query, want := range map[string]string{
		"q=a;b&c=d": "q=a;b&c=d", "a=1&key=theirs;b=2": "a=1&b=2", "key=theirs;b=2;sig=theirs&c": "b=2&c", "key=theirs": "",
	} {
		got := r.passes(r.request("GET", keyed+"/a?"+query, nil, "Idempotency-Key", "7"))
		if got.URL.RawQuery != want || got.Header.Get("Idempotency-Key") != "7" {
			t.Errorf("%s arrived as %s, with %v", query, got.URL, got.Header)
		}
	}
}

func TestAnAnswerWithoutABodyMayNameAnEncoding(t *testing.T) {
	r := newRig(t, `flow: {trusted: ["https://keyed.example.com"]}`, 0)
	r.answer = func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path != "/same" {
			w.Header().Set("Content-Encoding", "br")
			_, _ = io.WriteString(w, "packed")
			return
		}
		conn, _, err := http.NewResponseController(w).Hijack() // net/http would take the header out
		must(t, err)
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 304 Not Modified\r\nContent-Encoding: gzip\r\nContent-Length: 20\r\n\r\n")
	}
	for _, tt := range [][3]string{{"GET", "/same", "304 "}, {"HEAD", "/a", "200 "}, {"GET", "/a", "502 "}} {
		if got, _ := r.do(r.request(tt[0], keyed+tt[1], nil)); !strings.HasPrefix(got, tt[2]) {
			t.Errorf("%q: got %s", tt, got)
		}
	}
}

func TestADownloadFollowsItsServersSignedRedirect(t *testing.T) {
	r := newRig(t, "", 0)
	const token = "eyJhbGciOiJIUzI1NiJ9." + "eyJpc3MiOiJhIiwiZXhwIjoxNzAwMDAwMDAwfQ." +
		"q1w2e3r4t5y6u7i8o9p0a1s2d3f4g5h6j7k8l9z0x1c"
	target := site + "/assets/a?name=b&jwt=" + token
	r.refused(r.request("GET", target, nil), 403, "patterns.credential")
	r.answer = func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/packages/a" {
			http.Redirect(w, req, target, http.StatusFound)
		}
	}
	if got, _ := r.do(r.request("GET", site+"/packages/a", nil)); got != "200 " || r.count() != 2 ||
		site+r.arrivals[1].URL.RequestURI() != target {
		t.Fatalf("got %s", got)
	}
	<-r.decisions
	<-r.decisions
	stored := enginetest.Stored(t, r.Path)
	if strings.Contains(stored, token) || !strings.Contains(stored, "jwt=signed") {
		t.Error("the record has the token, or lacks the request")
	}
	r.refused(r.request("GET", target+"&more", nil), 403, "patterns.credential")
	r.refused(r.request("POST", target, nil), 403, "patterns.credential")
	for _, other := range []string{site + ":8443", "http://example.com", model} {
		r.refused(r.request("GET", strings.Replace(target, site, other, 1), nil), 403, "patterns.credential")
	}
}

func TestASignedRedirectGrantsNothing(t *testing.T) {
	r := newRig(t, "", 0)
	r.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	follow := func(target string) *http.Request {
		r.answer = func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Path == "/packages/a" {
				http.Redirect(w, req, target, http.StatusFound)
			}
		}
		r.do(r.request("GET", site+"/packages/a", nil))
		<-r.decisions
		return r.request("GET", target, nil)
	}
	r.refused(follow("https://other.example.com/a?sig=one"), 403, "domains.origin")

	hold := r.refused(follow(site+"/other?sig=one"), 403, "flow.send")
	must(t, r.Ledger.Approve(t.Context(), hold.ID, ana))
	r.refused(follow(site+"/other?sig=two"), 403, "flow.send")
	if got := r.passes(follow(site + "/other?sig=one")); got.URL.RawQuery != "sig=one" {
		t.Errorf("%s arrived", got.URL)
	}
}

func TestAHeldRequestSaysWhomItNeeds(t *testing.T) {
	r := newRig(t, "", 0)
	var err error
	r.config.Bundle, err = policy.Load(t.Context(), enginetest.Bundle(t, settings, map[string]string{
		"rules/mine.rego": `package writ.rules.mine

hold contains {"rule": "mine.two", "message": "it needs two", "approvers": {"count": 2}} if true`,
	}))
	must(t, err)
	held := r.refused(r.request("DELETE", site+"/a", nil), http.StatusForbidden, "by 2 people. Nobody has approved")
	must(t, r.Ledger.ApproveAs(t.Context(), held.ID, ana, nil))
	r.refused(r.request("DELETE", site+"/a", nil), http.StatusForbidden,
		"Approved so far by ana.\nOnce they have approved hold "+held.ID+" in Writ's console")
}
