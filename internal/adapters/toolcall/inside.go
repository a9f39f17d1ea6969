package toolcall

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/writ-engine/writ/internal/plainjson"
)

// A question is all that it takes to gather a call's facts in another process.
type question struct {
	Arguments json.RawMessage
	Own       map[string]string
	At        Place
}

const answerWithin = 20 * time.Second

// Observe answers a question that [Place.Inside] was given. Links, wildcards, ~ and the temporary folder then mean what
// they do to this process.
func Observe(asked []byte) []byte {
	var q question
	if json.Unmarshal(asked, &q) != nil {
		return nil
	}
	var arguments map[string]any
	_ = plainjson.Unmarshal(q.Arguments, &arguments) // they are an object, or absent
	ctx, cancel := context.WithTimeout(context.Background(), answerWithin)
	defer cancel()
	answer, err := json.Marshal(Describer{Own: q.Own}.observe(ctx, Texts("/arguments", arguments), arguments, q.At))
	if err != nil || ctx.Err() != nil {
		return nil
	}
	return answer
}

// look gathers the facts where the call would run.
func (d Describer) look(ctx context.Context, raw json.RawMessage, arguments map[string]any, at Place) (local, error) {
	if at.Inside == nil {
		return d.observe(ctx, Texts("/arguments", arguments), arguments, at), nil
	}
	var seen local
	data, err := json.Marshal(question{raw, d.Own, at})
	if err == nil {
		data, err = at.Inside(ctx, data)
	}
	if err == nil {
		err = json.Unmarshal(data, &seen)
	}
	if err != nil {
		return local{}, fmt.Errorf("look at the call's files in the sandbox: %w", err)
	}
	return seen, nil
}
