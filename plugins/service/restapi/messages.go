package main

import (
	"strings"

	"github.com/google/uuid"

	"github.com/reef/reef/proto/reefv1"
)

// The states of agentscope-runtime's events.
const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
)

// Progress is what every event has. It is exported because huma skips other embedded types.
type Progress struct {
	Sequence *int       `json:"sequence_number"`
	Status   string     `json:"status" enum:"created,in_progress,completed,incomplete,canceled,failed"`
	Error    *turnError `json:"error"`
}

type turnError struct {
	_       struct{} `nullable:"true"`
	Code    string   `json:"code"`
	Message string   `json:"message"`
}

type agentResponse struct {
	Progress
	Object      string         `json:"object" enum:"response"`
	ID          string         `json:"id"`
	SessionID   string         `json:"session_id"`
	CreatedAt   int64          `json:"created_at"`
	CompletedAt *int64         `json:"completed_at"`
	Output      []agentMessage `json:"output" nullable:"true"`
	Usage       *tokenCount    `json:"usage"`
}

type tokenCount struct {
	_      struct{} `nullable:"true"`
	Input  uint32   `json:"input_tokens"`
	Output uint32   `json:"output_tokens"`
}

type agentMessage struct {
	Progress
	Object  string         `json:"object" enum:"message"`
	ID      string         `json:"id"`
	Type    string         `json:"type" enum:"message,reasoning,plugin_call,plugin_call_output"`
	Role    string         `json:"role" enum:"user,assistant,system,tool"`
	Content []agentContent `json:"content" nullable:"true"`
}

type agentContent struct {
	Progress
	Object    string    `json:"object" enum:"content"`
	Type      string    `json:"type" enum:"text,data,image,file"`
	Index     int       `json:"index"`
	Delta     bool      `json:"delta" doc:"The text is the next piece, and not the whole"`
	MessageID string    `json:"msg_id"`
	Text      *string   `json:"text,omitempty"`
	Data      *toolData `json:"data,omitempty"`
	ImageURL  string    `json:"image_url,omitempty"`
	FileURL   string    `json:"file_url,omitempty"`
	Filename  string    `json:"filename,omitempty"`
}

type toolData struct {
	CallID    string  `json:"call_id"`
	Name      string  `json:"name"`
	Arguments *string `json:"arguments,omitempty"`
	Output    *string `json:"output,omitempty"`
}

// newMessage makes a completed message.
func newMessage(role, kind string, parts ...agentContent) agentMessage {
	message := agentMessage{Progress: Progress{Status: completed}, Object: "message", ID: "msg_" + uuid.NewString(), Type: kind, Role: role}
	for _, part := range parts {
		message.Content = append(message.Content, message.next(part))
	}
	return message
}

// next makes a part the one that follows the message's content.
func (m agentMessage) next(part agentContent) agentContent {
	part.Object, part.Status, part.MessageID, part.Index = "content", m.Status, m.ID, len(m.Content)
	return part
}

func textPart(text string) agentContent { return agentContent{Type: "text", Text: &text} }

func filePart(name, mediaType string, data []byte) agentContent {
	if strings.HasPrefix(mediaType, "image/") {
		return agentContent{Type: "image", ImageURL: dataURL(mediaType, data)}
	}
	return agentContent{Type: "file", FileURL: dataURL(mediaType, data), Filename: name}
}

func callMessage(id, name, arguments string) agentMessage {
	return newMessage("assistant", "plugin_call", agentContent{Type: "data", Data: &toolData{CallID: id, Name: name, Arguments: &arguments}})
}

func outputMessage(id, name, output string) agentMessage {
	return newMessage("tool", "plugin_call_output", agentContent{Type: "data", Data: &toolData{CallID: id, Name: name, Output: &output}})
}

// messagesOf gives a transcript in the form in which its turns were streamed.
func messagesOf(lines []*reefv1.TranscriptLine) []agentMessage {
	messages, tools := []agentMessage{}, map[string]string{}
	for _, line := range lines {
		switch message := line.GetMessage(); message.GetRole() {
		case reefv1.Role_ROLE_USER:
			parts := mapped(message.GetImages(), func(image *reefv1.Image) agentContent { return filePart("", image.GetMediaType(), image.GetData()) })
			messages = append(messages, newMessage("user", "message", append(parts, textPart(line.GetSaid()))...))
		case reefv1.Role_ROLE_TOOL:
			messages = append(messages, outputMessage(message.GetToolCallId(), tools[message.GetToolCallId()], message.GetText()))
		default:
			if message.GetText() != "" {
				messages = append(messages, newMessage("assistant", "message", textPart(message.GetText())))
			}
			for _, call := range message.GetToolCalls() {
				tools[call.GetId()] = call.GetName()
				messages = append(messages, callMessage(call.GetId(), call.GetName(), call.GetArguments()))
			}
		}
	}
	return messages
}
