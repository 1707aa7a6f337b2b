package main

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/reef/reef/plugins/internal/clip"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

const (
	// maxOutput is how much of a tool's result the client gets.
	maxOutput = 64 << 10
	maxTitle  = 160

	noResult = "The turn ended before this call had a result."
)

func kindOf(call *reefv1.ToolActivity) acp.ToolKind {
	switch call.GetName() {
	case "shell":
		return acp.ToolKindExecute
	case "file_read", "skill_read":
		return acp.ToolKindRead
	case "file_write", "file_edit":
		return acp.ToolKindEdit
	case "glob_search", "content_search", "history_search", "memory_recall", "tool_search":
		return acp.ToolKindSearch
	case "memory_forget":
		return acp.ToolKindDelete
	case "web_fetch", "web_search_tool", "http_request":
		return acp.ToolKindFetch
	}
	if manifest.Effect(call.GetEffect()) == manifest.Runs {
		return acp.ToolKindExecute
	}
	return acp.ToolKindOther
}

// titleOf is the tool's name and its main argument. A transcript doesn't say which that is.
func titleOf(call *reefv1.ToolActivity) string {
	subject := call.GetSummary()
	for _, name := range []string{"command", "pattern", "path", "url", "query", "key"} {
		subject = cmp.Or(subject, gjson.Get(call.GetArguments(), name).Str)
	}
	return visible(clip.Shorten(strings.Join(strings.Fields(call.GetName()+" "+subject), " "), maxTitle))
}

func toolStarted(call *reefv1.ToolActivity) acp.SessionUpdate {
	start := &acp.SessionUpdateToolCall{
		ToolCallId: acp.ToolCallId(call.GetId()), Title: titleOf(call), Kind: kindOf(call), Status: acp.ToolCallStatusInProgress,
		RawInput: json.RawMessage(call.GetArguments()), Locations: locationsOf(call),
	}
	if !json.Valid(start.RawInput) {
		start.RawInput, _ = json.Marshal(call.GetArguments())
	}
	return acp.SessionUpdate{ToolCall: start}
}

// locationsOf names the file that a call is about, if its absolute path is known.
func locationsOf(call *reefv1.ToolActivity) []acp.ToolCallLocation {
	path := gjson.Get(call.GetArguments(), "path").Str
	if filepath.IsLocal(path) && !strings.HasPrefix(path, "~") {
		path = filepath.Join(call.GetFolder(), path)
	}
	if !strings.HasPrefix(call.GetName(), "file_") || !filepath.IsAbs(path) {
		return nil
	}
	return []acp.ToolCallLocation{{Path: path}}
}

// toolFinished has the result twice: editors show the content, and Spritz the raw output.
func toolFinished(call *reefv1.ToolActivity) acp.SessionUpdate {
	output := clip.Shorten(call.GetOutput(), maxOutput)
	return acp.UpdateToolCall(acp.ToolCallId(call.GetId()), acp.WithUpdateStatus(outcomeOf(call)),
		acp.WithUpdateRawOutput(output), acp.WithUpdateContent([]acp.ToolCallContent{verbatim(output)}))
}

// toolReplayed is a call and its result in one update, since in a replay Spritz ignores a second.
func toolReplayed(call *reefv1.ToolActivity, state acp.ToolCallStatus, result string) acp.SessionUpdate {
	update, output := toolStarted(call), clip.Shorten(result, maxOutput)
	update.ToolCall.Status, update.ToolCall.Content = state, []acp.ToolCallContent{verbatim(output)}
	update.ToolCall.RawOutput, _ = json.Marshal(output)
	return update
}

func outcomeOf(result interface{ GetFailed() bool }) acp.ToolCallStatus {
	if result.GetFailed() {
		return acp.ToolCallStatusFailed
	}
	return acp.ToolCallStatusCompleted
}

func interrupted(id string) *reefv1.ToolActivity {
	return &reefv1.ToolActivity{Id: id, Failed: true, Output: noResult}
}
