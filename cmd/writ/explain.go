package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/operator/explain"
)

const briefValue = 160 // characters

func (c *cli) explain(ctx context.Context, o opened) error {
	e, err := o.ledger.Decision(ctx, strings.ToLower(strings.TrimSpace(o.args[0])))
	if errors.Is(err, ledger.ErrNotFound) {
		return fmt.Errorf("%w; `writ log` lists the ids, and `writ decide` records none", err)
	} else if err != nil {
		return err
	}
	x, err := explain.Decision(ctx, o.ledger, e)
	if err == nil || !c.json { // a person is shown what the record itself says
		c.show("explanation", x)
	}
	return err
}

// brief says what a rule read, and cuts a long value short.
func brief(value json.RawMessage) string {
	text := []rune("= " + string(value))
	if value == nil {
		return "is not set"
	} else if len(text) > briefValue {
		text = append(text[:briefValue], '…')
	}
	return string(text)
}
