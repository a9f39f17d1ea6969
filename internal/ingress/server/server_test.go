package server

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start serves on loopback. The function that it returns ends that, and waits for the end.
func start(t *testing.T, c Config, handler http.HandlerFunc) (address string, end func()) {
	c.Listen, c.Log = "127.0.0.1:0", log.New(io.Discard, "", 0)
	s, err := Listen(c)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := s.Serve(ctx, handler); err != nil {
			t.Error(err)
		}
	}()
	end = func() { cancel(); <-ended }
	t.Cleanup(end)
	return s.address().String(), end
}

func status(t *testing.T, client *http.Client, method, url string, header http.Header) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	must(t, err)
	request.Header, request.Host = header, header.Get("Host")
	response, err := client.Do(request)
	if err != nil {
		t.Error(err)
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestABadConfigurationBindsNothing(t *testing.T) {
	for want, c := range map[string]Config{
		"--behind-proxy":  {Listen: ":0"},
		"is not loopback": {Listen: "0.0.0.0:0", URL: "https://writ.example.com"},
		"HOST:PORT":       {Listen: "8377"},
		"--tls-key":       {Listen: "127.0.0.1:0", CertFile: "absent.pem"},
		"no path":         {Listen: "127.0.0.1:0", URL: "https://example.com/writ"},
	} {
		if s, err := Listen(c); s != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %s", c, err, want)
		}
	}
}

func TestNoHandlerSeesAForeignHostOrOrigin(t *testing.T) {
	var seen atomic.Int64
	address, _ := start(t, Config{URL: "https://writ.example.com"}, func(http.ResponseWriter, *http.Request) {
		seen.Add(1)
	})
	for _, c := range []struct {
		method string
		header http.Header
		passes bool
	}{
		{"POST", http.Header{}, true},
		{"POST", http.Header{"Origin": {"http://" + address}}, true},
		{"POST", http.Header{"Host": {"localhost:9"}, "Origin": {"http://localhost:9"}}, true},
		{"POST", http.Header{"Host": {"Writ.example.com"}, "Origin": {"https://writ.example.com"}}, true},
		{"POST", http.Header{"Origin": {"https://writ.example.com"}}, true},
		{"GET", http.Header{"Sec-Fetch-Site": {"cross-site"}}, true}, // a link in a notice
		{"POST", http.Header{"Sec-Fetch-Site": {"cross-site"}}, false},
		{"POST", http.Header{"Sec-Fetch-Site": {"same-site"}}, false},
		{"GET", http.Header{"Host": {"evil.example"}}, false},
		{"GET", http.Header{"Host": {"127.0.0.1.evil.example"}}, false},
		{"GET", http.Header{"Host": {"evil.example"}, "X-Forwarded-Host": {"writ.example.com"}}, false},
		{"GET", http.Header{"Origin": {"http://127.0.0.1:9"}}, false},
		{"POST", http.Header{"Origin": {"null"}}, false},
		{"POST", http.Header{"Origin": {"http://writ.example.com"}}, false},
		{"POST", http.Header{"Origin": {"http://" + address, "https://evil.example"}}, false},
	} {
		got := status(t, http.DefaultClient, c.method, "http://"+address, c.header)
		if reached := seen.Swap(0) == 1; reached != c.passes || !reached && got != http.StatusForbidden {
			t.Errorf("%+v: got %d, and reached the handler: %v", c, got, reached)
		}
	}
}

func TestTLSServesTheNamesOfItsCertificate(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // its certificate is for example.com and loopback
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	address, _ := start(t, Config{CertFile: file, KeyFile: file}, func(http.ResponseWriter, *http.Request) {})
	for host, want := range map[string]int{"example.com": http.StatusOK, "evil.example": http.StatusForbidden} {
		header := http.Header{"Host": {host}, "Origin": {"https://" + host}}
		if got := status(t, lender.Client(), "POST", "https://"+address, header); got != want {
			t.Errorf("%s: got %d", host, got)
		}
	}
	if got := status(t, lender.Client(), "GET", "http://"+address, http.Header{}); got != http.StatusBadRequest {
		t.Errorf("without TLS: got %d", got)
	}
}

func TestSlowClientsKeepNobodyOutAndCutNoActionOff(t *testing.T) {
	begun, release := make(chan struct{}), make(chan struct{})
	address, end := start(t, Config{}, func(_ http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.URL.Path == "/action" {
			Keep(r)
			close(begun)
			<-release
		}
	})
	answer := make(chan int)
	go func() { answer <- status(t, http.DefaultClient, "POST", "http://"+address+"/action", http.Header{}) }()
	<-begun

	var slow []net.Conn
	for i := range maxConnections + 60 {
		conn, err := net.Dial("tcp", address)
		must(t, err)
		defer conn.Close()
		_, _ = io.WriteString(conn, []string{ // it may be closed already
			"", "GET / HTTP/1.1\r\n", "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\na",
		}[i%3])
		slow = append(slow, conn)
	}
	if got := status(t, http.DefaultClient, "GET", "http://"+address, http.Header{}); got != http.StatusOK {
		t.Errorf("a newcomer got %d", got)
	}
	go end()
	for _, conn := range slow {
		_, _ = io.Copy(io.Discard, conn) // until the server has closed it
	}
	if close(release); <-answer != http.StatusOK {
		t.Error("the action in flight was cut off")
	}
}

func TestAFullCrowdDropsWhoHasWaitedLongest(t *testing.T) {
	c := &crowd{most: 2}
	var conns [4]net.Conn
	for i := range conns {
		conns[i], _ = net.Pipe()
	}
	c.track(conns[0], http.StateNew)
	Keep(httptest.NewRequestWithContext(c.attach(t.Context(), conns[0]), "GET", "/", nil))
	c.track(conns[1], http.StateNew)
	c.track(conns[2], http.StateNew)
	c.track(conns[1], http.StateIdle)
	c.track(conns[3], http.StateNew)
	for i, conn := range conns {
		if closed := conn.SetDeadline(time.Time{}) != nil; closed != (i == 2) {
			t.Errorf("connection %d is closed: %v", i, closed)
		}
	}
}
