package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
)

const (
	day = 24 * time.Hour
	// Apple's systems refuse a server's certificate that lasts much longer.
	leafLifetime      = 397 * day
	authorityLifetime = 3650 * day
	renewBefore       = 30 * day
)

type authority struct {
	*tls.Certificate
	dir string
}

// openAuthority keeps the one that is there for as long as it is good, since devices trust it.
func openAuthority(dir string, names []string) (*authority, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	ca, err := readPair(dir, "ca")
	if errors.Is(err, fs.ErrNotExist) || err == nil && time.Until(ca.Leaf.NotAfter) < renewBefore {
		host, _ := os.Hostname() // It only tells one from another in a list.
		template := &x509.Certificate{
			Subject:  pkix.Name{CommonName: "Reef workbench " + rand.Text()[:6], Organization: []string{"Reef on " + host[:min(len(host), 50)]}},
			NotAfter: time.Now().Add(authorityLifetime), IsCA: true, MaxPathLenZero: true,
			KeyUsage: x509.KeyUsageCertSign, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		}
		constrain(template, names)
		ca, err = issue(dir, "ca", template, nil)
	}
	return &authority{ca, dir}, err
}

// leaf issues the server's certificate anew if it is missing, nearly over, another authority's, or lacks a name that it could have.
func (a *authority) leaf(names []string) (*tls.Certificate, error) {
	names = slices.DeleteFunc(names, func(name string) bool { return !a.permits(name) })
	old, err := readPair(a.dir, "server")
	if err == nil && time.Until(old.Leaf.NotAfter) > renewBefore && old.Leaf.CheckSignatureFrom(a.Leaf) == nil &&
		!slices.ContainsFunc(names, func(name string) bool { return old.Leaf.VerifyHostname(name) != nil }) {
		return old, nil
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, NotAfter: time.Now().Add(leafLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return issue(a.dir, "server", template, a.Certificate)
}

func readPair(dir, name string) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, name+".crt"), filepath.Join(dir, name+".key"))
	return &pair, err
}

// issue makes and stores a key and its certificate. Without a signer, it signs itself.
func issue(dir, name string, template *x509.Certificate, signer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.BasicConstraintsValid = time.Now().Add(-time.Hour), true // A device's clock may be behind.
	certificate, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	if err := renameio.WriteFile(filepath.Join(dir, name+".key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600); err != nil {
		return nil, err
	}
	if err := renameio.WriteFile(filepath.Join(dir, name+".crt"), encodeCertificate(certificate), 0o600); err != nil {
		return nil, err
	}
	return readPair(dir, name)
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}
