package egress

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/writ-engine/writ/engine"
)

func TestOnlyInternetAddressesArePublic(t *testing.T) {
	for want, list := range map[bool]string{
		true: `1.2.3.4 100.63.255.255 100.128.0.0 172.32.0.1 223.255.255.254 2a00::1
			::ffff:1.2.3.4 64:ff9b::1.2.3.4 2002:102:304::1`,
		false: `0.0.0.0 0.1.2.3 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
			100.127.255.255 192.0.0.8 192.0.2.1 192.88.99.1 198.19.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1
			255.255.255.255 :: ::1 fe80::1 fec0::1 fd00::1 ff02::1 100::1 2001::1 2001:db8::1 3fff::1 2a00::1%eth0
			::127.0.0.1 ::ffff:127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1.2.3.4 2002:7f00:1::1`,
	} {
		for addr := range strings.FieldsSeq(list) {
			if got := isPublic(netip.MustParseAddr(addr)); got != want {
				t.Errorf("isPublic(%s) = %v", addr, got)
			}
		}
	}
	if isPublic(netip.Addr{}) {
		t.Error("the zero address is public")
	}
}

func TestWrappingAnAddressInIPv6ChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := [4]byte(rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "address"))
		plain := netip.AddrFrom4(b)
		for _, wrapped := range []netip.Addr{
			netip.MustParseAddr("::ffff:" + plain.String()),
			netip.MustParseAddr("64:ff9b::" + plain.String()),
			netip.AddrFrom16([16]byte{0x20, 0x02, b[0], b[1], b[2], b[3], 15: 1}),
		} {
			if isPublic(wrapped) != isPublic(plain) {
				t.Fatalf("%s and %s differ", wrapped, plain)
			}
		}
	})
}

func TestPrivateAddressNeedsLeaveAndItsOwnName(t *testing.T) {
	d := Dialer{Resolve: func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("10.0.0.9")}, nil
	}}
	for _, tt := range []struct {
		host    string
		private bool
		want    string // empty for a refusal
	}{
		{"1.2.3.4", false, "1.2.3.4"},
		{"10.0.0.1", false, ""},
		{"10.0.0.1", true, "10.0.0.1"},
		{"::1", false, ""},
		{"::1", true, "::1"},
		{"localhost", false, ""},
		{"localhost", true, "127.0.0.1 ::1"},
		{"app.localhost", true, ""},
		{"intranet.example", true, ""},
	} {
		addrs, err := d.addresses(t.Context(), tt.host, tt.private)
		same := slices.EqualFunc(addrs, strings.Fields(tt.want), func(a netip.Addr, s string) bool {
			return a.String() == s
		})
		if !same || errors.Is(err, engine.ErrRefused) != (tt.want == "") {
			t.Errorf("%s with private %v: got %v, %v; want %q", tt.host, tt.private, addrs, err, tt.want)
		}
	}
}
