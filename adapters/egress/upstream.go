package egress

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/writ-engine/writ/engine"
)

// dialThrough has the upstream proxy connect to a host by its name. Where this machine can look the name up, its
// addresses must be public as ever. Behind a corporate proxy it often cannot, and that is then the proxy's business.
func (d Dialer) dialThrough(ctx context.Context, host string, port uint16) (net.Conn, error) {
	if _, err := d.addresses(ctx, host, false); errors.Is(err, engine.ErrRefused) {
		return nil, err
	}
	conn, err := d.connectUpstream(ctx)
	if err == nil {
		if err = tunnel(ctx, conn, d.Upstream, net.JoinHostPort(host, strconv.Itoa(int(port)))); err == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
	return nil, fmt.Errorf("%w: connecting to %s through the proxy %s: %w", engine.ErrNotSent, host, d.Upstream.Host, err)
}

// connectUpstream takes any address, since the operator names it.
func (d Dialer) connectUpstream(ctx context.Context) (conn net.Conn, err error) {
	host, port, err := splitOrigin(d.Upstream.Scheme + "://" + d.Upstream.Host)
	if err != nil {
		return nil, err
	}
	literal, err := netip.ParseAddr(host)
	addrs := []netip.Addr{literal}
	if err != nil {
		if addrs, err = d.resolve(ctx, host); err == nil && len(addrs) == 0 {
			err = errors.New("it has no address")
		}
	}
	for _, addr := range addrs {
		if conn, err = d.connect(ctx, netip.AddrPortFrom(addr.Unmap(), port)); err == nil {
			break
		}
	}
	return conn, err
}

func tunnel(ctx context.Context, conn net.Conn, proxy *url.URL, address string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*stepTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if password, _ := proxy.User.Password(); proxy.User != nil {
		basic := base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password))
		req.Header.Set("Proxy-Authorization", "Basic "+basic)
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	// In HTTP and in TLS the client speaks first, so nothing follows the answer that a buffer could swallow.
	resp, err := http.ReadResponse(bufio.NewReader(conn), req) //nolint:bodyclose // its body is the tunnel
	if err != nil {
		return withoutServerText(ctx, err)
	} else if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return nil
}
