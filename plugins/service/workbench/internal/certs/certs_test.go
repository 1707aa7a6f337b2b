package certs

import (
	"crypto/x509"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func verify(ca *authority, leaf *x509.Certificate, name string) error {
	roots := x509.NewCertPool()
	roots.AddCert(ca.Leaf)
	_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name})
	return err
}

func TestTheAuthorityVouchesForNothingOnTheInternet(t *testing.T) {
	ca, err := openAuthority(t.TempDir(), []string{"localhost", "dev", "dev.local", "203.0.113.5", "2001:db8::1"})
	if err != nil {
		t.Fatal(err)
	}
	for name, good := range map[string]bool{
		"localhost": true, "dev": true, "dev.local": true, "192.168.1.9": true, "203.0.113.5": true, "2001:db8::2": true,
		"example.com": false, "go.dev": false, "nas.local": false, "203.0.113.6": false, "2001:db9::1": false,
	} {
		template := &x509.Certificate{NotAfter: time.Now().Add(day), DNSNames: []string{name}}
		if ip := net.ParseIP(name); ip != nil {
			template.DNSNames, template.IPAddresses = nil, []net.IP{ip}
		}
		leaf, err := issue(t.TempDir(), "other", template, ca.Certificate)
		if err != nil {
			t.Fatal(err)
		}
		if err := verify(ca, leaf.Leaf, name); (err == nil) != good {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheCertificateIsIssuedAgainOnlyWhenItMustBe(t *testing.T) {
	dir := t.TempDir()
	open := func(host string) (*Source, *x509.Certificate) {
		s, err := Generated(dir, host, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		return s, s.current.Leaf
	}
	first, leaf := open("box.lan")
	if _, again := open("box.lan"); !again.Equal(leaf) || verify(first.authority, leaf, "box.lan") != nil {
		t.Error("a good certificate wasn't kept")
	}
	if _, moved := open("10.1.2.3"); verify(first.authority, moved, "10.1.2.3") != nil {
		t.Error("a new address isn't covered under the same authority")
	}
	_, _ = issue(dir, "server", &x509.Certificate{NotAfter: time.Now().Add(day), DNSNames: leaf.DNSNames, IPAddresses: leaf.IPAddresses}, first.authority.Certificate)
	if _, renewed := open("other.example"); time.Until(renewed.NotAfter) < renewBefore || verify(first.authority, renewed, "localhost") != nil {
		t.Error("it wasn't renewed, or a name beyond the constraints spoiled it")
	}
}

func TestAGivenPairIsReadAgainAndSurvivesABadRenewal(t *testing.T) {
	dir := t.TempDir()
	renew := func() *x509.Certificate {
		pair, err := issue(dir, "given", &x509.Certificate{NotAfter: time.Now().Add(day)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return pair.Leaf
	}
	renew()
	s, err := Given(filepath.Join(dir, "given.crt"), filepath.Join(dir, "given.key"), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	renewed := renew()
	for range 2 {
		s.loaded = time.Time{}
		if served, err := s.Certificate(nil); err != nil || !served.Leaf.Equal(renewed) {
			t.Errorf("it doesn't serve the renewed one: %v", err)
		}
		_ = os.Remove(filepath.Join(dir, "given.key"))
	}
}
