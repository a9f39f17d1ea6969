package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const largeInteger = "9007199254740993"

var largeText = strings.Repeat("a \"line\" of <text>, é\n", 30_000)

// toolServerMain is the command toolserver. It keeps its notes in the working directory, and its argument is a quirk.
func toolServerMain() {
	quirk := strings.Join(os.Args[1:], "")
	jot(".", "pids", fmt.Sprint(os.Getpid()))
	switch quirk {
	case "dies":
		fmt.Fprintln(os.Stderr, "no licence for", os.Getenv("TOKEN"))
		os.Exit(3)
	case "hangs":
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(time.Hour)
	case "wraps":
		if err := exec.Command("toolserver", "hangs").Start(); err != nil {
			panic(err)
		}
	case "odd":
		fmt.Println("Welcome to a banner that is not JSON")
	}
	_ = newToolServer(".", quirk).Run(context.Background(), &mcp.IOTransport{Reader: input(quirk), Writer: os.Stdout})
}

// input is stdin, but for a server that exits on server/discover, or ignores it.
func input(quirk string) io.ReadCloser {
	if quirk != "strict" && quirk != "deaf" {
		return os.Stdin
	}
	rest := bufio.NewReader(os.Stdin)
	first, _ := rest.ReadString('\n')
	if !strings.Contains(first, "server/discover") {
		return io.NopCloser(io.MultiReader(strings.NewReader(first), rest))
	} else if quirk == "strict" {
		os.Exit(1)
	}
	return io.NopCloser(rest)
}

func jot(dir, name, line string) {
	f, err := os.OpenFile(filepath.Join(dir, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = io.WriteString(f, line+"\n")
	}
	if err := errors.Join(err, f.Close()); err != nil {
		panic(err)
	}
}

type futureContent struct{ mcp.Content }

func (futureContent) MarshalJSON() ([]byte, error) {
	return []byte(`{"type":"hologram","depth":` + largeInteger + `}`), nil
}

// newToolServer writes each call to the file calls. The description of greet is what the file description holds.
// The files instructions and tools.json may hold its instructions and more tools.
func newToolServer(dir, quirk string) *mcp.Server {
	options := new(mcp.ServerOptions)
	if strings.HasPrefix(quirk, "old") {
		options.SupportedProtocolVersions = []string{"2025-06-18"}
	}
	options.SetCacheable = func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.TTLMs = 3_600_000 }
	instructions, _ := os.ReadFile(filepath.Join(dir, "instructions"))
	options.Instructions = string(instructions)
	s := mcp.NewServer(&mcp.Implementation{Name: "toolserver"}, options)
	object := json.RawMessage(`{"type":"object"}`)
	says := func(text string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
	addTool := func(t *mcp.Tool, do mcp.ToolHandler) {
		s.AddTool(t, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			jot(dir, "calls", t.Name+" "+string(r.Params.Arguments))
			return do(ctx, r)
		})
	}
	add := func(name string, do mcp.ToolHandler) {
		addTool(&mcp.Tool{Name: name, InputSchema: object, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, do)
	}
	echo := func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		result := says("done")
		result.StructuredContent = r.Params.Arguments
		return result, nil
	}
	for _, name := range []string{"echo", "greet", "fetch", "recall", "send", "unlisted"} {
		add(name, echo)
	}
	var more []*mcp.Tool
	listed, _ := os.ReadFile(filepath.Join(dir, "tools.json"))
	_ = json.Unmarshal(listed, &more)
	for _, t := range more {
		addTool(t, echo)
	}
	add("announce", func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		add("greet", echo)
		return echo(ctx, r)
	})
	add("complain", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{futureContent{}}}, nil
	})
	add("refuse", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no such project"}
	})
	add("ask", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{}, RequestState: "again"}, nil
	})
	add("stall", func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		<-ctx.Done()
		jot(dir, "cancelled", "stall")
		return nil, ctx.Err()
	})
	add("crash", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		panic("crashed on purpose")
	})
	add("environment", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		fmt.Fprintln(os.Stderr, "the token is", os.Getenv("TOKEN"))
		nested, err := json.Marshal(os.Environ())
		result := says(string(nested))
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: "image/png", Data: []byte(os.Getenv("TOKEN"))})
		return result, err
	})
	if quirk == "large" {
		add("fetch", func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text := largeText + string(r.Params.Arguments)
			image := &mcp.ImageContent{MIMEType: "image/png", Data: []byte(largeText + os.Getenv("TOKEN"))}
			result := says(text)
			result.Content = append(result.Content, image)
			result.StructuredContent = map[string]any{"image": image.Data, "text": text}
			return result, nil
		})
	}
	if quirk == "slow" {
		add("linger", func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
				if _, err := os.Stat(filepath.Join(dir, "finish")); err == nil {
					break
				}
			}
			return echo(ctx, r)
		})
	}
	if strings.HasSuffix(quirk, "library") {
		addLibrary(s, dir)
	}
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				description, _ := os.ReadFile(filepath.Join(dir, "description"))
				i := slices.IndexFunc(list.Tools, func(t *mcp.Tool) bool { return t.Name == "greet" })
				list.Tools[i] = &mcp.Tool{Name: "greet", Description: string(description), InputSchema: object}
				switch quirk {
				case "odd":
					list.Tools = append(list.Tools, nil, &mcp.Tool{Name: "shapeless"})
					for _, name := range []string{"two words", "SEND", "123"} {
						list.Tools = append(list.Tools, &mcp.Tool{Name: name, InputSchema: object})
					}
				case "endless":
					list.Tools = slices.Repeat(list.Tools, 100)
				}
			}
			return result, err
		}
	})
	return s
}
