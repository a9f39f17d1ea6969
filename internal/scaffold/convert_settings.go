package scaffold

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/rego/load"
)

// How policies/base/settings.rego lays a setting over its default, by the setting's path.
var (
	replacesWhole = lazyregexp.New(`^/(limits/[^/]+|tools/[^/]+/[^/]+)$`)
	addsTo        = lazyregexp.New(`^/(patterns/(keywords|words|injections)|commands/[^/]+/unless)$`)
)

// convertSettings cuts a full copy's settings down to the grants and to what the user changed.
func (p *Plan) convertSettings(shipped string) error {
	name := settingsFile(p.before)
	var doc yaml.Node
	var was, whole map[string]any
	if err := errors.Join(yaml.Unmarshal([]byte(p.before[name]), &doc), yaml.Unmarshal([]byte(p.before[name]), &whole),
		yaml.Unmarshal([]byte(shipped), &was)); err != nil || whole == nil {
		return errors.Join(fmt.Errorf("%s cannot be read: `writ policy check` says why", name), err)
	}
	delete(was, "agents") // these two have no defaults
	delete(was, "custom")
	root := doc.Content[0]
	expandAliases(root)
	if _, without := prune(root, was, ""); without != nil {
		root.Content = append(root.Content, node("without"), node(without))
	}
	root.Style = 0
	header, _, _ := strings.Cut(p.defaults[load.SettingsFile], "\n\n")
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return err
	}
	delete(p.after, name)
	p.after[load.SettingsFile], p.after[load.DefaultsFile] = header+"\n\n"+text.String(), shipped
	p.note(Step{File: load.SettingsFile, Change: Update, Backup: p.backUp(name, name),
		Why: "it keeps your grants and what you changed"})
	return nil
}

// prune removes from a setting what is as it was shipped. It reports whether anything is left, and what the user took
// out of the lists that add to their defaults.
func prune(mine *yaml.Node, was any, path string) (left bool, without any) {
	var is any
	_ = mine.Decode(&is) // the whole has been decoded
	wasMap, isMap := was.(map[string]any)
	wasList, isList := was.([]any)
	switch {
	case reflect.DeepEqual(is, was):
		return false, nil
	case isList && mine.Kind == yaml.SequenceNode && addsTo.MatchString(path):
		removed := slices.DeleteFunc(slices.Clone(wasList), func(entry any) bool {
			return slices.ContainsFunc(mine.Content, func(n *yaml.Node) bool { return entry == any(n.Value) })
		})
		mine.Content = slices.DeleteFunc(mine.Content, func(n *yaml.Node) bool {
			return slices.Contains(wasList, any(n.Value))
		})
		if len(removed) > 0 {
			without = removed
		}
		return len(mine.Content) > 0, without
	case !isMap || mine.Kind != yaml.MappingNode || replacesWhole.MatchString(path):
		return true, nil
	}
	var kept []*yaml.Node
	removed := map[string]any{}
	for pair := range slices.Chunk(mine.Content, 2) {
		key := pair[0].Value
		left, gone := prune(pair[1], wasMap[key], path+"/"+key)
		if left {
			kept = append(kept, pair...)
		}
		if gone != nil {
			removed[key], without = gone, removed
		}
	}
	has, _ := is.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(wasMap)) {
		if has[key] == nil {
			kept = append(kept, node(key), node(nil))
		}
	}
	mine.Content = kept
	return len(kept) > 0, without
}

// expandAliases copies in what each alias stands for, since its anchor may be pruned.
func expandAliases(n *yaml.Node) {
	if n.Alias != nil {
		*n = *n.Alias
	}
	n.Anchor, n.Content = "", slices.Clone(n.Content)
	for i, child := range n.Content {
		n.Content[i] = new(*child)
		expandAliases(n.Content[i])
	}
}

func node(value any) *yaml.Node {
	n := new(yaml.Node)
	_ = n.Encode(value) // it came from YAML
	return n
}

func settingsFile(files map[string]string) string {
	for _, name := range []string{load.SettingsFile, "settings/data.yml", "settings/data.json"} {
		if _, there := files[name]; there {
			return name
		}
	}
	return ""
}

// changedSettings writes each default that is new or different as a line of YAML, under its full name.
func changedSettings(was, is any, name string) (lines []string) {
	wasMap, wasOne := was.(map[string]any)
	isMap, isOne := is.(map[string]any)
	if reflect.DeepEqual(was, is) || name == ".agents" || name == ".custom" {
		return nil
	} else if !wasOne || !isOne {
		value := node(is)
		value.Style |= yaml.FlowStyle
		text, _ := yaml.Marshal(value) // it came from YAML
		return []string{name[1:] + ": " + strings.TrimSpace(string(text))}
	}
	both := maps.Clone(wasMap)
	maps.Copy(both, isMap)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		lines = append(lines, changedSettings(wasMap[key], isMap[key], name+"."+key)...)
	}
	return lines
}
