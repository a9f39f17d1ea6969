package config

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadSecret reads the secret that the key NAME_env or NAME_file names, and returns "" if neither is set. It never
// quotes the first in an error, since people paste the secret itself there.
func ReadSecret(name, variable, path string) (string, error) {
	switch {
	case variable != "" && path != "":
		return "", fmt.Errorf("give either %[1]s_env or %[1]s_file", name)
	case variable != "":
		if secret := strings.TrimSpace(os.Getenv(variable)); secret != "" {
			return secret, nil
		}
		return "", fmt.Errorf("the variable that %s_env names is not set: export it", name)
	case path == "":
		return "", nil
	case strings.Contains(path, "://"): // not quoted, since it is likely to be the secret itself
		return "", fmt.Errorf("%s_file is a URL: put that in a file of mode 0600, and name the file", name)
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("%s_file: %w: write the secret into that file, and run chmod 600 on it", name, err)
	}
	if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return "", fmt.Errorf("others can read or change %s: run chmod 600 on it", path)
	}
	return ReadText(name+"_file", path)
}

// ReadText reads the file that a key names, as an editor may have saved it.
func ReadText(key, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", key, err)
	}
	text := strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n"))
	if text == "" {
		return "", fmt.Errorf("%s: %s is empty: fill it in", key, path)
	}
	return text, nil
}
