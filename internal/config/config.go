// Package config reads writ.yaml, lists the files that it names, and reads the secrets in them. It refuses a key that
// it does not know, and leaves it to whoever uses a section to check its values. Start with [Load].
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/adapters/search"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A Config is a loaded writ.yaml, under the flags and variables that beat it.
type Config struct {
	keys
	File        string
	Source      string      // for errors: the file, and the variables that beat it
	TierFlag    engine.Tier // if a flag asks for one
	BundleNamed bool        // by a flag or a variable, in place of the project's
	MoltbookKey string      // from the environment
	Text        string      // of the file, as it was loaded

	viper    *viper.Viper
	document *yaml.Node
}

// keys are those of writ.yaml. One that names a file or folder has the tag file, which [keys.files] reads.
type keys struct {
	Bundle          string `file:"policy,live"`
	BundleKey       string `mapstructure:"bundle_key" file:"configuration"`
	BundlePoll      string `mapstructure:"bundle_poll"`
	BundleTokenFile string `mapstructure:"bundle_token_file" file:"secrets"`
	BundleTokenEnv  string `mapstructure:"bundle_token_env"`

	Ledger             string `file:"state,live"`
	LedgerPasswordFile string `mapstructure:"ledger_password_file" file:"secrets"`
	LedgerPasswordEnv  string `mapstructure:"ledger_password_env"`
	CheckpointKeyFile  string `mapstructure:"checkpoint_key_file" file:"secrets,live"`

	Agents      map[string]*Agent
	Credentials []credential
	Model       model.Config
	Mail        mailSection
	Calendar    calendarSection
	Search      search.Config
	Prompts     promptsSection
	Moltbook    moltbookSection
	Console     consoleSection
	Webhook     noticesSection `mapstructure:"notices"`
	MCP         mcpSection
	Proxy       proxySection
}

// Options are the flags that beat the environment and the file.
type Options struct {
	Config, Bundle string
	Tier           engine.Tier
	NoEnv          bool // ignore WRIT_*, OLLAMA_BASE_URL and MOLTBOOK_API_KEY
	// Lenient, if set, is told of a faulty key in place of an error. Only the ledger's keys can then be relied on.
	Lenient func(error)
}

// Agent names may hold dots, so viper must not split keys there.
const delimiter = "::"

// Load reads the configuration.
func Load(o Options) (*Config, error) {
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
	c := &Config{File: file, Source: file, TierFlag: o.Tier, Text: string(data), viper: v}
	documentErr := c.readDocument(string(data))
	data = asWritten(data)
	v.SetConfigType("yaml")
	if err := cmp.Or(err, v.ReadConfig(bytes.NewReader(data))); err != nil {
		return nil, cmp.Or(documentErr, fmt.Errorf("%s: %w", file, err))
	}
	if names := overrides(); !o.NoEnv && len(names) > 0 {
		c.Source += " (with " + strings.Join(names, ", ") + ")"
	}
	keysErr := c.aboutKeys(cmp.Or(v.UnmarshalExact(&c.keys, shortForms), checkEmptyKeys(data)))
	if keysErr != nil {
		c.Ledger = v.GetString("ledger")
		c.LedgerPasswordFile, c.LedgerPasswordEnv = v.GetString("ledger_password_file"), v.GetString("ledger_password_env")
	}
	if err := cmp.Or(documentErr, keysErr, c.resolvePaths(o.NoEnv)); err != nil && o.Lenient == nil {
		return nil, err
	} else if err != nil {
		o.Lenient(err)
	}
	if !o.NoEnv {
		c.MoltbookKey = strings.TrimSpace(os.Getenv(MoltbookKeyVariable))
	}
	c.BundleNamed = o.Bundle != "" || !o.NoEnv && os.Getenv("WRIT_BUNDLE") != ""
	if o.Bundle != "" {
		c.Bundle = o.Bundle
	}
	return c, nil
}

// aboutKeys adds the way out to a decoder's error.
func (c *Config) aboutKeys(err error) error {
	if err == nil {
		return nil
	}
	fault, wayOut := inFileTerms(err), "docs/reference/configuration.md lists the keys"
	if key := secretKey.FindStringSubmatch(fault); key != nil {
		wayOut = fmt.Sprintf("a secret never stands in this file, so write %[1]s_file or %[1]s_env", key[1]+key[2])
	} else if moltbookKey.MatchString(fault) {
		wayOut = "a secret never stands in this file, so write key_file, or set " + MoltbookKeyVariable
	}
	return fmt.Errorf("%s: %s: %s", c.Source, fault, wayOut)
}

// shortForms reads a text as a list, split at its commas, or as a calendar's file, where the key wants one of those.
var shortForms = viper.DecodeHook(func(_, to reflect.Type, value any) (any, error) {
	switch text, isText := value.(string); {
	case isText && to == reflect.TypeFor[calendarSource]():
		return calendarSource{File: text}, nil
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
	return v.UnmarshalExact(new(struct{ File []keys }), shortForms)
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
	fieldPath = lazyregexp.New(`(?m)^'[^']*'`)
	secretKey = lazyregexp.New(`invalid keys: (?:\w+, )*((?:outbox_|ledger_)?password|secret|client_secret)\b|` +
		`notices has invalid keys: (?:\w+, )*(url|token)\b`)

	moltbookKey = lazyregexp.New(`moltbook has invalid keys: (?:\w+, )*(api_)?key\b`)
)

// inFileTerms puts a decoder's error on one line, with the file's keys in place of Go's field names.
func inFileTerms(err error) string {
	text := fieldPath.ReplaceAllStringFunc(cmp.Or(errors.Unwrap(err), err).Error(), func(path string) string {
		path = strings.ToLower(strings.Trim(path, "'"))
		if path == "" || path == "config.keys" || path == "file[0]" {
			return "the top level"
		}
		return strings.TrimPrefix(path, "file[0].")
	})
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", "; ")
}

// Tier returns the tier that an agent asks for.
func (c *Config) Tier(agent string) (engine.Tier, error) {
	if c.TierFlag != "" {
		return c.TierFlag, nil
	}
	name := c.viper.GetString(strings.Join([]string{"agents", agent, "autonomy"}, delimiter))
	switch tier := engine.Tier(strings.ToLower(name)); tier {
	case "":
		return engine.Approve, nil
	case engine.Approve, engine.Guarded, engine.Auto:
		return tier, nil
	}
	return "", fmt.Errorf("%s: agents.%s.autonomy is %q: write approve, guarded or auto", c.Source, agent, name)
}

// AgentNames returns the agents that writ.yaml names.
func (c *Config) AgentNames() []string {
	return slices.Sorted(maps.Keys(c.Agents))
}
