package secret_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/secret"
)

func TestEachSecretIsMaskedWhole(t *testing.T) {
	set := secret.NewSet("writ", "", "plum-and", "plum-and-pear", "writ")
	const text = "plum-and-pear, plum-and, written"
	for want, got := range map[string]string{"#, #, #ten": set.Mask(text), "#, #, written": set.Long().Mask(text)} {
		if want = strings.ReplaceAll(want, "#", secret.Marker); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyAPrivateFileIsAccepted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	if _, err := secret.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: got %v", err)
	}
	for _, mode := range []fs.FileMode{0o600, 0o640, 0o602} {
		if err := errors.Join(os.WriteFile(path, []byte("\uFEFF a\r\nb\r\n"), 0o600), os.Chmod(path, mode)); err != nil {
			t.Fatal(err)
		}
		text, err := secret.ReadFile(path)
		if private := mode == 0o600 || runtime.GOOS == "windows"; text != "a\nb" || (err == nil) != private {
			t.Errorf("mode %o: got %q, %v", mode, text, err)
		}
	}
}
