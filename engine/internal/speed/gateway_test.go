package speed

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/app"
)

const (
	toolServerArgument = "tool-server"
	toolSettings       = "tools: {kit: {read: []}}\n"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, toolServerArgument) {
		toolServer()
		return
	}
	m.Run()
}

// toolServer speaks just enough MCP to offer the tool read, which answers with prose of a size.
func toolServer() {
	results := map[string]string{
		"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},` +
			`"serverInfo":{"name":"kit","version":"1"}}`,
		"tools/list": `{"tools":[{"name":"read","inputSchema":{"type":"object"}}]}`,
	}
	for requests := json.NewDecoder(os.Stdin); ; {
		var r struct {
			ID     json.RawMessage
			Method string
			Params struct{ Arguments struct{ Size int } }
		}
		switch err := requests.Decode(&r); {
		case err != nil:
			return
		case r.ID == nil:
		case r.Method == "tools/call":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", r.ID, toolResult(r.Params.Arguments.Size))
		case results[r.Method] != "":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", r.ID, results[r.Method])
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`+"\n", r.ID)
		}
	}
}

var toolResults = map[int]json.RawMessage{}

func toolResult(size int) json.RawMessage {
	if toolResults[size] == nil {
		text, _ := json.Marshal(prose(size) + lastWords) // a string always has a form
		toolResults[size] = fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, text)
	}
	return toolResults[size]
}

const lastWords = " That is all."

// A host is an MCP client of one process, which it ends with the benchmark.
type host struct {
	b        *testing.B
	pid      int
	requests io.Writer
	answers  *bufio.Scanner
	sent     int
}

func (p project) host(program string, args ...string) *host {
	cmd := p.command(program, args...)
	cmd.Cancel = nil // it ends with its input, and so do its children
	requests, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	must(p.b, cmp.Or(inErr, outErr, cmd.Start()))
	p.b.Cleanup(func() { must(p.b, errors.Join(requests.Close(), cmd.Wait())) })
	h := &host{b: p.b, pid: cmd.Process.Pid, requests: requests, answers: bufio.NewScanner(answers)}
	h.answers.Buffer(nil, 32<<20)
	h.ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"host","version":"1"}}`)
	_, err := fmt.Fprintln(requests, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	must(p.b, err)
	return h
}

func (h *host) ask(method, params string) []byte {
	h.sent++
	_, err := fmt.Fprintf(h.requests, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", h.sent, method, params)
	must(h.b, err)
	for h.answers.Scan() {
		if line := h.answers.Bytes(); expect(line[:min(len(line), 50)], `"id":`) == nil { // or it is a notification
			return line
		}
	}
	h.b.Fatalf("%s has no answer: %v", method, h.answers.Err())
	return nil
}

func (h *host) calling(tool string, size int) side {
	params := fmt.Sprintf(`{"name":%q,"arguments":{"size":%d}}`, tool, size)
	return timed(func() {
		if answer := h.ask("tools/call", params); len(answer) < size || expect(answer, lastWords) != nil {
			h.b.Fatalf("the answer is %.1000s", answer)
		}
	})
}

// answersAtOnce describes as the real adapter does, and has no server.
type answersAtOnce struct{ engine.Adapter }

func (answersAtOnce) Execute(context.Context, engine.Permit) (engine.Result, error) {
	return engine.Result{Value: toolResult(0)}, nil
}

// submitting is a durable decision on the gateway's call, with its outcome, in this process.
func (p project) submitting() side {
	ctx := p.b.Context()
	loaded, err := app.Load(app.Options{Config: p.config(), NoEnv: true})
	must(p.b, err)
	l, err := loaded.OpenLedger(ctx)
	must(p.b, err)
	p.b.Cleanup(func() { must(p.b, l.Close()) })
	w, err := loaded.Wire(ctx, l)
	must(p.b, err)
	for i, k := range w.Kinds {
		w.Kinds[i].Adapter = answersAtOnce{k.Adapter}
	}
	e, err := engine.New(w.Config)
	must(p.b, err)
	params := action.ToolCallParams{Server: "kit", Tool: "read", Arguments: []byte(`{"size":0}`)}
	return timed(func() {
		d := e.Agent("default", engine.Guarded).Submit(ctx, action.New(action.ToolCall, params, ""))
		if d.Outcome != action.Done {
			p.b.Fatalf("got %+v", d)
		}
	})
}

func (with *builds) gateway(b *testing.B) []row {
	p, released := with.projects(b)
	self, err := os.Executable()
	must(b, err)
	ms := interleave(b, often(p.host(self, toolServerArgument).calling("read", 0)),
		often(p.host(p.writ, "mcp").calling("kit__read", 0)),
		often(released.host(released.writ, "mcp").calling("kit__read", 0)),
		often(newProject(b, p.writ, origin).submitting()))
	return []row{
		{"what the gateway adds to a call; its durable decision", ms[1] - ms[0], ms[3], "ms", atMost(1.5)},
		{"  the same; " + release, ms[1] - ms[0], ms[2] - ms[0], "ms", noTarget},
	}
}

func (with *builds) largeResult(b *testing.B) []row {
	p, released := with.projects(b)
	ours, theirs, size := p.host(p.writ, "mcp"), released.host(released.writ, "mcp"), sized(16_000_000)
	ms := interleave(b, ours.calling("kit__read", size), theirs.calling("kit__read", size))
	peak := megabytes(b, ours.pid, "VmHWM")
	return []row{
		{fmt.Sprintf("a tool result of %v MB; %s", float64(size)/1e6, release), ms[0], ms[1], "ms", timesFaster(5)},
		{"  the peak memory of writ mcp; the bound", peak, 200, "MB", atMost(1)},
		{"  the same; " + release, peak, megabytes(b, theirs.pid, "VmHWM"), "MB", noTarget},
	}
}
