package secret

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile is [ReadText] for a file that only its owner may read or change. Of one that is open to others it returns
// the text beside the error, so that what it holds can still be masked. No error quotes the text.
func ReadFile(path string) (text string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if info.Mode().Perm()&0o077 == 0 || runtime.GOOS == "windows" {
		return ReadText(path)
	}
	if info.Mode().IsRegular() {
		text, _ = ReadText(path) // its mode is the first thing to fix
	}
	return text, fmt.Errorf("others can read or change %s: run chmod 600 on it", path)
}

// ReadText reads a file as an editor may have saved it: with a byte order mark, CRLF, or space around the text.
func ReadText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n")), err
}
