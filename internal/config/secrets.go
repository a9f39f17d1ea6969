package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/writ-engine/writ/internal/secret"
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
	text, err := secret.ReadFile(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return "", fmt.Errorf("%s_file: %w: write the secret into that file, and run chmod 600 on it", name, err)
	} else if err != nil {
		return "", err
	}
	return filledIn(name+"_file", path, text)
}

// ReadText reads the file that a key names, as an editor may have saved it.
func ReadText(key, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	text, err := secret.ReadText(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", key, err)
	}
	return filledIn(key, path, text)
}

func filledIn(key, path, text string) (string, error) {
	if text == "" {
		return "", fmt.Errorf("%s: %s is empty: fill it in", key, path)
	}
	return text, nil
}
