// Package maildir keeps messages in a Maildir. It guarantees that an id names a regular file directly in new/ or
// cur/, that a delivered message appears whole or not at all, and that it deletes no message.
//
// It trusts whoever can write to the folder, and it never looks inside a message. Start with [Dir.List].
package maildir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/disk"
)

// maxName leaves room for ":2," within the 255 bytes of a file name.
const maxName = 252

// A Dir is the path of a Maildir. Any number of processes may use it at once.
type Dir string

// A Message is one delivery.
type Message struct {
	Arrived time.Time
	Size    int64
	Data    []byte // nil when Size is over the limit
}

// CheckID refuses whatever is not a plain file name without flags.
func CheckID(id string) error {
	if len(id) > maxName || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) ||
		strings.HasPrefix(id, ".") || strings.Contains(id, ":") || filepath.Base(id) != id || !filepath.IsLocal(id) {
		return fmt.Errorf("%q is not the id of a message: use one that mail.list gave", id)
	}
	return nil
}

// List returns the ids of the oldest messages in new/.
func (d Dir) List(limit int) ([]string, error) {
	entries, err := d.scan("new")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %q is not a Maildir: correct mail.inbox, or make one with: mkdir -p %q",
			engine.ErrRefused, string(d), d.path("new"))
	}
	ids := byArrival(entries)
	return ids[:min(limit, len(ids))], err
}

// Latest returns the ids of the newest messages, filed or not, oldest first.
func (d Dir) Latest(limit int) ([]string, error) {
	if _, err := d.List(0); err != nil {
		return nil, err
	}
	unfiled, _ := d.scan("new")
	filed, _ := d.scan("cur") // it is made when it is first needed
	ids := byArrival(append(unfiled, filed...))
	return ids[max(0, len(ids)-limit):], nil
}

func byArrival(entries []fs.DirEntry) []string {
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // otherwise another reader has just filed it
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int {
		return cmp.Or(a.ModTime().Compare(b.ModTime()), cmp.Compare(a.Name(), b.Name()))
	})
	ids, seen := []string{}, map[string]bool{}
	for _, file := range files {
		if id := idOf(file.Name()); !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids
}

// File moves messages from new/ to cur/, and passes over those that are no longer new. Nothing is synced: a move
// that a crash undoes only lists the message again. One whose id is taken gets a new name instead.
func (d Dir) File(ids []string, taken ...string) error {
	entries, err := d.scan("new")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(d.path("cur"), 0o700); err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	var errs []error
	for _, entry := range entries {
		if id := idOf(entry.Name()); wanted[id] {
			delete(wanted, id)
			errs = append(errs, d.file(entry.Name(), slices.Contains(taken, id)))
		}
	}
	return errors.Join(errs...)
}

func (d Dir) file(name string, taken bool) error {
	target := d.path("cur", name)
	if !strings.Contains(name, ":") {
		target += ":2,"
	}
	if _, err := os.Lstat(target); err == nil || taken {
		// An earlier message had this name. Both are kept, and this one is listed again under an id of its own.
		target = d.path("new", uniqueName())
	}
	if err := os.Rename(d.path("new", name), target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Read returns a message from new/ or cur/. It does not open one that is larger than limit. When there is no such
// message the error wraps [engine.ErrRefused].
func (d Dir) Read(id string, limit int64) (Message, error) {
	if err := CheckID(id); err != nil {
		return Message{}, fmt.Errorf("%w: %w", engine.ErrRefused, err)
	}
	// Messages move from new/ to cur/, so looking in that order cannot miss one that is being filed. A mail client
	// may also change its flags between a look and the read, hence the further tries.
	for range 3 {
		path, err := d.find(id)
		if err == nil {
			var m Message
			if m, err = read(path, limit); err == nil {
				return m, nil
			}
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return Message{}, fmt.Errorf("%w: %w", engine.ErrNotSent, err)
		}
	}
	return Message{}, fmt.Errorf("%w: the message %q is not in %q: it was moved or deleted",
		engine.ErrRefused, id, string(d))
}

func (d Dir) find(id string) (string, error) {
	for _, path := range []string{d.path("new", id), d.path("cur", id+":2,")} {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			return path, nil
		}
	}
	for _, folder := range []string{"new", "cur"} {
		entries, err := d.scan(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		for _, entry := range entries {
			if idOf(entry.Name()) == id {
				return d.path(folder, entry.Name()), nil
			}
		}
	}
	return "", fs.ErrNotExist
}

func read(path string, limit int64) (Message, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Message{}, err
	}
	m := Message{Arrived: info.ModTime().UTC(), Size: info.Size()}
	if m.Size > limit {
		return m, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return Message{}, err
	}
	defer func() { _ = f.Close() }() // it was only read
	m.Data = make([]byte, m.Size)
	_, err = io.ReadFull(f, m.Data)
	return m, err
}

// Deliver stores a message durably in new/, and makes the Maildir if there is none. An error wraps
// [engine.ErrNotSent] only when nobody can have seen the message.
func (d Dir) Deliver(data []byte) error { return d.deliver(data, disk.SyncFolder) }

func (d Dir) deliver(data []byte, sync func(folder string) error) error {
	name := uniqueName()
	if err := d.stage(name, data); err != nil {
		return fmt.Errorf("%w: %w", engine.ErrNotSent, err)
	}
	// A crash up to here leaves a file in tmp/, which no reader looks at.
	if err := os.Rename(d.path("tmp", name), d.path("new", name)); err != nil {
		// A network file system can report a failure after it has renamed. The staged file shows that it has not.
		if os.Remove(d.path("tmp", name)) == nil {
			return fmt.Errorf("%w: %w", engine.ErrNotSent, err)
		}
		return err
	}
	if err := errors.Join(sync(d.path("new")), sync(d.path())); err != nil {
		return fmt.Errorf("the message is in %q but may not survive a crash: %w", d.path("new"), err)
	}
	return nil
}

// Check makes the Maildir if there is none, and finds out whether a message could be written to it.
func (d Dir) Check() error {
	name := uniqueName()
	if err := d.stage(name, nil); err != nil {
		return err
	}
	return os.Remove(d.path("tmp", name))
}

func (d Dir) stage(name string, data []byte) error {
	for _, folder := range []string{"tmp", "new", "cur"} {
		if err := os.MkdirAll(d.path(folder), 0o700); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(d.path("tmp", name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// scan returns the messages of a folder by name. It leaves out links, and files whose name can be no id.
func (d Dir) scan(folder string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(d.path(folder))
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return !entry.Type().IsRegular() || CheckID(idOf(entry.Name())) != nil
	}), err
}

func (d Dir) path(names ...string) string { return filepath.Join(string(d), filepath.Join(names...)) }

func idOf(name string) string {
	id, _, _ := strings.Cut(name, ":")
	return id
}

func uniqueName() string {
	now := time.Now()
	return fmt.Sprintf("%d.M%06dR%s.writ", now.Unix(), now.Nanosecond()/1000, rand.Text())
}
