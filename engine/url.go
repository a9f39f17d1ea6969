package engine

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A URL is the one form in which policy reads where a request goes.
type URL struct {
	Origin string `json:"origin"` // from [Origin]
	// Path begins with a slash. Its escapes are decoded, except %2F and %25. It has no empty, . or .. segment, but keeps
	// a final slash.
	Path  string              `json:"path"`
	Query map[string][]string `json:"query"` // decoded
	// Ambiguous names what servers read in different ways in the path as it is sent: dot_segment, double_slash,
	// encoded_slash, semicolon, backslash, double_encoding and control_character.
	Ambiguous []string `json:"ambiguous"`
}

var (
	percentEscape  = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	segmentEscaper = strings.NewReplacer("%", "%25", "/", "%2F")
)

// ParseURL returns the normalised form of a URL.
func ParseURL(rawURL string) (*URL, error) {
	origin, err := Origin(rawURL)
	if err != nil {
		return nil, err
	}
	parsed, _ := url.Parse(rawURL) // Origin has parsed it
	u := &URL{Origin: origin, Query: map[string][]string{}}
	u.Path, u.Ambiguous = normalPath(parsed.EscapedPath())
	// The standard parser drops a pair with a semicolon or a bad escape, which a server may well read.
	for pair := range strings.SplitSeq(parsed.RawQuery, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			u.Query[unescape(name)] = append(u.Query[unescape(name)], unescape(value))
		}
	}
	return u, nil
}

func unescape(s string) string {
	return percentEscape.ReplaceAllStringFunc(strings.ReplaceAll(s, "+", " "), func(escape string) string {
		decoded, _ := url.PathUnescape(escape) // it is well formed
		return decoded
	})
}

func normalPath(sent string) (path string, ambiguous []string) {
	note := func(what string, found bool) {
		if found && !slices.Contains(ambiguous, what) {
			ambiguous = append(ambiguous, what)
		}
	}
	note("double_slash", strings.Contains(sent, "//"))
	var segments []string
	var folder bool
	for escaped := range strings.SplitSeq(sent, "/") {
		segment, _ := url.PathUnescape(escaped) // EscapedPath has only well-formed escapes
		for part := range strings.SplitSeq(segment, "/") {
			name, _, _ := strings.Cut(part, ";")
			note("dot_segment", name == "." || name == "..")
		}
		note("encoded_slash", strings.Contains(segment, "/"))
		note("semicolon", strings.Contains(segment, ";"))
		note("backslash", strings.Contains(segment, `\`))
		note("double_encoding", percentEscape.MatchString(segment))
		note("control_character", !utf8.ValidString(segment) || strings.ContainsFunc(segment, unicode.IsControl))
		folder = segment == "" || segment == "." || segment == ".."
		if !folder {
			segments = append(segments, segmentEscaper.Replace(segment))
		} else if segment == ".." && len(segments) > 0 {
			segments = segments[:len(segments)-1]
		}
	}
	if folder {
		segments = append(segments, "")
	}
	return "/" + strings.Join(segments, "/"), sortedSet(ambiguous)
}
