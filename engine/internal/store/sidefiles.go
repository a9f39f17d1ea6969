package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/writ-engine/writ/internal/disk"
	"github.com/writ-engine/writ/internal/plainjson"
)

// sideFiles are the two files that lie beside a ledger, for what the ledger cannot say of itself. An empty path means
// that there is no such file.
type sideFiles struct {
	// head has the end of the chain at a recent commit. It is written after the commit and without a sync, so it can
	// lag but never lead. A ledger that is behind it has been replaced by an older copy.
	head string
	// stop is the kill switch, which anyone can turn on without the write lock. It stays until agents are resumed.
	stop string
}

func sideFilesOf(d dialect, p Place) sideFiles {
	if file, ok := d.(sqlite); ok {
		path := file.path
		if target, err := filepath.EvalSymlinks(path); err == nil { // as SQLite does for its own log
			path = target
		}
		return sideFiles{head: path + "-head", stop: path + "-stop"}
	}
	if p.StateDir == "" {
		return sideFiles{}
	}
	// Other hosts would neither see a stop file nor remove it, so there is none.
	return sideFiles{head: filepath.Join(p.StateDir, "postgres-"+Digest([]byte(Name(p.Source)))[:16]+"-head")}
}

// A savedHead is the content of the head file.
type savedHead struct {
	ID string    `json:"id"` // the ledger's
	At time.Time `json:"at"`
	Chain
}

func (t *Tx) savedHead() savedHead { return savedHead{t.id, t.Now, t.Head()} }

// headSize is the length to which the head file is padded, so that one write replaces it whole.
const headSize = 320

// saveHead ignores errors: the commit is durable, and a head file that lags only notices less.
func (s sideFiles) saveHead(m savedHead) {
	if s.head == "" || m.Records == 0 {
		return
	}
	f, err := os.OpenFile(s.head, os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.Mkdir(filepath.Dir(s.head), 0o700) == nil {
		f, err = os.OpenFile(s.head, os.O_WRONLY|os.O_CREATE, 0o600)
	}
	if err != nil {
		return
	}
	body, _ := plainjson.Marshal(m)
	line := append(body, "\n"+Digest(body)...)
	_, _ = f.Write(append(line, bytes.Repeat([]byte("\n"), max(0, headSize-len(line)))...))
	_ = f.Close()
}

// loadHead returns the zero value if there is none, or if its digest shows that it was read in the middle of a write.
func (s sideFiles) loadHead() (m savedHead) {
	data, _ := os.ReadFile(s.head)
	body, digest, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
	if Digest(body) != string(digest) || json.Unmarshal(body, &m) != nil {
		return savedHead{}
	}
	return m
}

// removeHead is for a ledger that an operator makes anew.
func (s sideFiles) removeHead() error { return remove(s.head) }

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) { // an empty path does not exist either
		return err
	}
	return nil
}

// writeStop succeeds once the file is there. On a full disk it may be empty, which stops agents all the same.
func (s sideFiles) writeStop(act Act) error {
	if s.stop == "" {
		return errors.ErrUnsupported
	}
	f, err := os.OpenFile(s.stop, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_ = errors.Join(json.NewEncoder(f).Encode(act), f.Sync(), f.Close(), disk.SyncFolder(filepath.Dir(s.stop)))
	return nil
}

// stopped reports whether the stop file is there, or may be.
func (s sideFiles) stopped() bool { return s.stop != "" && exists(s.stop) }

func (s sideFiles) readStop() Act {
	act := Act{By: "an operator"}
	data, _ := os.ReadFile(s.stop)
	_ = json.Unmarshal(data, &act) // it may be empty
	return act
}
