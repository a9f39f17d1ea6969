package console

import (
	"embed"
	"errors"
	"net/http"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/identity"
)

// SignInPath is where a one-time link leads, with its secret after it.
const SignInPath = "/signin?code="

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed pages static
var files embed.FS

// Config is what the console is made of.
type Config struct {
	*app.Live
	Secure bool // browsers reach it over TLS
	Log    *zap.Logger
}

type console struct{ Config }

// routes are all that a session opens. Only a POST changes anything.
var routes = map[string]func(*visit) error{
	"GET /{$}":                  (*visit).queue,
	"GET /pulse":                (*visit).pulse,
	"GET /holds/{id}":           (*visit).hold,
	"GET /holds/{id}/edit":      (*visit).hold, // the address of a refused edit
	"GET /holds/{id}/approve":   (*visit).hold, // and of the question about an unsent one
	"POST /holds/{id}/approve":  (*visit).approve,
	"POST /holds/{id}/reject":   (*visit).reject,
	"POST /holds/{id}/edit":     (*visit).edit,
	"POST /holds/{id}/takeback": (*visit).takeBack,
	"POST /holds/{id}/revoke":   (*visit).revoke,
	"GET /agents":               (*visit).agents,
	"POST /stop":                (*visit).stop,
	"POST /resume":              (*visit).resume,
	"POST /lift":                (*visit).lift,
	"GET /unknown":              (*visit).unknown,
	"POST /unknown/{id}":        (*visit).mark,
	"GET /mail":                 (*visit).unanswered,
	"POST /mail/{id}/retry":     (*visit).retry,
	"GET /record":               (*visit).record,
	"GET /record/{id}":          (*visit).story,
	"POST /signout":             (*visit).signOut,
	"/":                         func(*visit) error { return refusal{http.StatusNotFound, "There is no such page."} },
}

// New returns the console's pages.
func New(config Config) http.Handler {
	c, mux := &console{config}, http.NewServeMux()
	for pattern, handle := range routes {
		mux.Handle(pattern, c.signedIn(handle))
	}
	mux.HandleFunc("GET /signin", c.signIn)
	mux.HandleFunc("POST /signin", c.signIn)
	mux.HandleFunc("GET "+oidcPath, c.beginOIDC)
	mux.HandleFunc("GET "+identity.CallbackPath, c.finishOIDC)
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("Cache-Control", "no-store")
		h.Set("Referrer-Policy", "same-origin") // under no-referrer a browser posts with Origin: null
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		mux.ServeHTTP(w, r)
	})
}

// A refusal is an answer to a request that cannot be met. It is no fault of the console's.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func (v *visit) fail(err error) {
	r, refused := errors.AsType[refusal](err)
	switch {
	case refused:
	case errors.Is(err, ledger.ErrNotFound):
		r = refusal{http.StatusNotFound, sentence(err.Error())}
	case errors.Is(err, ledger.ErrSettled):
		r = refusal{http.StatusConflict, tooLate(err)}
	case v.ctx.Err() != nil: // the browser has left
		return
	default:
		v.Log.Error("the console could not answer", zap.Error(err))
		r = refusal{http.StatusInternalServerError, sentence(err.Error())}
	}
	v.show(r.status, page{Template: "problem", Title: http.StatusText(r.status), Problem: r.message, Unsent: unsent(v.r)})
}

func tooLate(err error) string { return "Too late: " + err.Error() + "." }
