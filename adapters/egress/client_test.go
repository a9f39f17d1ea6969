package egress_test

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
)

const (
	api     = "http://api.example"
	maxBody = 1 << 20
)

// connect returns a client that has a credential for api, and whose every connection ends at the site.
func connect(t *testing.T, s *site) (*egress.Client, *network) {
	t.Helper()
	n := &network{answers: [][]string{{"1.2.3.4"}}, server: s.Server}
	return &egress.Client{Dialer: n.dialer(), Keyring: keyring(t, egress.Credential{Origin: api, Secret: secret})}, n
}

// raw answers with exactly these bytes, after it has read the request, and hangs up.
func raw(answer string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		_, _ = io.WriteString(conn, answer) // the client may have had enough
		_ = conn.Close()
	}
}

func TestCredentialGoesToItsOriginAlone(t *testing.T) {
	for url, want := range map[string]string{
		"http://API.example.:80/notes":    "Bearer " + secret,
		"http://api.example:8080/":        "mine",
		"http://sub.api.example/":         "mine",
		"http://api.example.net.example/": "mine",
	} {
		origin, err := engine.Origin(url)
		if err != nil {
			t.Fatal(err)
		}
		p, _ := permit(t, origin)
		s := newSite(t, httptest.NewServer, nil)
		client, _ := connect(t, s)
		request := egress.Request{Method: "GET", URL: url, Header: http.Header{"authorization": {"mine"}}}
		if _, err := client.Do(t.Context(), p, request); err != nil {
			t.Fatal(err)
		}
		got := s.seen()[0]
		if !slices.Equal(got.Header["Authorization"], []string{want}) || "http://"+got.Host != origin {
			t.Errorf("%s: the server got %q for host %q", url, got.Header["Authorization"], got.Host)
		}
	}
}

func TestBadRequestIsRefusedBeforeAnyConnection(t *testing.T) {
	p, _ := permit(t, api)
	client, n := connect(t, newSite(t, httptest.NewServer, nil))
	for _, r := range []egress.Request{
		{Method: "GET", URL: "http://me:pw@api.example/"},
		{Method: "GET", URL: "ftp://api.example:80/"},
		{Method: "GET", URL: "http://other.example/"},
		{Method: "GET /other", URL: api},
		{Method: "GET", URL: api, Header: http.Header{"Host": {"other.example"}}},
		{Method: "GET", URL: api, Header: http.Header{"A": {"1", "2\r\nB: 3"}}},
	} {
		if _, err := client.Do(t.Context(), p, r); outcome(err) != "refused" || n.lookups != 0 || n.dialled != nil {
			t.Errorf("%+v: got %v after %d look-ups and dialling %q", r, err, n.lookups, n.dialled)
		}
	}
}

func TestRedirectsProxiesAndCookiesAreIgnored(t *testing.T) {
	elsewhere := newSite(t, httptest.NewServer, nil)
	t.Setenv("HTTP_PROXY", elsewhere.URL)
	s := newSite(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=1")
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	})
	p, _ := permit(t, api)
	client, _ := connect(t, s)
	for range 2 {
		resp, err := client.Do(t.Context(), p, egress.Request{Method: "GET", URL: api + "/a b?c d"})
		if err != nil || resp.Status != http.StatusTemporaryRedirect || resp.Header.Get("Location") != elsewhere.URL {
			t.Fatalf("got %+v, %v", resp, err)
		}
	}
	got := s.seen()
	if len(got) != 2 || len(elsewhere.seen()) != 0 {
		t.Fatalf("%d requests arrived, and %d elsewhere", len(got), len(elsewhere.seen()))
	}
	if got[1].RequestURI != "/a%20b?c%20d" || len(got[1].Cookies()) != 0 {
		t.Errorf("the second was for %q with cookies %v", got[1].RequestURI, got[1].Cookies())
	}
}

func TestUnansweredRequestIsUnknownAndNeverResent(t *testing.T) {
	p, _ := permit(t, api)
	for name, answer := range map[string]string{
		"silence":                    "",
		"a secret instead of HTTP":   secret + "\r\n\r\n",
		"a secret instead of a name": "HTTP/1.1 200 OK\r\n" + secret + "\r\n\r\n",
		"endless headers":            "HTTP/1.1 200 OK\r\nA: " + strings.Repeat("a", 70<<10) + "\r\n\r\n",
	} {
		s := newSite(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				raw(answer)(w, r)
			}
		})
		client, n := connect(t, s)
		// An ordinary client would keep this connection, and resend the POST when it broke.
		if _, err := client.Do(t.Context(), p, egress.Request{Method: "GET", URL: api}); err != nil {
			t.Fatal(err)
		}
		_, err := client.Do(t.Context(), p, egress.Request{
			Method: "POST", URL: api, Header: http.Header{"Idempotency-Key": {"17"}}, Body: []byte("hi"),
		})
		if outcome(err) != "unknown" || strings.Contains(err.Error(), "horse") {
			t.Errorf("%s: got %v", name, err)
		}
		if len(s.seen()) != 2 || len(n.dialled) != 2 {
			t.Errorf("%s: %d requests on %d connections, want 2 on 2", name, len(s.seen()), len(n.dialled))
		}
	}
}

func TestSilentServerCannotHoldTheClient(t *testing.T) {
	p, _ := permit(t, api)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client, _ := connect(t, newSite(t, httptest.NewServer, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	_, err := client.Do(ctx, p, egress.Request{Method: "POST", URL: api})
	if outcome(err) != "unknown" || !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled after sending: got %v", err)
	}
	_, err = client.Do(t.Context(), p, egress.Request{Method: "POST", URL: api, Timeout: 50 * time.Millisecond})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("timed out: got %v", err)
	}
}

func TestBodyIsBoundedAndHoldsNoSecret(t *testing.T) {
	plain := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	zipped := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("Echo", secret)
			z := gzip.NewWriter(w)
			_, _ = io.WriteString(z, body)
			_ = z.Close()
		}
	}
	full := strings.Repeat("x", maxBody)
	padding := full[len(secret)-1:]
	p, _ := permit(t, api)
	for _, tt := range []struct {
		name      string
		handler   http.HandlerFunc
		body      string
		truncated bool
	}{
		{"at the bound", plain(full), full, false},
		{"past the bound", plain(full + "x"), full, true},
		{"past the bound when unpacked", zipped(full + full), full, true},
		{"broken off", raw("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"), "half", true},
		{"an echo", zipped("you sent " + secret + "."), "you sent [CREDENTIAL:writ].", false},
		{"an echo across the bound", plain(padding + secret), padding, true},
	} {
		client, _ := connect(t, newSite(t, httptest.NewServer, tt.handler))
		request := egress.Request{Method: "GET", URL: api, Header: http.Header{"Accept-Encoding": {"gzip"}}}
		resp, err := client.Do(t.Context(), p, request)
		if err != nil || string(resp.Body) != tt.body || resp.Truncated != tt.truncated {
			t.Errorf("%s: got %d bytes (%.30q), truncated %v, %v",
				tt.name, len(resp.Body), resp.Body, resp.Truncated, err)
		}
		if strings.Contains(fmt.Sprint(resp.Header), secret) {
			t.Errorf("%s: the secret is in %v", tt.name, resp.Header)
		}
	}
}

func TestCertificateMustBeTrustedAndForTheOrigin(t *testing.T) {
	withHTTP2 := func(h http.Handler) *httptest.Server {
		s := httptest.NewUnstartedServer(h)
		s.EnableHTTP2 = true
		s.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
		s.Config.ErrorLog = log.New(io.Discard, "", 0)
		s.StartTLS()
		return s
	}
	for _, tt := range []struct {
		origin  string
		trusted bool
		outcome string
		protos  []string
	}{
		{"https://example.com", true, "done", []string{"HTTP/1.1"}}, // the name in httptest's certificate
		{"https://example.com", false, "not done", nil},
		{"https://api.example", true, "not done", nil},
	} {
		p, _ := permit(t, tt.origin)
		s := newSite(t, withHTTP2, nil)
		client, _ := connect(t, s)
		if client.RootCAs = x509.NewCertPool(); tt.trusted {
			client.RootCAs.AddCert(s.Certificate())
		}
		_, err := client.Do(t.Context(), p, egress.Request{Method: "POST", URL: tt.origin})
		var protos []string
		for _, r := range s.seen() {
			protos = append(protos, r.Proto)
		}
		if outcome(err) != tt.outcome || !slices.Equal(protos, tt.protos) {
			t.Errorf("%+v: got %v, and the server saw %q", tt, err, protos)
		}
	}
}

func TestASessionIsResumedOnlyByWhoTrustsItsServer(t *testing.T) {
	const origin = "https://example.com"
	s := newSite(t, httptest.NewTLSServer, nil)
	client, _ := connect(t, s)
	get := func() string {
		p, _ := permit(t, origin)
		_, err := client.Do(t.Context(), p, egress.Request{Method: "GET", URL: origin})
		return outcome(err)
	}
	client.RootCAs = x509.NewCertPool()
	client.RootCAs.AddCert(s.Certificate())
	if first, second := get(), get(); first != "done" || second != "done" || !s.seen()[1].TLS.DidResume {
		t.Fatalf("the server saw %+v", s.seen())
	}
	if client.RootCAs = x509.NewCertPool(); get() != "not done" || len(s.seen()) != 2 {
		t.Error("a client that does not trust the server has reached it")
	}
}
