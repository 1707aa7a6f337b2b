// Command reef-web holds the skills that reach the web. They are kept out of reef-core, which every turn starts.
package main

import (
	"github.com/reef/reef/plugins/internal/bundle"
	"github.com/reef/reef/plugins/skill/composio"
	"github.com/reef/reef/plugins/skill/httprequest"
	"github.com/reef/reef/plugins/skill/news"
	"github.com/reef/reef/plugins/skill/pushover"
	"github.com/reef/reef/plugins/skill/webfetch"
	"github.com/reef/reef/plugins/skill/websearch"
	"github.com/reef/reef/sdk"
)

var plugins = map[string]func() sdk.Plugin{
	"composio":     composio.Plugin,
	"http_request": httprequest.Plugin,
	"news":         news.Plugin,
	"pushover":     pushover.Plugin,
	"web_fetch":    webfetch.Plugin,
	"web_search":   websearch.Plugin,
}

func main() { bundle.Main("reef-web", plugins) }
