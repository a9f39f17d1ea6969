package remote

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/mailtest"
)

var must = enginetest.Must

const testKind = "mail.test"

// A rig has a scripted provider, and a real engine to get permits from.
type rig struct {
	*mailtest.Server
	faults
	t       *testing.T
	access  Access
	recheck time.Duration
	engine  *enginetest.Rig

	effect engine.Effect
	work   func(context.Context, engine.Permit) error
}

func newRig(t *testing.T, script mailtest.Script) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t}
	script.Conn, script.Session = r.accept, func(s mailtest.Session) mailtest.Session { return faultySession{s, r} }
	r.Server = mailtest.New(t, script)
	r.access = Access{Client: &egress.Client{RootCAs: mailtest.Roots()}, User: mailtest.User, Password: mailtest.Password}
	r.effect.Origins = []string{r.IMAPS, r.SMTPS, r.SMTP, strings.Replace(r.SMTP, "smtp", "smtps", 1)}
	r.engine = enginetest.New(t, enginetest.Options{
		Kinds:    []engine.Kind{{Name: testKind, Schema: "{}", Adapter: r}},
		Settings: `agents: {mail: {must_earn: false, origins: ["` + strings.Join(r.effect.Origins, `", "`) + `"]}}`,
	})
	return r
}

func (r *rig) Describe(context.Context, action.Action) (engine.Effect, error) { return r.effect, nil }

func (r *rig) Execute(ctx context.Context, p engine.Permit) (engine.Result, error) {
	if err := p.Use(testKind, new(struct{})); err != nil {
		return engine.Result{}, err
	}
	return engine.Result{}, r.work(ctx, p)
}

// under does the work under a permit, one call at a time.
func (r *rig) under(work func(context.Context, engine.Permit) error) action.Decision {
	r.work = work
	return r.engine.Engine.Agent("mail", engine.Auto).Submit(r.t.Context(), action.New(testKind, struct{}{}, ""))
}

func (r *rig) server(origin string) *Server {
	r.t.Helper()
	s, err := NewServer(origin, r.access, "imaps", "smtps", "smtp")
	must(r.t, err)
	return s
}

// outcome sums a decision up as the agent takes it.
func outcome(d action.Decision) string {
	if d.Permanent {
		return "failed for good"
	}
	return string(d.Outcome)
}

func ended(t *testing.T, d action.Decision, want, cause string) {
	t.Helper()
	if outcome(d) != want || !strings.Contains(d.Error, cause) {
		t.Fatalf("it ended as %q (%s %v), want %q with %q", outcome(d), d.Error, d.Reasons, want, cause)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

// tokens is a sign-in that gives a new token each time.
type tokens struct{ given int }

func (*tokens) Origin() string { return "https://tokens.example" }

func (s *tokens) Token(context.Context, engine.Permit) (string, error) {
	s.given++
	return fmt.Sprint("token-", s.given), nil
}
