package console

import (
	"cmp"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/review"
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"pieces": pieces, "editable": editable, "rows": rows, "when": when, "span": review.Span, "number": review.Number,
		"sentence": sentence, "join": strings.Join, "split": strings.Split, "summary": review.Summary,
		"failing": func(f ledger.Failing) string { return review.Failing(f, when) },
		"covered": func(e ledger.Entry) string { return review.Covered(e, when) },
		"whose":   review.Whose, "place": place, "ruleName": ruleName,
		"odd": func(i int) bool { return i%2 == 1 },
	}).ParseFS(files, "pages/*.html"))
})

// A page is what a handler has to show.
type page struct {
	Template, Title string
	Section         string   // of the navigation
	Problem         string   // why the request was not met
	Body            any      // the template's own type
	Unsent          []string // what was typed in a form that was not accepted
}

// A frame is a page with what stands around every page.
type frame struct {
	page
	Name, Key string   // of the session; empty for a stranger
	Roles     []string // of a person whom the identity provider verified
	Viewer    bool
	Storage   string // the prefix of this project's names in the browser's storage
	Zone      string
	Summary   ledger.Summary
	Banners   banners
}

// banners are what every page warns of.
type banners struct {
	Stop   *ledger.Stop
	Faults []app.Fault
}

// Why says who stopped the agents, when and why.
func (b banners) Why() string { return review.Stop(*b.Stop, when) }

func (v *visit) banners() (banners, error) {
	b := banners{Faults: v.Faults(v.ctx)}
	stop, stopped, err := v.Ledger.CurrentStop(v.ctx)
	if stopped {
		b.Stop = &stop
	}
	return b, err
}

// show draws the frame even without a summary, since the stop button is in it.
func (v *visit) show(status int, p page) {
	summary, err := v.Ledger.Summary(v.ctx)
	b, stopErr := v.banners()
	if err = cmp.Or(err, stopErr); err != nil && p.Problem == "" {
		p.Problem = sentence(err.Error())
	}
	v.render(v.w, status, frame{
		page: p, Name: v.session.Name, Key: v.key, Zone: v.Now().Local().Format("MST"), Summary: summary, Banners: b,
		Roles: v.roles, Viewer: v.viewer,
	})
}

// render writes every page. The templates escape markup. What would act unseen, such as a direction override, is then
// spelt out in the page as a whole, and each link gets the session's key, so that no template can forget either.
func (c *console) render(w http.ResponseWriter, status int, f frame) {
	var html strings.Builder
	f.Storage = c.cookieName()
	if err := templates().ExecuteTemplate(&html, f.Template, f); err != nil {
		c.Log.Error("the console could not draw a page", zap.Error(err))
		http.Error(w, "the page could not be drawn: the server's log says why", http.StatusInternalServerError)
		return
	}
	text := keyLinks(html.String(), f.Key)
	if f.Viewer {
		text = withoutControls(text)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, review.Visible(text)) // an error means that the browser has left
}

func (v *visit) goTo(path string) error {
	http.Redirect(v.w, v.r, withKey(path, v.key), http.StatusSeeOther)
	return nil
}

// A piece is a stretch of a text that is all ordinary, or all unseen characters, which are spelt out and marked.
type piece struct {
	Text   string
	Unseen bool
}

func pieces(text string) (all []piece) {
	for unseen := false; text != ""; unseen = !unseen {
		end := strings.IndexFunc(text, func(r rune) bool { return review.Unseen(r) != unseen })
		if end < 0 {
			end = len(text)
		}
		all, text = append(all, piece{review.Visible(text[:end]), unseen}), text[end:]
	}
	return all
}

var joiners = strings.NewReplacer("\u200c", "&zwnj;", "\u200d", "&zwj;")

// editable is the content of a text area. Its joiners are entities, since render would spell them out. A browser drops
// the first line feed.
func editable(t review.Text) template.HTML {
	escaped := template.HTMLEscapeString(t.Editable())
	return template.HTML("\n" + joiners.Replace(escaped)) //nolint:gosec // escaped on the line above
}

func rows(text string) int { return min(20, 2+strings.Count(text, "\n")+len(text)/70) }

func when(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04:05") }

// place says where an act was made.
func place(via string) string {
	if via == viaOIDC {
		return "in the console, signed in through the identity provider"
	}
	return "in the " + via
}

// sentence gives a message a capital and a full stop.
func sentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(message[size:], ".") + "."
}
