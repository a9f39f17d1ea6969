package moltbook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/writ-engine/writ/internal/disk"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/secret"
)

const (
	keyFileVersion = 1
	reservedBytes  = 32 << 10 // more than five texts of 1,000 escaped characters
)

var keyForm = lazyregexp.New(`^[!-~]{8,}$`)

// A savedAccount is the content of a key file. It is a stored format.
type savedAccount struct {
	Version   int    `json:"version"`
	Origin    string `json:"origin"` // the only one that may see the key
	ID        string `json:"agent_id"`
	Name      string `json:"name"`
	Key       string `json:"api_key"`
	ClaimURL  string `json:"claim_url"`
	ClaimCode string `json:"claim_code"`
}

// readKeyFile also reads a file that holds a key alone. No error quotes the content.
func readKeyFile(path string) (s savedAccount, err error) {
	text, err := secret.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if !strings.HasPrefix(text, "{") {
		s.Key = text
	} else if json.Unmarshal([]byte(text), &s) != nil || s.Version > keyFileVersion {
		return s, fmt.Errorf("%s is damaged, or is from a later version of Writ: put the key alone in it", path)
	}
	switch {
	case err != nil:
		return s, err
	case s.Key == "":
		return s, fmt.Errorf("%s holds no key, as after a registration that was cut off: delete it", path)
	}
	return s, nil
}

// A reservation is a new key file that has its room on the disk already.
type reservation struct{ *os.File }

func reserveKeyFile(path string) (reservation, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return reservation{}, fmt.Errorf("the key could not be saved: %w", err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return reservation{}, fmt.Errorf("%s is there already, and a key is never overwritten: for another account, "+
			"name another file in moltbook.key_file", path)
	} else if err != nil {
		return reservation{}, fmt.Errorf("the key could not be saved: %w", err)
	}
	r := reservation{file}
	_, err = file.Write(bytes.Repeat([]byte(" "), reservedBytes))
	if err := errors.Join(err, file.Sync(), disk.SyncFolder(filepath.Dir(path))); err != nil {
		return reservation{}, errors.Join(fmt.Errorf("the key could not be saved: %w", err), r.release())
	}
	return r, nil
}

// save writes over the blanks, so a crash before they are cut off leaves a file that reads the same.
func (r reservation) save(s savedAccount) error {
	data, _ := json.MarshalIndent(s, "", "  ") //nolint:gosec // this is the key's file, and strings always have a form
	n, err := r.WriteAt(append(data, '\n'), 0)
	if err == nil {
		err = r.Truncate(int64(n))
	}
	return errors.Join(err, r.Sync())
}

func (r reservation) release() error { return errors.Join(r.Close(), os.Remove(r.Name())) }
