package action

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
)

// StandingRun is the run of an agent that names none. Runs are often named for a file or a message, so this one has a
// name that none of those can have.
const StandingRun = "/standing"

// A Verdict is policy's answer. Anything but [Allow] means that nothing happens.
type Verdict string

// The verdicts. Deny beats hold, and hold beats allow.
const (
	Allow Verdict = "allow"
	Hold  Verdict = "hold"
	Deny  Verdict = "deny"
)

// An Outcome is what became of an allowed action.
type Outcome string

// The outcomes.
const (
	Started Outcome = "started" // a live process is carrying it out
	Done    Outcome = "done"
	Failed  Outcome = "failed"  // a write that did not happen, or a read that gave nothing
	Unknown Outcome = "unknown" // a write that may have happened; it is never tried again

	// Delegated means that it was left to a host, and after a hold to the host's own question. It becomes done when the
	// host reports that it ran.
	Delegated Outcome = "delegated"
)

// A Finding is what a person found of a write whose outcome is unknown. The outcome stays unknown.
type Finding string

// The findings.
const (
	Happened    Finding = "happened"
	NotHappened Finding = "not_happened"
)

// The rules under which the engine itself denies. All other rules are Rego.
const (
	RuleInvalid   = "engine.invalid_action" // not an action, or not one of its kind
	RuleKind      = "engine.unknown_kind"
	RuleKey       = "engine.key_reused" // the key belongs to other bytes
	RuleHoldEnded = "engine.hold_ended" // Resume of a hold that is no longer open
	RuleStopped   = "engine.stopped"    // the kill switch, or a stop of this agent
	RuleClock     = "engine.clock"      // the clock is behind the record
	RulePolicy    = "engine.policy"     // an evaluation error, a timeout or an odd result
	RuleLedger    = "engine.ledger"     // the ledger cannot be read or written
	RuleAborted   = "engine.aborted"    // the proposer stopped waiting
)

// A Reason is one rule that held or denied an action.
type Reason struct {
	Rule    string    `json:"rule"`
	Message string    `json:"message"`
	Hint    string    `json:"hint,omitempty"`
	RetryAt time.Time `json:"retry_at,omitzero"` // when this rule will stop objecting, if it will
	Limit   string    `json:"limit,omitempty"`   // the name of the limit that has no room, if that is the objection
	Scope   Scope     `json:"scope,omitzero"`    // of a hold whose approval can be remembered

	Approvers Approvers `json:"approvers,omitzero"` // of a hold that not just anyone can approve
}

// Approvers says whose approval a hold needs. Only people who signed in through an identity provider count.
type Approvers struct {
	Count        int    `json:"count"`
	Role         string `json:"role,omitempty"`
	ExcludeOwner bool   `json:"exclude_owner,omitempty"`
	Owner        string `json:"owner,omitempty"` // the agent's, if that person is excluded
}

// String returns words such as "2 people with the role finance".
func (a Approvers) String() string {
	s := "1 person"
	if a.Count != 1 {
		s = strconv.Itoa(a.Count) + " people"
	}
	if a.Role != "" {
		s += " with the role " + a.Role
	}
	if a.Owner != "" {
		s += ", other than " + a.Owner
	}
	return s
}

// A Scope says which calls are like a held one, for one rule: those for which policy names the same scope.
type Scope struct {
	Call        string `json:"call"`                  // the tool, the command or the kind
	Destination string `json:"destination,omitempty"` // where it sends or writes
}

// A Redaction says that a rule replaced text in the string at a JSON pointer into params.
type Redaction struct {
	Rule string `json:"rule"`
	Path string `json:"path"`
}

// A Decision is the engine's answer to one action. The zero Decision allows nothing.
type Decision struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Verdict Verdict   `json:"verdict"`
	Reasons []Reason  `json:"reasons"`
	RetryAt time.Time `json:"retry_at,omitzero"` // set on a denial whose every reason has one
	Bundle  string    `json:"bundle"`            // digest of the bundle that decided

	// Warnings are the reasons of rules that are only watched. They have no part in the verdict.
	Warnings []Reason `json:"warnings,omitempty"`

	At    time.Time `json:"at"`
	Agent string    `json:"agent"`
	Run   string    `json:"run"`
	Tier  string    `json:"tier,omitempty"` // the tier that the agent acted at

	Approval  string    `json:"approval,omitempty"`  // the hold under which a person approved these bytes
	ExpiresAt time.Time `json:"expires_at,omitzero"` // when a hold and its approval lapse
	// Remembered names the earlier holds whose approvals, given for a time, have spared this action a question.
	Remembered []string `json:"remembered,omitempty"`

	// SkipPrompt says of an allow that a host need not ask its user as well.
	SkipPrompt bool `json:"skip_prompt,omitempty"`

	// Action is set when text was redacted or edited: it is then what was decided, and what would be carried out.
	Action   *Action     `json:"action,omitempty"`
	Redacted []Redaction `json:"redacted,omitempty"`
	Edited   bool        `json:"edited,omitempty"` // a person wrote it, in place of what was proposed

	Outcome   Outcome         `json:"outcome,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	Error     string          `json:"error,omitempty"`     // why the outcome is failed or unknown
	Permanent bool            `json:"permanent,omitempty"` // the failure would only repeat
	Finding   Finding         `json:"finding,omitempty"`   // of an unknown outcome, once a person has looked
	Repeat    bool            `json:"repeat,omitempty"`    // an earlier decision, returned for the same proposal

	// ApprovedBy is who has approved a hold so far. It is not recorded, and empty unless a caller has looked it up.
	ApprovedBy []string `json:"-"`
}

// Deferred reports whether the same action is worth proposing later: it met a limit that will free up, a stop, a
// failure of the engine, or a passing failure of its adapter. Any other denial or failure closes the work.
func (d Decision) Deferred() bool {
	if d.Verdict != Deny {
		return d.Outcome == Failed && !d.Permanent
	}
	return !d.RetryAt.IsZero() || d.Because(RuleStopped, RuleClock, RulePolicy, RuleLedger, RuleAborted)
}

// Queued reports whether the decision is a hold in Writ's queue, and not one that a host asked about.
func (d Decision) Queued() bool { return d.Verdict == Hold && d.Outcome == "" }

// Approvers returns what the reasons of a hold ask of those who approve it. It is empty if anyone may.
func (d Decision) Approvers() (all []Approvers) {
	for _, r := range d.Reasons {
		if r.Approvers != (Approvers{}) && !slices.Contains(all, r.Approvers) {
			all = append(all, r.Approvers)
		}
	}
	return all
}

// Because reports whether one of the rules is among the reasons.
func (d Decision) Because(rules ...string) bool {
	return slices.ContainsFunc(d.Reasons, func(r Reason) bool { return slices.Contains(rules, r.Rule) })
}

// Warned reports whether the rule is among the warnings.
func (d Decision) Warned(rule string) bool {
	return slices.ContainsFunc(d.Warnings, func(r Reason) bool { return r.Rule == rule })
}

// Awaits says, in whole sentences, whose approval a hold needs and who has given it. It is empty if anyone's will do.
func (d Decision) Awaits() string {
	var words []string
	for _, a := range d.Approvers() {
		words = append(words, a.String())
	}
	if len(words) == 0 {
		return ""
	}
	soFar := "Nobody has approved it yet."
	if len(d.ApprovedBy) > 0 {
		soFar = "Approved so far by " + strings.Join(d.ApprovedBy, ", ") + "."
	}
	return "It needs approval by " + strings.Join(words, ", and ") + ". " + soFar
}
