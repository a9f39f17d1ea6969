package proxy_test

import (
	"crypto/sha1" //nolint:gosec // Git names its objects so
	"fmt"
	"strings"
	"testing"
)

func TestAPushThatShowsNoDescentIsHeld(t *testing.T) {
	r := newRig(t, trusting, 0)
	name := func(commit string) []byte {
		sum := sha1.Sum(fmt.Appendf(nil, "commit %d\x00%s", len(commit), commit)) //nolint:gosec // as above
		return sum[:]
	}
	old := strings.Repeat("1", 40)
	first := "tree t\nparent " + old + "\n\none"
	second := fmt.Sprintf("tree t\nparent %x\n\ntwo", name(first))
	quoting := "tree t\n\nparent " + old + "\n"
	whole := func(commit string) string { return "\x10" + packed(t, "deflate", commit) }
	// It copies 14 bytes of the first, and adds the rest.
	delta := packed(t, "deflate", fmt.Sprintf("%c%c\x90\x0e%c%s", len(first), len(second), len(second)-14, second[14:]))
	for _, tt := range []struct {
		tip     string
		objects []string
		passes  bool
	}{
		{second, []string{whole(second), whole(first)}, true},
		{second, []string{whole(first), fmt.Sprintf("\x60%c%s", len(whole(first)), delta)}, true},
		{second, []string{whole(first), "\x70" + string(name(first)) + delta}, true},
		{second, []string{whole(second)}, false},
		{second, nil, false},
		{quoting, []string{whole(quoting), whole(first)}, false},
	} {
		line := fmt.Sprintf("%s %x refs/heads/a\x00 report-status", old, name(tt.tip))
		request := r.request("POST", site+"/a.git/git-receive-pack", chunked(fmt.Sprintf(
			"%04x%s0000PACK\x00\x00\x00\x02\x00\x00\x00%c%s",
			len(line)+4, line, len(tt.objects), strings.Join(tt.objects, ""))))
		if tt.passes {
			r.passes(request)
		} else {
			r.refused(request, 403, `may overwrite commits of the ref "refs/heads/a"`)
		}
	}
}
