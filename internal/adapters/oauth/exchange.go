package oauth

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/secret"
)

const (
	maxAnswer      = 64 << 10 // bytes
	maxErrorCode   = 40       // characters
	maxDescription = 160      // characters
)

// A token goes into headers and SASL messages, where any other character could begin a new field.
var tokenForm = lazyregexp.New(`^[!-~]+$`)

type tokens struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
}

// A refusal is the provider's error, masked and cut short.
type refusal struct {
	Code        string `json:"error"`
	Description string `json:"error_description,omitempty"`
}

func (r refusal) Error() string {
	return fmt.Sprintf("the provider answered %q", strings.TrimSuffix(r.Code+": "+r.Description, ": "))
}

// lasts reports whether asking again is of no use until a person has acted.
func (r refusal) lasts() bool {
	return r.blamesClient() || slices.Contains([]string{
		"invalid_grant", "invalid_scope", "access_denied", "admin_policy_enforced",
		"interaction_required", "consent_required", "login_required", "account_selection_required",
	}, r.Code)
}

func (r refusal) blamesClient() bool {
	return slices.Contains([]string{"invalid_client", "unauthorized_client", "deleted_client"}, r.Code)
}

// exchange posts one form to the token URL and holds the tokens that come back. The error is a [refusal] only if the
// provider meant it: what it says under a status 429 or 5xx may pass.
func (a *Account) exchange(ctx context.Context, p engine.Permit, form url.Values) (tokens, error) {
	form.Set("client_id", a.clientID)
	if *a.clientSecret != "" {
		form.Set("client_secret", *a.clientSecret)
	}
	unmasked := *a.client // the keyring would mask a refresh token that the answer repeats
	unmasked.Keyring = nil
	resp, err := unmasked.Do(ctx, p, egress.Request{
		Method:  http.MethodPost,
		URL:     a.provider.tokenURL,
		Header:  http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}},
		Body:    []byte(form.Encode()),
		MaxBody: maxAnswer,
	})
	if err != nil {
		return tokens{}, err
	}
	var answer struct {
		tokens
		refusal
	}
	readable := json.Unmarshal(resp.Body, &answer) == nil // its error could quote the answer
	r := a.masked(answer.refusal, answer.AccessToken, answer.RefreshToken,
		form.Get("client_secret"), form.Get("refresh_token"), form.Get("code"), form.Get("code_verifier"))
	switch {
	case inTrouble(resp.Status):
		return tokens{}, fmt.Errorf("%s is in trouble (status %d %q): try again later", a.origin, resp.Status, r.Code)
	case r.Code != "":
		return tokens{}, r
	case resp.Status != http.StatusOK || !readable || !tokenForm.MatchString(answer.AccessToken):
		return tokens{}, fmt.Errorf("%s answered with status %d and no usable token: check %s.oauth.token_url",
			a.origin, resp.Status, a.name)
	}
	a.hold("access token", answer.AccessToken)
	a.hold("refresh token", answer.RefreshToken)
	return answer.tokens, nil
}

func inTrouble(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
}

// masked takes the given secrets and the keyring's out of a refusal. Only then is it cut, which could split one.
func (a *Account) masked(r refusal, secrets ...string) refusal {
	return r.masked(append(secrets, a.client.Keyring.Secrets()...)...)
}

func (r refusal) masked(secrets ...string) refusal {
	for _, plain := range secrets {
		secrets = append(secrets, url.QueryEscape(plain)) // as the form had it
	}
	mask := secret.NewSet(secrets...).Mask
	if !r.lasts() { // a short password must not change what a known code means
		r.Code = fmt.Sprintf("%.*s", maxErrorCode, mask(r.Code))
	}
	firstLine, _, _ := strings.Cut(mask(r.Description), "\n") // Microsoft adds lines of trace IDs
	r.Description = fmt.Sprintf("%.*s", maxDescription, strings.TrimSpace(firstLine))
	return r
}
