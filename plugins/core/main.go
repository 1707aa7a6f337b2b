// Command reef-core holds the light first-party plugins. Each runs as a process of its own, and they share its pages.
package main

import (
	"github.com/reef/reef/plugins/channel/telegram"
	"github.com/reef/reef/plugins/internal/bundle"
	"github.com/reef/reef/plugins/memory/lucid"
	"github.com/reef/reef/plugins/memory/markdown"
	"github.com/reef/reef/plugins/memory/sqlite"
	"github.com/reef/reef/plugins/provider/anthropic"
	"github.com/reef/reef/plugins/provider/ollama"
	"github.com/reef/reef/plugins/provider/openai"
	"github.com/reef/reef/plugins/service/backup"
	"github.com/reef/reef/plugins/service/openaiapi"
	"github.com/reef/reef/plugins/service/signin"
	"github.com/reef/reef/plugins/service/transcription"
	"github.com/reef/reef/plugins/service/tts"
	"github.com/reef/reef/plugins/service/tunnel"
	"github.com/reef/reef/plugins/skill/clock"
	"github.com/reef/reef/plugins/skill/coding"
	"github.com/reef/reef/plugins/skill/cron"
	"github.com/reef/reef/plugins/skill/delegate"
	"github.com/reef/reef/plugins/skill/files"
	"github.com/reef/reef/plugins/skill/git"
	"github.com/reef/reef/plugins/skill/history"
	"github.com/reef/reef/plugins/skill/memory"
	"github.com/reef/reef/plugins/skill/routing"
	"github.com/reef/reef/plugins/skill/sendfile"
	"github.com/reef/reef/plugins/skill/shell"
	"github.com/reef/reef/plugins/skill/skills"
	"github.com/reef/reef/plugins/skill/toolsearch"
	"github.com/reef/reef/sdk"
)

var plugins = map[string]func() sdk.Plugin{
	"anthropic":     anthropic.Plugin,
	"backup":        func() sdk.Plugin { return backup.Plugin(backup.Memory{Check: sqlite.Check, Mend: sqlite.Mend}) },
	"clock":         clock.Plugin,
	"coding":        coding.Plugin,
	"cron":          cron.Plugin,
	"cloudflare":    tunnel.Cloudflare,
	"custom":        tunnel.Custom,
	"delegate":      delegate.Plugin,
	"files":         files.Plugin,
	"history":       history.Plugin,
	"git":           git.Plugin,
	"lucid":         lucid.Plugin,
	"markdown":      markdown.Plugin,
	"memory":        memory.Plugin,
	"ngrok":         tunnel.Ngrok,
	"ollama":        ollama.Plugin,
	"openai":        openai.Plugin,
	"openaiapi":     openaiapi.Plugin,
	"routing":       routing.Plugin,
	"sendfile":      sendfile.Plugin,
	"shell":         shell.Plugin,
	"signin":        signin.Plugin,
	"skills":        skills.Plugin,
	"sqlite":        sqlite.Plugin,
	"tailscale":     tunnel.Tailscale,
	"telegram":      telegram.Plugin,
	"toolsearch":    toolsearch.Plugin,
	"transcription": transcription.Plugin,
	"tts":           tts.Plugin,
}

func main() { bundle.Main("reef-core", plugins) }
