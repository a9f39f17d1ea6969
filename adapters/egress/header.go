package egress

import (
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// The headers that frame a request, or that make a server or its proxy read it as one for another host, path or method.
var steering = lazyregexp.New(`^(` +
	`host|content-length|transfer-encoding|connection|keep-alive|upgrade|te|trailer|expect|proxy(-.*)?|` +
	`x-forwarded-host|x-original-url|x-rewrite-url|x-http-method|x-http-method-override|x-method-override)$`)

// CheckHeader reports why a header cannot be sent: it is malformed, or it could make the request another one than
// policy saw. The error never holds the value.
func CheckHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("%.80q is not a valid header name", name)
	case !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("the value of the header %.80q has a line break or another control character", name)
	case steering.MatchString(strings.ReplaceAll(strings.ToLower(name), "_", "-")): // CGI reads _ as -
		return fmt.Errorf("the header %.80q would change where or how the request goes: leave it out", name)
	}
	return nil
}
