// Package body reduces a MIME body to the text that its reader would see. It guarantees valid UTF-8 with LF line
// ends, work in proportion to the body's size, and errors that quote none of the text.
//
// Attachments and attached messages are not the text. Quoted passages are. Call [Read].
package body

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"
	"unicode"

	"github.com/emersion/go-message"
	"golang.org/x/text/encoding/charmap"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	maxDepth = 16
	maxParts = 500
)

// A Body is what a message holds.
type Body struct {
	Text       string
	Report     bool // it is a multipart/report, such as a bounce or a read receipt
	Invitation bool // a calendar part has a METHOD: it is an invitation or the answer to one
}

// Read reads the body that the header describes. After an error the Body holds the signs seen so far, and no text.
func Read(header textproto.MIMEHeader, r io.Reader) (Body, error) {
	var w walker
	t, err := w.part(header, r, 0)
	if err == nil {
		w.Text = t.text
	}
	return w.Body, err
}

type walker struct {
	Body
	parts int
}

type rendering struct {
	text     string
	fromHTML bool
}

var calendarMethod = lazyregexp.New(`(?im)^METHOD[:;]`)

func (w *walker) part(header textproto.MIMEHeader, r io.Reader, depth int) (rendering, error) {
	w.parts++
	if w.parts > maxParts || depth > maxDepth {
		return rendering{}, fmt.Errorf("it has more than %d MIME parts or nests deeper than %d", maxParts, maxDepth)
	}
	kind, params, malformed := field(header, "Content-Type")
	if kind == "" {
		kind, malformed = "text/plain", false
	}
	disposition, dispositionParams, _ := field(header, "Content-Disposition")
	attached := disposition == "attachment" || depth > 0 && dispositionParams["filename"]+params["name"] != ""
	container := strings.HasPrefix(kind, "multipart/")
	w.Report = w.Report || kind == "multipart/report"

	switch {
	case kind == "text/calendar":
		text, err := decode(header, r)
		w.Invitation = w.Invitation || params["method"] != "" || calendarMethod.MatchString(text)
		return rendering{}, err
	case attached, kind == "multipart/digest", !container && kind != "text/plain" && kind != "text/html":
		return rendering{}, nil
	case malformed:
		return rendering{}, errors.New("a Content-Type header is malformed")
	case container:
		return w.container(kind, multipart.NewReader(r, params["boundary"]), depth)
	}
	text, err := decode(header, r)
	if err != nil {
		return rendering{}, err
	}
	if kind == "text/html" {
		text, err = visible(text)
	} else if strings.EqualFold(params["format"], "flowed") {
		text = unflow(text, strings.EqualFold(params["delsp"], "yes"))
	}
	return rendering{tidy(text), kind == "text/html"}, err
}

func (w *walker) container(kind string, parts *multipart.Reader, depth int) (rendering, error) {
	var found []rendering
	for n := 0; ; n++ {
		part, err := parts.NextRawPart()
		if n > 0 && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
			return combine(kind, found), nil // a missing last boundary is common and loses nothing
		}
		if err != nil {
			return rendering{}, errors.New("its MIME parts are malformed")
		}
		r, err := w.part(part.Header, part, depth+1)
		if err != nil {
			return rendering{}, err
		}
		// The later parts of a multipart/related are only resources of its first.
		if r.text != "" && (n == 0 || kind != "multipart/related") {
			found = append(found, r)
		}
	}
}

// combine picks the plain one among alternatives, and joins parts that are shown one after another.
func combine(kind string, found []rendering) rendering {
	var texts []string
	fromHTML := false
	for _, r := range found {
		if kind == "multipart/alternative" && !r.fromHTML {
			return r
		}
		texts, fromHTML = append(texts, r.text), fromHTML || r.fromHTML
	}
	if kind == "multipart/alternative" && len(found) > 0 {
		return found[len(found)-1]
	}
	return rendering{strings.Join(texts, "\n\n"), fromHTML}
}

// field returns a header's value in lower case even when its parameters are malformed.
func field(header textproto.MIMEHeader, name string) (value string, params map[string]string, malformed bool) {
	_, params, err := mime.ParseMediaType(header.Get(name))
	value, _, _ = strings.Cut(header.Get(name), ";")
	return strings.ToLower(strings.TrimSpace(value)), params, err != nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func decode(header textproto.MIMEHeader, r io.Reader) (string, error) {
	entity, err := message.New(message.HeaderFromMap(header), r)
	if err != nil {
		_, params, _ := field(header, "Content-Type")
		return "", fmt.Errorf("its text is in an unknown charset or encoding (%.40q, %.40q)",
			params["charset"], header.Get("Content-Transfer-Encoding"))
	}
	data, err := io.ReadAll(entity.Body)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return "", errors.New("its text is not encoded as its header says")
	}
	return lineEnds.Replace(Windows1252(string(data))), nil
}

// Windows1252 reads the C1 controls as mail programs do. Text labelled ISO-8859-1 often has a dash or a euro sign
// there, and without them "9–11" would read "911".
func Windows1252(text string) string {
	return strings.Map(func(r rune) rune {
		if 0x80 <= r && r <= 0x9f {
			return charmap.Windows1252.DecodeByte(byte(r))
		}
		return r
	}, text)
}

// tidy replaces invalid UTF-8, and drops control characters and the tag characters that can spell unseen text.
func tidy(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) || r == '\uFEFF' || 0xE0000 <= r && r <= 0xE007F {
			return -1
		}
		return r
	}, text))
}

// unflow joins the lines that format=flowed (RFC 3676) broke.
func unflow(text string, deleteSpace bool) string {
	var out strings.Builder
	open, openDepth := false, 0
	for line := range strings.SplitSeq(text, "\n") {
		content := strings.TrimLeft(line, ">")
		depth := len(line) - len(content)
		content = strings.TrimPrefix(content, " ")
		signature := content == "-- "
		if !open || depth != openDepth || signature {
			out.WriteString("\n" + quoteMarks(depth))
		}
		open, openDepth = strings.HasSuffix(content, " ") && !signature, depth
		if open && deleteSpace {
			content = content[:len(content)-1]
		}
		out.WriteString(content)
	}
	return out.String()
}

func quoteMarks(depth int) string {
	const deepest = 10
	if depth == 0 {
		return ""
	}
	return strings.Repeat(">", min(depth, deepest)) + " "
}
