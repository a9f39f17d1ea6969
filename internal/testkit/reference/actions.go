package reference

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/adapters/calendar"
	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/adapters/moltbook"
	"github.com/writ-engine/writ/adapters/search"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/adapters/task"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
	"github.com/writ-engine/writ/internal/adapters/webhook"
	"github.com/writ-engine/writ/internal/kinds"
)

// actionsPage has a section for each schema of params, under the names of the kinds that share it.
func actionsPage(p *page) {
	p.printf("%s", Heading("Kinds of action", "the adapters' schemas"))
	p.printf("\nEach table has a kind's `params`. [engine/action](../../engine/action) has the Go types of its params " +
		"and its result.\n")
	all := p.kinds()
	names := map[string][]string{}
	for _, k := range all {
		names[k.Schema] = append(names[k.Schema], k.Name)
	}
	for _, k := range all {
		if s := new(schema); names[k.Schema][0] == k.Name && p.ok(yaml.Unmarshal([]byte(k.Schema), s)) {
			p.printf("\n## %s\n\n%s\n", strings.Join(names[k.Schema], ", "), p.described(k.Name, s.Description))
			p.table(k.Name, p.keys(*s, *s, ""), nil)
		}
	}
	for _, known := range kinds.All {
		if !slices.ContainsFunc(all, func(k engine.Kind) bool { return k.Name == known.Name }) {
			p.ok(fmt.Errorf("the kind %s is missing: add its adapter to package reference", known.Name))
		}
	}
}

// kinds makes each adapter for its schemas alone. None opens a file or a connection before its first action.
func (p *page) kinds() []engine.Kind {
	const url = "https://example.invalid/none"
	client := &egress.Client{Keyring: new(egress.Keyring)}
	all := append(web.Kinds(client), engine.Kind{Name: action.ToolCall, Schema: toolcall.Schema})
	add := func(more []engine.Kind, err error) {
		p.ok(err)
		all = append(all, more...)
	}
	add(model.Kinds(model.Config{URL: url, Name: "any"}, client))
	add(mail.Kinds(mail.Config{
		Address: "assistant@example.com", Owner: []string{"owner@example.com"}, Inbox: "in", Outbox: "out",
	}, client))
	add(calendar.Kinds(calendar.Config{Sources: []calendar.Source{{File: "none"}}, Zone: time.UTC}, client))
	add(search.Kinds(search.Config{URL: url}, client))
	add(moltbook.Kinds(moltbook.Config{URL: url, Key: strings.Repeat("none", 8), KeyFile: "none"}, client))
	add(webhook.Kinds(webhook.Webhook{Format: "ntfy", URL: url}, client))
	return append(append(all, oauth.Kind(oauth.Person{}, nil)), task.Kinds(nil)...)
}
