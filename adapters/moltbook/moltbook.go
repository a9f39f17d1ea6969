// Package moltbook is the adapter for the agent network Moltbook. It guarantees that each action is one request to the
// configured origin (a registration may add one, for the account's id), that the key travels only in a header, that no
// string of the platform's comes back longer than 1,000 characters, and that a write is failed only if it was not sent
// or the platform refused it.
//
// It trusts the platform on who wrote what and on the account's standing, and trusts none of its text. It reports
// waits, suspensions and verifications as facts, and leaves it to policy what follows from them. Start with [Kinds].
package moltbook

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/internal/endpoint"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/typed"
)

const defaultURL = "https://www.moltbook.com/api/v1"

//go:embed params.yaml
var paramsFile []byte

// Config names the platform and the account.
type Config struct {
	URL     string           // when empty, the public platform's
	KeyFile string           // where [action.MoltbookRegister] saves the key
	Key     string           // in place of the file's
	Now     func() time.Time // turns a wait into a time; nil is the system's clock
}

// Format keeps the key out of whatever prints a Config.
func (c Config) Format(f fmt.State, _ rune) { fmt.Fprint(f, "moltbook.Config") }

// ErrNoKey means that there is no account yet.
var ErrNoKey = errors.New("there is no Moltbook key: run `writ moltbook register`, or set MOLTBOOK_API_KEY")

type platform struct {
	client       *egress.Client
	root, origin string
	now          func() time.Time
	keyFile      string
	saved        savedAccount // its key may be the configured one
}

// Kinds reads the key file, makes the keys known to the client's keyring, and returns the kinds of the family moltbook.
// Without a key it returns [ErrNoKey], and the one kind that needs none.
func Kinds(c Config, client *egress.Client) ([]engine.Kind, error) {
	p, err := newPlatform(c, client)
	if err != nil {
		return nil, err
	}
	schemas := typed.Schemas(paramsFile)
	register := kind(action.MoltbookRegister, schemas["register"], p.describeRegister, p.register)
	if p.saved.Key == "" {
		return []engine.Kind{register}, ErrNoKey
	}
	return []engine.Kind{
		register,
		kind(action.MoltbookStatus, schemas["none"], p.describePlain, p.status),
		kind(action.MoltbookMe, schemas["none"], p.describePlain, p.me),
		kind(action.MoltbookHome, schemas["none"], p.describePlain, p.home),
		kind(action.MoltbookNotifications, schemas["none"], p.describePlain, p.notifications),
		kind(action.MoltbookFeed, schemas["feed"], p.describeFeed, p.feed),
		kind(action.MoltbookComments, schemas["comments"], p.describeTarget, p.comments),
		kind(action.MoltbookRead, schemas["read"], p.describeTarget, p.read),
		kind(action.MoltbookMarkRead, schemas["mark_read"], p.describeTarget, p.markRead),
		kind(action.MoltbookPost, schemas["post"], p.describePost, p.post),
		kind(action.MoltbookComment, schemas["comment"], p.describeComment, p.comment),
		kind(action.MoltbookUpvote, schemas["upvote"], p.describeUpvote, p.upvote),
		kind(action.MoltbookVerify, schemas["verify"], p.describeVerify, p.verify),
	}, nil
}

func newPlatform(c Config, client *egress.Client) (*platform, error) {
	p := &platform{client: client, root: strings.TrimRight(cmp.Or(c.URL, defaultURL), "/"), now: c.Now, keyFile: c.KeyFile}
	if p.now == nil {
		p.now = time.Now
	}
	saved, fileErr := readKeyFile(c.KeyFile)
	client.Keyring.Hold("moltbook", saved.Key)
	client.Keyring.Hold("moltbook", c.Key)

	var err error
	if p.origin, err = endpoint.Origin(p.root, defaultURL); err != nil {
		return nil, fmt.Errorf("moltbook.url: %w", err)
	}
	p.saved = saved
	switch {
	case c.Key != "" && c.Key != saved.Key:
		p.saved = savedAccount{Key: c.Key}
	case fileErr != nil:
		return nil, fmt.Errorf("moltbook.key_file: %w", fileErr)
	case c.Key == "" && saved.Origin != "" && saved.Origin != p.origin:
		return nil, fmt.Errorf("the key in %s is from %s, and goes nowhere else: change moltbook.url or moltbook.key_file",
			c.KeyFile, saved.Origin)
	}
	if key := p.saved.Key; key != "" && !keyForm.MatchString(key) {
		return nil, errors.New("the Moltbook key is too short, or has a space or a line break: copy it again")
	}
	return p, nil
}

// kind makes a kind whose params are P and whose result is R. It returns the facts of a failure too: those are the ones
// that hold the agent back.
func kind[P, R any](
	name, schema string, describe func(P) engine.Effect, execute func(*call, P) (R, error),
) engine.Kind {
	return typed.Kind(name, schema,
		func(params P) (engine.Effect, error) { return describe(params), nil },
		func(ctx context.Context, permit engine.Permit, params P) (engine.Result, error) {
			c := &call{ctx: ctx, permit: permit}
			value, err := execute(c, params)
			return engine.Result{Value: value, Facts: c.facts}, err
		})
}

// effect describes a request with these texts, by their paths. An empty one is not sent.
func (p *platform) effect(texts map[string]string) engine.Effect {
	e := engine.Effect{Origins: []string{p.origin}}
	for path, text := range texts {
		if text != "" {
			e.Texts = append(e.Texts, engine.Text{Path: path, Text: text})
		}
	}
	return e
}
