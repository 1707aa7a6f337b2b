package openaiapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reef/reef/proto/reefv1"
)

const ownTools = "Reef runs its own tools and can't call the client's"

// request is the part of a chat completion request that matters here. The config sets the model and its parameters.
type request struct {
	Messages      []message
	User          string
	N             int
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	ResponseFormat   struct{ Type string } `json:"response_format"`
	Tools, Functions []json.RawMessage
	ToolChoice       any `json:"tool_choice"`
}

type message struct {
	Role      string
	Content   content
	ToolCalls []json.RawMessage `json:"tool_calls"`
}

// content is a list of parts, for which a string may stand.
type content []part

type part struct{ Type, Text, Refusal string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func read(r *http.Request) (*request, *problem) {
	body, _ := io.ReadAll(r.Body) // The gateway has read it already.
	if !utf8.Valid(body) {
		return nil, invalid("", "the body must be in UTF-8")
	}
	req := &request{}
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), req)
	switch mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err); {
	case mistyped != nil && mistyped.Field != "":
		return nil, invalid(strings.ToLower(mistyped.Field), "%s can't be a JSON %s", strings.ToLower(mistyped.Field), mistyped.Value)
	case err != nil:
		return nil, invalid("", `the body must be a JSON object, like {"messages": [{"role": "user", "content": "Hello"}]} (%v)`, err)
	case req.N > 1:
		return nil, invalid("n", "n must be 1, because each reply is a turn that may have side effects")
	case len(req.Tools)+len(req.Functions) > 0 && req.ToolChoice != "none":
		return nil, invalid("tools", `%s; leave tools out, or set tool_choice to "none"`, ownTools)
	case req.ResponseFormat.Type != "" && req.ResponseFormat.Type != "text":
		return nil, invalid("response_format", "Reef can't guarantee a format; leave response_format out, and ask for it in the message")
	}
	return req, nil
}

// turn is what the host is asked. session is the header's, if any.
func (req *request) turn(session string) (*reefv1.SendRequest, *problem) {
	instructions, said, p := req.sort()
	if p != nil {
		return nil, p
	}
	last := len(said) - 1
	if last < 0 || said[last].GetRole() != reefv1.Role_ROLE_USER || strings.TrimSpace(said[last].GetText()) == "" {
		return nil, invalid("messages", "the last message must be the user's, and have text")
	}
	turn := &reefv1.SendRequest{Text: said[last].GetText(), Session: session, Instructions: strings.Join(instructions, "\n\n")}
	// Clients also send `user` just to say who is typing, so it names a session only where they bring no history of their own.
	if session == "" && last == 0 && req.User != "" {
		turn.Session = "openai-" + req.User
	}
	if name := turn.GetSession(); len(name) > 128 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, invalid("user", "user and %s name a session, and must be one line of at most 120 bytes", sessionHeader)
	}
	for _, m := range said[:last] {
		if session == "" && strings.TrimSpace(m.GetText()) != "" { // Some models refuse an empty message.
			turn.Earlier = append(turn.Earlier, m)
		}
	}
	return turn, nil
}

// sort parts the client's instructions from the conversation.
func (req *request) sort() (instructions []string, said []*reefv1.Message, _ *problem) {
	for i, m := range req.Messages {
		param := fmt.Sprintf("messages[%d]", i)
		switch text, foreign := m.Content.text(); {
		case foreign != nil:
			return nil, nil, invalid(param+".content", "Reef takes only text here, and no part of type %q; put the file in the workspace, and name it", foreign.Type)
		case m.Role == "tool" || m.Role == "function" || len(m.ToolCalls) > 0:
			return nil, nil, invalid(param, "%s; leave their calls and results out of the messages", ownTools)
		case m.Role == "user":
			said = append(said, &reefv1.Message{Role: reefv1.Role_ROLE_USER, Text: text})
		case m.Role == "assistant":
			said = append(said, &reefv1.Message{Role: reefv1.Role_ROLE_ASSISTANT, Text: text})
		case m.Role != "system" && m.Role != "developer":
			return nil, nil, invalid(param+".role", "the role must be system, developer, user or assistant, not %q", m.Role)
		case strings.TrimSpace(text) != "":
			instructions = append(instructions, text)
		}
	}
	return instructions, said, nil
}

// text joins the parts, unless one of them is something else.
func (c content) text() (text string, foreign *part) {
	texts := make([]string, len(c))
	for i, p := range c {
		if p.Type != "text" && p.Type != "refusal" {
			return "", &p
		}
		texts[i] = p.Text + p.Refusal
	}
	return strings.Join(texts, "\n"), nil
}
