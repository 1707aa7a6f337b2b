// Command reef-webconsole serves the web console, and adds `host console`.
package main

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"net/http"

	"rsc.io/qr"

	"github.com/reef/reef/plugins/service/internal/webkit"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

const prefix = "/console/"

//go:embed web
var files embed.FS

func main() {
	sdk.Main(sdk.Plugin{
		Name:        "webconsole",
		Kind:        manifest.Service,
		Version:     "0.1.0",
		Description: "Serves the web console",
		Permissions: manifest.Permissions{Control: []string{"GetDaemon", "PairGateway", "ListGatewayClients"}},
		Commands:    []sdk.Subcommand{{Name: "console", Summary: "Open the web console in a browser, signed in", Run: console}},
		Routes: append(webkit.Routes(prefix),
			manifest.Route{Path: "/", Open: true, Unmetered: manifest.UnmeteredReads},
			manifest.Route{Path: "/console", Open: true, Unmetered: manifest.UnmeteredReads},
			manifest.Route{Path: prefix + "qr"},
		),
		Web: handler(),
	})
}

func handler() http.Handler {
	mux := http.NewServeMux()
	webkit.Mount(mux, prefix, files)
	mux.HandleFunc("GET /{$}", serveEntrance)
	mux.HandleFunc("GET /console", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "console/") // http.Redirect would make it absolute, and so lose a proxy's prefix.
		w.WriteHeader(http.StatusFound)
	})
	mux.HandleFunc("POST "+prefix+"qr", serveQR)
	return mux
}

// serveEntrance leaves the way to the console to the browser, since a proxy may pass /i/NAME on as / and not say so.
func serveEntrance(w http.ResponseWriter, r *http.Request) {
	const script = `location.replace(location.origin + location.pathname.replace(/\/*$/, "/console/") + location.hash)`
	const page = `<!doctype html><html lang="en"><meta name="color-scheme" content="light dark"><title>Reef</title><link rel="icon" href="data:,">` +
		`<script>` + script + `</script><noscript>Reef's console needs JavaScript.</noscript>`
	sum := sha256.Sum256([]byte(script))
	policy := "default-src 'none'; img-src data:; frame-ancestors 'none'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	webkit.ServeFile(w, r, "index.html", []byte(page), policy)
}

// serveQR draws the code with which a channel is linked to a phone.
func serveQR(w http.ResponseWriter, r *http.Request) {
	text, _ := io.ReadAll(r.Body) // The gateway has read it whole.
	code, err := qr.Encode(string(text), qr.L)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "image/png")
	_, _ = w.Write(code.PNG())
}
