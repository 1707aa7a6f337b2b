package main

import (
	"net/http"
	"path"
	"strings"
)

// unserved says why there is no route for a request: a 501 if CoPaw or ZeroClaw has one, and else a 404.
func unserved(r *http.Request) *failure {
	const (
		pair   = "Reef has no passwords: get a token from POST /pair"
		config = "Reef's settings differ: use /api/control/GetConfig and ChangeConfig"
		models = "Reef keeps no list of models: make any name active, or list them with POST /api/models/ID/discover"
		skills = "Reef fetches and unpacks no skill for a request: send it to POST /api/skills, or run `host skills install`"
	)
	reasons := [][2]string{
		{"/auth", pair},
		{"/console/upload", "Reef stores no uploads: put the file in the message, as a data: URL"},
		{"/console/files", "Reef stores no uploads: a file in a reply comes as a data: URL"},
		{"/console/push-messages", "Reef pushes to chat channels only: a job's results are at /api/cron/ID/runs"},
		{"/skills/hub", skills},
		{"/skills/upload", skills},
		{"/skills/*/files", "Reef doesn't serve a skill's files"},
		{"/models/*/models", models},
		{"/local-models", "Reef runs no models itself: use Ollama, LM Studio or llama.cpp as a provider"},
		{"/ollama-models", "Reef doesn't manage Ollama's models: use the ollama command"},
		{"/workspace", "Reef doesn't pack or unpack the workspace: its prompt files are at /api/agent/files"},
		{"/agents/*", "an agent's settings differ in Reef: use /api/agents/ID/control/ChangeConfig"},
		{"/agent/system-prompt-files", "Reef's prompt files are fixed: /api/agent/files lists them"},
		{"/agent/audio-mode", config},
		{"/agent/transcription-*", config},
		{"/config", config},
		{"/mcp", config},
		{"/tools/*/toggle", "Reef turns tools off by plugin: use /api/control/ManagePlugin"},
		{"/events", "Reef has no stream of all events: use /api/control/Follow or ListTraces"},
		{"/integrations", "Reef lists these with /api/control/ListPlugins, ListChannels and ListProviders"},
		{"/cli-tools", "Reef keeps no list of this machine's programs"},
	}
	for at := path.Clean("/" + strings.TrimPrefix(r.URL.Path, "/api/")); at != "/"; at = path.Dir(at) {
		for _, reason := range reasons {
			if matches, _ := path.Match(reason[0], at); matches { // The patterns are well formed.
				return fail(http.StatusNotImplemented, "%s", reason[1])
			}
		}
	}
	return fail(http.StatusNotFound, "there is no %s %.200s; %s lists the routes", r.Method, r.URL.Path, documentPath)
}
