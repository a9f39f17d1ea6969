package body

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// maxAttributes keeps the cost linear: the tokenizer pays for its largest tag again at every later one.
const maxAttributes = 1000

var (
	// unshown includes all that a head can hold, since the head's own tags are optional.
	unshown = strings.Fields("title script style template iframe noembed noframes datalist")
	void    = strings.Fields("area base br col embed hr img input link meta param source track wbr")
	blocks  = strings.Fields("address article center dd div dl dt footer form header hr li ol section table tr ul")
	spaced  = strings.Fields("blockquote h1 h2 h3 h4 h5 h6 p pre")

	hidingStyle = lazyregexp.New(`(?i)(^|;)\s*(display\s*:\s*none|visibility\s*:\s*(hidden|collapse)|` +
		`(opacity|max-height)\s*:\s*(0+\.?0*|\.0+)[a-z%]*)\s*(;|!|$)`)

	// A size in em or percent is left out: it keeps zero at zero.
	fontSize = lazyregexp.New(
		`(?i)(?:^|;)\s*font-size\s*:\s*(?:(0+\.?0*|\.0+)[a-z%]*|[\d.]+(?:px|pt|rem))\s*(?:;|!|$)`)
)

// A sized element sets the font size. Size zero hides only until a descendant sets another, as mail templates do.
type sized struct {
	name string
	open int // it, and the elements of its name within it
	zero bool
}

// visible returns the text that an HTML document shows, in lines. It builds no tree, since a short document can ask
// for a huge one. So a hidden element lasts until its own end tag, and one that has none hides the rest.
func visible(document string) (string, error) {
	var p page
	tokens := html.NewTokenizer(strings.NewReader(document))
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); token.Type {
		case html.StartTagToken, html.SelfClosingTagToken:
			if len(token.Attr) > maxAttributes {
				return "", fmt.Errorf("an HTML tag has more than %d attributes", maxAttributes)
			}
			p.start(token)
		case html.EndTagToken:
			p.end(token.Data)
		case html.TextToken:
			p.write(token.Data)
		default: // comments and doctypes show nothing
		}
	}
	return p.out.String(), nil
}

type page struct {
	out    strings.Builder
	hider  string // the name of the outermost hidden element
	hidden int    // how many elements of that name are open
	sizes  []sized
	quotes int  // open blockquote elements
	pre    int  // open pre elements
	breaks int  // line ends owed before the next character
	space  bool // a space is owed before the next character
}

func (p *page) start(tag html.Token) {
	switch {
	case p.hidden > 0:
		if tag.Data == p.hider {
			p.hidden++
		}
	case slices.Contains(unshown, tag.Data) || slices.ContainsFunc(tag.Attr, hides):
		if !slices.Contains(void, tag.Data) {
			p.hider, p.hidden = tag.Data, 1
		}
	default:
		p.edge(tag.Data, +1)
		p.startSize(tag)
	}
}

func (p *page) end(name string) {
	if p.hidden == 0 {
		p.edge(name, -1)
		p.countSized(name, -1)
	} else if name == p.hider {
		p.hidden--
	}
}

func (p *page) startSize(tag html.Token) {
	for _, a := range tag.Attr {
		if m := fontSize.FindStringSubmatch(a.Val); a.Key == "style" && m != nil && !slices.Contains(void, tag.Data) {
			p.sizes = append(p.sizes, sized{name: tag.Data, zero: m[1] != ""})
			break
		}
	}
	p.countSized(tag.Data, +1)
}

func (p *page) countSized(name string, step int) {
	if top := len(p.sizes) - 1; top >= 0 && p.sizes[top].name == name {
		p.sizes[top].open += step
		if p.sizes[top].open == 0 {
			p.sizes = p.sizes[:top]
		}
	}
}

func hides(a html.Attribute) bool {
	return a.Key == "hidden" || a.Key == "style" && hidingStyle.MatchString(a.Val)
}

// edge lays out the start (+1) or the end (-1) of an element that is shown.
func (p *page) edge(name string, step int) {
	switch name {
	case "br":
		p.breaks++
	case "td", "th":
		p.space = true
	case "blockquote":
		p.quotes = max(p.quotes+step, 0)
	case "pre":
		p.pre = max(p.pre+step, 0)
	}
	if slices.Contains(spaced, name) {
		p.breaks = 2
	} else if slices.Contains(blocks, name) {
		p.breaks = max(p.breaks, 1)
	}
}

func (p *page) write(text string) {
	if p.hidden > 0 || (len(p.sizes) > 0 && p.sizes[len(p.sizes)-1].zero) {
		return
	}
	for _, r := range text {
		switch {
		case r == '\n' && p.pre > 0:
			p.breaks++
		case unicode.IsSpace(r) && p.pre == 0:
			p.space = true
		default:
			if p.breaks > 0 {
				p.out.WriteString("\n\n"[:min(p.breaks, 2)] + quoteMarks(p.quotes))
			} else if p.space {
				p.out.WriteByte(' ')
			}
			p.out.WriteRune(r)
			p.breaks, p.space = 0, false
		}
	}
}
