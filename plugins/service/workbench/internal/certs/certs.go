// Package certs gives the server its certificate: a given pair, or one from an authority that can vouch for little but this machine.
package certs

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// recheck is how soon a renewed pair, or a new address of this machine, is noticed.
const recheck = time.Minute

// Source has the current certificate.
type Source struct {
	load func() (*tls.Certificate, error)
	log  *slog.Logger
	// authority is nil with a given pair.
	authority *authority

	mu      sync.Mutex
	current *tls.Certificate
	loaded  time.Time
}

// Given serves a pair of PEM files.
func Given(cert, key string, log *slog.Logger) (*Source, error) {
	s := &Source{log: log, load: func() (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("--cert and --key can't be used: %w", err)
		}
		return &pair, nil
	}}
	_, err := s.Certificate(nil)
	return s, err
}

// Generated keeps an authority and a certificate in a folder. They cover this machine, and the host that browsers know it by.
func Generated(dir, publicHost string, log *slog.Logger) (*Source, error) {
	ca, err := openAuthority(dir, ownNames(publicHost))
	if err != nil {
		return nil, fmt.Errorf("the certificate authority in %s can't be used (%w); delete that folder for a new one", dir, err)
	}
	if !ca.permits(publicHost) {
		log.Warn("the certificate authority is older than this name, and can't vouch for it. Unless a proxy or a tunnel serves it, delete the folder and trust the new authority",
			"name", publicHost, "folder", dir)
	}
	s := &Source{log: log, authority: ca, load: func() (*tls.Certificate, error) { return ca.leaf(ownNames(publicHost)) }}
	_, err = s.Certificate(nil)
	return s, err
}

// Certificate keeps the one that it has, if there is no better.
func (s *Source) Certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.loaded) < recheck {
		return s.current, nil
	}
	switch fresh, err := s.load(); {
	case err == nil:
		s.current = fresh
	case s.current == nil:
		return nil, err
	default:
		s.log.Warn("the certificate wasn't renewed", "error", err)
	}
	s.loaded = time.Now()
	return s.current, nil
}

// Routes offer the authority's certificate, for a device to trust.
func (s *Source) Routes() []bench.Route {
	return []bench.Route{{Pattern: "GET /ca.crt", Access: bench.Anyone, Handle: func(c *bench.Call) error {
		if s.authority == nil {
			return bench.ErrNotFound
		}
		c.Header().Set("Content-Type", "application/x-x509-ca-cert")
		c.Header().Del("Content-Security-Policy") // A sandboxed page may download nothing.
		c.WriteHeader(http.StatusOK)
		_, _ = c.Write(encodeCertificate(s.authority.Leaf.Raw))
		return nil
	}}}
}
