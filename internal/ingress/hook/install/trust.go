package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// Codex skips a hook, and says nothing, unless hooks.state in its config.toml has the hook's hash under its key.

var wordStart = lazyregexp.New(`\B[A-Z]`)

func (e entry) label() string { return strings.ToLower(wordStart.ReplaceAllString(e.event, "_$0")) }

// trustKey names a hook by its place, so the key changes when a hook before it goes.
func (h Home) trustKey(host hook.Host, e entry) string {
	s, name := host.Settings, h.File(host)
	if h.Mount != "" {
		name = filepath.Join(h.Mount, strings.TrimPrefix(name, h.Dir))
	} else if h.getenv(s.FolderVariable) != "" { // only then does Codex follow links
		name = filepath.Join(resolve(filepath.Dir(name), 0), s.File)
	}
	return fmt.Sprintf("%s:%s:%d:%d", name, e.label(), e.inEvent, e.index)
}

// hash is of the hook alone in its group, with its defaults, as JSON with sorted keys.
func (e entry) hash() string {
	handler := map[string]any{"timeout": 600, "async": false}
	for _, key := range []string{"type", "command", "timeout", "async", "statusMessage"} {
		if value := e.handler.at(key).value(); value != nil {
			handler[key] = value
		}
	}
	identity := map[string]any{"event_name": e.label(), "hooks": []any{handler}}
	if matcher := e.group.at("matcher").value(); matcher != nil {
		identity["matcher"] = matcher
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(encode(identity, "", ""))))
}

// planTrust trusts the hooks of Writ's that there are after an edit, and lets the others keep what trust they had.
func planTrust(host hook.Host, home Home, before, after []entry) (*file, error) {
	f, settings, err := home.openTOML(home.path(host, host.Settings.TrustFile))
	if err != nil {
		return nil, err
	}
	state := hookState(settings)
	moves, added := map[string]string{}, map[string]string{} // the first by old key, with "" for none
	var others []string
	for _, e := range after {
		key := home.trustKey(host, e)
		if moves[key] = ""; e.writs {
			added[key] = e.hash()
		} else {
			others = append(others, key)
		}
	}
	for _, e := range before {
		key := home.trustKey(host, e)
		if moves[key] = ""; !e.writs {
			moves[key], others = others[0], others[1:]
		}
	}
	wanted := map[string]any{}
	for key, value := range state {
		if to, moved := moves[key]; !moved {
			wanted[key] = value
		} else if to != "" {
			wanted[to] = value
		}
	}
	for key, hash := range added {
		wanted[key] = map[string]any{"trusted_hash": hash}
	}
	if reflect.DeepEqual(state, wanted) {
		return f, nil
	}
	f.text = addHashes(moveKeys(f.was, moves), added)

	var result map[string]any
	if toml.Unmarshal(f.text, &result) != nil || !reflect.DeepEqual(hookState(result), wanted) {
		return nil, fmt.Errorf(`%s: Writ can edit hooks.state only as tables, such as [hooks.state."KEY"]`, f.name)
	}
	return f, nil
}

func (h Home) openTOML(name string) (f *file, settings map[string]any, err error) {
	if f, err = h.open(name); err != nil {
		return nil, nil, err
	}
	if err = toml.Unmarshal(f.was, &settings); err == nil {
		return f, settings, nil
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return nil, nil, fmt.Errorf("%s: line %d is not valid: %w", name, line, err)
	}
	return nil, nil, fmt.Errorf("%s: %w", name, err)
}

func hookState(settings map[string]any) map[string]any {
	if state, ok := lookUp(settings, "hooks", "state").(map[string]any); ok {
		return state
	}
	return map[string]any{}
}

func lookUp(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// moveKeys renames keys of hooks.state in valid TOML, and takes out the lines of those that move to "".
func moveKeys(source []byte, moves map[string]string) []byte {
	var p unstable.Parser
	var table []string
	text, copied := []byte{}, 0
	for p.Reset(source); p.NextExpression(); {
		expression := p.Expression()
		isHeader := expression.Kind != unstable.KeyValue
		if isHeader {
			table = nil
		}
		path := slices.Clone(table)
		var place int
		var key unstable.Range // of the hook's key, if it stands in this line
		for parts := expression.Key(); parts.Next(); {
			path, place = append(path, string(parts.Node().Data)), int(parts.Node().Raw.Offset)
			if len(path) == 3 {
				key = parts.Node().Raw
			}
		}
		if isHeader {
			table = path
		}
		if len(path) < 3 || path[0] != "hooks" || path[1] != "state" {
			continue
		}
		switch to, moved := moves[path[2]]; {
		case moved && to == "":
			text = append(text, source[copied:bytes.LastIndexByte(source[:place], '\n')+1]...)
			if isHeader && bytes.HasSuffix(text, []byte("\n\n")) {
				text = text[:len(text)-1]
			}
			rest, _, _ := bytes.Cut(source[place:], []byte("\n"))
			copied = min(place+len(rest)+1, len(source))
		case moved && to != path[2] && key.Length > 0:
			text = append(append(text, source[copied:key.Offset]...), encode(to, "", "")...)
			copied = int(key.Offset + key.Length)
		}
	}
	return append(text, source[copied:]...)
}

func addHashes(text []byte, hashes map[string]string) []byte {
	for _, key := range slices.Sorted(maps.Keys(hashes)) {
		if len(text) > 0 {
			text = append(bytes.TrimSuffix(text, []byte("\n")), "\n\n"...)
		}
		text = fmt.Appendf(text, "[hooks.state.%s]\ntrusted_hash = %q\n", encode(key, "", ""), hashes[key])
	}
	return text
}
