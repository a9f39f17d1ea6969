// Package app reads writ.yaml and wires an engine from it. A section is checked when it is used, so that a fault
// in one keeps no other from working. Start with [Load].
package app

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/viper"
	"go.uber.org/zap"
	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/adapters/search"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
)

// config is writ.yaml.
type config struct {
	Bundle          string
	BundleKey       string `mapstructure:"bundle_key"`
	BundlePoll      string `mapstructure:"bundle_poll"`
	BundleTokenFile string `mapstructure:"bundle_token_file"`
	BundleTokenEnv  string `mapstructure:"bundle_token_env"`

	Ledger             string
	LedgerPasswordFile string `mapstructure:"ledger_password_file"`
	LedgerPasswordEnv  string `mapstructure:"ledger_password_env"`

	Agents      map[string]struct{ Autonomy string }
	Credentials []credential
	Model       model.Config
	Mail        mailSection
	Calendar    calendarSection
	Search      search.Config
	Prompts     struct{ Drafter, Judge string }
	Moltbook    moltbookSection
	Console     consoleSection
	Webhook     noticesSection `mapstructure:"notices"`
	MCP         mcpSection
}

// Operator is the agent as which a person's own commands act.
const Operator = "operator"

// Options are the flags that beat the environment and the file.
type Options struct {
	Config, Bundle string
	Tier           engine.Tier
	NoEnv          bool // ignore WRIT_*, OLLAMA_BASE_URL and MOLTBOOK_API_KEY
	// Lenient, if set, is told of a faulty key in place of an error. Only the ledger's keys can then be relied on.
	Lenient func(error)
}

// A Project is a loaded writ.yaml.
type Project struct {
	Now    func() time.Time
	Dialer egress.Dialer
	Person *oauth.Person // who is there to sign in; with nobody, there is no kind oauth.login
	Log    *zap.Logger

	OnlyLooks bool       // the command acts on no bundle, and so records no change of it
	Rollback  bool       // the operator accepts a signed bundle that is older than the last
	Act       ledger.Act // who records a change

	config
	inForce     inForce
	file        string
	source      string // for errors: the file, and the variables that beat it
	tier        engine.Tier
	viper       *viper.Viper
	document    *yaml.Node
	bundleNamed bool // by a flag or a variable, in place of the project's

	moltbookKey string // from the environment
	toolServers toolServers
	wired       atomic.Pointer[Wiring] // the latest
}

// Agent names may hold dots, so viper must not split keys there.
const delimiter = "::"

// Load reads the configuration.
func Load(o Options) (*Project, error) {
	v := viper.NewWithOptions(viper.KeyDelimiter(delimiter), viper.ExperimentalBindStruct(),
		viper.EnvKeyReplacer(strings.NewReplacer(delimiter, "_", "-", "_")))
	v.SetDefault("ledger", "state/writ.db")
	file := o.Config
	if !o.NoEnv {
		v.SetEnvPrefix("WRIT")
		v.AutomaticEnv()
		v.MustBindEnv("model"+delimiter+"url", "OLLAMA_BASE_URL")
		if file == "" {
			file = os.Getenv("WRIT_CONFIG")
		}
	}
	if file == "" {
		file = "writ.yaml"
	}
	data, err := os.ReadFile(file) //nolint:gosec // the operator names the file
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s: run `writ init`, or name the file with --config", file)
	}
	p := &Project{Now: time.Now, Log: zap.NewNop(), file: file, source: file, tier: o.Tier, viper: v}
	documentErr := p.readDocument(string(data))
	data = asWritten(data)
	v.SetConfigType("yaml")
	if err := cmp.Or(err, v.ReadConfig(bytes.NewReader(data))); err != nil {
		return nil, cmp.Or(documentErr, fmt.Errorf("%s: %w", file, err))
	}
	if names := overrides(); !o.NoEnv && len(names) > 0 {
		p.source += " (with " + strings.Join(names, ", ") + ")"
	}
	keysErr := p.aboutKeys(cmp.Or(v.UnmarshalExact(&p.config, shortForms), checkEmptyKeys(data)))
	if keysErr != nil {
		p.Ledger = v.GetString("ledger")
		p.LedgerPasswordFile, p.LedgerPasswordEnv = v.GetString("ledger_password_file"), v.GetString("ledger_password_env")
	}
	if err := cmp.Or(documentErr, keysErr, p.resolvePaths(o.NoEnv)); err != nil && o.Lenient == nil {
		return nil, err
	} else if err != nil {
		o.Lenient(err)
	}
	if !o.NoEnv {
		p.moltbookKey = strings.TrimSpace(os.Getenv(MoltbookKeyVariable))
	}
	p.bundleNamed = o.Bundle != "" || !o.NoEnv && os.Getenv("WRIT_BUNDLE") != ""
	if o.Bundle != "" {
		p.Bundle = o.Bundle
	}
	return p, nil
}

// aboutKeys adds the way out to a decoder's error.
func (p *Project) aboutKeys(err error) error {
	if err == nil {
		return nil
	}
	fault, wayOut := inFileTerms(err), "docs/configuration.md lists the keys"
	if key := secretKey.FindStringSubmatch(fault); key != nil {
		wayOut = fmt.Sprintf("a secret never stands in this file, so write %[1]s_file or %[1]s_env", key[1]+key[2])
	} else if moltbookKey.MatchString(fault) {
		wayOut = "a secret never stands in this file, so write key_file, or set " + MoltbookKeyVariable
	}
	return fmt.Errorf("%s: %s: %s", p.source, fault, wayOut)
}

// shortForms reads a text as a list, split at its commas, or as a calendar's file, where the key wants one of those.
var shortForms = viper.DecodeHook(func(_, to reflect.Type, value any) (any, error) {
	switch text, isText := value.(string); {
	case isText && to == reflect.TypeFor[source]():
		return source{File: text}, nil
	case isText && to.Kind() == reflect.Slice:
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' }), nil
	}
	return value, nil
})

// checkEmptyKeys finds the unknown keys that viper drops because they have no value. It keeps them inside a list.
func checkEmptyKeys(data []byte) error {
	var whole any
	if err := yaml.Unmarshal(data, &whole); err != nil {
		return err
	}
	v := viper.New()
	v.Set("file", []any{whole})
	return v.UnmarshalExact(new(struct{ File []config }), shortForms)
}

// overrides names the variables that may beat the file, so that nobody searches the file for a fault in one of them.
func overrides() (names []string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if value != "" && name != "WRIT_CONFIG" && (strings.HasPrefix(name, "WRIT_") || name == "OLLAMA_BASE_URL") {
			names = append(names, name)
		}
	}
	return names
}

var (
	fieldPath = regexp.MustCompile(`(?m)^'[^']*'`)
	secretKey = regexp.MustCompile(`invalid keys: (?:\w+, )*((?:outbox_|ledger_)?password|secret|client_secret)\b|` +
		`notices has invalid keys: (?:\w+, )*(url|token)\b`)

	moltbookKey = regexp.MustCompile(`moltbook has invalid keys: (?:\w+, )*(api_)?key\b`)
)

// inFileTerms puts a decoder's error on one line, with the file's keys in place of Go's field names.
func inFileTerms(err error) string {
	text := fieldPath.ReplaceAllStringFunc(cmp.Or(errors.Unwrap(err), err).Error(), func(path string) string {
		path = strings.ToLower(strings.Trim(path, "'"))
		if path == "" || path == "project.config" || path == "file[0]" {
			return "the top level"
		}
		return strings.TrimPrefix(path, "file[0].")
	})
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", "; ")
}

// SettingsPath returns the file in which a person changes the settings.
func (p *Project) SettingsPath() string {
	return filepath.Join(cmp.Or(p.Bundle, "policies"), "settings", "data.yaml")
}

// Tier returns the tier that an agent asks for.
func (p *Project) Tier(agent string) (engine.Tier, error) {
	if p.tier != "" {
		return p.tier, nil
	}
	name := p.viper.GetString(strings.Join([]string{"agents", agent, "autonomy"}, delimiter))
	switch tier := engine.Tier(strings.ToLower(name)); tier {
	case "":
		return engine.Approve, nil
	case engine.Approve, engine.Guarded, engine.Auto:
		return tier, nil
	}
	return "", fmt.Errorf("%s: agents.%s.autonomy is %q: write approve, guarded or auto", p.source, agent, name)
}

// AgentNames returns the agents that writ.yaml names.
func (p *Project) AgentNames() []string {
	return slices.Sorted(maps.Keys(p.Agents))
}
