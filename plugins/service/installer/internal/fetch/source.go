package fetch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/reef/reef/proto/dial"
)

const (
	// queryMark stands where an address had a query, and is followed by that query's hash.
	queryMark  = "#query-"
	schemeHint = "an address starts with https://, git+https:// or oci://"
)

// A source fills a download from one kind of place.
type source interface {
	fetch(d *job) error
}

func parse(text string) (source, error) {
	scheme, _, isURL := strings.Cut(text, "://")
	switch {
	case scheme == "oci" && isURL:
		return parseOCI(text)
	case isURL:
		return parseAddress(text)
	case exists(text):
		return parsePath(text)
	case isSCP(text):
		return parseGit(text, nil)
	case strings.ContainsAny(text, "@?"): // It may be an address with a secret, so it isn't quoted.
		return nil, errors.New("there is no such file or folder; " + schemeHint)
	default:
		return parsePath(text)
	}
}

func parseAddress(text string) (source, error) {
	text, markedAsGit := strings.CutPrefix(text, "git+")
	address, err := ParseURL(text)
	switch {
	case err != nil:
		return nil, err
	case markedAsGit || isGit(address) || address.Scheme == "file" && address.Fragment != "":
		return parseGit(text, address)
	case address.Scheme == "file":
		return parsePath(address.Path)
	default:
		return web{address}, checkSecure(address)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// ParseURL is [url.Parse] with an error that doesn't quote the text, which may hold a password.
func ParseURL(text string) (*url.URL, error) {
	if strings.Contains(text, queryMark) {
		return nil, errors.New("its address had a query, which may be a secret and so was not kept; install it from the full address")
	}
	address, err := url.Parse(text)
	if err != nil {
		return nil, errors.New("that address is not a valid URL; any special character in a password must be percent-encoded")
	}
	return address, nil
}

// Public is an address without its credentials. A query may be a secret or may choose the file, so its hash stays.
func Public(address *url.URL) string {
	if address.RawQuery == "" {
		return bare(address)
	}
	return fmt.Sprintf("%s%s%.16x", bare(address), queryMark, sha256.Sum256([]byte(address.RawQuery)))
}

func bare(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}).String()
}

func checkSecure(address *url.URL) error {
	switch {
	case address.Scheme == "https", address.Scheme == "http" && dial.IsLoopback(address.Hostname()):
		return nil
	case address.Scheme == "http":
		return fmt.Errorf("anyone on the way could change what %s sends over plain http; use https", address.Host)
	default:
		return fmt.Errorf("nothing is fetched over %q; use an https, git or oci address", address.Scheme)
	}
}

// local is the absolute path of a folder or an archive.
type local string

func parsePath(text string) (source, error) {
	path, err := filepath.Abs(text)
	return local(path), err
}

func (l local) fetch(d *job) error {
	d.Source = string(l)
	info, err := os.Stat(d.Source)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("there is no file or folder %s; %s", d.Source, schemeHint)
	case err != nil:
		return err
	case info.IsDir():
		d.dir = d.Source
		return nil
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a folder nor an archive", d.Source)
	}
	file, err := os.Open(d.Source)
	if err != nil {
		return err
	}
	defer file.Close()
	// What is unpacked is a private copy, so it is also what was checked.
	if err := d.save(filepath.Base(d.Source), file, info.Size()); err != nil {
		return err
	}
	signature, err := os.Open(d.Source + SignatureSuffix)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer signature.Close()
	return d.saveSignature(signature)
}
