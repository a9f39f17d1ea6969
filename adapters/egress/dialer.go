package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
)

const stepTimeout = 10 * time.Second // for a look-up, and for each address that is tried

// The ports that [engine.Origin] leaves out. An origin of any other scheme must name its port.
var defaultPorts = map[string]string{"http": "80", "https": "443", "imaps": "993", "smtps": "465"}

// A Dialer opens TCP connections under permits. The zero Dialer uses the system's resolver and network, and it is
// safe for concurrent use. Its fields replace those, never the checks.
type Dialer struct {
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Connect func(ctx context.Context, to netip.AddrPort) (net.Conn, error)

	// Upstream is an HTTP proxy through which the public web is reached, with any user and password. No variable sets it.
	Upstream *url.URL
}

// Dial connects to an origin of the permit, given as [engine.Origin] writes it. A name is looked up once and the very
// addresses that were checked are dialled, so a second answer from DNS cannot change the destination.
//
// An address that is not public is reached only if the permit allows that, and the origin names it literally or
// is localhost. A refusal wraps [engine.ErrRefused], and any other error wraps [engine.ErrNotSent].
func (d Dialer) Dial(ctx context.Context, p engine.Permit, origin string) (net.Conn, error) {
	if !p.Reaches(origin) {
		return nil, fmt.Errorf("%w: there is no permit to reach %q", engine.ErrRefused, origin)
	}
	host, port, err := splitOrigin(origin)
	if err != nil {
		return nil, fmt.Errorf("%w: %q: %w", engine.ErrRefused, origin, err)
	}
	literal, notLiteral := netip.ParseAddr(host)
	public := isPublic(literal) || notLiteral != nil && host != "localhost"
	if d.Upstream != nil && public && strings.HasPrefix(origin, "http") {
		return d.dialThrough(ctx, host, port)
	}
	addrs, err := d.addresses(ctx, host, p.ReachesPrivate(origin))
	if err != nil {
		return nil, err
	}
	var first error
	for _, addr := range addrs {
		conn, err := d.connect(ctx, netip.AddrPortFrom(addr.Unmap(), port))
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, fmt.Errorf("%w: connecting to %s: %w", engine.ErrNotSent, origin, first)
}

func splitOrigin(origin string) (host string, port uint16, err error) {
	u, err := url.Parse(origin)
	if err != nil || u.User != nil || u.Hostname() == "" {
		return "", 0, errors.New("an origin is scheme://host[:port], without user info")
	}
	n, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPorts[u.Scheme]), 10, 16)
	if err != nil {
		return "", 0, errors.New("the origin must name its port")
	}
	return u.Hostname(), uint16(n), nil
}

// addresses returns at least one address, all of which may be dialled for host.
func (d Dialer) addresses(ctx context.Context, host string, private bool) ([]netip.Addr, error) {
	literal, err := netip.ParseAddr(host)
	switch {
	case err != nil && host != "localhost":
		return d.publicAddresses(ctx, host)
	case !private && !isPublic(literal):
		return nil, fmt.Errorf("%w: %s is not a public address: name its origin literally in the agent's origins",
			engine.ErrRefused, host)
	case host == "localhost": // never looked up, so no hosts file or DNS server can send it elsewhere
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	return []netip.Addr{literal}, nil
}

func (d Dialer) publicAddresses(ctx context.Context, host string) ([]netip.Addr, error) {
	addrs, err := d.resolve(ctx, host)
	if err != nil {
		return nil, fmt.Errorf("%w: looking up %s: %w", engine.ErrNotSent, host, err)
	}
	if len(addrs) == 0 {
		return nil, fmt.Errorf("%w: %s has no address", engine.ErrNotSent, host)
	}
	for _, addr := range addrs {
		if !isPublic(addr) {
			return nil, fmt.Errorf("%w: %s resolves to %s, which is not a public address: if you mean to reach it, "+
				"write the address itself in the URL and in the agent's origins", engine.ErrRefused, host, addr.Unmap())
		}
	}
	return addrs, nil
}

func (d Dialer) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if d.Resolve != nil {
		return d.Resolve(ctx, host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

func (d Dialer) connect(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if d.Connect != nil {
		return d.Connect(ctx, to)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", to.String())
}
