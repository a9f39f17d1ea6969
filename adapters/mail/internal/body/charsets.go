package body

import (
	_ "embed"
	"strings"

	"github.com/emersion/go-message/charset"
	"golang.org/x/text/encoding/ianaindex"
)

//go:embed charsets.txt
var charsetAliases string

func init() {
	for line := range strings.Lines(charsetAliases) {
		if names := strings.Fields(line); len(names) > 0 && names[0] != "#" {
			encoding, _ := ianaindex.IANA.Encoding(names[0]) // nil has the aliases refused
			for _, alias := range names[1:] {
				charset.RegisterEncoding(strings.Trim(alias, `"`), encoding)
			}
		}
	}
}
