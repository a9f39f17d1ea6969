package model_test

import (
	"context"
	"net"
	"net/netip"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestAGrantedProviderMayTurnTheInspectionAway(t *testing.T) {
	s := newStage(t)
	s.reply(403, "no such route")
	client := &egress.Client{Dialer: egress.Dialer{
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
		},
		Connect: func(ctx context.Context, _ netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", s.Listener.Addr().String())
		},
	}}
	kinds, err := model.Kinds(model.Config{URL: "http://models.example", Name: "big", API: "openai"}, client)
	enginetest.Must(t, err)
	r := enginetest.New(t, enginetest.Options{
		Kinds: kinds, Settings: `agents: {default: {kinds: [model.*], origins: ["http://models.example"]}}`,
	})
	inspect := action.New(action.ModelInspect, action.ModelInspectParams{}, "")
	d := r.Engine.Agent("default", engine.Auto).Submit(t.Context(), inspect)
	if path, _ := s.last(); result[action.ModelInspectResult](t, d).Remote || path != "/api/tags" {
		t.Errorf("got %+v from %q", d, path)
	}
}
