package chat_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

type object = map[string]any

// TestMain also is a runtime, which does what its prompt names.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "acp" {
		(&standIn{model: "small", effort: "low", mode: "yolo"}).serve()
		return
	}
	m.Run()
}

type standIn struct {
	session, model, effort, mode string
	// prompt is the id of the one that is open.
	prompt any
	deaf   bool
	usd    float64
}

type request struct {
	ID     any
	Method string
	Params struct {
		SessionID, ConfigID, Value string
		Prompt                     []struct{ Type, Text, URI, MimeType string }
	}
	Result struct {
		Outcome struct{ Outcome, OptionID string }
	}
}

func send(message object) {
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(os.Stdout).Encode(message)
}

func (s *standIn) update(kind string, update object) {
	update["sessionUpdate"] = kind
	send(object{"method": "session/update", "params": object{"sessionId": s.session, "update": update}})
}

func (s *standIn) say(text string) {
	s.update("agent_message_chunk", object{"content": object{"type": "text", "text": text}})
}

func (s *standIn) end(result object) {
	send(object{"id": s.prompt, "result": result})
	s.prompt = nil
}

func (s *standIn) options() object {
	option := func(category, value string, choices ...string) object {
		var options []object
		for _, choice := range choices {
			options = append(options, object{"value": choice, "name": strings.ToUpper(choice[:1]) + choice[1:]})
		}
		return object{"id": category, "name": category, "category": category, "type": "select", "currentValue": value, "options": options}
	}
	return object{"sessionId": s.session, "configOptions": []object{
		option("model", s.model, "small", "medium", "large"), option("thought_level", s.effort, "low", "high"), option("mode", s.mode, "default", "yolo"),
	}}
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func (s *standIn) serve() {
	fmt.Println("A banner, which isn't ACP.")
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadBytes('\n')
		var r request
		if err != nil || json.Unmarshal(line, &r) != nil {
			return
		}
		s.handle(r)
	}
}

// handle is also steered by files in its folder.
func (s *standIn) handle(r request) {
	switch {
	case exists("mute"):
	case r.Method == "initialize":
		send(object{"id": r.ID, "result": object{"protocolVersion": 1, "agentCapabilities": object{"loadSession": true, "promptCapabilities": object{"image": true}}}})
	case exists("signed-out"):
		send(object{"id": r.ID, "error": object{"code": -32000, "message": "Authentication required"}})
	case r.Method == "session/load" && exists("forgetful"):
		send(object{"id": r.ID, "error": object{"code": -32002, "message": "Session not found"}})
	case r.Method == "session/load":
		s.session = r.Params.SessionID
		for range 3000 {
			s.say("replayed ")
		}
		send(object{"id": r.ID, "result": s.options()})
	case r.Method == "session/new":
		s.session = fmt.Sprint("native-", os.Getpid(), "-", r.ID)
		send(object{"id": r.ID, "result": s.options()})
		s.update("available_commands_update", object{"availableCommands": []object{{"name": "compact", "description": "Shorten the conversation"}}})
	case r.Params.ConfigID == "mode" && exists("stubborn"):
		send(object{"id": r.ID, "result": s.options()})
	case r.Method == "session/set_config_option":
		*map[string]*string{"model": &s.model, "thought_level": &s.effort, "mode": &s.mode}[r.Params.ConfigID] = r.Params.Value
		send(object{"id": r.ID, "result": s.options()})
	case r.Method == "session/cancel" && s.prompt != nil && !s.deaf:
		s.end(object{"stopReason": "cancelled"})
	case r.Method == "session/prompt":
		s.prompt = r.ID
		s.work(r)
	case r.Method == "" && s.prompt != nil && r.Result.Outcome.Outcome == "selected":
		s.update("tool_call_update", object{"toolCallId": "edit", "status": "completed"})
		s.say("You chose " + r.Result.Outcome.OptionID + ".")
		s.end(object{"stopReason": "end_turn"})
	}
}

func (s *standIn) work(r request) {
	result := object{"stopReason": "end_turn"}
	switch word, _, _ := strings.Cut(r.Params.Prompt[0].Text, " "); word {
	case "Edit":
		s.edit()
		return
	case "Wait", "Ignore":
		s.deaf = word == "Ignore"
		s.say("Waiting.")
		return
	case "Crash":
		fmt.Fprintln(os.Stderr, "\x1b[31mpanic\x1b[0m: bad key", os.Getenv("KEY"))
		os.Exit(3)
	case "Fail":
		send(object{"id": s.prompt, "error": object{"code": -32603, "message": "Internal error", "data": object{"details": "no credit is left"}}})
		return
	case "Gush":
		for range 5000 {
			s.say("é ")
		}
	case "Flood":
		for piece := strings.Repeat("x", 1<<18); ; {
			s.say(piece)
		}
	case "Drone":
		fmt.Print(strings.Repeat("x", 11<<20))
	case "Spend":
		s.usd += 0.25
		s.update("usage_update", object{"used": 41000, "size": 200000, "cost": object{"amount": s.usd, "currency": "USD"}})
		result["usage"] = object{"inputTokens": 100, "outputTokens": 20, "cachedReadTokens": 5}
	case "Who":
		s.say(s.session + " " + s.model + " " + s.effort)
	default:
		s.say("re:")
		for _, block := range r.Params.Prompt {
			s.say(" " + block.Text + block.URI + block.MimeType)
		}
	}
	s.end(result)
}

func (s *standIn) edit() {
	s.update("agent_thought_chunk", object{"content": object{"type": "text", "text": "The limit is in one place."}})
	s.update("plan", object{"entries": []object{
		{"content": "Find the limit", "status": "completed", "priority": "high"},
		{"content": "Raise it", "status": "in_progress", "priority": "high"},
		{"content": "Run the tests", "status": "pending", "priority": "low"},
	}})
	s.update("tool_call", object{"toolCallId": "grep", "title": "grep -rn retries .", "kind": "execute", "status": "completed", "rawOutput": "fetch.go:3"})
	s.say("The limit is in `fetch.go`, and I'll raise it to **five**. <img src=x onerror=alert(1)>")
	s.update("tool_call", object{"toolCallId": "edit", "title": "Change fetch.go", "kind": "edit", "status": "pending", "content": []object{
		{"type": "diff", "path": "fetch.go", "oldText": "package fetch\n\nconst retries = 3\n", "newText": "package fetch\n\nconst retries = 5\n"},
	}})
	send(object{"id": "question", "method": "session/request_permission", "params": object{"sessionId": s.session, "toolCall": object{"toolCallId": "edit"}, "options": []object{
		{"optionId": "always", "name": "Always allow", "kind": "allow_always"},
		{"optionId": "once", "name": "Allow", "kind": "allow_once"},
		{"optionId": "no", "name": "Reject", "kind": "reject_once"},
	}}})
}
