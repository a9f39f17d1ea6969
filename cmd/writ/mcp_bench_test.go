package main

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/app"
)

// answersAtOnce describes as the real adapter does, and has no server.
type answersAtOnce struct{ engine.Adapter }

func (answersAtOnce) Execute(context.Context, engine.Permit) (engine.Result, error) {
	const result = `{"content":[{"type":"text","text":"done"}],"structuredContent":{"text":"hello"}}`
	return engine.Result{Value: json.RawMessage(result)}, nil
}

// BenchmarkGateway takes turns at a call straight to a server, the same call through `writ mcp`, and one durable submit
// of it in this process. It reports their medians, and what the gateway adds as a multiple of the submit.
func BenchmarkGateway(b *testing.B) {
	const servers, arguments = "{name: kit, command: toolserver, args: [quiet]}", `{"text":"hello"}`
	ctx, through := b.Context(), newToolSite(b, servers, "", "").host()

	s := newToolSite(b, servers, "", "")
	cmd := exec.Command("toolserver", "quiet")
	cmd.Dir = s.dir
	straight, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).
		Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	must(b, err)
	defer straight.Close()

	p, err := app.Load(app.Options{Config: filepath.Join(s.dir, "writ.yaml"), NoEnv: true})
	must(b, err)
	w, err := p.Wire(ctx, s.ledger())
	must(b, err)
	for i, k := range w.Kinds {
		w.Kinds[i].Adapter = answersAtOnce{k.Adapter}
	}
	e, err := engine.New(w.Config)
	must(b, err)
	params := action.ToolCallParams{Server: "kit", Tool: "echo", Arguments: []byte(arguments)}
	act := action.New(action.ToolCall, params, "")

	call := func(session *mcp.ClientSession, name string) bool {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
		return err == nil && !result.IsError
	}
	ways := []func() bool{
		func() bool { return call(straight, "echo") },
		func() bool { return call(through.ClientSession, "kit__echo") },
		func() bool { return e.Agent("default", engine.Guarded).Submit(ctx, act).Outcome == action.Done },
	}
	var times [3][]float64
	through.offers("kit__echo") // it waits for the start
	for b.Loop() {
		for i, way := range ways {
			start := time.Now()
			if !way() {
				b.Fatalf("way %d failed", i)
			}
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	var median [3]float64
	for i, unit := range []string{"direct-ms", "gateway-ms", "submit-ms"} {
		slices.Sort(times[i])
		median[i] = times[i][len(times[i])/2]
		b.ReportMetric(median[i], unit)
	}
	b.ReportMetric((median[1]-median[0])/median[2], "added/submit")
}
