// Package xterm serves xterm.js, from npm packages that it gets once and checks against their digests.
package xterm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/plugins/service/internal/webkit"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const maxPackage = 16 << 20

// pin is a package of the scope @xterm. Its files are served by other names.
type pin struct {
	name, version, sha512 string
	files                 map[string]string
}

func pins() []pin {
	return []pin{
		{
			"xterm", "6.0.0", "TQwDdQGtwwDt+2cgKDLn0IRaSxYu1tSUjgKarSDkUM0ZNiSRXFpjxEsvc/Zgc5kq5omJ+V0a8/kIM2WD3sMOYg==",
			map[string]string{"package/lib/xterm.mjs": "xterm.js", "package/css/xterm.css": "xterm.css"},
		},
		{
			"addon-fit", "0.11.0", "jYcgT6xtVYhnhgxh3QgYDnnNMYTcf8ElbxxFzX0IZo+vabQqSPAjC3c1wJrKB5E19VwQei89QCiZZP86DCPF7g==",
			map[string]string{"package/lib/addon-fit.mjs": "fit.js"},
		},
		{
			"addon-unicode11", "0.9.0", "FxDnYcyuXhNl+XSqGZL/t0U9eiNb/q3EWT5rYkQT/zuig8Gz/VagnQANKHdDWFM2lTMk9ly0EFQxxxtZUoRetw==",
			map[string]string{"package/lib/addon-unicode11.mjs": "unicode.js"},
		},
	}
}

// Library gets its packages when a page first needs them.
type Library struct {
	life             context.Context
	folder, registry string

	mu    sync.Mutex
	files map[string][]byte
}

// New keeps the packages in a folder, by the names that `npm pack` gives them.
func New(life context.Context, folder, registry string) *Library {
	return &Library{life: life, folder: folder, registry: strings.TrimRight(registry, "/")}
}

// Routes has the one for its files.
func (l *Library) Routes() []bench.Route {
	return []bench.Route{{Pattern: "GET /xterm/{name}", Handle: func(c *bench.Call) error {
		files, err := l.load()
		if err != nil {
			return l.explain(err)
		}
		name := c.Request.PathValue("name")
		if files[name] == nil {
			return bench.ErrNotFound
		}
		webkit.ServeFile(c, c.Request, name, files[name], webkit.Policy)
		return nil
	}}}
}

func (l *Library) explain(err error) error {
	line := []string{"npm pack"}
	for _, p := range pins() {
		line = append(line, "@xterm/"+p.name+"@"+p.version)
	}
	return bench.Refuse(http.StatusBadGateway, "xterm_unavailable",
		"terminals need xterm.js, and the server couldn't get it: %v.\nName another registry with `--npm-registry`, or run `%s` and put its files in %s.", err, strings.Join(line, " "), l.folder)
}

func (l *Library) load() (map[string][]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.files != nil {
		return l.files, nil
	}
	files := map[string][]byte{}
	for _, p := range pins() {
		packed, err := l.obtain(p)
		if err == nil {
			err = p.unpack(packed, files)
		}
		if err != nil {
			return nil, fmt.Errorf("@xterm/%s: %w", p.name, err)
		}
	}
	l.files = files
	return files, nil
}

// obtain replaces a copy that is damaged, so writing one needs no care.
func (l *Library) obtain(p pin) ([]byte, error) {
	kept := filepath.Join(l.folder, "xterm-"+p.name+"-"+p.version+".tgz")
	if packed, err := os.ReadFile(kept); err == nil && p.matches(packed) {
		return packed, nil
	}
	packed, err := l.download(p)
	if err != nil {
		return nil, err
	}
	if !p.matches(packed) {
		return nil, errors.New("what the registry sent doesn't have the pinned SHA-512")
	}
	return packed, errors.Join(os.MkdirAll(l.folder, 0o700), os.WriteFile(kept, packed, 0o600))
}

func (l *Library) download(p pin) ([]byte, error) {
	ctx, cancel := context.WithTimeout(l.life, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("%s/@xterm/%s/-/%[2]s-%s.tgz", l.registry, p.name, p.version), nil)
	if err != nil {
		return nil, errors.New("the registry's address is no URL") // It may hold a password.
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxPackage))
}

func (p pin) matches(packed []byte) bool {
	sum := sha512.Sum512(packed)
	return base64.StdEncoding.EncodeToString(sum[:]) == p.sha512
}

func (p pin) unpack(packed []byte, into map[string][]byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	for archive, left := tar.NewReader(unzipped), len(p.files); left > 0; {
		header, err := archive.Next()
		if err != nil {
			return err
		}
		if name, wanted := p.files[header.Name]; wanted {
			if into[name], err = io.ReadAll(archive); err != nil {
				return err
			}
			left--
		}
	}
	return nil
}
