package mail

import "testing"

func TestSign(t *testing.T) {
	for _, c := range []struct{ body, signature, want string }{
		{"Noon.", "Writ\n", "Noon.\n\n-- \nWrit"},
		{"Noon.", " ", "Noon."},
		{"", "Writ", ""},
	} {
		if got := sign(c.body, c.signature); got != c.want {
			t.Errorf("sign(%q, %q) = %q, want %q", c.body, c.signature, got, c.want)
		}
	}
}
