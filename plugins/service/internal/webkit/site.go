// Package webkit is what Reef's web apps share: a small kit of scripts and styles, a strict way to serve them, and Markdown as a tree.
package webkit

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"

	"github.com/reef/reef/proto/manifest"
)

//go:embed web
var kit embed.FS

// Policy lets a page load only its own files. With Trusted Types required and no policy allowed, no script can have text parsed as HTML.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob: data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Routes are those that [Mount] answers under a prefix such as "/console/".
func Routes(prefix string) []manifest.Route {
	return []manifest.Route{
		{Path: prefix, Open: true, Unmetered: manifest.UnmeteredReads},
		{Path: prefix + "markdown", Unmetered: manifest.UnmeteredAll, MaxBodyKB: maxMarkdownKB},
	}
}

// Mount serves the folder "web" of an app's files, with the kit in it as "kit".
func Mount(mux *http.ServeMux, prefix string, app fs.FS) {
	mux.HandleFunc("POST "+prefix+"markdown", serveMarkdown)
	mux.HandleFunc("GET "+prefix+"{name...}", func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		if name == "" {
			name = "index.html"
		}
		for _, files := range []fs.FS{app, kit} {
			if content, err := fs.ReadFile(files, "web/"+name); err == nil {
				ServeFile(w, r, name, content, Policy)
				return
			}
		}
		http.NotFound(w, r)
	})
}

// ServeFile has the browser ask each time whether its copy is current, so that an upgrade never mixes old files with new ones.
func ServeFile(w http.ResponseWriter, r *http.Request, name string, content []byte, policy string) {
	header := w.Header()
	header.Set("Content-Type", mediaType(name))
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// mediaType doesn't ask the system's table, since a browser refuses a module whose type is wrong there.
func mediaType(name string) string {
	switch path.Ext(name) {
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	default:
		return "text/html; charset=utf-8"
	}
}
