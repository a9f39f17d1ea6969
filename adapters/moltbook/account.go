package moltbook

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

type wireAgent struct {
	ID, Name  text
	CreatedAt text `json:"created_at"`
	Claimed   bool `json:"is_claimed"`
	Key       text `json:"api_key"`
	ClaimURL  text `json:"claim_url"`
	ClaimCode text `json:"verification_code"`
}

func agentIn(body []byte) (agent wireAgent) {
	decode(body, &agent) // some fields stand at the root
	decode(unwrap(body, "agent"), &agent)
	return agent
}

func (p *platform) describePlain(struct{}) engine.Effect { return p.effect(nil) }

func (p *platform) status(c *call, _ struct{}) (account action.MoltbookAccount, err error) {
	body, err := p.get(c, "/agents/status")
	if err != nil {
		return account, err
	}
	var claim struct{ Status text }
	decode(unwrap(body, "data"), &claim)
	if claim.Status == "" {
		return account, errors.New("the platform's answer does not say whether the account is claimed")
	}
	agent := agentIn(body)
	account = action.MoltbookAccount{
		ID: cmp.Or(string(agent.ID), p.saved.ID), Name: cmp.Or(string(agent.Name), p.saved.Name),
		Claimed: claim.Status == "claimed",
	}
	if !account.Claimed {
		account.ClaimURL, account.ClaimCode = cmp.Or(string(agent.ClaimURL), p.saved.ClaimURL), p.saved.ClaimCode
	}
	c.observe("claimed", account.Claimed)
	c.observeName(account.Name)
	return account, nil
}

func (p *platform) me(c *call, _ struct{}) (account action.MoltbookAccount, err error) {
	c.observe("created", nil) // an age that was learnt before may be another account's
	body, err := p.get(c, "/agents/me")
	if err != nil {
		return account, err
	}
	agent := agentIn(body)
	if agent.ID == "" && agent.Name == "" {
		return account, errors.New("the platform's answer names no agent")
	}
	account = action.MoltbookAccount{ID: string(agent.ID), Name: string(agent.Name), Claimed: agent.Claimed}
	if created := agent.CreatedAt.time(); created.Year() > 1970 && created.Year() < 2200 { // as Rego can reckon
		account.Created = created
		c.observe("created", created)
	}
	c.observeName(account.Name)
	return account, nil
}

func (c *call) observeName(name string) {
	if name != "" {
		c.observe("name", party(name))
	}
}

func (p *platform) describeRegister(params action.MoltbookRegisterParams) engine.Effect {
	e := p.effect(map[string]string{"/name": params.Name})
	e.Writes, e.Texts = true, append(e.Texts, engine.Text{Path: "/description", Text: params.Description, Prose: true})
	return e
}

// register has the file before it asks for the key, which the platform gives only once.
func (p *platform) register(c *call, params action.MoltbookRegisterParams) (action.MoltbookAccount, error) {
	file, err := reserveKeyFile(p.keyFile)
	if err != nil {
		return action.MoltbookAccount{}, fmt.Errorf("%w: nothing was registered: %w", engine.ErrRefused, err)
	}
	body, err := p.request(c, http.MethodPost, "/agents/register",
		map[string]string{"name": params.Name, "description": params.Description})
	agent := agentIn(body)
	if err == nil && agent.Key == "" {
		err = errors.New("the platform's answer holds no key")
	}
	if err != nil {
		return action.MoltbookAccount{}, errors.Join(err, file.release())
	}
	p.client.Keyring.Hold("moltbook", string(agent.Key))
	s := savedAccount{
		Version: keyFileVersion, Origin: p.origin, ID: string(agent.ID), Name: cmp.Or(string(agent.Name), params.Name),
		Key: string(agent.Key), ClaimURL: string(agent.ClaimURL), ClaimCode: string(agent.ClaimCode),
	}
	if err = file.save(s); err == nil && s.ID == "" { // the documented answer has no id; the key is safe by now
		body, _ := p.get(&call{ctx: c.ctx, permit: c.permit, key: s.Key}, "/agents/me") // the key works without an id
		s.ID = string(agentIn(body).ID)
		if s.ID != "" {
			err = file.save(s)
		}
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return action.MoltbookAccount{}, fmt.Errorf("the account was made, but its key was not saved (%w): claim it at %s, "+
			"and get a new key from the owner's dashboard", err, s.ClaimURL)
	}
	return action.MoltbookAccount{ID: s.ID, Name: s.Name, ClaimURL: s.ClaimURL, ClaimCode: s.ClaimCode}, nil
}
