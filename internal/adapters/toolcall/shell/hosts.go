package shell

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const maxHosts = 50 // of one part; past that, one more stands for the rest

// A Host is a URL, or a name that could be made one, in a part's words, variables or input.
type Host struct {
	URL      string `json:"url"`
	Origin   string `json:"origin"`             // empty if the host is not known
	Sure     bool   `json:"sure,omitempty"`     // a whole argument is this URL, or the program takes it for a host
	Loopback bool   `json:"loopback,omitempty"` // it is this machine
}

var (
	urlInText = lazyregexp.New("(?i)\\b[a-z][a-z0-9+.-]*://[^\\s<>\"'`)]+")
	sshRemote = lazyregexp.New(`^[\w.-]+@([\w-]+(?:\.[\w-]+)+):(.*)$`)
	bareName  = lazyregexp.New(`(?i)(?:^|[\s=("'])((?:[a-z0-9-]+\.)+([a-z0-9-]+))(:\d+)?([/?][^\s"')]*)?`)
	loopback  = lazyregexp.New(`(?i)^[\w+.-]+://([^/@?#\\]*@)?(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])` +
		`(:(\d+|\$\w*PORT))?([/?#]|$)`)
	hasScheme = lazyregexp.New(`(?i)^[a-z][a-z0-9+.-]*://`)
	httpVerb  = lazyregexp.New(`^[A-Z]+$`)

	// Without a path or a port, a name that ends in another top-level domain is more often a file's, or a name in code.
	plainDomains = "com org net example"
	testDomains  = "example test invalid internal"
	fileEndings  = "md py rs sh zip mov java tf so pl pm cc mk ml am in ps"
	sampleFile   = lazyregexp.New(
		`(?i)\.(env|ya?ml|json|toml|conf|ini|cfg|config|properties)\.example$|^(java|com)\.`)
)

func newHost(url string, sure bool) Host {
	if !hasScheme.MatchString(url) {
		url = "https://" + url
	}
	url = strings.TrimPrefix(url[:min(len(url), maxValue)], "git+")
	h := Host{URL: strings.ToValidUTF8(url, ""), Sure: sure, Loopback: loopback.MatchString(url)}
	scheme, rest, _ := strings.Cut(url, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	h.Origin, _ = engine.Origin(strings.ToLower(scheme) + "://" + rest) // empty on an error, and then on no list
	return h
}

// hostsOf returns the hosts that a command names, and whether they are all that it connects to.
func (p program) hostsOf(args []word, input string, variables []string, dir string) (hosts []Host, addressed bool) {
	options, operands := p.read(args)
	targets := p.targets(operands)
	for _, target := range slices.Concat(targets, values(options, p.reaches)) {
		if !strings.HasPrefix(target.text, "file://") {
			hosts = append(hosts, newHost(target.text, true))
		}
	}
	addressed = len(hosts) > 0 && !p.mayStray(options) && (!p.takesMore || len(operands) == len(targets)) &&
		!slices.ContainsFunc(args, func(w word) bool { return w.splits }) &&
		!slices.ContainsFunc(variables, func(v string) bool { return reroutes(v) })
	if p.hosts == namedHosts || !addressed {
		for _, text := range slices.Concat(texts(args), variables, []string{input}) {
			hosts = append(hosts, hostsIn(text, dir)...)
		}
	}
	seen := map[string]bool{}
	hosts = slices.DeleteFunc(hosts, func(h Host) bool {
		defer func() { seen[h.URL] = true }()
		return seen[h.URL] || p.noHost != nil && p.noHost(h)
	})
	if len(hosts) > maxHosts {
		hosts = append(hosts[:maxHosts], Host{URL: "more hosts", Sure: true})
	}
	return hosts, addressed
}

var (
	reroutes = lazyregexp.New(
		`(?i)^(\w*(proxy|home|wgetrc|rsh)|git_(ssh|config|proxy)\w*|ld_preload|path)=`).MatchString
	moduleHost = lazyregexp.New(`^https://(github\.com|((google\.)?golang|go\.uber)\.org|gopkg\.in|(sigs\.)?k8s\.io)/`)
)

// A bucket is at the user's own cloud.
func isBucket(h Host) bool {
	return strings.HasPrefix(h.URL, "s3://") || strings.HasPrefix(h.URL, "gs://")
}

// A module on a well-known host is a package's name, as one in a registry is.
func isModule(h Host) bool { return !h.Sure && moduleHost.MatchString(h.URL) }

// mayStray reports whether an option could lead to another host. Many programs take the beginning of a long one for it.
func (p program) mayStray(options []option) bool {
	return has(options, p.strays) || slices.ContainsFunc(options, func(o option) bool {
		return len(o.name) > len("--") && !among(p.reaches, o.name) && strings.Contains(p.strays+" "+p.reaches, o.name)
	})
}

// targets returns the operands that a client takes for hosts, each in the form of a URL or a name.
func (p program) targets(operands []word) (targets []word) {
	if p.hosts == firstHost && len(operands) > 1 && httpVerb.MatchString(operands[0].text) {
		operands = operands[1:] // a method, or a type of record
	}
	for i, w := range operands {
		remote := remoteFile.FindString(w.text)
		_, host, _ := strings.Cut("@"+w.text, "@")
		switch {
		case p.hosts == namedHosts, i > 0 && (p.hosts == firstHost || p.hosts == repository) && !strings.HasPrefix(host, "@"):
		case hasScheme.MatchString(w.text), p.hosts == everyHost:
			targets = append(targets, w)
		case p.hosts == firstHost && strings.HasPrefix(host, ":"): // as HTTPie has it
			targets = append(targets, w.with("localhost"+host))
		case p.hosts == firstHost:
			targets = append(targets, w.with(host[strings.LastIndex(host, "@")+1:]))
		case remote != "":
			host = remote[strings.LastIndex(remote, "@")+1 : len(remote)-1]
			targets = append(targets, w.with(host+"/"+strings.TrimLeft(w.text[len(remote):], ":/")))
		case w.unknown && p.hosts == remoteFiles && !strings.Contains(w.text, "/"):
			targets = append(targets, w)
		}
	}
	return targets
}

// hostsIn finds the URLs in a text, and the names that can hardly be anything but a host's.
func hostsIn(text, dir string) (hosts []Host) {
	if !strings.ContainsAny(text, ".:") {
		return nil
	}
	whole := text
	if name, value, assigns := strings.Cut(text, "="); assigns && !strings.Contains(name, "/") {
		whole = value
	}
	if m := sshRemote.FindStringSubmatch(whole); m != nil {
		return []Host{newHost(m[1]+"/"+m[2], true)}
	}
	for _, url := range urlInText.FindAllString(text, maxHosts+1) {
		if h := newHost(strings.TrimRight(url, ".,;:"), strings.HasPrefix(whole, url)); !isLocalURL(h.URL) {
			hosts = append(hosts, h)
		}
	}
	for _, m := range bareName.FindAllStringSubmatch(text, maxWords) {
		if !isHostName(m[1], m[2], m[3]+m[4] != "", m[1] == text) {
			continue
		} else if _, err := os.Lstat(filepath.Join(dir, m[1])); err != nil {
			hosts = append(hosts, newHost(m[1]+m[3]+m[4], false))
		}
	}
	return hosts
}

var isLocalURL = lazyregexp.New(`(?i)^(file|unix|sqlite\w*)://`).MatchString

func isHostName(name, ending string, hasMore, alone bool) bool {
	if _, err := netip.ParseAddr(name); err == nil {
		return hasMore || alone // or else it may be a version
	} else if !hasMore {
		return among(plainDomains, ending) && !sampleFile.MatchString(name) || strings.HasPrefix(name, "www.")
	}
	ending = strings.ToLower(ending)
	_, public := publicsuffix.PublicSuffix("x." + ending)
	return among(testDomains, ending) || public && !among(fileEndings, ending)
}

// URLs returns those that surely are a host's, in all the parts.
func (c *Command) URLs() (urls []string) {
	for _, part := range c.Parts {
		for _, h := range part.Hosts {
			if h.Sure && !h.Loopback {
				urls = append(urls, h.URL)
			}
		}
	}
	return urls
}
