// Package web holds the workbench's page. Its files are the same for everyone, and hold nothing of anyone's.
package web

import (
	"embed"
	"path"
	"strings"

	"github.com/reef/reef/plugins/service/internal/webkit"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

//go:embed *
var files embed.FS

// Pages serves the files of this folder, and the kit.
type Pages struct{}

// Routes take whatever no other does.
func (Pages) Routes() []bench.Route {
	// xterm.js writes style elements and attributes, and takes no nonce.
	serve := webkit.Files(files, strings.Replace(webkit.Policy, "style-src 'self'", "style-src 'self' 'unsafe-inline'", 1))
	return []bench.Route{
		{Pattern: "GET /{name...}", Access: bench.Anyone, Handle: func(c *bench.Call) error {
			if name := c.Request.PathValue("name"); name != "" && (path.Ext(name) == "" || path.Ext(name) == ".go") {
				return bench.ErrNotFound
			}
			serve(c, c.Request)
			return nil
		}},
		{Pattern: "POST /markdown", MaxBody: 8 << 20, Handle: func(c *bench.Call) error {
			webkit.ServeMarkdown(c, c.Request)
			return nil
		}},
	}
}
