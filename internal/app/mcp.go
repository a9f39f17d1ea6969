package app

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/mcp"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// toolServers are those of this process. Every engine that it wires shares them.
type toolServers struct {
	mu   sync.Mutex
	pool *mcp.Pool
}

var (
	serverName   = lazyregexp.New(`^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$`)
	variableName = lazyregexp.New(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// Servers returns the MCP servers, and starts none. It reads their secrets once. A faulty one says why when it is used.
func (p *Project) Servers(l *ledger.Ledger) *mcp.Pool {
	p.toolServers.mu.Lock()
	defer p.toolServers.mu.Unlock()
	if p.toolServers.pool != nil {
		return p.toolServers.pool
	}
	r := serverReader{Project: p}
	var all []mcp.Config
	for i, s := range p.MCP.Servers {
		c, err := r.server(s)
		twin := slices.IndexFunc(all, func(c mcp.Config) bool { return strings.EqualFold(c.Name, s.Name) })
		if twin >= 0 {
			all[twin].Fault = fmt.Errorf("%s: two of mcp.servers are named %q: rename one", p.Source, s.Name)
			continue
		}
		if err != nil {
			c.Fault = fmt.Errorf("%s: mcp.servers[%d]: %w", p.Source, i, err)
		}
		all = append(all, c)
	}
	p.toolServers.pool = mcp.New(all, r.secrets, l, p.Log)
	return p.toolServers.pool
}

// EndServers ends those that were started.
func (p *Project) EndServers() {
	p.toolServers.mu.Lock()
	defer p.toolServers.mu.Unlock()
	if p.toolServers.pool != nil {
		p.toolServers.pool.Close()
	}
}

// A serverReader keeps each secret that it reads, also of a server that turns out faulty.
type serverReader struct {
	*Project
	secrets []string
}

func (r *serverReader) server(s config.MCPServer) (mcp.Config, error) {
	c := mcp.Config{Name: s.Name, Command: s.Command, Args: s.Args, Header: http.Header{}, Dialer: r.Dialer}
	var dirErr, timeoutErr, startErr error
	c.Dir, dirErr = filepath.Abs(filepath.Dir(r.File))
	c.Timeout, timeoutErr = config.Span("timeout", s.Timeout)
	c.StartTimeout, startErr = config.Span("start_timeout", s.StartTimeout)
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(s.Command, "~/") {
		c.Command = filepath.Join(home, s.Command[1:])
	} else if filepath.Base(s.Command) != s.Command && s.Command != "" && !filepath.IsAbs(s.Command) {
		c.Command = filepath.Join(c.Dir, s.Command)
	}
	return c, cmp.Or(checkServer(s), dirErr, timeoutErr, startErr, r.environment(s, &c), r.endpoint(s, &c))
}

func checkServer(s config.MCPServer) error {
	given := slices.DeleteFunc([]string{s.Command, s.URL, s.URLEnv, s.URLFile}, func(v string) bool { return v == "" })
	switch {
	case !serverName.MatchString(s.Name) || len(s.Name) > 32:
		return fmt.Errorf("name is %q: write up to 32 letters and digits, with single - or _ between them", s.Name)
	case len(given) != 1:
		return errors.New("give one of command, url, url_file and url_env")
	case s.Command != "" && (len(s.Headers) > 0 || s.CAFile != ""):
		return errors.New("headers and ca_file are for a url: give a command its secrets under env")
	case s.Command != "" && (s.OAuth.IsSet() || s.OAuth.TokenFile != ""):
		return errors.New("oauth is for a url: a command signs in by itself")
	case s.Command == "" && len(s.Args)+len(s.Env) > 0:
		return errors.New("args and env are for a command: give a url its secrets under headers")
	}
	return nil
}

func (r *serverReader) environment(s config.MCPServer, c *mcp.Config) (fault error) {
	for i, v := range s.Env {
		value, err := r.value(v)
		if err == nil && !variableName.MatchString(v.Name) {
			err = errors.New("write it as {name: LOG_LEVEL, value: debug} or {name: TOKEN, secret_file: PATH}")
		}
		c.Env = append(c.Env, v.Name+"="+value)
		if err != nil && fault == nil {
			fault = fmt.Errorf("env[%d]: %w", i, err)
		}
	}
	return fault
}

func (r *serverReader) endpoint(s config.MCPServer, c *mcp.Config) error {
	secret, fault := r.secret("url", s.URLEnv, s.URLFile)
	for i, v := range s.Headers {
		value, err := r.value(v)
		err = cmp.Or(err, egress.CheckHeader(v.Name, value))
		if v.Value != "" && strings.EqualFold(v.Name, "Authorization") {
			err = errors.New("a secret never stands in this file, so write secret_file or secret_env")
		}
		c.Header.Set(v.Name, value)
		if err != nil && fault == nil {
			fault = fmt.Errorf("headers[%d]: %w", i, err)
		}
	}
	c.URL = cmp.Or(s.URL, secret)
	if c.URL == "" || fault != nil {
		return fault
	}
	origin, err := engine.Origin(c.URL) // its error may quote the URL
	if scheme, _, _ := strings.Cut(origin, "://"); err != nil || scheme != "http" && scheme != "https" ||
		strings.Contains(origin, "@") {
		return errors.New("url must be like https://mcp.example.com/mcp, with any password under headers")
	}
	c.Origin = origin
	if c.RootCAs, err = authorities("mcp", s.CAFile, nil); err != nil {
		return err
	}
	return r.signIn(s, c)
}

func (r *serverReader) signIn(s config.MCPServer, c *mcp.Config) error {
	o := s.OAuth
	secret, err := r.secret("oauth.client_secret", o.ClientSecretEnv, o.ClientSecretFile)
	switch hasHeader := c.Header.Get("Authorization") != ""; {
	case hasHeader && o.IsSet():
		return errors.New("give either oauth or the header Authorization")
	case hasHeader || err != nil:
		return err
	case secret != "" && o.ClientID == "":
		return errors.New("oauth has a client secret and no client_id: add that")
	case o.Port < 0 || o.Port > math.MaxUint16:
		return fmt.Errorf("oauth.port is %d: write the port of the redirect URI that you registered", o.Port)
	}
	c.SignIn = oauth.NewServer(oauth.ServerConfig{
		Name: loginName(s.Name), URL: c.URL, Origin: c.Origin, TokenFile: o.TokenFile, RootCAs: c.RootCAs, Dialer: c.Dialer,
		ClientID: o.ClientID, ClientSecret: secret, Scopes: strings.Fields(strings.Join(o.Scopes, " ")), Port: o.Port,
	})
	return nil
}

func (r *serverReader) value(v config.NamedValue) (string, error) {
	secret, err := r.secret("secret", v.SecretEnv, v.SecretFile)
	if secret != "" && v.Value != "" {
		err = errors.New("give either a value or a secret")
	} else if secret != "" && v.Prefix == "" && strings.EqualFold(v.Name, "Authorization") {
		v.Prefix = "Bearer "
	}
	return v.Prefix + v.Value + secret, err
}

func (r *serverReader) secret(key, variable, path string) (string, error) {
	secret, err := config.ReadSecret(key, variable, path)
	if secret != "" {
		r.secrets = append(r.secrets, secret)
	}
	return secret, err
}
