package moltbook

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// The roles in an effect's Subjects.
const (
	roleThread = "thread"
	roleWrite  = "write"
)

const challengeLife = 5 * time.Minute

// writeRef stands for a text, wherever it is published and whatever its case and spacing.
func writeRef(content string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(strings.ToLower(content)), " ")))
	return fmt.Sprintf("%x", sum[:16])
}

func publishing(e engine.Effect, content string) engine.Effect {
	e.Texts = append(e.Texts, engine.Text{Path: "/content", Text: content, Prose: true})
	e.Subjects[roleWrite] = "write:" + writeRef(content)
	return e
}

func (p *platform) describePost(params action.MoltbookPostParams) engine.Effect {
	e := p.effect(map[string]string{"/submolt": params.Submolt})
	e.Writes, e.Subjects = true, map[string]string{}
	e.Texts = append(e.Texts, engine.Text{Path: "/title", Text: params.Title, Prose: true})
	return publishing(e, params.Content)
}

func (p *platform) describeUpvote(params action.MoltbookCommentParams) engine.Effect {
	e := p.effect(map[string]string{"/post_id": params.PostID, "/parent_id": params.ParentID})
	e.Writes, e.Recipients = true, []string{party(params.To)}
	e.Subjects = map[string]string{roleThread: "post:" + params.PostID}
	return e
}

func (p *platform) describeComment(params action.MoltbookCommentParams) engine.Effect {
	return publishing(p.describeUpvote(params), params.Content)
}

func (p *platform) post(c *call, params action.MoltbookPostParams) (action.MoltbookReceipt, error) {
	return p.publish(c, "/posts", "post",
		map[string]string{"submolt_name": params.Submolt, "title": params.Title, "content": params.Content})
}

func (p *platform) comment(c *call, params action.MoltbookCommentParams) (action.MoltbookReceipt, error) {
	fields := map[string]string{"content": params.Content}
	if params.ParentID != "" {
		fields["parent_id"] = params.ParentID
	}
	return p.publish(c, route("/posts/%s/comments", params.PostID), "comment", fields)
}

func (p *platform) upvote(c *call, params action.MoltbookCommentParams) (any, error) {
	_, err := p.request(c, http.MethodPost, route("/posts/%s/upvote", params.PostID), nil)
	return nil, err
}

// A wireReceipt's fields stand at the root of the answer, or in its post or comment.
type wireReceipt struct {
	Success      bool
	ID, Message  text
	Existed      bool `json:"already_existed"`
	Required     bool `json:"verification_required"`
	Status       text `json:"verification_status"`
	Verification struct {
		Code, Challenge text
		NewCode         text `json:"verification_code"`
		NewChallenge    text `json:"challenge_text"`
	}
}

// A settlement is the value of the fact "settled": the last write that the platform will not hold against the account.
type settlement struct {
	Write    string `json:"write"`    // its subject
	Verified bool   `json:"verified"` // otherwise it needed no verifying
}

func (p *platform) publish(c *call, path, resource string, fields map[string]string) (action.MoltbookReceipt, error) {
	ref := writeRef(fields["content"])
	unchallenged := settlement{Write: "write:" + ref}
	body, err := p.request(c, http.MethodPost, path, fields)
	if errors.Is(err, engine.ErrNotDone) || errors.Is(err, engine.ErrRefused) {
		c.observe("settled", unchallenged)
	}
	if err != nil {
		return action.MoltbookReceipt{}, err
	}
	var w wireReceipt
	for _, part := range [][]byte{body, unwrap(body, "data"), unwrap(body, resource)} {
		decode(part, &w)
	}
	receipt := action.MoltbookReceipt{
		ID:        string(w.ID),
		Duplicate: w.Existed || strings.HasPrefix(strings.ToLower(string(w.Message)), "you already said this"),
		Hidden:    w.Required || w.Status == "pending" || w.Status == "failed",
	}
	v := w.Verification
	switch code, problem := string(cmp.Or(v.NewCode, v.Code)), string(cmp.Or(v.NewChallenge, v.Challenge)); {
	case code != "":
		receipt.Hidden, receipt.Challenge = true, &action.MoltbookChallenge{Write: ref, Code: code, Text: problem}
		c.facts = append(c.facts, engine.Fact{Scope: roleWrite, Name: "challenge", Value: code, TTL: challengeLife})
	case w.ID == "" && !receipt.Duplicate:
		return receipt, errors.New("the platform's answer names no " + resource)
	case problem != "" && !receipt.Duplicate: // a challenge without its code cannot be answered, and will expire
		receipt.Hidden = true
	case receipt.Duplicate || !receipt.Hidden:
		c.observe("settled", unchallenged)
	}
	return receipt, nil
}

func (p *platform) describeVerify(params action.MoltbookVerifyParams) engine.Effect {
	// The code is no text of the agent's: policy checks that it is the platform's own.
	e := p.effect(map[string]string{"/answer": params.Answer})
	e.Writes, e.Subjects = true, map[string]string{roleWrite: "write:" + params.Write}
	return e
}

func (p *platform) verify(c *call, params action.MoltbookVerifyParams) (action.MoltbookVerifyResult, error) {
	body, err := p.request(c, http.MethodPost, "/verify",
		map[string]string{"verification_code": params.Code, "answer": params.Answer})
	if wrong, spent := errors.AsType[refusal](err); spent {
		return action.MoltbookVerifyResult{Message: wrong.said}, nil
	} else if err != nil {
		return action.MoltbookVerifyResult{}, err
	}
	var w wireReceipt
	decode(body, &w)
	if !w.Success {
		return action.MoltbookVerifyResult{}, errors.New("the platform's answer does not say whether it was right")
	}
	c.observe("settled", settlement{Write: "write:" + params.Write, Verified: true})
	return action.MoltbookVerifyResult{Verified: true}, nil
}
