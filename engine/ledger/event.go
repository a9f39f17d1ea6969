package ledger

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// An Event is one record as an auditor sees it. Its fields are picked one by one, so that nothing an agent sent or read
// is in it, but for Payload and the texts that [Feed.Payloads] asks for.
type Event struct {
	Seq  int64     `json:"seq"`
	Type string    `json:"type"`
	At   time.Time `json:"at"`
	ID   string    `json:"id,omitempty"` // of the decision, hold, token, bundle or tool that it is about

	Agent string `json:"agent,omitempty"`
	Owner string `json:"owner,omitempty"` // the agent whose delegate that is
	Run   string `json:"run,omitempty"`
	Kind  string `json:"kind,omitempty"` // of the action, or of the token

	Verdict    action.Verdict `json:"verdict,omitempty"`
	Reasons    []EventReason  `json:"reasons,omitempty"`
	Warnings   []EventReason  `json:"warnings,omitempty"`
	Redacted   []EventReason  `json:"redacted,omitempty"`
	Tool       string         `json:"tool,omitempty"` // SERVER/TOOL
	Origins    []string       `json:"origins,omitempty"`
	Tier       string         `json:"tier,omitempty"`
	Bundle     string         `json:"bundle,omitempty"`
	Approval   string         `json:"approval,omitempty"`
	Remembered []string       `json:"remembered,omitempty"`
	Edited     bool           `json:"edited,omitempty"`
	Outcome    action.Outcome `json:"outcome,omitempty"`
	Error      string         `json:"error,omitempty"` // only with payloads
	Finding    action.Finding `json:"finding,omitempty"`

	By       string   `json:"by,omitempty"`
	Via      string   `json:"via,omitempty"`
	Note     string   `json:"note,omitempty"`
	Verified bool     `json:"verified,omitempty"` // an identity provider vouched for By
	Roles    []string `json:"roles,omitempty"`

	Name     string    `json:"name,omitempty"`      // of the token's holder, the brake or the mark
	Expires  time.Time `json:"expires_at,omitzero"` // of the hold, the remembered approval or the token
	Revision string    `json:"revision,omitempty"`
	Signed   bool      `json:"signed,omitempty"`
	Rollback bool      `json:"rollback,omitempty"`
	Through  int64     `json:"through,omitempty"` // how far a pruning went

	Pruned  bool            `json:"pruned,omitempty"` // its payload is gone, and with it most fields
	Hash    string          `json:"hash"`
	Payload json.RawMessage `json:"payload,omitempty"`
}

// An EventReason has its message only with payloads, since a message may quote the action.
type EventReason struct {
	Rule      string           `json:"rule"`
	Message   string           `json:"message,omitempty"`
	Approvers action.Approvers `json:"approvers,omitzero"`
}

func (e Event) concerns(agent string) bool {
	ofAll := e.Agent == "" && (e.Type == store.TypeStop || e.Type == store.TypeResume || e.Type == store.TypeRestore)
	return ofAll || e.Agent == agent || e.Owner == agent
}

// An eventRow is a record, with what the tables of present state say of its subject.
type eventRow struct {
	Event
	digest   string
	body     []byte // nil if it is gone
	standing action.Outcome
}

func (r eventRow) event(t *store.Tx, f Feed) (e Event, err error) {
	e = r.Event
	switch {
	case r.body == nil && r.Seq <= t.Pruned && store.Prunable(r.Type):
		e.Pruned = true
	case store.Digest(r.body) != r.digest:
		return e, fmt.Errorf("record %d was altered, or has lost its payload: run `writ log verify`", r.Seq)
	case r.Type == store.TypeDecision:
		err = e.readDecision(r.body, f.Payloads)
	case r.Type != store.TypeBundle: // which holds only files
		err = e.readAct(t, r.body, f.Payloads)
	}
	if err != nil {
		return e, fmt.Errorf("record %d: %w", r.Seq, err)
	}
	if !f.All { // no event of its own will tell the outcome
		e.Outcome = r.standing
	}
	if e.Owner == e.Agent {
		e.Owner = ""
	}
	if f.Payloads {
		e.Payload = r.body
	}
	return e, nil
}

func (e *Event) readDecision(body []byte, texts bool) error {
	var r struct {
		Decision action.Decision
		Owner    string
		Input    struct {
			Action struct{ Params json.RawMessage }
			Effect struct{ Origins []string }
		}
	}
	if err := json.Unmarshal(body, &r); err != nil {
		return err
	}
	d := r.Decision
	e.Agent, e.Owner, e.Run, e.Kind, e.Origins = d.Agent, r.Owner, d.Run, d.Kind, r.Input.Effect.Origins
	e.Verdict, e.Tier, e.Bundle, e.Outcome, e.Expires = d.Verdict, d.Tier, d.Bundle, d.Outcome, d.ExpiresAt
	e.Approval, e.Remembered, e.Edited = d.Approval, d.Remembered, d.Edited
	e.Reasons, e.Warnings = eventReasons(d.Reasons, texts), eventReasons(d.Warnings, texts)
	for _, redaction := range d.Redacted {
		e.Redacted = append(e.Redacted, EventReason{Rule: redaction.Rule})
	}
	var call action.ToolCallParams
	if d.Kind == action.ToolCall && json.Unmarshal(r.Input.Action.Params, &call) == nil {
		e.Tool = call.Server + "/" + call.Tool
	}
	return nil
}

func eventReasons(reasons []action.Reason, texts bool) (all []EventReason) {
	for _, r := range reasons {
		if !texts {
			r.Message = ""
		}
		all = append(all, EventReason{r.Rule, r.Message, r.Approvers})
	}
	return all
}

// readAct reads any record but a decision or a bundle. Where their payloads share a field, it means the same.
func (e *Event) readAct(t *store.Tx, body []byte, texts bool) error {
	var p struct {
		store.Approver
		store.FactPlace
		Outcome          action.Outcome
		Finding          action.Finding
		Error, Revision  string
		Signed, Rollback bool
		Through          int64
		Remembered       struct{ Until time.Time }
		Token            Token
	}
	if err := json.Unmarshal(body, &p); err != nil {
		return err
	}
	e.By, e.Via, e.Note, e.Verified, e.Roles = p.By, p.Via, p.Note, p.Verified, p.Roles
	e.Outcome, e.Finding, e.Expires, e.Through = p.Outcome, p.Finding, p.Remembered.Until, p.Through
	e.Revision, e.Signed, e.Rollback = p.Revision, p.Signed, p.Rollback
	if texts {
		e.Error = p.Error
	}
	switch e.Type {
	case store.TypeStop, store.TypeResume:
		e.ID, e.Agent = "", strings.TrimPrefix(e.ID, store.AgentRef)
	case store.TypeLift:
		e.Agent, e.Name, _ = strings.Cut(e.ID, "/")
		e.ID = ""
	case store.TypeRetry:
		e.Agent, e.Run, _ = strings.Cut(e.ID, "/")
		e.ID = ""
	case store.TypeClear:
		e.Agent, e.Run, e.Name = cmp.Or(e.Agent, p.Agent), strings.TrimPrefix(p.Scope, "run/"), p.Name
	case store.TypeToken, store.TypeRevoke:
		if e.Type == store.TypeRevoke {
			t.Payload(store.TypeToken, e.ID, &p)
		}
		e.Kind, e.Name, e.Tier, e.Expires = p.Token.Kind, p.Token.Name, p.Token.Tier, p.Token.Expires
		if e.Kind == TokenAgent {
			e.Agent, e.Name = e.Name, ""
		}
	}
	return nil
}
