package load

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
	"golang.org/x/text/unicode/norm"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// formats are those that the schema of the settings names. Each refuses an entry that could never match anything.
var formats = map[string]func(string) error{
	"origin":  checkOrigin,
	"contact": checkContact,
	"span":    form(`^(\d{1,5}(\.\d+)?[smhd])+$`, "write a length of time such as 90s, 15m, 24h or 7d"),
	"kind":    form(`^([a-z0-9_]+\.)*([a-z0-9_]+|\*)$`, "write a kind such as http.request, or a family such as mail.*"),
	"domain":  domainForm,
	"pattern": checkTextRegex,
	"prefix":  form(`^(\S+ )*\S*[^\s*]$`, "write the first words, with one space between them and no * at the end"),
	"word":    form(`^\S*[^\s*]$`, "write the beginning of one word, with no * at the end"),
	"tool":    form(`^[^*]+$`, "write one tool's whole name, since a * stands for no others"),
	"method": form(`^(?i)(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|PROPFIND|REPORT|QUERY)$`,
		"write one method, such as GET"),
	"file":   checkFile,
	"route":  checkRoute,
	"folded": checkFolded,

	"destination": checkDestination,
}

var domainForm = form(`^(?i)[a-z0-9_-]+(\.[a-z0-9_-]+)+$`, "write one whole domain, in punycode and without @ or *")

func form(pattern, advice string) func(string) error {
	re := lazyregexp.New(pattern)
	return func(s string) error {
		if !re.MatchString(s) {
			return errors.New(advice)
		}
		return nil
	}
}

var originForm = form(
	`^(?i)[a-z][a-z0-9+.-]*://((\*\.)?([a-z0-9_-]+\.)*[a-z0-9_-]+\.?|\[[0-9a-f:]+\])(:[1-9]\d{0,4})?/?$`,
	"write scheme://host[:port] or scheme://*.host[:port], with no path or user")

// checkOrigin asks for punycode, because Rego cannot work it out and a look-alike letter should show in a review.
func checkOrigin(origin string) error {
	err := originForm(origin)
	if scheme, host, ok := strings.Cut(strings.ToLower(origin), "://"); ok && err != nil {
		host, port, hasPort := strings.Cut(strings.TrimSuffix(host, "/"), ":")
		ascii, _ := idna.ToASCII(host) // on an error the result fails the check below
		if ascii = scheme + "://" + ascii; hasPort {
			ascii += ":" + port
		}
		if originForm(ascii) == nil && !strings.ContainsFunc(host, invisible) {
			return fmt.Errorf("write it in punycode: %s", ascii)
		}
	}
	if u, parseErr := url.Parse(origin); err == nil && parseErr == nil && u.Port() != "" {
		if _, err := strconv.ParseUint(u.Port(), 10, 16); err != nil {
			return errors.New("write a port from 1 to 65535")
		}
	}
	return err
}

var (
	addressForm = lazyregexp.New(`^(\*|[\pL\pM\pN!#$%&'+/=?^_{|}~.-]*)@[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*\.?$`)
	// A name on Moltbook, or whatever a tool calls its recipient: #support, +15550100, @ana:matrix.example.
	nameForm = lazyregexp.New(`^[#+@!]?[\pL\pN_-]([\pL\pM\pN_.:/+=~-]*[\pL\pM\pN_=-])?$`)

	privateSuffixes = []string{"test", "example", "invalid", "local", "localhost", "internal", "corp", "lan", "home"}
)

func checkContact(entry string) error {
	lower := strings.ToLower(entry)
	suffix, public := publicsuffix.PublicSuffix(lower[strings.LastIndex(lower, ".")+1:])
	switch {
	case !norm.NFKC.IsNormalString(entry):
		return fmt.Errorf("it has full-width letters, or accents apart from their letters: write %q", norm.NFKC.String(entry))
	case addressForm.MatchString(entry) && !strings.HasPrefix(entry, "'") && !strings.HasPrefix(entry, "."):
		return nil
	case !nameForm.MatchString(entry) || strings.Contains(entry, "://") || strings.HasPrefix(lower, "mailto:") ||
		entry[0] == '@' && !strings.Contains(entry, ":"):
		return errors.New("write one bare address, @domain or name, with its domain in punycode")
	case domainForm(entry) == nil && (public || slices.Contains(privateSuffixes, suffix)):
		return fmt.Errorf("for a whole domain, write %q, which also stands for a name with a dot", "@"+entry)
	}
	return nil
}

var toolName = lazyregexp.New(`^[\w-]+__@?[\w.:/-]+$`)

func checkDestination(entry string) error {
	if strings.Contains(entry, "://") {
		return checkOrigin(entry)
	} else if toolName.MatchString(entry) {
		return nil
	} else if err := checkContact(entry); err != nil {
		return fmt.Errorf("%w; an origin begins with https://, and a tool is SERVER__TOOL", err)
	}
	return nil
}

var (
	partOfSegment = lazyregexp.New(`[^/]\*\*|\*\*[^/]`)
	neverInPath   = lazyregexp.New(`^[^/]|//|/\.\.?(/|$)|[?#{}\\]|/:|%([^2]|2[^F5])`)
	neverInFile   = lazyregexp.New(`^$|^[$~][^/]|^\*\*|//|(^|/)\.\.(/|$)|[{}\\]`)
)

// checkRoute refuses what no normalised path has.
func checkRoute(pattern string) error {
	if pattern == "" || neverInPath.MatchString(pattern) || partOfSegment.MatchString(pattern) {
		return errors.New("write a decoded path from its first /, with no query; * is one segment, and ** any number")
	}
	return nil
}

func checkFile(pattern string) error {
	if neverInFile.MatchString(pattern) || partOfSegment.MatchString(pattern) {
		return errors.New("write a name such as *.log, or a path from /, ./ or ~/, with * and /**/ as its only wildcards")
	}
	return nil
}

var capital = lazyregexp.New(`(^|[^\\])\p{Lu}`)

// checkFolded is for a regex on text in lower case.
func checkFolded(pattern string) error {
	_, err := regexp.Compile(pattern)
	if err == nil && capital.MatchString(pattern) && !strings.HasPrefix(pattern, "(?i)") {
		return errors.New("it is matched against text in lower case, so write it in lower case")
	}
	return err
}

func invisible(r rune) bool {
	return r != ' ' && (unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point))
}

// strayCharacters finds the names and keys that would be compared with what an agent sends, and never equal it, because
// of a character that came with a paste. It passes over the lines that have a finding already.
func (s *settings) strayCharacters(known []Finding) (found []Finding) {
	report := func(name string, place []string) {
		problem := ""
		if i := strings.IndexFunc(name, invisible); i >= 0 {
			problem = fmt.Sprintf("%+q has the invisible character %U: type it anew", name, []rune(name[i:])[0])
		} else if name != strings.Trim(name, " ,;") || strings.Contains(name, ", ") {
			problem = fmt.Sprintf("%q has a stray comma, semicolon or space: write each name as an entry of its own", name)
		}
		if problem == "" {
			return
		}
		f := s.at(problem, place...)
		if !slices.ContainsFunc(known, func(k Finding) bool { return k.Line == f.Line }) {
			found = append(found, f)
		}
	}
	var walk func(value any, place []string)
	walk = func(value any, place []string) {
		switch value := value.(type) {
		case string:
			report(value, place)
		case []any:
			for i, element := range value {
				walk(element, append(place, strconv.Itoa(i)))
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				isText := len(place) == 0 && (key == "custom" || key == "patterns") ||
					len(place) == 2 && slices.Contains([]string{"only", "word", "having", "lacking", "asks"}, key)
				if !isText {
					report(key, append(place, key))
					walk(value[key], append(place, key))
				}
			}
		}
	}
	walk(s.value, nil)
	return found
}
