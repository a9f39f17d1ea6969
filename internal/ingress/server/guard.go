package server

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// guard turns away what a page on another site can make a browser send.
func (s *Server) guard(next http.Handler) http.Handler {
	next = http.MaxBytesHandler(next, action.MaxSize)
	crossSite := http.NewCrossOriginProtection()
	if public, err := engine.Origin(s.URL); err == nil {
		_ = crossSite.AddTrustedOrigin(public) // it has that form
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		switch {
		case !s.ownHost(r):
			http.Error(w, "this server does not go by that Host: name it with --url", http.StatusForbidden)
		case !s.ownOrigin(r) || crossSite.Check(r) != nil:
			http.Error(w, "requests from another site are refused", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// ownHost refuses a name that somebody else has pointed at this address. The port is free, for tunnels.
func (s *Server) ownHost(r *http.Request) bool {
	name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	listening, _, _ := net.SplitHostPort(s.Listen)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	switch ip := net.ParseIP(name); {
	case name == "":
		return false
	case name == "localhost", ip.IsLoopback(), local != nil && ip.Equal(local.IP):
		return true
	case strings.EqualFold(name, s.public.Hostname()), strings.EqualFold(name, listening):
		return true
	}
	return s.tls != nil && s.tls.Certificates[0].Leaf.VerifyHostname(name) == nil
}

// ownOrigin holds for reads too, and tells ports apart: other programs on this machine serve pages.
func (s *Server) ownOrigin(r *http.Request) bool {
	claimed := r.Header.Values("Origin")
	if len(claimed) != 1 {
		return len(claimed) == 0
	}
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	origin, err := engine.Origin(claimed[0])
	direct, _ := engine.Origin(scheme + r.Host) // on an error these two are empty, and no origin is
	public, _ := engine.Origin(s.URL)
	return err == nil && (origin == direct || origin == public)
}
