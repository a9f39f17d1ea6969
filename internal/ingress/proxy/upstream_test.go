package proxy_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

func TestAnUpstreamProxyIsAskedForEachHostByItsName(t *testing.T) {
	r := newRig(t, "", 0)
	direct := r.egress.Dialer.Connect
	corporate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Host != "example.com:443" || req.Header.Get("Proxy-Authorization") != "Basic YW5hOnB3" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		server, _ := direct(req.Context(), netip.MustParseAddrPort("93.184.216.34:443"))
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}))
	defer corporate.Close()
	address := corporate.Listener.Addr().String()
	r.egress.Dialer.Upstream = &url.URL{Scheme: "http", Host: address, User: url.UserPassword("ana", "pw")}
	r.egress.Dialer.Connect = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
		if to.String() != address {
			return nil, errors.New("only the corporate proxy can be reached")
		}
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	r.egress.Dialer.Resolve = func(_ context.Context, host string) ([]netip.Addr, error) {
		if host == "model.example.com" {
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		}
		return nil, errors.New("no name is known behind the corporate proxy")
	}
	r.refused(r.request("GET", keyed+"/", nil), 502, "it answered 407")
	r.refused(r.request("POST", model+"/v1/messages", strings.NewReader("{}")), 502, "not a public address")
	r.passes(r.request("GET", site+"/packages/a", nil))
}
