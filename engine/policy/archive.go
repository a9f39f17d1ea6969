package policy

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/open-policy-agent/opa/v1/util"

	"github.com/writ-engine/writ/internal/rego/load"
)

const (
	maxUnpacked  = 64 << 20
	manifestFile = ".manifest"
)

var errTooLarge = errors.New("it is over 64 MB unpacked: leave out what is not rules or data")

// A Release is what a bundle's .manifest says of it. Either part may be missing.
type Release struct {
	Revision string
	Built    time.Time
}

type manifest struct {
	Revision    string `json:"revision"`
	RegoVersion int    `json:"rego_version"`
	Metadata    struct {
		Built time.Time `json:"writ_built,omitzero"`
	} `json:"metadata,omitzero"`
}

func readRelease(fsys fs.FS) (Release, error) {
	var m manifest
	data, err := fs.ReadFile(fsys, manifestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Release{}, nil
	} else if err := cmp.Or(err, util.Unmarshal(data, &m)); err != nil { // the reader of the signature's check
		return Release{}, fmt.Errorf("%s: %w", manifestFile, err)
	}
	return Release{m.Revision, m.Metadata.Built}, nil
}

// Pack writes the bundle as OPA's .tar.gz, and signs it if there is a private key, in PEM. It has the files that
// decide, as they are, so it loads with the same digest.
func (b *Bundle) Pack(w io.Writer, release Release, privateKey string) (err error) {
	files, m := map[string][]byte{}, manifest{Revision: release.Revision, RegoVersion: 1}
	for name, text := range b.files {
		files[name] = []byte(text)
	}
	m.Metadata.Built = release.Built
	if files[manifestFile], err = json.Marshal(m); err == nil && privateKey != "" {
		files[signaturesFile], err = sign(files, privateKey)
	}
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}); err != nil {
			return err
		} else if _, err := archive.Write(files[name]); err != nil {
			return err
		}
	}
	return cmp.Or(archive.Close(), zipped.Close())
}

// Unpack reads a .tar.gz from [Bundle.Pack] or `opa build` into memory, for [Load]. With a public key, in PEM, it
// refuses an archive unless that key has signed exactly these files.
func Unpack(archive io.Reader, publicKey string) (fs.FS, error) {
	files, err := untar(archive)
	if err == nil && publicKey != "" {
		err = verify(files, publicKey)
	}
	if err != nil {
		return nil, err
	}
	return asFolder(files)
}

func untar(archive io.Reader) (map[string][]byte, error) {
	packed := &io.LimitedReader{R: archive, N: 2 * maxUnpacked} // empty members unpack to nothing, without end
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return nil, fmt.Errorf("it is no .tar.gz, such as `writ policy build` writes: %w", err)
	}
	files, limited := map[string][]byte{}, &io.LimitedReader{R: unzipped, N: maxUnpacked + 1}
	for entries, size := tar.NewReader(limited), int64(0); err == nil; {
		var h *tar.Header
		if h, err = entries.Next(); err != nil || h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		name := strings.TrimPrefix(h.Name, "/")
		size += min(h.Size, maxUnpacked+1)
		switch {
		case size > maxUnpacked: // a sparse file is larger than its bytes
			return nil, errTooLarge
		case h.Typeflag != tar.TypeReg || files[name] != nil:
			return nil, fmt.Errorf("%q is in it twice, or is no plain file: build it again", name)
		}
		files[name], err = io.ReadAll(entries)
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, limited) // the checksum is at the end
	}
	if limited.N == 0 || packed.N == 0 {
		return nil, errTooLarge
	} else if err != nil {
		return nil, fmt.Errorf("it is damaged or cut short: %w", err)
	}
	return files, nil
}

// asFolder lays an archive out as the folder that it was built from. `opa build` keeps the path of that folder in front
// of each rule, and merges all data into one file at the top.
func asFolder(files map[string][]byte) (fs.FS, error) {
	folder, inner := fstest.MapFS{}, map[string]string{}
	add := func(name string, data []byte) error {
		if !fs.ValidPath(name) || folder[name] != nil {
			return fmt.Errorf("%q is in it twice, or is no plain path: build it again", name)
		}
		folder[name] = &fstest.MapFile{Data: data}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		var err error
		switch clean := path.Clean(name); clean {
		case signaturesFile:
		case manifestFile:
			err = add(clean, files[name])
		case "data.json":
			err = splitData(files[name], add)
		default:
			inner[name] = clean
		}
		if err != nil {
			return nil, err
		}
	}
	prefix := commonFolder(slices.Collect(maps.Values(inner)))
	if path.Base(prefix) == load.Base && folder[load.Base+"/data.json"] != nil { // the user has no rules of their own
		prefix = strings.TrimSuffix(prefix, load.Base+"/")
	}
	for _, name := range slices.Sorted(maps.Keys(inner)) {
		if err := add(strings.TrimPrefix(inner[name], prefix), files[name]); err != nil {
			return nil, err
		}
	}
	return folder, nil
}

// splitData writes the values anew. A signature covers nothing else, so nothing else may change the bundle's digest.
func splitData(merged []byte, add func(name string, data []byte) error) error {
	var parts map[string]any
	if err := util.UnmarshalJSON(merged, &parts); err != nil {
		return fmt.Errorf("data.json: %w", err)
	}
	for name, value := range parts {
		if strings.Contains(name, "/") {
			return fmt.Errorf("data.json: %q cannot be a folder's name: put that data under another key", name)
		}
		text, err := json.Marshal(value)
		if err := cmp.Or(err, add(name+"/data.json", text)); err != nil {
			return err
		}
	}
	return nil
}

// commonFolder returns the longest path, with its slash, that all the names begin with.
func commonFolder(names []string) string {
	if len(names) == 0 {
		return ""
	}
	first, last := slices.Min(names), slices.Max(names)
	same := 0
	for same < min(len(first), len(last)) && first[same] == last[same] {
		same++
	}
	return first[:strings.LastIndex(first[:same], "/")+1]
}
