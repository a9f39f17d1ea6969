// Command own-kind proposes its arguments as one entry of journal.txt. Run it in a project's folder.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
)

func main() {
	if err := propose(context.Background(), strings.Join(os.Args[1:], " ")); err != nil {
		log.Fatal(err)
	}
}

func propose(ctx context.Context, text string) error {
	bundle, err := policy.Load(ctx, os.DirFS("policies"))
	if err != nil {
		return err
	}
	record, err := ledger.Open(ctx, ledger.Config{Source: "state/writ.db", Existing: true})
	if err != nil {
		return err
	}
	defer record.Close()
	e, err := engine.New(engine.Config{Bundle: bundle, Ledger: record, Kinds: []engine.Kind{
		{Name: journalAppend, Schema: journalSchema, Adapter: journal{"journal.txt"}},
	}})
	if err != nil {
		return err
	}
	decision := e.Agent("scribe", engine.Guarded).Submit(ctx, action.New(journalAppend, entry{text}, ""))
	return json.NewEncoder(os.Stdout).Encode(decision)
}
