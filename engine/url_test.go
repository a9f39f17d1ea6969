package engine_test

import (
	"fmt"
	"testing"

	"github.com/writ-engine/writ/engine"
)

func TestAURLHasOnePathAndSaysWhatServersReadDifferently(t *testing.T) {
	for rest, want := range map[string]string{
		"":                      "/ [] map[]",
		"/admin/users/#a/../b":  "/admin/users/ [] map[]",
		"/%61dmin/caf%C3%A9 x":  "/admin/café x [] map[]",
		"/100%25/a..b/.git":     "/100%25/a..b/.git [] map[]",
		"?a=1&%61=x+y%zz;b&c":   "/ [] map[a:[1 x y%zz;b] c:[]]",
		"//admin/users":         "/admin/users [double_slash] map[]",
		"/x/../admin/./users":   "/admin/users [dot_segment] map[]",
		"/%2e%2E/../admin/x/..": "/admin/ [dot_segment] map[]",
		"/admin%2fusers":        "/admin%2Fusers [encoded_slash] map[]",
		"/x/..%2Fadmin":         "/x/..%2Fadmin [dot_segment encoded_slash] map[]",
		"/x/..;/admin":          "/x/..;/admin [dot_segment semicolon] map[]",
		`/x\..\admin`:           `/x\..\admin [backslash] map[]`,
		"/%2561dmin":            "/%2561dmin [double_encoding] map[]",
		"/admin%00":             "/admin\x00 [control_character] map[]",
		"/%c0%afadmin":          "/\xc0\xafadmin [control_character] map[]",
	} {
		u, err := engine.ParseURL("https://Example.com:443" + rest)
		if must(t, err); fmt.Sprint(u.Path, " ", u.Ambiguous, u.Query) != want || u.Origin != "https://example.com" {
			t.Errorf("%s: got %+v, want %s", rest, u, want)
		}
	}
}
