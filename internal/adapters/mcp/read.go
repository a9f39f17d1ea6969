package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
	"github.com/writ-engine/writ/internal/secret"
)

// Reads are the names under which resources and prompts are read, and have their traits in the settings.
var Reads = []string{Resources, Templates, Prompts}

// ReadArguments are those of a read: a URI, or a prompt's name and any arguments.
type ReadArguments struct {
	URI       string            `json:"uri,omitempty"`
	Name      string            `json:"name,omitempty"`
	Arguments map[string]string `json:"arguments,omitempty"`
}

// A ReadResult is the value of a read: a resource's contents, or a prompt's messages.
type ReadResult struct {
	Contents    []*sdk.ResourceContents `json:"contents,omitzero"`
	Description string                  `json:"description,omitempty"`
	Messages    []Message               `json:"messages,omitzero"`
}

// A Message is part of a prompt, with its content as the server wrote it.
type Message struct {
	Role    sdk.Role        `json:"role"`
	Content json.RawMessage `json:"content"`
}

// readArguments goes by exact names, since a rule that reads them does.
func readArguments(call action.ToolCallParams) (a ReadArguments, err error) {
	var given map[string]json.RawMessage
	err = errors.Join(json.Unmarshal(call.Arguments, &given), json.Unmarshal(call.Arguments, &a))
	if call.Tool != Prompts {
		if err != nil || given["uri"] == nil || a.URI == "" || len(given) > 1 {
			return a, fmt.Errorf(`the arguments of %s are like {"uri": "notes://today"}`, call.Tool)
		}
		return a, nil
	}
	delete(given, "arguments")
	if err != nil || given["name"] == nil || a.Name == "" || len(given) > 1 {
		return a, fmt.Errorf(`the arguments of %s are like {"name": "review", "arguments": {"topic": "a text"}}`, Prompts)
	}
	return a, nil
}

// defineRead is what Describe can know of a read without its server.
func (a adapter) defineRead(ctx context.Context, call action.ToolCallParams) (toolcall.Definition, error) {
	args, err := readArguments(call)
	if err != nil {
		return toolcall.Definition{}, err
	}
	e := Entry{Sort: Resources, Key: args.URI}
	if call.Tool == Prompts {
		e = Entry{Sort: Prompts, Key: args.Name}
	}
	pins, err := a.pool.ledger.Pins(ctx, call.Server, e.Name())
	if len(pins) == 1 && pins[0].Changed != "" {
		err = e.withheld(call.Server)
	}
	return toolcall.Definition{Read: true}, err
}

func (e Entry) withheld(server string) error {
	return fmt.Errorf("%.100q is withheld, because its definition has changed: a person can review that with "+
		"`writ mcp tools %s`", e.Key, server)
}

// check refuses what is withheld, and what policy took to be the server's own words though the server does not list it.
func (c Catalog) check(call action.ToolCallParams, args ReadArguments) error {
	sort, key := Resources, args.URI
	if call.Tool == Prompts {
		sort, key = Prompts, args.Name
	}
	e, listed := c.Find(sort, key)
	if !listed && call.Tool != Templates {
		return fmt.Errorf("the server %s does not list %.100q among its %s", call.Server, key, sort[1:])
	}
	if i := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.Withheld && e.Covers(key) }); !listed && i >= 0 {
		e = c.Entries[i]
	}
	if e.Withheld {
		return e.withheld(call.Server)
	}
	return nil
}

func (a adapter) read(ctx context.Context, n *session, p engine.Permit, call action.ToolCallParams) (any, error) {
	args, err := readArguments(call)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", engine.ErrRefused, err)
	}
	catalog, err := n.catalog(ctx, time.Second)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", engine.ErrNotSent, err)
	} else if err := catalog.check(call, args); err != nil {
		return nil, fmt.Errorf("%w: %w", engine.ErrRefused, err)
	}
	method := methodRead
	if call.Tool == Prompts {
		method = methodPrompt
	}
	var r ReadResult
	err = n.send(ctx, p, method, &r, func(ctx context.Context, meta sdk.Meta) (err error) {
		if method == methodPrompt {
			_, err = n.client.GetPrompt(ctx, &sdk.GetPromptParams{Meta: meta, Name: args.Name, Arguments: args.Arguments})
		} else {
			_, err = n.client.ReadResource(ctx, &sdk.ReadResourceParams{Meta: meta, URI: args.URI})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return r.cleaned(a.secrets()), nil
}

// cleaned drops _meta, and does for a read what withoutEncodedSecrets does for a call.
func (r ReadResult) cleaned(secrets secret.Set) ReadResult {
	r.Contents = slices.DeleteFunc(r.Contents, func(c *sdk.ResourceContents) bool { return c == nil })
	for _, c := range r.Contents {
		c.Meta = nil
		if blob := string(c.Blob); secrets.Long().Mask(blob) != blob {
			c.Blob, c.Text, c.MIMEType = nil, secret.Marker, "text/plain"
		}
	}
	for i, m := range r.Messages {
		r.Messages[i].Content = withoutEncodedSecrets(Result{Content: []json.RawMessage{m.Content}}, secrets).Content[0]
	}
	return r
}
