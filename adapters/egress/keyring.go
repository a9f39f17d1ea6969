package egress

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/secret"
)

// keptSecrets is how many secrets [Keyring.Hold] keeps under one name.
const keptSecrets = 4

// A Credential is a secret and the one origin that may see it. Printed or logged, it shows at most the secret's last
// four characters.
type Credential struct {
	Origin string // an http or https URL, of which only the origin counts
	Header string // when empty it is Authorization, and an empty Prefix is then "Bearer "
	Prefix string // goes before the secret in the header's value
	Secret string
}

// String names the origin, and shows the end of the secret if three times as much stays hidden.
func (c Credential) String() string {
	const shown = 4
	origin, _ := webOrigin(c.Origin) // an invalid origin may hold a password, and is left out
	end := ""
	if secret := []rune(c.Secret); len(secret) >= 4*shown {
		end = string(secret[len(secret)-shown:])
	}
	return fmt.Sprintf("credential ...%s for %s", end, origin)
}

// Format writes [Credential.String] for every verb, %#v included.
func (c Credential) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, c.String()) }

// MarshalText gives [Credential.String] to the encoders that structured loggers use.
func (c Credential) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// A Keyring holds credentials, each bound to its origin, and knows the secrets that adapters present by themselves. It
// is safe for concurrent use and cannot be made to print a secret. The nil Keyring is empty.
type Keyring struct {
	keys []key

	mu   sync.Mutex
	held map[string][]*string
}

type key struct {
	origin, header, prefix string
	secret                 *string // fmt shows a pointer as an address, even where it calls no method
}

// NewKeyring checks the credentials and binds each to its normalised origin.
func NewKeyring(credentials ...Credential) (*Keyring, error) {
	ring := new(Keyring)
	for i, c := range credentials {
		if err := ring.add(c); err != nil {
			return nil, fmt.Errorf("credential %d: %w", i+1, err)
		}
	}
	return ring, nil
}

func (k *Keyring) add(c Credential) error {
	origin, err := webOrigin(c.Origin)
	if err != nil {
		return fmt.Errorf("origin: %w", err)
	}
	if c.Header == "" {
		c.Header, c.Prefix = "Authorization", cmp.Or(c.Prefix, "Bearer ")
	}
	if err := CheckHeader(c.Header, c.Prefix+c.Secret); err != nil {
		return err
	}
	header := http.CanonicalHeaderKey(c.Header)
	switch {
	case len(c.Secret) < engine.ShortSecret:
		return fmt.Errorf("the secret for %s is missing or shorter than %d bytes", origin, engine.ShortSecret)
	case c.Secret != strings.TrimSpace(c.Secret):
		return errors.New("the secret begins or ends with white space: remove it")
	case slices.ContainsFunc(k.keys, func(o key) bool { return o.origin == origin && o.header == header }):
		return fmt.Errorf("%s already has a credential in the header %q: remove one of them", origin, header)
	}
	k.keys = append(k.keys, key{origin: origin, header: header, prefix: c.Prefix, secret: &c.Secret})
	return nil
}

// Hold makes a password, token or secret URL known, so that it is masked. It is attached to no request. The last four
// secrets under a name are kept, which bounds a token that is renewed for months.
func (k *Keyring) Hold(name, secret string) {
	if k == nil || secret == "" {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.held == nil {
		k.held = map[string][]*string{}
	}
	kept := append(slices.DeleteFunc(k.held[name], func(s *string) bool { return *s == secret }), &secret)
	k.held[name] = kept[max(0, len(kept)-keptSecrets):]
}

// Secrets returns every secret, longest first, so that the engine can keep them out of all that it passes on.
func (k *Keyring) Secrets() []string {
	if k == nil {
		return nil
	}
	var secrets []string
	for _, key := range k.keys {
		secrets = append(secrets, *key.secret)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, kept := range k.held {
		for _, s := range kept {
			secrets = append(secrets, *s)
		}
	}
	return secret.NewSet(secrets...)
}

// attach sets the headers of exactly this origin, in place of any that the request brought.
func (k *Keyring) attach(origin string, header http.Header) {
	if k == nil {
		return
	}
	for _, key := range k.keys {
		if key.origin == origin {
			header.Set(key.header, key.prefix+*key.secret)
		}
	}
}

// Headers returns the names of the headers in which an origin gets a credential.
func (k *Keyring) Headers(origin string) (names []string) {
	for i := 0; k != nil && i < len(k.keys); i++ {
		if k.keys[i].origin == origin {
			names = append(names, k.keys[i].header)
		}
	}
	return names
}
