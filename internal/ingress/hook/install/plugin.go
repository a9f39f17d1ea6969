package install

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/writ-engine/writ/docs/examples/openclaw"
	"github.com/writ-engine/writ/internal/ingress/hook"
)

const (
	pluginID    = "writ"
	commandFile = "command.json" // beside the plugin, which then runs that in place of calling the API
)

type pluginCommand struct {
	Words   []string `json:"words"`
	Timeout int64    `json:"timeout"` // milliseconds
}

func (h Home) pluginFile(host hook.Host, name string) string {
	return h.path(host, filepath.Join("extensions", pluginID, name))
}

func pluginFiles() map[string][]byte {
	files := map[string][]byte{}
	listed, _ := openclaw.Plugin.ReadDir(".") // they are embedded
	for _, f := range listed {
		files[f.Name()], _ = openclaw.Plugin.ReadFile(f.Name())
	}
	return files
}

// planPlugin puts the plugin where OpenClaw finds it by itself, and enables it.
func planPlugin(host hook.Host, home Home, run *Command) ([]*file, error) {
	settings, d, err := home.openDocument(host, home.File(host))
	if err != nil {
		return nil, err
	}
	texts := map[string][]byte{}
	if run != nil {
		texts = pluginFiles()
		texts[commandFile] = []byte(encode(pluginCommand{run.Words, run.patience().Milliseconds()}, "", "  ") + "\n")
		enablePlugin(d)
	} else {
		disablePlugin(d)
	}
	if d.err != nil {
		return nil, fmt.Errorf("%s: %w", settings.name, d.err)
	}
	d.saveTo(settings)
	var files []*file
	for _, name := range []string{commandFile, "index.ts", "package.json", "openclaw.plugin.json"} {
		f, err := home.open(home.pluginFile(host, name))
		if err != nil {
			return nil, err
		}
		f.text, files = texts[name], append(files, f)
	}
	if files = append(files, settings); run == nil { // the settings never name a plugin that is not there
		slices.Reverse(files)
	}
	return files, nil
}

func enablePlugin(d *document) {
	if enabled := []string{"plugins", "entries", pluginID, "enabled"}; d.root.at(enabled...).value() != true {
		d.set(true, enabled...)
	}
	if len(d.root.at("plugins", "allow").members()) > 0 && listed(d, "allow") == nil { // an empty list allows all
		d.push(pluginID, "plugins", "allow")
	}
}

func disablePlugin(d *document) {
	if entry := d.root.at("plugins", "entries", pluginID); entry != nil {
		d.remove(entry)
	}
	// To take out the list's last entry would allow every plugin.
	if allowed := listed(d, "allow"); allowed != nil && len(allowed.parent.children) > 1 {
		d.remove(allowed)
	}
}

func listed(d *document, list string) *node {
	for _, n := range d.root.at("plugins", list).members() {
		if n.text() == pluginID {
			return n
		}
	}
	return nil
}
