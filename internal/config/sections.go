package config

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
)

type credential struct {
	Origin, Header, Prefix string
	User                   string // for the Basic scheme, whose password the secret then is
	SandboxEnv             string `mapstructure:"sandbox_env"`
	SecretEnv              string `mapstructure:"secret_env"`
	SecretFile             string `mapstructure:"secret_file" file:"secrets"`
}

type proxySection struct {
	Upstream, User string
	PasswordEnv    string `mapstructure:"password_env"`
	PasswordFile   string `mapstructure:"password_file" file:"secrets"`
	CAFile         string `mapstructure:"ca_file" file:"configuration"`
}

type promptsSection struct {
	Drafter, Judge string `file:"configuration"`
}

type mailSection struct {
	Address       string
	Inbox, Outbox string `file:"state,live"`
	Owner         []string
	Contacts      []string `file:"configuration"`
	Receiver      string
	ReceiverName  string `mapstructure:"receiver_name"`

	PasswordEnv        string `mapstructure:"password_env"`
	PasswordFile       string `mapstructure:"password_file" file:"secrets"`
	OutboxPasswordEnv  string `mapstructure:"outbox_password_env"`
	OutboxPasswordFile string `mapstructure:"outbox_password_file" file:"secrets"`
	OAuth              OAuth
	CAFile             string `mapstructure:"ca_file" file:"configuration"`
	TLSName            string `mapstructure:"tls_name"`
	Sent, Recheck      string

	OwnerName                 string `mapstructure:"owner_name"`
	Signature, Language, Tone string
}

// InboxHost returns the host of an IMAP inbox, or "" for a Maildir.
func (c *Config) InboxHost() string {
	u, err := url.Parse(c.Mail.Inbox)
	if err != nil || !strings.Contains(c.Mail.Inbox, "://") {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

// OAuth says how a section signs in.
type OAuth struct {
	Provider, Tenant string
	ClientID         string `mapstructure:"client_id"`
	ClientSecretEnv  string `mapstructure:"client_secret_env"`
	ClientSecretFile string `mapstructure:"client_secret_file" file:"secrets"`
	TokenFile        string `mapstructure:"token_file" file:"secrets,live"`
	AuthURL          string `mapstructure:"auth_url"`
	TokenURL         string `mapstructure:"token_url"`
	Scopes           []string
}

// IsSet reports whether the section signs in this way. It leaves out TokenFile, which has a default.
func (o OAuth) IsSet() bool {
	return o.Provider+o.Tenant+o.ClientID+o.ClientSecretEnv+o.ClientSecretFile+o.AuthURL+o.TokenURL != "" ||
		len(o.Scopes) > 0
}

type calendarSection struct {
	Sources  []calendarSource
	Timezone string
	MaxAge   string `mapstructure:"max_age"`
	CAFile   string `mapstructure:"ca_file" file:"configuration"`
	OAuth    OAuth
}

// A calendarSource that is written as a plain text is its File.
type calendarSource struct {
	File         string `file:"configuration,live"`
	URLEnv       string `mapstructure:"url_env"`
	URLFile      string `mapstructure:"url_file" file:"secrets"`
	CalDAV, User string
	PasswordEnv  string `mapstructure:"password_env"`
	PasswordFile string `mapstructure:"password_file" file:"secrets"`
	Google       string
	APIURL       string `mapstructure:"api_url"`
}

// HasCalendar reports whether the project names a calendar.
func (c *Config) HasCalendar() bool { return len(c.Calendar.Sources) > 0 }

// Zone returns the owner's time zone, which is this machine's unless the project names one.
func (c *Config) Zone() (*time.Location, error) {
	if c.Calendar.Timezone == "" {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(c.Calendar.Timezone)
	if err != nil {
		return nil, fmt.Errorf("calendar.timezone is %q: write a name such as Europe/Berlin, in that letter case",
			c.Calendar.Timezone)
	}
	return zone, nil
}

// HasSearch reports whether the project names a search server.
func (c *Config) HasSearch() bool { return c.Search.URL != "" }

// MoltbookKeyVariable beats the key file.
const MoltbookKeyVariable = "MOLTBOOK_API_KEY"

type moltbookSection struct {
	URL     string
	KeyFile string `mapstructure:"key_file" file:"secrets"`

	Persona, Topics, Submolts, Templates string `file:"configuration"` // an absent one is the built-in

	RoundEvery        string `mapstructure:"round_every"`
	PostEvery         string `mapstructure:"post_every"`
	Relevance         *float64
	FamiliarRelevance *float64 `mapstructure:"familiar_relevance"`
}

// DefaultListen is where the console listens unless it is told otherwise.
const DefaultListen = "127.0.0.1:8377"

type consoleSection struct {
	Listen      string
	URL         string // at which a browser reaches it, if that is not where it listens
	CertFile    string `mapstructure:"cert_file" file:"configuration"`
	KeyFile     string `mapstructure:"key_file" file:"secrets"`
	BehindProxy bool   `mapstructure:"behind_proxy"`
	OIDC        oidcSection
}

type oidcSection struct {
	Issuer           string
	ClientID         string `mapstructure:"client_id"`
	ClientSecretFile string `mapstructure:"client_secret_file" file:"secrets"`
	ClientSecretEnv  string `mapstructure:"client_secret_env"`
	CAFile           string `mapstructure:"ca_file" file:"configuration"`
}

// HasOIDC reports whether people sign in to the console through an identity provider.
func (c *Config) HasOIDC() bool { return c.Console.OIDC != oidcSection{} }

// ConsoleURL is the start of every link to the console, without a slash at its end.
func (c *Config) ConsoleURL() string {
	scheme := "http://"
	if c.Console.CertFile != "" {
		scheme = "https://"
	}
	address := cmp.Or(c.Console.Listen, DefaultListen)
	if host, port, err := net.SplitHostPort(address); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		address = "localhost:" + port
	}
	return strings.TrimRight(cmp.Or(c.Console.URL, scheme+address), "/")
}

type noticesSection struct {
	Format    string
	URLEnv    string `mapstructure:"url_env"`
	URLFile   string `mapstructure:"url_file" file:"secrets"`
	TokenEnv  string `mapstructure:"token_env"`
	TokenFile string `mapstructure:"token_file" file:"secrets"`
	CAFile    string `mapstructure:"ca_file" file:"configuration"`
}

// HasNotices reports whether the project has a section for notices.
func (c *Config) HasNotices() bool { return c.Webhook != noticesSection{} }

type mcpSection struct{ Servers []MCPServer }

// An MCPServer is a command or a URL.
type MCPServer struct {
	Name, Command string
	Args          []string
	Env           []NamedValue

	URL     string
	URLEnv  string `mapstructure:"url_env"`
	URLFile string `mapstructure:"url_file" file:"secrets"`
	Headers []NamedValue
	CAFile  string `mapstructure:"ca_file" file:"configuration"`
	OAuth   ServerOAuth

	Timeout      string
	StartTimeout string `mapstructure:"start_timeout"`
}

// ServerOAuth is what a sign-in to an MCP server cannot find out by itself.
type ServerOAuth struct {
	ClientID         string `mapstructure:"client_id"`
	ClientSecretEnv  string `mapstructure:"client_secret_env"`
	ClientSecretFile string `mapstructure:"client_secret_file" file:"secrets"`
	TokenFile        string `mapstructure:"token_file" file:"secrets,live"`
	Scopes           []string
	Port             int
}

// IsSet leaves out TokenFile, which has a default.
func (o ServerOAuth) IsSet() bool {
	return o.ClientID+o.ClientSecretEnv+o.ClientSecretFile != "" || len(o.Scopes) > 0 || o.Port != 0
}

// A NamedValue is a variable or a header. They are lists, since viper would put a map's keys in lower case.
type NamedValue struct {
	Name, Value, Prefix string
	SecretEnv           string `mapstructure:"secret_env"`
	SecretFile          string `mapstructure:"secret_file" file:"secrets"`
}

// Span reads a length of time as the settings write it. An empty text is zero.
func Span(key, text string) (time.Duration, error) {
	length, err := time.ParseDuration(text)
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		length = time.Duration(days) * 24 * time.Hour
	}
	if text != "" && (err != nil || length < time.Second) {
		return 0, fmt.Errorf("%s is %q: write a length of time such as 90s, 15m, 24h or 7d", key, text)
	}
	return length, nil
}
