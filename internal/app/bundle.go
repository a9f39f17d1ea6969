package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/config"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/policies"
)

const fetchWithin = time.Minute

var errUnchanged = errors.New("the bundle has not changed")

// WorkingCopy returns the bundle's files, whoever signed them. It is for an author's tools, and no agent acts on it.
func (p *Project) WorkingCopy(ctx context.Context) (fs.FS, error) {
	files, _, err := p.openBundle(ctx, "", "")
	return files, p.aboutBundle(err)
}

// BundleName says where the bundle comes from. Of a URL it leaves out what may be a secret.
func (p *Project) BundleName() string {
	if u, err := url.Parse(p.Bundle); p.bundleIsRemote() && err == nil {
		return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	} else if p.bundleIsRemote() {
		return "(a faulty URL)"
	}
	return cmp.Or(p.Bundle, "(built in)")
}

func (p *Project) bundleIsRemote() bool { return strings.Contains(p.Bundle, "://") }

func (p *Project) aboutBundle(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("bundle %s: %w", p.BundleName(), err)
}

// readBundle verifies and compiles the bundle as it is now. It returns a server's ETag even if that fails.
func (p *Project) readBundle(ctx context.Context, etag string) (*policy.Bundle, string, error) {
	key, err := config.ReadText("bundle_key", p.BundleKey)
	if err != nil {
		return nil, "", err
	}
	files, etag, err := p.openBundle(ctx, key, etag)
	if err != nil {
		return nil, etag, err
	}
	passed := p.passedBundle()
	bundle, err := policy.Reload(ctx, files, passed)
	if err == nil && bundle.Digest() != passed {
		p.notePassed(bundle.Digest())
	}
	return bundle, etag, err
}

func (p *Project) openBundle(ctx context.Context, key, etag string) (fs.FS, string, error) {
	if err := p.CheckStrayRules(); err != nil {
		return nil, "", err
	}
	if p.bundleIsRemote() {
		return p.fetchBundle(ctx, key, etag)
	}
	info, err := os.Stat(p.Bundle)
	_, noProject := os.Stat(filepath.Join(p.Bundle, "writ.yaml"))
	switch {
	case p.Bundle != "" && err != nil:
		return nil, "", fmt.Errorf("%w: name its folder, such as policies, a .tar.gz or a URL", err)
	case key != "" && (p.Bundle == "" || info.IsDir()):
		return nil, "", errors.New("bundle_key is set, so only a signed archive is loaded: " +
			"make one with `writ policy build --signing-key`, and name it as the bundle")
	case p.Bundle == "":
		return policies.FS(), "", nil
	case info.IsDir() && noProject == nil:
		return nil, "", errors.New("this is a project: name the folder of its bundle, such as policies")
	case info.IsDir() && load.IsBundle(os.DirFS(filepath.Join(p.Bundle, ".."))) &&
		(!load.IsBundle(os.DirFS(p.Bundle)) || filepath.Base(p.Bundle) == load.Base):
		return nil, "", errors.New("this is part of a bundle: name the folder above it")
	case info.IsDir():
		return os.DirFS(p.Bundle), "", nil
	}
	archive, err := os.Open(p.Bundle)
	if err != nil {
		return nil, "", err
	}
	defer archive.Close()
	files, err := policy.Unpack(archive, key)
	return files, "", err
}

// CheckStrayRules refuses rules that lie in the project and would not be loaded.
func (p *Project) CheckStrayRules() error {
	if p.File == "" || p.BundleNamed {
		return nil
	}
	if load.IsBundle(os.DirFS(p.Beside("policies"))) && p.Bundle+p.BundleKey == "" {
		return errors.New("the folder policies would not be loaded: write `bundle: policies` in writ.yaml")
	}
	bundle, _ := os.Stat(p.Bundle)
	isBundle := func(folder string) bool {
		info, _ := os.Stat(p.Beside(folder))
		return load.IsBundle(os.DirFS(p.Beside(folder))) || bundle != nil && os.SameFile(info, bundle)
	}
	if isBundle(".") {
		return nil
	}
	return load.StrayBeside(os.DirFS(p.Beside(".")), isBundle)
}

// fetchBundle is no action: the operator names the URL, and no agent has a say in it.
func (p *Project) fetchBundle(ctx context.Context, key, etag string) (fs.FS, string, error) {
	token, err := config.ReadSecret("bundle_token", p.BundleTokenEnv, p.BundleTokenFile)
	if err != nil {
		return nil, "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.Bundle, nil)
	if err != nil || request.URL.User != nil {
		return nil, "", errors.New("write https://HOST/PATH, with a secret in bundle_token_file or bundle_token_env")
	}
	check := func(r *http.Request, earlier []*http.Request) error {
		host := r.URL.Hostname()
		local := host == "localhost" || net.ParseIP(host).IsLoopback()
		if len(earlier) > 5 {
			return errors.New("it is redirected more than five times")
		} else if r.URL.Scheme != "https" && (!local || request.URL.Scheme == "https") && (p.BundleKey == "" || token != "") {
			return errors.New("without TLS, others could change it or read its token: use https, or bundle_key and no token")
		}
		return nil
	}
	if err := check(request, nil); err != nil {
		return nil, "", err
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	request.Header.Set("Accept-Encoding", "identity") // or a server that calls the archive's own gzip an encoding loses it
	response, err := (&http.Client{Timeout: fetchWithin, CheckRedirect: check}).Do(request)
	if err != nil {
		return nil, "", errors.Unwrap(err) // without the URL
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotModified && etag != "" {
		return nil, etag, errUnchanged
	} else if response.StatusCode != http.StatusOK {
		return nil, "", fmt.Errorf("its server answers %d %s: check the URL and its token", response.StatusCode,
			http.StatusText(response.StatusCode))
	}
	files, err := policy.Unpack(response.Body, key)
	if err != nil { // it may only have been cut off, so it is fetched again
		return nil, "", err
	}
	return files, response.Header.Get("ETag"), nil
}
