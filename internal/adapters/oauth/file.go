package oauth

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/writ-engine/writ/internal/disk"
	"github.com/writ-engine/writ/internal/secret"
)

const (
	fileVersion = 1
	maxFile     = 1 << 20 // bytes
)

var (
	errNoGrant  = errors.New("nobody has signed in yet")
	errDamaged  = errors.New("is not a token file of this version of Writ")
	errReplaced = errors.New("another process has saved a newer token")
)

// A grant is the content of a token file.
type grant struct {
	Version      int       `json:"version"`
	Origin       string    `json:"origin"` // the only one that may see the token
	RefreshToken string    `json:"refresh_token"`
	Granted      time.Time `json:"granted"` // when the person signed in
	Lapse        lapse     `json:"lapse,omitzero"`

	Server serverGrant `json:"server,omitzero"` // of an MCP server, which need give no refresh token
}

// A lapse is a refusal that only a person can end.
type lapse struct {
	refusal
	Client string `json:"client,omitempty"` // a digest of the client's ID and secret, if those were refused
}

func (g grant) sameToken(other grant) bool {
	return g.RefreshToken == other.RefreshToken && g.Granted.Equal(other.Granted)
}

func readGrant(path string) (grant, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return grant{}, fmt.Errorf("%s is not a small, ordinary file: name another", path)
	}
	text, err := secret.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return grant{}, errNoGrant
	} else if err != nil {
		return grant{}, err
	}
	var g grant
	if json.Unmarshal([]byte(text), &g) != nil || g.Version != fileVersion || g.RefreshToken+g.Server.AccessToken == "" {
		return grant{}, fmt.Errorf("%s %w", path, errDamaged)
	}
	return g, nil
}

// saveGrant saves a login, in place of whatever the file held.
func saveGrant(path string, g grant) error {
	defer lockFolder(filepath.Dir(path))()
	return writeGrant(path, g)
}

// replaceGrant saves next only if the file still holds the token of old. A file that was removed stays removed.
func replaceGrant(path string, old, next grant) error {
	defer lockFolder(filepath.Dir(path))()
	current, err := readGrant(path)
	if err != nil {
		return err
	}
	if !current.sameToken(old) {
		return errReplaced
	}
	return writeGrant(path, next)
}

func writeGrant(path string, g grant) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), disk.Replace(path, 0o600, func(f *os.File) error {
		return json.NewEncoder(f).Encode(g) //nolint:gosec // keeping the token is what this file is for
	}))
}

// checkWritable finds out whether a login could be saved, and leaves the file as it is.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not an ordinary file", path)
	}
	trial := path + "." + rand.Text()
	defer os.Remove(trial)
	return writeGrant(trial, grant{})
}
