package audit

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/secret"
)

// A checkpoint is a signed note: this line, the number of records, the last hash and the time.
const heading = "writ checkpoint v1\n"

var checkpointForm = lazyregexp.New(`^` + heading + `([1-9]\d{0,17})\n([0-9a-f]{64})\n\S+\n$`)

// NewKey writes a private key to a new file, and returns its public key.
func NewKey(path, name string) (public string, err error) {
	private, public, err := note.GenerateKey(rand.Reader, name)
	if err != nil {
		return "", err
	} else if _, err := note.NewVerifier(public); err != nil {
		return "", fmt.Errorf("%.80q cannot name a key: write one without spaces and +, such as writ.example.com", name)
	} else if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s is there already, and no key is overwritten: move it away first", path)
	} else if err != nil {
		return "", err
	}
	_, err = f.WriteString(private + "\n")
	return public, errors.Join(err, f.Sync(), f.Close())
}

// Sign returns a checkpoint of a chain, signed with the private key in a file.
func Sign(keyFile string, head ledger.Chain, at time.Time) (string, error) {
	key, err := secret.ReadFile(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no key at %s: make one with `writ log keygen`", keyFile)
	} else if err != nil {
		return "", err
	}
	signer, err := note.NewSigner(key)
	if err != nil {
		return "", fmt.Errorf("%s is no private key from `writ log keygen`", keyFile)
	}
	text := fmt.Sprintf("%s%d\n%s\n%s\n", heading, head.Records, head.Hash, at.UTC().Format(time.RFC3339))
	signed, err := note.Sign(&note.Note{Text: text}, signer)
	return string(signed), err
}

// ReadCheckpoints returns the chains that the checkpoints in some files name. A file may hold many, one after the
// other. Each must be signed by one of the public keys, which are given as text or as files.
func ReadCheckpoints(files, keys []string) (heads []ledger.Chain, err error) {
	verifiers := make([]note.Verifier, len(keys))
	for i, key := range keys {
		if verifiers[i], err = readPublicKey(key); err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		text, err := secret.ReadText(file)
		if err != nil {
			return nil, err
		} else if !strings.HasPrefix(text, heading) {
			return nil, fmt.Errorf("%s does not begin with a checkpoint: name what `writ log checkpoint` printed", file)
		}
		for i, body := range strings.Split(text, heading)[1:] {
			head, err := open(heading+strings.TrimSpace(body)+"\n", note.VerifierList(verifiers...))
			if err != nil {
				return nil, fmt.Errorf("%s: checkpoint %d %w", file, i+1, err)
			}
			heads = append(heads, head)
		}
	}
	return heads, nil
}

// readPublicKey never quotes what it was given, which may be the private key.
func readPublicKey(key string) (note.Verifier, error) {
	if text, err := secret.ReadText(key); err == nil {
		key = text
	}
	if strings.HasPrefix(key, "PRIVATE+KEY+") {
		return nil, errors.New("that is the private key: give the public one, which `writ log keygen` printed")
	}
	v, err := note.NewVerifier(strings.TrimSpace(key))
	if err != nil {
		return nil, errors.New("the key is neither a public key from `writ log keygen` nor a file that holds one")
	}
	return v, nil
}

func open(signed string, keys note.Verifiers) (ledger.Chain, error) {
	n, err := note.Open([]byte(signed), keys)
	if _, other := errors.AsType[*note.UnverifiedNoteError](err); other {
		return ledger.Chain{}, errors.New("is signed by another key: give each key that has been in use")
	} else if err != nil {
		return ledger.Chain{}, fmt.Errorf("was altered or is incomplete: %w", err)
	}
	parts := checkpointForm.FindStringSubmatch(n.Text)
	if parts == nil {
		return ledger.Chain{}, errors.New("has a form that this release does not know")
	}
	records, err := strconv.ParseInt(parts[1], 10, 64)
	return ledger.Chain{Records: records, Hash: parts[2]}, err
}
