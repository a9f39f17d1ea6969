package engine

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

var defaultPorts = map[string]uint64{"http": 80, "https": 443, "imaps": 993, "smtps": 465}

// Resolvers disagree on hosts such as 0x7f.1 and 2130706433, so no name may end in a number.
var numericEnd = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)

// Origin returns the scheme://host[:port] of a URL as policy compares it: in lower case and punycode, without a
// trailing dot or the default port. User info is kept as a bare "@" before the host, so that policy can refuse it.
func Origin(rawURL string) (string, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return "", fmt.Errorf("not a URL: %w", errors.Unwrap(err))
	}
	if u.Scheme == "" {
		return "", errors.New("the URL has no scheme: begin it with https://")
	}
	origin := u.Scheme + "://"
	if u.User != nil {
		origin += "@"
	}
	if _, known := defaultPorts[u.Scheme]; !known && u.Host == "" {
		return origin, nil
	}
	host, err := normalHost(u.Hostname())
	if err != nil {
		return "", err
	}
	if u.Port() == "" {
		return origin + host, nil
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("the URL's port is not between 1 and 65535")
	}
	if port == defaultPorts[u.Scheme] {
		return origin + host, nil
	}
	return fmt.Sprintf("%s%s:%d", origin, host, port), nil
}

func normalHost(host string) (string, error) {
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		addr = addr.Unmap()
		if addr.Is6() {
			return "[" + addr.String() + "]", nil
		}
		return addr.String(), nil
	}
	const longest = 4 * 253 // a name's 253 characters in UTF-8; punycode takes quadratic time
	if len(host) > longest {
		return "", errors.New("the URL's host is too long")
	}
	name, err := idna.Lookup.ToASCII(host)
	name = strings.TrimSuffix(name, ".")
	// IDNA encodes a byte that is not UTF-8 as U+FFFD, which no name may hold.
	if err != nil || !utf8.ValidString(host) || strings.Contains("."+name+".", "..") || numericEnd.MatchString(name) {
		return "", errors.New("the URL's host is neither a valid name nor a plain IP address")
	}
	return name, nil
}
