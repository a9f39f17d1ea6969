package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"

	"github.com/writ-engine/writ/engine/ledger"
)

// A read is a tool.call of one of these names, which no tool can have.
const (
	Resources = "@resources" // one that the server lists
	Templates = "@templates" // any other URI, which is therefore the agent's own text
	Prompts   = "@prompts"
)

const (
	maxEntries = 1000 // of each sort
	maxKey     = 2000 // bytes
)

// An Entry is a resource, a resource template or a prompt.
type Entry struct {
	Sort       string // Resources, Templates or Prompts
	Key        string // its URI, URI template or name
	Definition string // all that a host is told of it, as JSON of the SDK's type for its sort
	Withheld   bool   // its definition is not the pinned one

	template *uritemplate.Template
}

// Name is that of its pin.
func (e Entry) Name() string { return e.Sort + "/" + e.Key }

// OfferedName is a prompt's name among those of other servers.
func (e Entry) OfferedName(server string) string { return offeredName(server, e.Key) }

// Covers reports whether it is a template that makes the URI.
func (e Entry) Covers(uri string) bool {
	return e.template != nil && e.template.Regexp().MatchString(uri)
}

// A Catalog is what one server has besides its tools.
type Catalog struct {
	Entries []Entry
	Skipped []string // why others cannot be offered
}

// Find returns the entry of a sort with a key.
func (c Catalog) Find(sort, key string) (Entry, bool) {
	i := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.Sort == sort && e.Key == key })
	if i < 0 {
		return Entry{}, false
	}
	return c.Entries[i], true
}

// Catalog starts a server if need be, and returns what it has to be read. It asks anew after a minute, or a change.
func (p *Pool) Catalog(ctx context.Context, name string) (Catalog, error) {
	s, err := p.server(name)
	if err != nil {
		return Catalog{}, err
	}
	session, _, err := s.ready(ctx, time.Minute)
	if err != nil {
		return Catalog{}, err
	}
	return session.catalog(ctx, time.Minute)
}

// catalog returns one that is no older than maxAge, and pins what is new in it. It is kept apart from the tools, so
// that a slow or faulty list of resources costs a call nothing.
func (n *session) catalog(ctx context.Context, maxAge time.Duration) (Catalog, error) {
	n.cataloguing.Lock()
	defer n.cataloguing.Unlock()
	fresh := n.catalogStale.Swap(false) || time.Since(n.catalogued) >= maxAge
	if fresh {
		n.lastCatalog, n.catalogued = n.listCatalog(ctx), time.Now()
	}
	c, err := n.server.pool.pinCatalog(ctx, n.server.Name, n.lastCatalog, fresh)
	if err != nil || ctx.Err() != nil {
		n.catalogued = time.Time{}
	}
	return c, errors.Join(err, ctx.Err())
}

// pinCatalog compares a catalog with the pins. Only a fresh one changes them, since another process may know better.
func (p *Pool) pinCatalog(ctx context.Context, server string, c Catalog, fresh bool) (Catalog, error) {
	if len(c.Entries) == 0 {
		return c, nil
	}
	stored, err := p.ledger.Pins(ctx, server, "")
	if err != nil {
		return Catalog{}, err
	}
	pins, news := map[string]ledger.Pin{}, map[string]string{}
	for _, pin := range stored {
		pins[pin.Tool] = pin
	}
	c.Entries = slices.Clone(c.Entries)
	for i, e := range c.Entries {
		pin, known := pins[e.Name()]
		c.Entries[i].Withheld = known && pin.Definition != e.Definition || !fresh && pin.Changed != ""
		if fresh && e.Definition != pin.Changed && (e.Definition != pin.Definition || pin.Changed != "") {
			news[e.Name()] = e.Definition
		}
	}
	if len(news) > 0 {
		err = p.ledger.PinTools(ctx, server, news)
	}
	return c, err
}

func (n *session) listCatalog(ctx context.Context) (c Catalog) {
	ctx, cancel := context.WithTimeout(ctx, n.server.Timeout)
	defer cancel()
	has, secrets := n.client.InitializeResult().Capabilities, n.server.pool.known().Long()
	for _, sort := range []string{Resources, Templates, Prompts} {
		if has == nil || sort == Prompts && has.Prompts == nil || sort != Prompts && has.Resources == nil {
			continue
		}
		all, err := n.listEntries(ctx, sort)
		if err != nil {
			c.Skipped = append(c.Skipped, fmt.Sprintf("some %s: %.200q", sort[1:], secrets.Mask(err.Error())))
		}
		seen := map[string]bool{}
		for _, raw := range all {
			e, err := parseEntry(sort, []byte(secrets.Mask(string(raw))))
			if err != nil {
				c.Skipped = append(c.Skipped, fmt.Sprintf("%.80q: %s", e.Key, err))
			} else if !seen[e.Key] {
				c.Entries, seen[e.Key] = append(c.Entries, e), true
			}
		}
	}
	return c
}

// listEntries returns those that it got, also with an error.
func (n *session) listEntries(ctx context.Context, sort string) (all []json.RawMessage, err error) {
	var cursor string
	for range maxPages {
		x := new(exchange)
		switch sort {
		case Resources:
			x.method = "resources/list"
			_, err = n.client.ListResources(x.in(ctx), &sdk.ListResourcesParams{Cursor: cursor})
		case Templates:
			x.method = "resources/templates/list"
			_, err = n.client.ListResourceTemplates(x.in(ctx), &sdk.ListResourceTemplatesParams{Cursor: cursor})
		default:
			x.method = "prompts/list"
			_, err = n.client.ListPrompts(x.in(ctx), &sdk.ListPromptsParams{Cursor: cursor})
		}
		var p struct {
			Resources, ResourceTemplates, Prompts []json.RawMessage
			NextCursor                            string
		}
		if refusal := x.refusal(); refusal != nil && refusal.Code == jsonrpc.CodeMethodNotFound {
			return all, nil // many servers have resources and no templates
		} else if x.result() == nil {
			return all, err
		} else if json.Unmarshal(x.result(), &p) != nil {
			return all, fmt.Errorf("its answer to %s is no list", x.method)
		}
		all, cursor = slices.Concat(all, p.Resources, p.ResourceTemplates, p.Prompts), p.NextCursor
		if len(all) > maxEntries {
			return all[:maxEntries], fmt.Errorf("only the first %d are offered", maxEntries)
		} else if cursor == "" {
			return all, nil
		}
	}
	return all, fmt.Errorf("only the first %d pages are offered", maxPages)
}

// An entryDefinition is the part that is pinned and passed on. What changes with the content, such as a size, is not.
type entryDefinition struct {
	Name        string               `json:"name"`
	Title       string               `json:"title,omitempty"`
	Description string               `json:"description,omitempty"`
	URI         string               `json:"uri,omitempty"`
	URITemplate string               `json:"uriTemplate,omitempty"`
	MIMEType    string               `json:"mimeType,omitempty"`
	Arguments   []sdk.PromptArgument `json:"arguments,omitempty"`
}

func parseEntry(sort string, raw []byte) (Entry, error) {
	var d entryDefinition
	err := json.Unmarshal(raw, &d)
	e := Entry{Sort: sort, Definition: encode(d)}
	e.Key = map[string]string{Resources: d.URI, Templates: d.URITemplate, Prompts: d.Name}[sort]
	switch {
	case err != nil:
		return e, errors.New("a field of its definition has the wrong type")
	case len(e.Definition) > maxDefinition:
		return e, errors.New("its definition is larger than 256 KiB")
	case e.Key == "" || len(e.Key) > maxKey || strings.ContainsFunc(e.Key, unicode.IsControl):
		return e, fmt.Errorf("a URI or a name has 1 to %d bytes, and no control character", maxKey)
	case sort == Resources:
		_, err = url.Parse(e.Key)
	case sort == Templates:
		e.template, err = uritemplate.New(e.Key)
	}
	if err != nil {
		return e, errors.New("it is not well formed")
	}
	return e, nil
}
